"""Senses that a person describes with a few example sentences."""

from dataclasses import replace

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.senses.births import Birth
from wordtide.models.senses.known import NEVER, KnownSenses
from wordtide.models.senses.novelty import LASTING_USES
from wordtide.models.senses.space import Space
from wordtide.models.senses.usage import Usage


def add_seed(known: KnownSenses, examples: Usage) -> int | None:
    """The id of a sense that will be given the uses like these. None until the word has senses."""
    if not known.scan.senses:
        return None
    sense = known.scan.new_id()
    known[sense].held = True
    examples = replace(examples, original=np.zeros(len(examples), bool))
    known.memory = known.memory.add(examples, np.full(len(examples), -float(sense)))
    return sense


def fill_seeded(known: KnownSenses, space: Space) -> None:
    """A use joins a seeded sense if it is more like the examples than like its own sense."""
    seeds = np.append(known.memory.seeds, np.zeros(len(known.usage), int))
    for sense in np.unique(seeds[seeds > 0]).tolist():
        labels, likeness = known.labels(space.rows), np.full(len(seeds), np.inf)
        for other in set(known.scan.senses) - {sense}:
            likeness[labels == other] = space.likeness(labels == other)[labels == other]
        joining = space.rows[space.likeness(seeds == sense) > likeness]
        known.scan.relabel(joining[~known.pinned()[joining]], sense)


def awaits_seed(known: KnownSenses) -> bool:
    """A seeded sense may be rare, so no use should be passed over until it is found."""
    return any(known[sense].announced == NEVER for sense in set(known.memory.seeds.tolist()) - {0})


def seeded_birth(known: KnownSenses, typical: dict[int, Ints]) -> Birth | None:
    """A person asked for this sense, so it needs only a few uses, one of them just now."""
    usage = known.usage
    for sense in sorted(typical.keys() & set(known.memory.seeds.tolist())):
        rows = typical[sense][usage.original[typical[sense]]]
        is_now = (usage.slices[rows] == usage.slices[-1]).any()
        if known[sense].announced == NEVER and len(rows) > LASTING_USES and is_now:
            known.announce(sense)
            others = (own for other, own in typical.items() if other != sense)
            return Birth(sense, rows, max(others, key=len, default=rows[:0]))
    return None
