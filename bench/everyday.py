"""Everything else that users call, at a usual size and at ten times that."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from xopen import xopen

from bench.corpus import DAY, HEADLINE, START, dated, words_matching
from bench.live import running
from bench.states import full_state
from bench.timing import Bench, Row, Seconds, timed, wordtide
from wordtide.stream import api
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.slices import SECOND, iso
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.files import read_files, read_table
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.web.report import write_report


def matching(bench: Bench) -> Iterator[Row]:
    """The second figure is for 10 words that match 2% of the messages."""
    texts = bench.corpus.texts(bench.sized(1_000_000), HEADLINE)
    batches = list(read_table(dated(texts, days=3), FieldChoice()))

    def match(count: int, share: float) -> tuple[Seconds, float]:
        find = Matcher(words_matching(texts, count, share)).find
        matched = sum(find(batch)["row"].n_unique() for batch in batches) / len(texts)
        return bench.time(lambda: deque(map(find, batches), 0)), matched

    few, _ = match(10, 0.02)
    for share in (0.02, 0.7):
        ours, matched = match(1000, share)
        work = f"Matching {len(texts):,} headlines, 1,000 words in {matched:.0%} of them"
        yield Row(work, ours, few, "0.7x 10 words")


def formats(bench: Bench) -> Iterator[Row]:
    for count in (bench.sized(100_000), bench.sized(1_000_000)):
        for path in _every_format(dated(bench.corpus.texts(count), days=3), bench.folder):
            read = bench.time(lambda path=path: deque(read_files([path], FieldChoice()), 0))
            yield Row(f"Reading {count:,} messages, {path.name}", read)


def _every_format(table: pl.DataFrame, folder: Path) -> Iterator[Path]:
    html = table.select(created_at="time", content=pl.format("<p>{}</p>", "text"))
    # As in Jetstream, half of the records are events with no text.
    commit = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.struct(record=pl.struct("text")))
    micros = pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch()
    events = table.select(kind=pl.lit("commit"), time_us=micros, commit=commit)
    writers = {
        **{f"plain.jsonl{end}": table.write_ndjson for end in ("", ".gz", ".zst", ".xz", ".bz2")},
        "plain.csv": table.write_csv,
        "plain.parquet": table.write_parquet,
        "array.json": table.write_json,
        "wrapped.json": lambda path: path.write_text(f'{{"posts": {table.write_json()}}}', "utf-8"),
        "html.jsonl": html.write_ndjson,
        "jetstream.jsonl": events.write_ndjson,
    }
    for name, write in writers.items():
        write(folder / "uncompressed")
        with xopen(folder / name, "wb", compresslevel=1) as file:
            file.write((folder / "uncompressed").read_bytes())
        yield folder / name


def python(bench: Bench) -> Iterator[Row]:
    """Each call loads the encoder anew, but finds wordtide imported. Run once."""
    texts, out = bench.corpus.texts(bench.sized(1_000_000), HEADLINE), bench.new_folder()
    table, words = dated(texts, days=3), words_matching(texts, 3, 0.018)
    some, split = table.gather_every(5), iso((START + DAY) * SECOND)
    calls = {
        f"replay`, {len(table):,} headlines": partial(
            api.replay, table, words, slice="1d", out=out
        ),
        f"replay`, {len(some):,} as dicts": partial(api.replay, some.to_dicts(), words, slice="1d"),
        f"compare`, {len(some):,} headlines": partial(api.compare, some, words, split=split),
    }
    for work, call in calls.items():
        yield Row(f"`wordtide.{work}, 3 words", timed(call))
    sentence = f"They talked about the {words[0]} all day."
    yield Row("`wordtide.explain`", timed(partial(api.explain, out, words[0], sentence)))


def stored(bench: Bench) -> Iterator[Row]:
    for count in (bench.sized(10), bench.sized(100)):
        state, words = full_state(bench, count)
        for work, seconds in _on_state(bench, state, words):
            yield Row(f"{len(words)} words with full windows: {work}", seconds)


def _on_state(bench: Bench, state: Path, words: list[str]) -> Iterator[tuple[str, Seconds]]:
    out = bench.folder / "export"
    yield "`export`", bench.time(lambda: wordtide("export", "--state", state, "--out", out))
    with Store(state, owner=True) as store:
        yield "the report alone", bench.time(lambda: write_report(Views(store), out / "page.html"))
        take_over = partial(Engine, Settings(watch=words, slice="1d"), store, Resources())
        yield "loading a shard, as in a rebalance", bench.time(take_over)
    with running(state, words, "--stdin") as daemon:
        yield "restart, until ready", Seconds(timed(daemon.wait_until_ready).wall)
        for name, path in (("overview", "/"), ("word page", f"/word?w={words[0]}")):
            yield name, Seconds(bench.time(partial(daemon.get, path)).wall)


def limits(bench: Bench) -> Iterator[Row]:
    """From a record to its polarity, in a running engine."""
    long = " ".join(bench.corpus.texts(30_000))[:500_000]
    texts = {"A 1 MB message": f"{long} sick {long}", "10,000 emoji": "sick " + "\N{FIRE}" * 10_000}
    settings, matcher = Settings(watch=["sick"], slice="1d"), Matcher(["sick"])
    with (
        Store(bench.folder / "limits", owner=True) as store,
        Engine(settings, store, Resources()) as engine,
    ):

        def score(text: str) -> None:
            [messages] = read_table([{"time": "2024-01-01", "text": text}], FieldChoice())
            engine.begin(engine.width.number(messages["time"][0]))
            engine.observe(matcher.find(messages))

        score("sick")
        for name, text in texts.items():
            yield Row(name, bench.time(partial(score, text)), target="0.1 s")
