"""Turns what the trackers found at a close into rows: figures, senses and events."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordtide.models.arrays import Floats, State
from wordtide.stream.records import FittedSense, NewEvent, SenseFit, Use, wall_clock
from wordtide.stream.settings import microseconds
from wordtide.stream.store import schema
from wordtide.stream.store.events import MOST_EXAMPLES
from wordtide.stream.store.facts import Evidence, Share
from wordtide.stream.tracking.polarity import SlicePolarity, sense_polarity
from wordtide.stream.tracking.workspace import Workspace

HOUR = 3600 * 10**6


class WindowScores:
    """The polarity of the window's sampled uses, which outlasts their text."""

    def __init__(self, window: int, state: State) -> None:
        self._window = window
        self._slices = np.repeat(state.get("slices", np.empty(0, np.int64)), state.get("sizes", 1))
        self._scores = state.get("scores", np.empty(0)).astype(np.float32)
        self.closed = int(state["closed"]) if state else None

    def add(self, number: int, sample: Sequence[Use], fit: SenseFit) -> None:
        kept = np.isin(self._slices, [*np.unique(self._slices)[-self._window :], *fit.assigned])
        self._slices = np.append(self._slices[kept], np.full(len(sample), number))
        scores = np.array([use.polarity for use in sample], np.float32)
        self._scores = np.append(self._scores[kept], scores)
        self.closed = number

    def by_sense(self, fit: SenseFit) -> dict[int, dict[int, Floats]]:
        """By sense and slice, the polarity of the uses that the fit gave it."""
        found: dict[int, dict[int, Floats]] = {sense.id: {} for sense in fit.senses}
        for number, assigned in fit.assigned.items():
            scores, senses = self._scores[self._slices == number], np.array(assigned, float)
            for sense in found.keys() & set(assigned):
                found[sense][number] = scores[senses == sense]
        return found

    def state(self) -> State:
        slices, sizes = np.unique(self._slices, return_counts=True)
        held = {"slices": slices, "sizes": sizes, "scores": self._scores}
        return {"closed": np.array(self.closed), **held}


def is_backlog(slice_start: int, slice_end: int, grace: int, now: int) -> bool:
    """Whether the slice ended so long ago that its events are history as much as news."""
    return now - slice_end > min(max(slice_end - slice_start, HOUR), 24 * HOUR) + grace


class Results:
    def __init__(self, word: str, number: int, workspace: Workspace) -> None:
        self._word, self._number, self._changes = word, number, workspace.changes
        self._workspace = workspace
        self._width = workspace.settings.width
        start, end = self._width.start(number), self._width.start(number + 1)
        grace = microseconds(workspace.settings.grace)
        self._detected = wall_clock() if workspace.live else end
        self._backlog = is_backlog(start, end, grace, self._detected)

    def record_polarity(self, closed: SlicePolarity) -> None:
        figures = {"polarity_drift": closed.drift, "probes": closed.probes}
        self._changes.put(
            schema.slices, self._word, self._number, polarity=closed.polarity, **figures
        )
        self._changes.put(schema.words, self._word, **figures)
        if closed.polarity:
            self._changes.put(schema.words, self._word, polarity=closed.polarity)
        for event in closed.events:
            self.record_event(event)

    def record_seed(self, name: str, sense: int) -> None:
        """The fit that follows may not show the sense yet."""
        if not self._workspace.row(schema.senses, self._word, sense):
            unseen = {"stage": "candidate", "tracked": False, "keywords": [], "examples": []}
            self._changes.put(schema.senses, self._word, sense, slice=self._number, **unseen)
        self._changes.put(schema.senses, self._word, sense, name=name)
        self._changes.put(schema.seeds, self._word, name, sense=sense)

    def record_senses(self, fit: SenseFit, window: WindowScores) -> None:
        known = {row["sense"]: row for row in self._workspace.rows(schema.senses, self._word)}
        for gone in known.keys() - {sense.id for sense in fit.senses}:
            if known[gone]["tracked"]:
                self._changes.put(schema.senses, self._word, gone, tracked=False)
        scores = window.by_sense(fit)
        for sense in fit.senses:
            self._record_sense(sense, scores[sense.id], known.get(sense.id, {}).get("detected"))
        self._record_fit(fit, scores)
        self._record_figures(fit)
        for event in fit.events:
            self.record_event(event)

    def _record_figures(self, fit: SenseFit) -> None:
        word, put = self._word, self._changes.put
        put(schema.slices, word, self._number, sense_drift=fit.drift, change=fit.change)
        put(schema.words, word, sense_drift=fit.drift, enough_data=bool(fit.senses))
        if fit.change is not None:
            largest = self._workspace.row(schema.words, word).get("change") or 0
            put(schema.words, word, change=max(largest, fit.change))

    def _record_sense(
        self, sense: FittedSense, scores: dict[int, Floats], detected: int | None
    ) -> None:
        row: dict[str, Any] = {
            "stage": sense.stage,
            "tracked": True,
            "slice": self._number,
            "keywords": sense.keywords,
            "substitutes": sense.substitutes,
            "share": sense.shares[max(sense.shares)] if sense.shares else None,
            "polarity": sense_polarity(np.concatenate(list(scores.values()))) if scores else None,
            "examples": sense.examples[:MOST_EXAMPLES],
        }
        # A sense that returns keeps its first time, or it would alert again.
        if sense.stage == "confirmed" and detected is None:
            row["detected"] = self._detected
        self._changes.put(schema.senses, self._word, sense.id, **row)

    def _record_fit(self, fit: SenseFit, scores: dict[int, dict[int, Floats]]) -> None:
        def share(sense: FittedSense, number: int) -> Share:
            own = scores[sense.id].get(number)
            polarity = None if own is None else sense_polarity(own)
            return Share(sense.id, sense.shares[number], polarity, sense.keywords)

        for number, assigned in fit.assigned.items():
            shares = [share(sense, number) for sense in fit.senses if number in sense.shares]
            self._changes.put(schema.fits, self._word, number, shares=shares, assigned=assigned)

    def record_event(self, event: NewEvent, discovered: bool = False) -> None:
        word, sense = self._word, event.sense
        identity = f"{word}\n{event.type}\n{self._width}\n{self._number}\n{sense}"
        id = hashlib.sha256(identity.encode()).hexdigest()[:20]
        evidence = _evidence(event)
        row = {"word": word, "slice": self._number, "type": event.type, "sense": sense}
        when = {"detected": self._detected, "backlog": self._backlog, "discovered": discovered}
        self._changes.put(schema.events, id, **row, **when, evidence=evidence)
        shown = filter(None, [*evidence.examples, *evidence.old_examples, evidence.first_use])
        self._changes.pins += [{"word": word, "slice": int(n), "place": int(p)} for n, p in shown]
        if event.type == "new_sense" and not discovered:
            self._changes.put(schema.senses, word, sense, detected=self._detected)
        if self._workspace.live:
            self._changes.news.append({"id": id, **row, "due": self._detected})


def _evidence(event: NewEvent) -> Evidence:
    return Evidence(
        examples=event.examples[:MOST_EXAMPLES],
        old_examples=event.old_examples[:MOST_EXAMPLES],
        first_use=event.first_use,
        keywords=event.keywords,
        before=event.before,
        now=event.now,
        details=event.details,
        substitutes=event.substitutes,
        kind=event.kind,
    )
