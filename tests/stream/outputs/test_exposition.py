import gzip
import itertools
import threading

from tests.servers import wait_for
from wordtide.stream.outputs import exposition
from wordtide.stream.outputs.exposition import Exposition, Snapshot
from wordtide.stream.outputs.metrics import ServiceMetrics


def counting(gate):
    numbers = itertools.count()
    return Snapshot(lambda: gate.wait() and b"%d" % next(numbers))


def test_a_quick_rendering_is_always_fresh():
    (gate := threading.Event()).set()
    snapshot = counting(gate)
    assert [snapshot.text(), snapshot.text()] == [b"0", b"1"]


def test_a_scrape_waits_for_a_slow_rendering_only_if_the_snapshot_is_too_old(monkeypatch):
    (gate := threading.Event()).set()
    (snapshot := counting(gate)).refresh()
    monkeypatch.setattr(exposition, "QUICK_BYTES", -1)
    gate.clear()
    assert snapshot.text() == b"0"
    gate.set()
    latest = int(wait_for(lambda: snapshot.text().strip(b"0")))
    monkeypatch.setattr(exposition, "OLDEST_SECONDS", -1)
    assert int(snapshot.text()) > latest


def test_an_answer_is_compressed_on_request():
    body, headers = Exposition(None, ServiceMetrics()).answer(gzipped=True)
    assert headers["Content-Encoding"] == "gzip" and b"wordtide_build_info" in gzip.decompress(body)
