"""Puts a row among the changes to commit: its facts, the text of its examples, and its event."""

from dataclasses import fields, replace

import polars as pl

from wordtide.stream.discovery.ranking import Row
from wordtide.stream.discovery.trial import USE_COLUMNS, Verdict
from wordtide.stream.matching.tokens import token_table
from wordtide.stream.records import NewEvent, UseRef, wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.discoveries import Facts
from wordtide.stream.tracking.results import Results
from wordtide.stream.tracking.workspace import Workspace

PLACES = 2**31  # an example's place comes from its rank, so a later trial cannot take it over


def record_row(row: Row, seen: int, workspace: Workspace) -> Facts:
    verdict, shown, word = row.verdict, row.verdict.evidence, row.word
    kept = {"stored": wall_clock() if workspace.live else None, "pinned": True}

    def keep(ref: UseRef) -> UseRef:
        use = verdict.samples[ref[0]].row(int(ref[1]), named=True)
        values = {name: use[name] for name in USE_COLUMNS} | {"place": use["rank"] % PLACES}
        workspace.changes.put(schema.samples, word, use["slice"], use["rank"], **values, **kept)
        return use["slice"], values["place"]

    evidence = replace(
        shown,
        keywords=_in_examples(verdict, workspace.resources.language),
        substitutes=list(verdict.phrase_like) if row.is_phrase else shown.substitutes,
        examples=list(map(keep, shown.examples)),
        old_examples=list(map(keep, shown.old_examples)),
        first_use=shown.first_use and keep(shown.first_use),
    )
    figures = verdict.candidate.is_sure, round(row.score, 6), verdict.change, verdict.news
    facts = Facts(row.kind, row.also, row.lemmas, verdict.candidate.slice, seen, *figures, evidence)
    return put_facts(word, facts, workspace)


def _in_examples(verdict: Verdict, language: str) -> list[str]:
    """The keywords that an example holds. `forget` could trace no other to its message."""
    shown = verdict.evidence
    texts = [verdict.samples[number]["text"][int(place)] for number, place in shown.examples]
    tokens = token_table(pl.Series(texts, dtype=pl.String), language)
    held = {*tokens["lemma"], *tokens["word"].str.to_lowercase()}
    return [word for word in shown.keywords if word in held]


def announce(word: str, facts: Facts, number: int, workspace: Workspace) -> Facts:
    """Raise the word's event at the close of slice `number`."""
    assert facts.news
    shown = {field.name: getattr(facts.evidence, field.name) for field in fields(facts.evidence)}
    event = NewEvent(facts.news, None, **shown)
    Results(word, number, workspace).record_event(event, discovered=True)
    return put_facts(word, replace(facts, announced=number), workspace)


def put_facts(word: str, facts: Facts, workspace: Workspace) -> Facts:
    workspace.changes.put(schema.discoveries, word, facts=facts)
    return facts
