"""Questions to one word's stored models, outside any engine. Nothing is learned from them."""

from dataclasses import dataclass
from math import isnan
from pathlib import Path

from wordtide.stream.errors import SettingsError
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.settings import Settings, checked
from wordtide.stream.store import schema
from wordtide.stream.store.merging import merges_of
from wordtide.stream.store.store import Store
from wordtide.stream.store.summaries import Sense
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.adoption import fixed_settings
from wordtide.stream.tracking.refitting import stored_senses
from wordtide.stream.tracking.word import WordTrack
from wordtide.stream.tracking.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Explanation:
    sense: Sense | None  # None if the word has too few uses to have senses
    polarity: float | None  # None in a language for which there is no basis


def explain(state: str | Path, word: str, sentence: str) -> Explanation:
    """The sense and polarity of `word` in `sentence`, by the state in a folder or at a URL."""
    word, sentence = checked("word", word, str), checked("sentence", sentence, str)
    with Store(checked("state", state, str)) as store:
        workspace = stored_workspace(store, word)
        if not (place := Matcher([word], Views(store).language).locate(word, sentence)):
            raise SettingsError(f"the sentence does not use {word!r}")
        found = stored_senses(word, workspace)[0].classify(sentence, *place)
        polarity = float(WordTrack(word, workspace).polarity.score([(sentence, *place)])[0])
        history = Views(store).history(word)
        merges = merges_of(store.rows(schema.senses, word=word))
    senses = {sense.id: sense for sense in history.senses} if history else {}
    sense = None if found is None else senses.get(merges.get(found, found))
    return Explanation(sense, None if isnan(polarity) else polarity)


def stored_workspace(store: Store, word: str) -> Workspace:
    """With the settings that the state was last run with."""
    Views(store).require(word)
    settings = Settings(**store.meta("settings"))
    workspace = Workspace(settings, store, settings.resources(), live=False)
    store.check(fixed_settings(settings, workspace.resources))
    return workspace
