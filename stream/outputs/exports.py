"""The files that `replay` and `export` write. None holds a wall-clock time of its own."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from wordtide.stream.outputs.folder import OPENMETRICS, SUMMARY, check_ours, publish, writing_to
from wordtide.stream.outputs.tables import csv_text, read_tables
from wordtide.stream.store import schema
from wordtide.stream.store.views import Views

USES = pl.Schema({"id": str, "word": str, "time": str, "sense": int, "polarity": float})


def export(views: Views, out: Path, openmetrics: bool = False) -> None:
    """Write the files from stored state. A replay's own folder keeps its full uses.jsonl."""
    check_ours(out)
    file = views.store.database.file
    with writing_to(out), TemporaryDirectory(prefix=".wordtide-", dir=out) as name:
        scratch = Path(name)
        write_results(views, scratch)
        has_every_use = file and file.parent.samefile(out) and not views.store.meta("live")
        if has_every_use and (out / "uses.jsonl").exists():
            _merge_senses(views, out / "uses.jsonl", scratch / "uses.jsonl")
        else:
            write_uses(map(views.sampled_uses, views.words()), scratch)
        if openmetrics:
            from wordtide.stream.outputs.openmetrics import write_openmetrics

            write_openmetrics(views, scratch / OPENMETRICS)
        publish(scratch, out)


def write_results(views: Views, folder: Path) -> None:
    """Every file but uses.jsonl."""
    from wordtide.stream.web.report import write_report

    for name, table in read_tables(views).items():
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
    time = pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    with (folder / "uses.jsonl").open("wb") as file:
        for uses in frames:
            uses.select("id", "word", time, "sense", pl.col("polarity").round(6)).write_ndjson(file)


def _merge_senses(views: Views, source: Path, target: Path) -> None:
    rows = views.store.rows(schema.senses)
    merges = [(row.word, row.sense, row.merged_into) for row in rows if row.merged_into is not None]
    if merges:
        kept = pl.LazyFrame(merges, {"word": str, "sense": int, "kept": int}, orient="row")
        with source.open("rb") as file:
            uses = pl.scan_ndjson(file, schema=USES)
            uses = uses.join(kept, on=["word", "sense"], how="left", maintain_order="left")
            uses.with_columns(sense=pl.coalesce("kept", "sense")).drop("kept").sink_ndjson(target)
