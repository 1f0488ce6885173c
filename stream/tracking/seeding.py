"""Turns a user's example sentences into a seed, which the word's next refit makes a sense of."""

from collections.abc import Iterable

from wordtide.stream.errors import SettingsError
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.store.curation import seed_sense
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

MOST_SENTENCES, LONGEST_SENTENCE = 20, 500


def seed(store: Store, word: str, name: str, sentences: Iterable[str]) -> None:
    views = Views(store)
    views.require(word)
    given = list(dict.fromkeys(filter(None, map(str.strip, sentences))))
    if not 0 < len(given) <= MOST_SENTENCES or max(map(len, given)) > LONGEST_SENTENCE:
        raise SettingsError(
            f"give 1 to {MOST_SENTENCES} sentences of up to {LONGEST_SENTENCE} characters each"
        )
    matcher, examples = Matcher([word], views.language), []
    for sentence in given:
        if not (place := matcher.locate(word, sentence)):
            raise SettingsError(f"{sentence!r} does not use {word!r}")
        examples.append((sentence, *place))
    seed_sense(store.database, word, name, examples)
