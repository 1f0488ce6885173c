"""Puts finished files into the user's folder without touching any that wordtide did not write."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from wordtide.stream.errors import SettingsError
from wordtide.stream.records import RESULT_FILES

SUMMARY = "summary.json"
OPENMETRICS = "metrics.om"
SIGNATURE = '"generator": "wordtide"'


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise SettingsError(f"cannot write to {out}: {error}") from error


def check_ours(out: Path) -> None:
    summary = out / SUMMARY
    if summary.is_file() and SIGNATURE in summary.read_text("utf-8", errors="replace"):
        return
    if taken := next((out / name for name in RESULT_FILES if (out / name).exists()), None):
        raise SettingsError(f"{taken} is not from wordtide and would be lost; give another --out")


def publish(scratch: Path, out: Path, spared: Collection[str] = ()) -> None:
    """An earlier run's file that this one does not replace goes too, unless it is `spared`."""
    for name in RESULT_FILES:
        if (scratch / name).exists():
            (scratch / name).replace(out / name)
        elif name not in spared:
            (out / name).unlink(missing_ok=True)
