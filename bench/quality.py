"""Guards the decision on new senses, with streams cut from the State of the Union addresses.

python -m bench.quality            every stream
python -m bench.quality --short    half of the words
python -m bench.quality --ablate   and again without each test, which must then fail
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from unittest.mock import Mock, patch

import numpy as np
from threadpoolctl import threadpool_limits

from bench.splices import Stream, streams
from wordtide.models.senses import births, novelty
from wordtide.models.senses.model import SenseModel

LEAST_RECALL, MOST_FALSE = 0.75, 1


def follow(stream: Stream) -> tuple[bool, int]:
    """Whether the new sense was announced with its own examples, and how many other events came."""
    model, shown = SenseModel(stream.window), []
    for number, rows in enumerate(stream.slices):
        usage = replace(
            stream.pool.usage.take(rows), slices=np.full(len(rows), number), places=rows
        )
        contexts = [stream.pool.contexts[row] for row in rows]
        refit = model.update(number, usage, contexts, np.random.default_rng(number))
        if refit and refit.birth:
            examples = model.known.usage.places[refit.birth.members[:6]]
            shown.append(np.isin(examples, stream.new).mean() > 0.5)
    return any(shown), len(shown) - any(shown)


def ablations() -> Iterator[tuple[str, AbstractContextManager[object]]]:
    for test in novelty.TESTS:
        others = [other for other in novelty.TESTS if other is not test]
        yield test.__name__, patch.object(novelty, "TESTS", others)
    yield "known_sense", patch.object(births, "known_sense", return_value=None)
    never = Mock(return_value=False)
    yield "the season", patch.multiple(births, was_seasonal=never, had_season=never)
    yield "the sampler", patch.object(births, "chance_of_birth", return_value=1.0)


def passes(name: str, cases: list[Stream]) -> bool:
    found, due, false = Counter(), Counter(), Counter()
    for stream in cases:
        hit, others = follow(stream)
        found[stream.kind] += hit
        due[stream.kind] += len(stream.new) > 0
        false[stream.kind] += others
    recalled = all(found[kind] >= LEAST_RECALL * due[kind] for kind in due)
    passed = recalled and false.total() <= MOST_FALSE
    hits = ", ".join(f"{kind} {found[kind]}/{count}" for kind, count in (+due).items())
    print(f"{name:22} {hits}; false {false.total()} in {len(cases)} {dict(+false)}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    threadpool_limits(1, "blas")
    cases, faults = list(streams(options.short)), []
    for name, change in [("nothing", nullcontext()), *(ablations() if options.ablate else ())]:
        with change:
            if passes(f"less {name}", cases) != (name == "nothing"):
                faults.append(name)
    if faults:
        sys.exit(f"unexpected results without: {', '.join(faults)}")


if __name__ == "__main__":
    main()
