"""Starts a damaged model afresh. Counts, polarity figures and the word's other model stay."""

from collections.abc import Callable

from sqlalchemy import delete, update

from wordtide.stream.errors import DamagedModelError, SettingsError
from wordtide.stream.store import backlog, schema
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.explanation import stored_workspace
from wordtide.stream.tracking.refitting import stored_senses
from wordtide.stream.tracking.word import WordTrack


def reset(store: Store, word: str) -> list[str]:
    """Returns the models that were damaged. A running daemon makes new ones at its next close."""
    workspace = stored_workspace(store, word)
    loads = {
        "senses": lambda: stored_senses(word, workspace),
        "polarity": lambda: WordTrack(word, workspace).polarity,
    }
    if not (damaged := [part for part, load in loads.items() if _is_damaged(load)]):
        raise SettingsError(f"the models of {word!r} are sound, so there is nothing to reset")
    with store.database.writing(alone=True) as connection:
        for part in damaged:
            connection.execute(delete(schema.parts).filter_by(word=word, part=part))
        if "senses" in damaged:  # a new model numbers its senses from 1 again
            connection.execute(delete(schema.senses).filter_by(word=word))
            connection.execute(delete(schema.fits).filter_by(word=word))
            connection.execute(delete(schema.events).filter_by(word=word, type="new_sense"))
            connection.execute(update(schema.seeds).filter_by(word=word).values(sense=None))
        connection.execute(update(schema.words).filter_by(word=word).values(set_aside=None))
        backlog.revise(connection, [word], set_aside=None)
    return damaged


def _is_damaged(load: Callable[[], object]) -> bool:
    try:
        load()
    except DamagedModelError:
        return True
    return False
