"""From verdicts to rows: strongest first, and one for each event."""

from collections.abc import Sequence
from dataclasses import dataclass

from wordtide.models.discovery.screen import BEYOND_CHANCE
from wordtide.stream.discovery.cascade import one_event
from wordtide.stream.discovery.trial import Verdict
from wordtide.stream.store.discoveries import Kind

MOST_ALSO = 3
HALVING_TURN = 100  # in the screen's order, at which a score is halved
NEWS, SURE, LEAD = 0.3, 0.1, 0.02  # added to the word's change
NEW_WORD = 0.3  # stands in for the change of a word that has no past
HALFWAY_EVIDENCE = 10.0
NAME = 0.5  # of the score; a name is news of the world more than of the language
STORY_GROWTH, OUTSIDE_GROWTH = 2.5, 4.0
HALFWAY_MESSAGES = 20


@dataclass(frozen=True, slots=True)
class Row:
    verdict: Verdict
    folded: list[Verdict]
    stories: frozenset[str]  # words that only became frequent

    @property
    def score(self) -> float:
        return _strength(self.verdict) * (NAME if self.kind == "name" else 1)

    @property
    def word(self) -> str:
        candidate = self.verdict.candidate
        return candidate.phrase if self.is_phrase else candidate.word

    @property
    def kind(self) -> Kind:
        candidate = self.verdict.candidate
        if candidate.is_name or (self.is_phrase and candidate.in_name):
            return "name"
        return "word" if self.is_phrase or candidate.move.signal == "newcomer" else "meaning"

    @property
    def lemmas(self) -> list[str]:
        candidates = [verdict.candidate for verdict in (self.verdict, *self.folded)]
        partners = [part for candidate in candidates for part in candidate.parts]
        return list(dict.fromkeys([*(candidate.word for candidate in candidates), *partners]))

    @property
    def also(self) -> list[str]:
        left_out = {*self.word.split(), *self.stories, *self.verdict.candidate.parts}
        return [word for word in self.lemmas if word not in left_out][:MOST_ALSO]

    @property
    def is_phrase(self) -> bool:
        """Not if only the word itself changed, as "sandy" did beside "hurricane"."""
        candidate = self.verdict.candidate
        others = self.stories - {candidate.word}
        return bool(candidate.phrase) and others.isdisjoint(candidate.parts)


def _strength(verdict: Verdict) -> float:
    """What the test found, discounted if the move was brief, rare or late in the screen's list."""
    candidate = verdict.candidate
    messages = len(candidate.trace.marked)
    reach = candidate.lasting * messages / (messages + HALFWAY_MESSAGES)
    return _found(verdict) / (1 + NEWS) * reach / (1 + candidate.turn / HALVING_TURN)


def _found(verdict: Verdict) -> float:
    candidate, change = verdict.candidate, verdict.change or 0
    if verdict.news == "new_word":
        return NEW_WORD + NEWS
    if candidate.move.signal == "substitute" and candidate.is_sure:
        # `change` compares means, which a code word's varied uses hardly move.
        excess = candidate.move.evidence - BEYOND_CHANCE["substitute"]
        change = excess / (excess + HALFWAY_EVIDENCE)
        return change + (NEWS if verdict.news else SURE) if candidate.is_code_word else change / 3
    if verdict.news:
        return change + NEWS
    if not candidate.is_sure or _is_story(verdict):
        return LEAD
    # A set phrase is worth knowing even if it is no new sense, which other company is not.
    return SURE + change / 4 if candidate.phrase else SURE


def _is_story(verdict: Verdict) -> bool:
    """The word became far more frequent, with no new sense and little change to show for it."""
    if verdict.change is None or verdict.news:
        return False
    grew = verdict.candidate.trace.growth >= STORY_GROWTH
    return _took_off(verdict) or (grew and verdict.change < 0.5)


def _took_off(verdict: Verdict) -> bool:
    """The word became far more frequent even outside its phrase, with no sense to show for it."""
    candidate = verdict.candidate
    return not verdict.news and candidate.trace.growth * (1 - candidate.share) >= OUTSIDE_GROWTH


def rank(verdicts: Sequence[Verdict]) -> list[Row]:
    stories = frozenset(verdict.candidate.word for verdict in verdicts if _took_off(verdict))
    rows: dict[str, Row] = {}
    listed: set[str] = set()
    for verdict in sorted(verdicts, key=lambda one: (one.change is None, -_strength(one))):
        candidate = verdict.candidate
        if candidate.word in listed:
            continue
        listed.add(candidate.word)
        same = (row for row in rows.values() if one_event(row.verdict.candidate, candidate))
        if row := next(same, None):
            row.folded.append(verdict)
        else:
            row = Row(verdict, [], stories)
            rows.setdefault(row.word, row)
    return sorted(rows.values(), key=lambda row: -row.score)
