"""Past slices as OpenMetrics text, for `promtool tsdb create-blocks-from openmetrics`."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import IO

from prometheus_client import Metric
from prometheus_client.openmetrics.exposition import generate_latest

from wordtide.stream.outputs.metrics import Reading, estimate, word_gauges
from wordtide.stream.store.views import SliceSummary, Views


def write_openmetrics(views: Views, path: Path) -> None:
    """Each closed slice gives one sample per series, stamped with the slice's end."""
    with ExitStack() as stack, path.open("wb") as out:
        # The format keeps a family's samples together, and the store is read word by word.
        spools: dict[str, IO[bytes]] = {}
        for word in views.words():
            for family in _families(views, word):
                help_line, type_line, samples = _text(family).split(b"\n", 2)
                if family.name not in spools:
                    spools[family.name] = stack.enter_context(TemporaryFile())
                    spools[family.name].write(b"%s\n%s\n" % (help_line, type_line))
                spools[family.name].write(samples.removesuffix(b"# EOF\n"))
        for spool in spools.values():
            spool.seek(0)
            shutil.copyfileobj(spool, out)
        out.write(b"# EOF\n")


def _text(family: Metric) -> bytes:
    collector = SimpleNamespace(collect=lambda: [family])
    return bytes(generate_latest(collector))  # type: ignore[no-untyped-call]


def _families(views: Views, word: str) -> list[Metric]:
    history = views.history(word)
    readings = [
        (word, reading, views.width.start(one.number + 1) / 1e6)
        for one in (history.slices if history else ())
        if one.closed
        for reading in _slice_readings(one)
    ]
    return word_gauges(sorted(readings, key=lambda item: item[1][:2]))


def _slice_readings(one: SliceSummary) -> Iterator[Reading]:
    yield "change", [], one.change
    yield "sense_drift", [], one.sense_drift
    yield "polarity", [], estimate(one.polarity)
    yield "polarity_drift", [], one.polarity_drift
    for group, score in one.probes.items():
        yield "probe_polarity", [group], score
    for share in one.shares:
        yield "sense_share", [str(share.sense)], share.share.value
        yield "sense_polarity", [str(share.sense)], estimate(share.polarity)
