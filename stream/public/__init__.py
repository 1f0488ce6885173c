"""Tells you when a word gains a new sense or changes polarity.

This folder installs as `wordtide` itself. Its names load when first used, because every command
imports it, `wordtide --help` too.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordtide.stream.api import (
        Comparison,
        Explanation,
        Replay,
        WordtideError,
        compare,
        explain,
        replay,
    )

__all__ = ["Comparison", "Explanation", "Replay", "WordtideError", "compare", "explain", "replay"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("wordtide.stream.api"), name)


def __dir__() -> list[str]:
    return __all__
