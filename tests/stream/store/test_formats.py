"""State written by each release must open whole, and go on, in every later one.

A file in `formats/` is never rewritten. Each is the state that a daemon left after reading `READ`,
with the flags below and its sense 1 named "bird".
"""

import json
import lzma
import subprocess
from pathlib import Path

import pytest

from tests.streams import planted_stream
from wordtide.stream.api import explain
from wordtide.stream.store.schema import FORMAT
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

STREAM = planted_stream(14, 8, uses=16, others=4, share=0.5)
READ, UNREAD = STREAM[:230], STREAM[230:]
FLAGS = ["--stdin", "--watch", "crane", "--slice", "1d", "--window", "8"]


@pytest.mark.parametrize("version", range(1, FORMAT))
def test_stored_state_opens_and_a_daemon_goes_on_from_it(version, daemons, tmp_path):
    stored = Path(__file__).with_name("formats") / f"{version}.db.xz"
    (tmp_path / "wordtide.db").write_bytes(lzma.decompress(stored.read_bytes()))
    with Store(tmp_path) as store:
        [alert] = Views(store).events()
    machine = "The crew had a tower crane hoist steel beams on the docks"
    assert explain(tmp_path, "crane", machine).sense.id == alert.sense
    assert explain(tmp_path, "crane", "A grey crane waded through the reeds").sense.name == "bird"

    daemon = daemons.start(*FLAGS, "--state", tmp_path, stdin=subprocess.PIPE)
    daemon.process.communicate("".join(json.dumps(m) + "\n" for m in UNREAD).encode(), 300)
    assert daemon.process.returncode == 0, daemon.log
    with Store(tmp_path) as store:
        views = Views(store)
        assert [event.id for event in views.events()] == [alert.id]
        assert (views.counts().used, views.counts().unmatched) == (14 * 16, 14 * 4)
    assert explain(tmp_path, "crane", machine).sense.id == alert.sense
