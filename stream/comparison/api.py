"""`compare` from Python."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wordtide.stream.comparison.run import Comparison, run_comparison
from wordtide.stream.comparison.sides import Sides
from wordtide.stream.settings import Settings, checked
from wordtide.stream.sources.files import Skipped, read_any

__all__ = ["Comparison", "compare"]


def compare(
    messages: Any,
    watch: Sequence[str] = (),
    *,
    split: str | date | None = None,
    groups: Sequence[str] = (),
    out: str | Path | None = None,
    **settings: Any,
) -> Comparison:
    """Compare the messages before and from `split`, or two `groups` of `group_field`.

    `messages`, `watch`, `out` and `settings` are as for `replay`.
    """
    chosen, skipped = Settings.of(watch=watch, **settings), Skipped()
    names = checked(
        "groups", groups.split(",") if isinstance(groups, str) else groups, Sequence[str]
    )
    sides = Sides(chosen, checked("split", split, str | None), names)
    batches = read_any(messages, sides.field_choice(), on_skip=skipped.add)
    with TemporaryDirectory(prefix="wordtide-") as scratch:
        folder = Path(scratch if out is None else checked("out", out, Path))
        return run_comparison(batches, skipped, sides, chosen, folder)
