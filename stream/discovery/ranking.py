"""From verdicts to rows: strongest first, and one for each event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordtide.models.discovery.screen import BEYOND_CHANCE
from wordtide.stream.discovery.candidates import Candidate
from wordtide.stream.discovery.trial import Verdict
from wordtide.stream.store.discoveries import Kind

MOST_ALSO = 3
# Two moves are one event if they share so much of the smaller one's messages, and of the larger's.
OF_SMALLER, OF_LARGER = 0.5, 0.15
HALVING_TURN = 100  # in the screen's order, at which a score is halved
NEWS, SURE, LEAD = 0.3, 0.1, 0.02  # added to the word's change
NEW_WORD = 0.3  # stands in for the change of a word that has no past
HALFWAY_EVIDENCE = 10.0
NAME = 0.5  # of the score; a name is news of the world more than of the language
UNCHANGED = 0.1
STORY_GROWTH = 2.5


@dataclass(frozen=True, slots=True)
class Row:
    verdict: Verdict
    folded: list[Verdict]
    unchanged: frozenset[str]  # words that were tested and found as they were

    @property
    def score(self) -> float:
        return _strength(self.verdict) * (NAME if self.kind == "name" else 1)

    @property
    def word(self) -> str:
        candidate = self.verdict.candidate
        return candidate.phrase if self._is_phrase else candidate.word

    @property
    def kind(self) -> Kind:
        candidate = self.verdict.candidate
        if candidate.is_name or (self._is_phrase and candidate.near_name):
            return "name"
        return "word" if self._is_phrase or candidate.move.signal == "newcomer" else "meaning"

    @property
    def lemmas(self) -> list[str]:
        candidates = [verdict.candidate for verdict in (self.verdict, *self.folded)]
        partners = [candidate.other for candidate in candidates if candidate.phrase]
        return list(dict.fromkeys([*(candidate.word for candidate in candidates), *partners]))

    @property
    def also(self) -> list[str]:
        left_out = {*self.word.split(), *self.unchanged}
        return [word for word in self.lemmas if word not in left_out][:MOST_ALSO]

    @property
    def _is_phrase(self) -> bool:
        """Not if only the word itself changed, as "sandy" did beside "hurricane"."""
        candidate = self.verdict.candidate
        is_alone = self.verdict.evidence.kind == "meaning" or candidate.other in self.unchanged
        return bool(candidate.phrase) and not is_alone


def _strength(verdict: Verdict) -> float:
    """What the test found, discounted by how little the screen expected it."""
    candidate, change = verdict.candidate, verdict.change or 0
    if verdict.news == "new_word":
        change = NEW_WORD
    elif candidate.move.signal == "substitute" and candidate.is_sure:
        # `change` compares means, which a code word's varied uses hardly move.
        excess = candidate.move.evidence - BEYOND_CHANCE["substitute"]
        change = max(change, excess / (excess + HALFWAY_EVIDENCE))
    is_weak = not candidate.is_sure or _is_story(verdict)
    found = change + NEWS if verdict.news else LEAD if is_weak else change + SURE
    return found / (1 + NEWS) / (1 + candidate.turn / HALVING_TURN)


def _is_story(verdict: Verdict) -> bool:
    """The word became far more frequent, and the test found no new sense in that."""
    failed = verdict.change is not None and not verdict.news
    return failed and verdict.candidate.trace.growth >= STORY_GROWTH


def rank(verdicts: Sequence[Verdict]) -> list[Row]:
    tested = [verdict for verdict in verdicts if verdict.change is not None]
    moved = [v for v in tested if v.news or ((v.change or 0) >= UNCHANGED and not _is_story(v))]
    unchanged = frozenset(v.candidate.word for v in tested) - {v.candidate.word for v in moved}
    rows: dict[str, Row] = {}
    listed: set[str] = set()
    for verdict in sorted(verdicts, key=lambda verdict: -_strength(verdict)):
        candidate = verdict.candidate
        if candidate.word in listed:
            continue
        listed.add(candidate.word)
        same = (row for row in rows.values() if one_event(row.verdict.candidate, candidate))
        if row := next(same, None):
            row.folded.append(verdict)
        else:
            row = Row(verdict, [], unchanged)
            rows.setdefault(row.word, row)
    return sorted(rows.values(), key=lambda row: -row.score)


def one_event(one: Candidate, other: Candidate) -> bool:
    if one.phrase and one.phrase == other.phrase:
        return True
    smaller, larger = sorted((one.trace.marked, other.trace.marked), key=len)
    shared = (larger[np.searchsorted(larger, smaller) % len(larger)] == smaller).sum()
    return bool(shared >= max(OF_SMALLER * len(smaller), OF_LARGER * len(larger)))
