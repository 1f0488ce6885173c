"""Which discovered words a daemon lists, and which of them it announces."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from wordtide.stream.discovery.candidates import Candidate
from wordtide.stream.discovery.ranking import Row
from wordtide.stream.discovery.recording import announce, put_facts, record_row
from wordtide.stream.settings import Settings
from wordtide.stream.slices import DAY
from wordtide.stream.store import schema
from wordtide.stream.store.discoveries import dealt_with, stored_facts
from wordtide.stream.tracking.workspace import Workspace

QUIET_PART = 4  # a word is quiet once the screen has missed it for a quarter of the window


def lifetime(settings: Settings) -> int:
    """For so many slices a word that gave up its place is still known, so it is announced once."""
    return max(settings.history, 2 * settings.window, DAY // settings.width.length)


class Places:
    """For one close."""

    def __init__(self, workspace: Workspace, places: int, alerts: int) -> None:
        self._workspace, self._places, self._alerts = workspace, places, alerts
        settings = workspace.settings
        self._patience = max(settings.window // QUIET_PART, 2)
        self._lifetime = lifetime(settings)
        self._facts = stored_facts(workspace.store)

    def covers(self, candidate: Candidate) -> bool:
        """Whether it belongs to a change that was confirmed before."""
        words = {candidate.word, *candidate.parts}
        return any(
            words.intersection(facts.lemmas) and (facts.listed or candidate.slice <= facts.seen)
            for facts in self._facts.values()
            if facts.news
        )

    def update(self, number: int, rows: Sequence[Row], moving: Collection[str]) -> None:
        """`rows` earned a place at this close, and the screen still sees the `moving` words."""
        for word, facts in list(self._facts.items()):
            if facts.seen <= number - self._lifetime:
                del self._facts[word]
                self._workspace.changes.put(schema.discoveries, word, facts=None)
            elif facts.lemmas[0] in moving:
                self._change(word, seen=number)
            elif facts.listed and facts.seen <= number - self._patience:
                self._change(word, listed=False)
        for row in rows:
            self._facts[row.word] = record_row(row, number, self._workspace)
        listed = self._listed()
        for word in listed[self._places :]:
            self._change(word, listed=False)
        self._announce(listed[: self._places], number)

    def _listed(self) -> list[str]:
        """Strongest first."""
        words = {word for word, facts in self._facts.items() if facts.listed}
        words -= dealt_with(self._workspace.store)
        return sorted(words, key=lambda word: (-self._facts[word].score, word))

    def _announce(self, words: list[str], number: int) -> None:
        """Past the day's budget a word waits for its event, as long as it keeps its place."""
        width = self._workspace.settings.width
        times = [width.start(f.announced) for f in self._facts.values() if f.announced is not None]
        spent = sum(time > width.start(number) - DAY for time in times)
        confirmed = (word for word in words if self._facts[word].news)
        waiting = [word for word in confirmed if self._facts[word].announced is None]
        for word in waiting[: max(self._alerts - spent, 0)]:
            self._facts[word] = announce(word, self._facts[word], number, self._workspace)

    def _change(self, word: str, **values: object) -> None:
        facts = replace(self._facts[word], **values)  # type: ignore[arg-type]
        self._facts[word] = put_facts(word, facts, self._workspace)
