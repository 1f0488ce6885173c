"""What goes wrong in a file, raised where the file's name is not known."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from wordtide.stream.errors import InputError


class FormatError(Exception):
    """A fault at a line, or in the whole file."""

    def __init__(self, problem: str, place: int | None = None) -> None:
        super().__init__(problem)
        self.place = place


class NoMessagesError(FormatError):
    """The file has no field for a text or none for a time, so it seems to hold something else."""


@contextmanager
def naming(name: str, unit: str = "line") -> Iterator[None]:
    """Put the file's name, and the line if it is known, on what goes wrong in it."""
    try:
        yield
    except FormatError as error:
        place = f", {unit} {error.place}" if error.place else ""
        raise InputError(f"{name}{place}: {error}") from error
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{name} cannot be read: {getattr(error, 'strerror', 0) or error}"
        ) from error
