"""A word's uses, sense shares and polarity, split by the group that each message belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import select

from wordtide.models.polarity import moments
from wordtide.models.proportions import stratified_share
from wordtide.stream.records import Interval
from wordtide.stream.store import schema
from wordtide.stream.store.facts import MILLION, OTHER_GROUPS, GroupTally
from wordtide.stream.store.merging import merges_of
from wordtide.stream.store.views import Views

MOST_GROUPS = 20
SLICES, FITS = schema.slices, schema.fits


@dataclass(frozen=True, slots=True)
class GroupSlice:
    number: int
    uses: int
    polarity: Interval | None  # of all its uses but near-copies
    sampled: int  # its uses that have a sense, on which `shares` rest
    shares: dict[int, Interval]  # by sense


@dataclass(frozen=True, slots=True)
class Group:
    """The same figures over the whole period. Each slice weighs by its uses in the shares."""

    name: str
    uses: int
    polarity: Interval | None
    sampled: int
    shares: dict[int, Interval]
    slices: list[GroupSlice]  # those in which it has a use, oldest first


@dataclass(slots=True)
class _Cell:
    tally: GroupTally = field(default_factory=GroupTally)
    senses: Counter[int] = field(default_factory=Counter)


def read_groups(views: Views, word: str) -> list[Group]:
    """The largest first, and then all others as one. Empty if messages have no group."""
    rows, merges = _rows(views, word), merges_of(views.store.rows(schema.senses, word=word))
    shown = _largest(tallies for _, tallies, _ in rows)
    cells: dict[str, dict[int, _Cell]] = {name: defaultdict(_Cell) for name in shown}
    cells[OTHER_GROUPS] = defaultdict(_Cell)
    for number, tallies, assigned in rows:
        for name, tally in tallies.items():
            cell = cells.get(name, cells[OTHER_GROUPS])[number]
            cell.tally.add(tally)
            senses = (assigned[place] for place in tally.places if place < len(assigned or ()))
            cell.senses.update(merges.get(sense, sense) for sense in senses if sense is not None)
    return [_group(name, some) for name, some in cells.items() if some]


def _rows(views: Views, word: str) -> list[Any]:
    fitted = (FITS.c.word == SLICES.c.word) & (FITS.c.slice == SLICES.c.slice)
    query = select(*SLICES.c["slice", "groups"], FITS.c.assigned).outerjoin(FITS, fitted)
    in_period = views.period.has_slice(SLICES.c.slice, views.width)
    query = query.where(SLICES.c.word == word, SLICES.c.groups.is_not(None), in_period)
    with views.store.database.reading() as connection:
        return list(connection.execute(query.order_by(SLICES.c.slice)))


def _largest(slices: Iterable[dict[str, GroupTally]]) -> list[str]:
    uses = Counter[str]()
    for tallies in slices:
        uses.update({name: tally.uses for name, tally in tallies.items() if name != OTHER_GROUPS})
    return sorted(uses, key=lambda name: (-uses[name], name))[:MOST_GROUPS]


def _group(name: str, cells: dict[int, _Cell]) -> Group:
    whole, slices = GroupTally(), []
    for number, cell in cells.items():
        whole.add(cell.tally)
        sampled, shares = _shares([cell])
        slices.append(GroupSlice(number, cell.tally.uses, _polarity(cell.tally), sampled, shares))
    return Group(name, whole.uses, _polarity(whole), *_shares(cells.values()), slices)


def _polarity(tally: GroupTally) -> Interval | None:
    sums = np.array([tally.scored, tally.total / MILLION, tally.squares / MILLION])
    return Interval(*moments.interval(sums)) if tally.scored else None


def _shares(cells: Iterable[_Cell]) -> tuple[int, dict[int, Interval]]:
    fitted = [cell for cell in cells if cell.senses]
    sizes = np.array([cell.senses.total() for cell in fitted])
    uses = np.array([cell.tally.uses for cell in fitted])
    shares = {
        sense: Interval(*stratified_share(np.array([c.senses[sense] for c in fitted]), sizes, uses))
        for sense in sorted({sense for cell in fitted for sense in cell.senses})
    }
    return int(sizes.sum()), shares
