"""Carries what the user said about a folder's earlier replay into the one that replaces it.

Sense ids may differ between runs, so senses are paired by the sampled uses that both runs have.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from wordtide.stream.store import curation, schema
from wordtide.stream.store.database import upsert
from wordtide.stream.store.merging import families, merges_of
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

AGREEMENT = 0.8  # of a new sense's uses must have had the earlier sense


def inherit_seeds(earlier: Store, store: Store) -> None:
    """Before the replay, since they shape its fits. Words' mutes come along."""
    for row in earlier.rows(schema.seeds):
        curation.seed_sense(store.database, row.word, row.name, row.examples)
    names = "word", "muted_since", "muted_until"
    muted = [row for row in earlier.rows(schema.words) if row.muted_until]
    with store.database.writing() as connection:
        upsert(connection, schema.words, [{n: getattr(row, n) for n in names} for row in muted])


def inherit_curation(earlier: Views, views: Views) -> None:
    heirs = {
        (word, sense): heir
        for word in views.words()
        for sense, heir in _inherit_senses(earlier, views, word)
    }
    _inherit_verdicts(earlier.store, views.store, heirs)


def _inherit_senses(earlier: Views, views: Views, word: str) -> Iterator[tuple[int, int]]:
    """Gives each sense that the user touched or judged, with the one that continues it."""
    rows, database = earlier.store.rows(schema.senses, word=word), views.store.database
    judged = {row.sense for row in earlier.store.rows(schema.events, word=word) if row.verdict}
    for sense, family in families(rows, merges_of(rows)).items():
        name, is_muted, is_joined = family[0].name, any(r.muted for r in family), len(family) > 1
        if not (name or is_muted or is_joined or sense in judged):
            continue
        if not (heirs := _heirs(earlier.sampled_uses(word), views.sampled_uses(word), sense)):
            continue
        keep = sense if is_joined and sense in heirs else heirs[0]
        for drop in sorted(set(heirs) - {keep}) if is_joined else ():
            curation.merge_senses(database, word, keep, drop)
        if name:
            curation.name_sense(database, word, keep, name)
        curation.mute_sense(database, word, keep, is_muted)
        yield sense, keep


def _inherit_verdicts(earlier: Store, store: Store, heirs: Mapping[tuple[str, int], int]) -> None:
    """An alert about a sense follows the sense. Any other must be raised by the same slice."""
    for row in filter(lambda row: row.verdict, earlier.rows(schema.events)):
        heir = heirs.get((row.word, row.sense))
        same = {"word": row.word, "type": row.type, "sense": heir} if heir else {"id": row.id}
        for event in store.rows(schema.events, **same):
            curation.judge_event(store.database, event.id, row.verdict)


def _heirs(before: pl.DataFrame, now: pl.DataFrame, sense: int) -> list[int]:
    """The new senses that continue an earlier one, the largest first."""
    both = now.join(before.select("time", "rank", was="sense"), on=["time", "rank"])
    agrees = pl.col("was") == sense
    tally = both.drop_nulls(["sense", "was"]).group_by("sense").agg(n=agrees.sum(), of=pl.len())
    heirs = tally.filter(pl.col("n") >= AGREEMENT * pl.col("of"))
    return heirs.sort("n", "sense", descending=[True, False])["sense"].to_list()
