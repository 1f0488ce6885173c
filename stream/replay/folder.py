"""A replay's folder. Its earlier contents give way only to a finished run, and only if ours."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from wordtide.stream.errors import SettingsError
from wordtide.stream.outputs.folder import check_ours, publish, writing_to
from wordtide.stream.records import STATE_FILE
from wordtide.stream.store.location import LOCK_NAME, lock_folder

SCRATCH = ".wordtide-partial"


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A scratch folder. On success, the state and output files in it move to `out`."""
    check_ours(out)
    scratch, is_new = out / SCRATCH, not out.exists()
    with writing_to(out), lock_folder(out):
        _check_not_a_daemons(out)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
            publish(scratch, out)
            _move_state(scratch / STATE_FILE, out / STATE_FILE)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            if is_new and {path.name for path in out.iterdir()} <= {LOCK_NAME}:
                shutil.rmtree(out, ignore_errors=True)


def _check_not_a_daemons(out: Path) -> None:
    if (out / STATE_FILE).exists():
        from wordtide.stream.store.store import Store

        with Store(out) as store:
            if store.meta("live") is not False:
                raise SettingsError(f"{out} holds a daemon's state; give another --out")


def _move_state(source: Path, target: Path) -> None:
    """`wordtide serve` may have the old file open, and SQLite files must not be swapped then."""
    if not target.exists():
        source.rename(target)
        return
    with closing(sqlite3.connect(source)) as new, closing(sqlite3.connect(target)) as old:
        new.backup(old)
