"""Erases messages, and the words that only they held from keywords and the sense models."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
from sqlalchemy import Connection, Table, delete, select, update

from wordtide.models.senses.scan.forgetting import without_words
from wordtide.stream.errors import DamagedModelError, StateError
from wordtide.stream.matching.tokens import token_table
from wordtide.stream.records import MEMORY
from wordtide.stream.store import backlog, erasure, schema
from wordtide.stream.store.changes import pack, unpack
from wordtide.stream.store.store import Store

IsGone = Callable[[str], bool]
WORD_LISTS = ("keywords", "substitutes")


def forget(store: Store, ids: Collection[str], authors: Collection[str]) -> int:
    """Erase these messages and everything by these authors. Returns the texts erased."""
    language = (store.meta("fixed") or {}).get("language", "en")
    with store.database.writing(alone=True) as connection:
        count, texts = erasure.erase(connection, ids, authors)
        for word, erased in texts.items():
            held = _stored_lemmas(connection, word, language)
            gone = _lemmas(erased, language) - held
            if not held:
                _undiscover(connection, word)
            _remove(connection, word, gone.__contains__)
        if count:
            backlog.revise(connection, [*texts, MEMORY])
    if not store.database.scrub():
        raise StateError("erased, but a reader keeps old pages in SQLite's log: run forget again")
    return count


def _lemmas(texts: Iterable[str], language: str) -> set[str]:
    """With the words as they are written, since a substitute need not be a lemma."""
    tokens = token_table(pl.Series(list(texts), dtype=pl.String), language).unique("word")
    return {*tokens["word"].str.to_lowercase(), *tokens["lemma"].drop_nulls()}


def _stored_lemmas(connection: Connection, word: str, language: str) -> set[str]:
    return _lemmas(connection.scalars(select(schema.samples.c.text).filter_by(word=word)), language)


def _remove(connection: Connection, word: str, is_gone: IsGone) -> None:
    def kept(words: Sequence[str]) -> list[str]:
        return [one for one in words if not is_gone(one)]

    def shares(some: Sequence[Any]) -> list[Any]:
        return [replace(share, keywords=kept(share.keywords)) for share in some]

    def evidence(shown: Any) -> Any:
        return replace(shown, **{name: kept(getattr(shown, name)) for name in WORD_LISTS})

    def facts(known: Any) -> Any:
        shown = known["evidence"]
        return known | {"evidence": shown | {name: kept(shown[name]) for name in WORD_LISTS}}

    _rewrite(connection, schema.discoveries, {"word": word}, facts=facts)
    _rewrite(connection, schema.senses, {"word": word}, keywords=kept, substitutes=kept)
    _rewrite(connection, schema.fits, {"word": word}, shares=shares)
    _rewrite(connection, schema.events, {"word": word}, evidence=evidence)
    model = partial(_model_without, is_gone)
    _rewrite(connection, schema.parts, {"word": word, "part": "senses"}, arrays=model)


def _undiscover(connection: Connection, word: str) -> None:
    """A discovered word whose every example was erased may itself be the name to forget."""
    connection.execute(delete(schema.discoveries).filter_by(word=word, choice=None))
    connection.execute(delete(schema.events).filter_by(word=word, discovered=True))


def _model_without(is_gone: IsGone, packed: bytes) -> bytes:
    try:
        return pack(without_words(unpack(packed), is_gone))
    except DamagedModelError:
        return b""  # it stays damaged, and holds no words


def _rewrite(
    connection: Connection, table: Table, which: Mapping[str, str], **edits: Callable[[Any], Any]
) -> None:
    keys = table.primary_key.columns.keys()
    for row in connection.execute(select(*table.c[*keys, *edits]).filter_by(**which)).all():
        old = {name: value for name in edits if (value := getattr(row, name))}
        if (new := {name: edits[name](value) for name, value in old.items()}) != old:
            key = {name: getattr(row, name) for name in keys}
            connection.execute(update(table).filter_by(**key).values(**new))
