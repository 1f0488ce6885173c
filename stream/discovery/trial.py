"""A candidate goes through the tracker of a watched word, which reads a thin sample of it.

The screen has said when the word moved. So its old uses are pooled into a few slices, and its new
ones into two more, which part only where the stream's own slices do.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.stream.discovery.candidates import Candidate, Screening
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import EventType, Finding, Interval, SenseFit, Use, UseRef
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store.facts import Evidence
from wordtide.stream.tracking.backlog import THREADS
from wordtide.stream.tracking.sampling import AUTHOR_SHARE, clipped
from wordtide.stream.tracking.senses import SenseTracker

OLD_SLICES, OLD_USES = 4, 108
NEW_USES = 40, 100  # at least and at most
IN_THE_NEW_SENSE = 24  # uses that the new sample should hold
HIDDEN_SHARE = 0.25  # of the new uses, where the screen cannot tell which they are
EXAMPLES = 6
USE_COLUMNS = ["id", "time", "text", "start", "end", "author"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`evidence` points into `samples`, a frame of uses for each of the trial's slices."""

    candidate: Candidate
    samples: list[pl.DataFrame]
    evidence: Evidence
    news: EventType | None = None
    change: float | None = None  # None if it was not put to the test


def leads(candidates: Sequence[Candidate], screening: Screening) -> list[Verdict]:
    """What the screen alone can show, with the samples that the test would read."""
    matcher = Matcher([candidate.word for candidate in candidates], screening.language)
    sample = partial(_sample, screening.messages, matcher)
    return [
        _lead(one, sample(one, one.trace.old, OLD_USES), new)
        for one in candidates
        if len(new := sample(one, one.trace.new, _new_uses(one)))
    ]


def judge(
    untried: Sequence[Verdict], settings: Settings, resources: Resources
) -> Iterator[Verdict]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(partial(_judge, settings, resources), untried)
    finally:
        pool.shutdown(cancel_futures=True)


def _sample(
    messages: pl.DataFrame, matcher: Matcher, candidate: Candidate, rows: Ints, size: int
) -> pl.DataFrame:
    """Uses in order of time. The `marked` ones have the candidate's new neighbour."""
    rows = rows[np.argsort(messages["rank"].gather(rows).to_numpy())[: 2 * size]]
    some = messages[rows].with_columns(marked=np.isin(rows, candidate.trace.marked))
    uses = matcher.find(some).filter(word=candidate.word)
    if uses["author"].n_unique() > AUTHOR_SHARE:
        turn = pl.int_range(pl.len()).over("author")
        uses = uses.filter(pl.col("author").is_null() | (turn < size // AUTHOR_SHARE))
    return clipped(uses.head(size)).sort("time", "rank")


def _new_uses(candidate: Candidate) -> int:
    trace, is_hidden = candidate.trace, candidate.move.signal in ("context", "substitute")
    share = HIDDEN_SHARE if is_hidden else len(trace.marked) / len(trace.new)
    return int(np.clip(IN_THE_NEW_SENSE / share, *NEW_USES))


def _lead(candidate: Candidate, old: pl.DataFrame, new: pl.DataFrame) -> Verdict:
    signal = candidate.move.signal
    old = old.clear() if signal == "newcomer" else old
    samples = [old[rows] for rows in np.array_split(np.arange(len(old)), OLD_SLICES)] + _halves(new)
    marked = _some(samples, range(OLD_SLICES, len(samples)), marked=True)
    earlier = _some(samples, range(OLD_SLICES), marked=False)
    keywords = [candidate.other] * (signal in ("neighbour", "context"))
    like = [candidate.other] * (signal == "substitute")
    return Verdict(
        candidate, samples, Evidence(marked, earlier, None, keywords, None, None, {}, like)
    )


def _halves(new: pl.DataFrame) -> list[pl.DataFrame]:
    """Cut where the two parts come nearest to sharing the marked uses evenly."""
    edges = np.flatnonzero(np.diff(new["slice"].to_numpy())) + 1
    if not len(edges):
        return [new]
    marked = new["marked"].to_numpy().cumsum()
    cut = int(edges[np.abs(marked[edges - 1] - marked[-1] / 2).argmin()])
    return [new[:cut], new[cut:]]


def _some(samples: list[pl.DataFrame], numbers: range, marked: bool) -> list[UseRef]:
    refs = [(n, place) for n in numbers for place in (samples[n]["marked"] == marked).arg_true()]
    return refs[:: max(len(refs) // EXAMPLES, 1)][:EXAMPLES]


def _judge(settings: Settings, resources: Resources, untried: Verdict) -> Verdict:
    tracker = SenseTracker(
        untried.candidate.word,
        resources,
        window=len(untried.samples),
        false_alerts=settings.false_alert_rate,
        seed=settings.seed,
        embeddings=settings.embeddings,
    )
    fits = [
        tracker.close(number, [Use(**use, polarity=0) for use in uses[USE_COLUMNS].to_dicts()])
        for number, uses in enumerate(untried.samples)
    ]
    judged = replace(untried, change=fits[-1].change or 0.0)
    if news := [finding for fit in fits[OLD_SLICES:] for finding in fit.findings]:
        return replace(judged, news=news[0].type, evidence=_found(news[0], untried.evidence))
    return replace(judged, evidence=_risen(fits[-1], untried.evidence)) if judged.change else judged


def _found(news: Finding, screened: Evidence) -> Evidence:
    return replace(
        Evidence(**{field.name: getattr(news, field.name) for field in fields(Evidence)}),
        keywords=_both(screened.keywords, news.keywords),
        substitutes=_both(screened.substitutes, news.substitutes),
    )


def _risen(fit: SenseFit, screened: Evidence) -> Evidence:
    """Without news, show the sense that gained most, if its typical uses are mostly new ones."""

    def mean(shares: dict[int, Interval], later: bool) -> Interval:
        own = [share for number, share in shares.items() if (number >= OLD_SLICES) == later]
        ends = [(share.value, share.low, share.high) for share in own] or [(0, 0, 0)]
        return Interval(*np.mean(ends, axis=0).tolist())

    rises = {s.id: mean(s.shares, True).value - mean(s.shares, False).value for s in fit.senses}
    sense = max(fit.senses, key=lambda sense: rises[sense.id], default=None)
    examples = [ref for ref in sense.examples if ref[0] >= OLD_SLICES] if sense else []
    if sense is None or 2 * len(examples) <= len(sense.examples):
        return screened
    return replace(
        screened,
        examples=examples,
        keywords=_both(screened.keywords, sense.keywords),
        substitutes=_both(screened.substitutes, sense.substitutes),
        before=mean(sense.shares, False),
        now=mean(sense.shares, True),
    )


def _both(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
