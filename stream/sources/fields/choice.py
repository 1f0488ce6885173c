"""Which fields of a record hold its text, time, id, author and rating."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from wordtide.stream.errors import SettingsError
from wordtide.stream.sources.fields.names import TIME_PARTS, WELL_KNOWN

TIME_UNITS = ("year", "s", "ms", "us", "ns", "excel")
KEPT = "kept."


@lru_cache(maxsize=4096)
def plain_name(path: str) -> str:
    """The form in which names are compared, so that "Created At" is created_at."""
    return re.sub(r"[\s_-]", "", path).casefold()


@dataclass(frozen=True)
class FieldChoice:
    """What the user said about reading records. Whatever is None is worked out.

    Fields are dotted paths. `text` may join several, as in "subject+body".
    """

    text: str | None = None
    time: str | None = None
    id: str | None = None
    author: str | None = None
    rating: str | None = None
    day_first: bool | None = None
    time_unit: str | None = None
    rating_scale: str | None = None  # the worst and the best rating, as in "1..5"
    encoding: str | None = None
    skip_bad: bool = False
    group: str | None = None
    keep: tuple[str, ...] = ()  # fields to carry along, each as one of `kept_columns`
    position: bool = False  # whether to add each record's index in the input as a column
    timeless: bool = False  # whether to look for no time, and give every message the time 0
    guess_text: bool = True  # whether the values may choose the text where no name does
    found: tuple[tuple[str, str], ...] = ()  # the role and path of what the values have chosen

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *TIME_UNITS):
            raise SettingsError(f"--time-unit must be one of {', '.join(TIME_UNITS)}")
        if self.rating_scale and not self.scale:
            raise SettingsError("--rating-scale must be the worst and best rating, as in 1..5")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise SettingsError(f"--encoding {self.encoding} is unknown; try cp1252") from None

    @cached_property
    def scale(self) -> tuple[float, float] | None:
        number = r"\s*(-?\d+(?:\.\d+)?)\s*"
        found = re.fullmatch(rf"{number}(?:\.\.|-|,|:|to){number}", self.rating_scale or "")
        ends = (float(found[1]), float(found[2])) if found else (0, 0)
        return ends if ends[0] != ends[1] else None

    @cached_property
    def kept_columns(self) -> list[str]:
        return [KEPT + path for path in dict.fromkeys(self.keep)]

    @cached_property
    def carried(self) -> list[str]:
        """The columns that pass from a record to its message as they are."""
        return ["group"] * bool(self.group) + self.kept_columns

    @cached_property
    def named(self) -> dict[str, list[str]]:
        """The fields that the user named, by role."""
        given = {"time": self.time, "id": self.id, "author": self.author, "rating": self.rating}
        given |= {"group": self.group} | {c: c.removeprefix(KEPT) for c in self.kept_columns}
        if self.timeless:
            del given["time"]
        named = {role: [path] for role, path in given.items() if path}
        return named | ({"text": self.text.split("+"), "title": []} if self.text else {})

    @cached_property
    def candidates(self) -> dict[str, list[str]]:
        """The plain names to look for, by role. Each of TIME_PARTS is a role too."""
        paths = {role: names.split() for role, names in WELL_KNOWN.items()} | self.named
        year_alone = plain_name(self.time or "") == "year"
        paths |= {part: [] if year_alone and part != "year" else [part] for part in TIME_PARTS}
        paths |= {role: [path, *paths[role]] for role, path in self.found}
        if self.timeless:
            paths |= {role: [] for role in ("time", *TIME_PARTS)}
        return {role: [*dict.fromkeys(map(plain_name, some))] for role, some in paths.items()}

    @cached_property
    def leaves(self) -> frozenset[str]:
        return frozenset().union(*self.candidates.values())

    @cached_property
    def branches(self) -> frozenset[str]:
        """The paths that lead to a leaf."""
        return frozenset(
            leaf[: dot.start()] for leaf in self.leaves for dot in re.finditer(r"\.", leaf)
        )

    def among(self, columns: Iterable[str]) -> dict[str, list[str]]:
        """The columns that can fill each role, the preferred first."""
        by_name: dict[str, list[str]] = {}
        for column in sorted(columns):
            by_name.setdefault(plain_name(column), []).append(column)
        return {
            role: [column for name in names for column in by_name.get(name, ())]
            for role, names in self.candidates.items()
        }

    def has_time(self, columns: Iterable[str]) -> bool:
        return self.timeless or bool(self.among(columns)["time"])

    def has_text(self, columns: Iterable[str]) -> bool:
        roles = self.among(columns)
        return bool(roles["text"] or roles["title"])


def field_paths(record: Mapping[str, object]) -> list[str]:
    return [path for path, _ in flattened(record)]


def flattened(record: Mapping[str, object], depth: int = 4) -> Iterator[tuple[str, object]]:
    """Every value in a record, after its dotted path."""
    for key, value in record.items():
        if isinstance(value, Mapping) and value and depth > 1:
            yield from ((f"{key}.{path}", inner) for path, inner in flattened(value, depth - 1))
        else:
            yield str(key), value
