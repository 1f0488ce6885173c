"""What to tell a reader about some of a word's uses, beside their keywords."""

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.senses.usage import UNKNOWN, Usage, commonest_share


def telling_substitutes(usage: Usage, rows: Ints) -> Ints:
    """What the encoder expected in several of these uses, first what it seldom does elsewhere."""
    own, others = usage.substitutes[rows], np.delete(usage.substitutes, rows, axis=0)
    codes, counts = np.unique(own[own != UNKNOWN], return_counts=True)
    elsewhere = np.sort(others, axis=None)
    seen = np.searchsorted(elsewhere, codes, "right") - np.searchsorted(elsewhere, codes, "left")
    rates, other_rates = counts / len(own), (seen + 1) / (len(others) + 1)
    order = np.argsort(-rates * np.log1p(rates / other_rates), kind="stable")
    ranked: Ints = codes[order[counts[order] > 1]]
    return ranked


def looks_like_name(usage: Usage, rows: Ints) -> bool:
    """Most share an adjacent word, or they have a capital far more often than the rest."""
    others = np.delete(usage.capital, rows)
    without, others_without = 1 - usage.capital[rows].mean(), (~others).sum() + 1
    is_capitalised = without < 0.25 and 3 * without < others_without / (len(others) + 1) > 0.25
    return bool(commonest_share(usage.neighbours[rows]) > 0.5 or is_capitalised)
