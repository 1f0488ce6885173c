"""Discovery in a finite input: one screening, and the test for its first candidates."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from wordtide.stream.discovery.candidates import Screening
from wordtide.stream.discovery.cascade import worth_testing
from wordtide.stream.discovery.ranking import rank
from wordtide.stream.discovery.recording import announce, record_row
from wordtide.stream.discovery.trial import Verdict, judge, leads
from wordtide.stream.discovery.vocabulary import pieces
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.workspace import Workspace

FEWEST_CANDIDATES = 200  # those that are not tested are listed as leads, for 100 rows or more

Leads = tuple[list[Verdict], list[Verdict]]


def find_leads(messages: pl.DataFrame, settings: Settings, language: str) -> Leads:
    """Those to test, and the others. `messages` are as `Memory` gives them."""
    messages = messages.with_columns(slice=settings.width.numbers(messages["time"].to_numpy()))
    screening = Screening(messages, list(pieces(messages["text"], language)), language)
    found = screening.candidates(max(2 * settings.candidates, FEWEST_CANDIDATES), settings.watch)
    chosen = worth_testing(found, settings.candidates)
    tested = {one.move for one in chosen}
    others = [one for one in found if one.move not in tested]
    return leads(chosen, screening), leads(others, screening)


def discover(
    found: Leads,
    settings: Settings,
    resources: Resources,
    folder: Path,
    on_progress: Callable[[int, int], None],
) -> None:
    """Put the first leads to the test, and leave all of them in the state in `folder`."""
    (untried, others), verdicts = found, []
    for verdict in judge(untried, settings, resources):
        verdicts.append(verdict)
        on_progress(len(verdicts), len(untried))
    with Store(folder, owner=True) as store:
        workspace = Workspace(settings, store, resources, live=False)
        for row in rank(verdicts + others):
            last = row.verdict.samples[-1]["slice"][-1]
            facts = record_row(row, last, workspace)
            if facts.news:
                announce(row.word, facts, facts.slice, workspace)
        with store.database.writing() as connection:
            workspace.changes.write(connection)
