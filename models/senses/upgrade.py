"""Carries on the sense model of a state of format 1, whose words MiniLM had read."""

from dataclasses import replace

import numpy as np

from wordtide.models.arrays import Ints, State, nest, unnest
from wordtide.models.embeddings.gaps import Filled
from wordtide.models.senses.known import NEVER
from wordtide.models.senses.scan.window import Window
from wordtide.models.senses.space import true_mean
from wordtide.models.senses.usage import Usage, unpack


def is_format_1(state: State) -> bool:
    return "standings" in state


def upgraded(state: State, read_again: Usage | None) -> State:
    """With `read_again`, the other uses leave. Without it, the old vectors still serve."""
    usage, memory = (_widened(unnest(part, state)) for part in ("usage", "memory.usage"))
    window = Window.restore(unnest("scan", state))
    result = state | _records(state, window, memory.join(usage))
    del result["standings"], result["memory.senses"], result["since"]
    result["arrival.decided"] = result.pop("introduced") | (len(usage) > 0)
    if read_again is not None:
        kept = np.isin(_keys(usage), _keys(read_again))
        window.keep(np.append(np.ones(window.carried, bool), kept))
        usage, memory = replace(read_again, original=usage.original[kept]), Usage.restore({})
        result |= nest("scan", window.state()) | {"founders": state["founders"][kept]}
        result["scan.kappa"] = result["scan.kappa"][np.isin(_senses(state), window.senses)]
        result["memory.lots"] = np.zeros(0)
    return result | nest("usage", usage.state()) | nest("memory.usage", memory.state())


def _records(state: State, window: Window, uses: Usage) -> State:
    """Every sense counts as one of an earlier season, so that none is announced again."""
    labels = np.append(state["memory.senses"], window.labels[window.carried :])
    rows, centres = [], {}
    for sense, patience, announced, held, peak, _ in state["standings"].tolist():
        rows.append(
            (sense, window.latest if announced else NEVER, held, peak, peak * (not patience))
        )
        if (own := labels == sense).any():
            centres[f"centre.{sense:.0f}.context"] = true_mean(unpack(uses.context[own]))
    return {"records": np.array(rows, np.float64), **centres}


def _widened(columns: State) -> Usage:
    _, surprise, substitutes = Filled.without_gaps(columns["word"])
    capital = np.zeros(len(surprise), bool)
    return Usage.restore(
        columns | {"surprise": surprise, "substitutes": substitutes, "capital": capital}
    )


def _keys(usage: Usage) -> Ints:
    return usage.slices * 2**16 + usage.places


def _senses(state: State) -> Ints:
    return Window.restore(unnest("scan", state)).senses
