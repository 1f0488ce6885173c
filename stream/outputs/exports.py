"""The files that `replay` and `export` write. None holds a wall-clock time of its own."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from wordtide.stream.outputs.folder import OPENMETRICS, SUMMARY, check_ours, publish, writing_to
from wordtide.stream.outputs.tables import csv_text, read_tables, with_iso_time
from wordtide.stream.store import schema
from wordtide.stream.store.views import Views

USES = pl.Schema({"id": str, "word": str, "time": str, "sense": int, "polarity": float})

WriteReport = Callable[[Views, Path], None]


def export(views: Views, out: Path, write_report: WriteReport, openmetrics: bool = False) -> None:
    """Write the files from stored state. A replay's own folder keeps its full uses.jsonl."""
    check_ours(out)
    file = views.store.database.file
    with writing_to(out), TemporaryDirectory(prefix=".wordtide-", dir=out) as name:
        scratch = Path(name)
        write_results(views, scratch, write_report)
        is_its_replay = file and file.parent.samefile(out) and not views.store.meta("live")
        if is_its_replay and (out / "uses.jsonl").exists():
            _merge_senses(views, out / "uses.jsonl", scratch / "uses.jsonl")
        else:
            read = views.citations if _has_every_use(views) else views.sampled_uses
            write_uses(map(read, views.words()), scratch)
        if openmetrics:
            from wordtide.stream.outputs.openmetrics import write_openmetrics

            write_openmetrics(views, scratch / OPENMETRICS)
        publish(scratch, out, spared=("uses.jsonl", OPENMETRICS))


def write_results(views: Views, folder: Path, write_report: WriteReport) -> None:
    """Every file but uses.jsonl."""
    settings = views.store.meta("settings") or {}
    grouped, discovering = settings.get("group_field"), settings.get("discover")
    asked_for = {"groups": grouped, "group_senses": grouped, "discoveries": discovering}
    for name, table in read_tables(views).items():
        if len(table) or asked_for.get(name, True):
            (folder / f"{name}.csv").write_bytes(csv_text(table).encode())
    events = sorted(views.events(), key=lambda event: event.slice)
    lines = msgspec.json.Encoder().encode_lines([event.as_json() for event in events])
    (folder / "events.jsonl").write_bytes(lines)
    counts = views.counts()
    summary = {
        "generator": "wordtide",
        "slice": str(views.width),
        "window": views.window,
        "messages": {"read": counts.read, **asdict(counts)},
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
    write_report(views, folder / "report.html")


def write_uses(frames: Iterable[pl.DataFrame], folder: Path) -> None:
    with (folder / "uses.jsonl").open("wb") as file:
        for uses in frames:
            shown = with_iso_time(uses[USES.names()])
            shown.with_columns(pl.col("polarity").round(6)).write_ndjson(file)


def _has_every_use(views: Views) -> bool:
    with views.store.database.reading() as connection:
        return connection.execute(schema.uses.select().limit(1)).first() is not None


def _merge_senses(views: Views, source: Path, target: Path) -> None:
    rows = views.store.rows(schema.senses)
    merges = [(row.word, row.sense, row.merged_into) for row in rows if row.merged_into is not None]
    if merges:
        kept = pl.LazyFrame(merges, {"word": str, "sense": int, "kept": int}, orient="row")
        with source.open("rb") as file:
            uses = pl.scan_ndjson(file, schema=USES)
            uses = uses.join(kept, on=["word", "sense"], how="left", maintain_order="left")
            uses.with_columns(sense=pl.coalesce("kept", "sense")).drop("kept").sink_ndjson(target)
