"""Takes words out of a stored window, as if no use had ever had them."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from wordtide.models.arrays import State, nest, unnest
from wordtide.models.senses.scan.bags import Bags
from wordtide.models.senses.scan.window import Window

SUFFIX = ".vocabulary"


def without_words(state: State, is_gone: Callable[[str], bool]) -> State:
    """`state` may hold other arrays, and windows at any depth. Uses keep their labels."""
    for prefix in [name.removesuffix(SUFFIX) for name in state if name.endswith(SUFFIX)]:
        window = Window.restore(unnest(prefix, state))
        kept = np.array([not is_gone(word) for word in window.vocabulary], np.bool_)
        starts, words = window.bags.of_words(kept)
        window.vocabulary = list(compress(window.vocabulary, kept.tolist()))
        window.bags = Bags(starts, (np.cumsum(kept) - 1)[words])
        state = state | nest(prefix, window.state())
    return state
