"""Every setting that shapes results, written once: flags, file keys and variables derive from it.

This module imports nothing heavy, because `wordtide --help` loads it.
"""

import re
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, Self, get_args

from wordtide.models.senses import DEFAULT_FALSE_ALERTS
from wordtide.stream.errors import SettingsError

if TYPE_CHECKING:
    from wordtide.stream.resources import Resources
    from wordtide.stream.slices import SliceWidth
    from wordtide.stream.sources.fields.choice import FieldChoice

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
KINDS: dict[Any, tuple[Any, str]] = {  # by declared type: what serves for it, and its description
    bool: (int, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str | Integral | date | PathLike, "text"),
    Path: (str | PathLike, "a path"),
    Sequence[str]: ((), "a list of strings"),
}


def setting(default: Any, help: str, **details: Any) -> Any:
    """Declare a setting. `details` are `metavar`, `flag`, and the range `low` to `high`."""
    return field(default=default, metadata={"help": help, **details})


def microseconds(duration: str) -> int:
    """Read a duration such as 30s, 5min, 1h, 90d or 2w."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|min|h|d|w)", duration.strip().lower())
    if not found:
        raise SettingsError(f"{duration!r} is not a duration; write 30s, 5min, 1h, 90d or 2w")
    return round(float(found[1]) * SECONDS[found[2]] * 1e6)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to watch and how. A subclass adds its own settings in the same way."""

    watch: Sequence[str] = setting(
        (), "Words, phrases, hashtags or emoji to watch, separated by commas.", metavar="WORDS"
    )
    discover: bool = setting(False, "Look for changing words that are not watched.")
    candidates: int = setting(
        200, "Most words that discovery puts to the test; time grows with it.", low=1, high=10_000
    )
    slice: str | None = setting(
        None, "Width of a time slice: 15min, 1h, 1d, 1w, 1mo, 3mo, 1y or 10y.", metavar="WIDTH"
    )
    window: int = setting(24, "Slices that each refit looks at.", low=2, high=1000)
    sample: int = setting(
        150, "Uses per word and slice that reach the sense model.", low=150, high=10_000
    )
    background: int = setting(
        300, "Messages sampled per slice to show the stream's mood.", low=50, high=10_000
    )
    false_alerts: float = setting(
        DEFAULT_FALSE_ALERTS,
        "False new senses to accept for each word and 100 slices.",
        low=0.001,
        high=10,
    )
    sensitivity: float = setting(
        0.5, "Scales --false-alerts: a tenth at 0, ten times at 1.", low=0, high=1
    )
    seed: int = setting(0, "Seed of the sampler and other random choices.", low=0, high=2**32 - 1)
    embeddings: bool = setting(True, "Tell senses apart by the encoder's vectors as well as words.")
    encoder: str | None = setting(
        None, "Folder or Hugging Face name of a BERT-family encoder.", metavar="NAME"
    )
    vectors: Path | None = setting(None, "Word vectors: a word2vec, GloVe or fastText file.")
    language: str | None = setting(
        None,
        "Language of the text, such as de, es, ja or zh. A replay works it out if none is given.",
        metavar="CODE",
    )
    lexicon: Path | None = setting(None, "Words and their scores, -4 to 4, that extend VADER's.")
    probes: Path | None = setting(None, "JSON file of sentences whose polarity to follow.")
    text_field: str | None = setting(
        None, "Field that holds the text: a column, or a dotted path into JSON.", metavar="PATH"
    )
    time_field: str | None = setting(None, "Field that holds the time.", metavar="PATH")
    id_field: str | None = setting(None, "Field that holds the message's id.", metavar="PATH")
    author_field: str | None = setting(None, "Field that holds the author.", metavar="PATH")
    rating_field: str | None = setting(
        None, "Field with a rating to learn polarity from, in place of VADER.", metavar="PATH"
    )
    group_field: str | None = setting(
        None, "Field to split uses, shares and polarity by, such as a brand.", metavar="PATH"
    )
    keep_field: Sequence[str] = setting(
        (), "Field to keep for citations, such as a link; may be repeated.", metavar="PATH"
    )
    day_first: bool | None = setting(
        None, "How to read dates like 01/02/2024.", flag="--day-first/--month-first"
    )
    time_unit: str | None = setting(
        None, "What a numeric time counts: year, s, ms, us, ns or excel.", metavar="UNIT"
    )
    rating_scale: str | None = setting(None, "Worst and best rating, as in 1..5.", metavar="A..B")
    encoding: str | None = setting(None, "Encoding of files that are not UTF-8.", metavar="NAME")
    skip_bad: bool = setting(False, "Count and skip a file's unreadable records, and go on.")
    since: str | None = setting(
        None, "Start of the period, as in 2024, 2024-03 or 2024-03-15.", metavar="DATE"
    )
    until: str | None = setting(None, "End of the period, which is included.", metavar="DATE")
    every_use: bool = setting(False, "Give every use a sense, and keep it for citations. Slow.")
    grace: str = setting("1min", "How long a slice stays open after its end.", metavar="DURATION")
    retention: str = setting(
        "90d", "How long text is kept after its slice closes.", metavar="DURATION"
    )
    history: int = setting(1000, "Slices for which figures and events are kept.", low=2, high=10**6)

    def __post_init__(self) -> None:
        if isinstance(self.watch, str):
            object.__setattr__(self, "watch", self.watch.split(","))
        for declared in fields(self):
            value = checked(declared.name, getattr(self, declared.name), declared.type)
            _check_range(declared.name, value, declared.metadata)
            object.__setattr__(self, declared.name, value)
        words = dict.fromkeys(filter(None, (entry.strip() for entry in self.watch)))
        object.__setattr__(self, "watch", tuple(words))

    @classmethod
    def of(cls, **values: Any) -> Self:
        """For keyword arguments that a user typed."""
        require_known(values, [declared.name for declared in fields(cls)])
        return cls(**values)

    @property
    def width(self) -> "SliceWidth":
        from wordtide.stream.slices import SliceWidth

        if self.slice is None:
            raise SettingsError("say how wide a time slice is, as in --slice 1h")
        return SliceWidth.parse(self.slice)

    def require_words(self) -> None:
        if not (self.watch or self.discover):
            raise SettingsError("say which words to watch, as in --watch sick,fire")

    @property
    def false_alert_rate(self) -> float:
        return float(self.false_alerts * 100 ** (self.sensitivity - 0.5))

    def field_choice(self) -> "FieldChoice":
        from wordtide.stream.sources.fields.choice import FieldChoice

        return FieldChoice(
            text=self.text_field,
            time=self.time_field,
            id=self.id_field,
            author=self.author_field,
            rating=self.rating_field,
            group=self.group_field,
            keep=tuple(self.keep_field),
            day_first=self.day_first,
            time_unit=self.time_unit,
            rating_scale=self.rating_scale,
            encoding=self.encoding,
            skip_bad=self.skip_bad,
        )

    def resources(self) -> "Resources":
        from wordtide.stream.resources import Resources

        return Resources(self.encoder, self.vectors, self.language or "en")


def require_known(names: Iterable[str], known: Collection[str], where: str = "") -> None:
    for name in sorted(set(names).difference(known)):
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, known, 1))
        raise SettingsError(f"{where}there is no setting called {name!r}{hint}")


def checked(name: str, value: Any, declared: Any) -> Any:
    """The value as its declared type. NumPy's numbers serve, and so does a year or date as text."""
    kind, *optional = get_args(declared) if isinstance(declared, UnionType) else [declared]
    if optional and (value is None or (kind is Path and value == "")):
        return None
    if kind == Sequence[str] and isinstance(value, Iterable) and not isinstance(value, bytes):
        entries = [value] if isinstance(value, str) else value
        return tuple(checked(f"each of {name}", entry, str) for entry in entries)
    accepted, description = KINDS[kind]
    if kind is bool and getattr(value, "dtype", None) == "bool" and not value.shape:
        return bool(value)
    if not isinstance(value, accepted):
        raise SettingsError(f"{name} must be {description}, not {reprlib.repr(value)}")
    return kind(value)


def _check_range(name: str, value: Any, details: Mapping[str, Any]) -> None:
    if value is None:
        return
    low, high = details.get("low"), details.get("high")
    if low is not None and not low <= value <= high:
        raise SettingsError(f"{name} must be from {low} to {high}, not {value!r}")
    if details.get("metavar") == "DURATION":
        try:
            microseconds(value)
        except SettingsError as error:
            raise SettingsError(f"{name}: {error}") from None
