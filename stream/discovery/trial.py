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
from wordtide.models.senses.labelling import telling_substitutes
from wordtide.stream.discovery.candidates import Candidate, Screening
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import EventType, Interval, NewEvent, SenseFit, Use, UseRef
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store.facts import Evidence
from wordtide.stream.tracking.backlog import THREADS
from wordtide.stream.tracking.reading import UseReader
from wordtide.stream.tracking.sampling import AUTHOR_SHARE, clipped
from wordtide.stream.tracking.senses import SUBSTITUTES, SenseTracker

OLD_SLICES = 4
NEW_USES = 36, 90  # at least and at most
IN_THE_NEW_SENSE = 26  # uses that the new sample should hold
# The test looks for a cluster that is surprisingly recent, so most uses must be old.
OLD_PER_NEW, OLD_PER_NEW_OF_CODE_WORD = 1.5, 2.25
PHRASE_USES, AGREEING_USES = 15, 5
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
    phrase_like: Sequence[str] = ()  # substitutes for the whole phrase


def leads(candidates: Sequence[Candidate], screening: Screening) -> list[Verdict]:
    """What the screen alone can show, with the samples that the test would read."""
    matcher = Matcher([candidate.word for candidate in candidates], screening.language)
    sample = partial(_sample, screening.messages, matcher)
    return [
        _lead(one, sample(one, one.trace.old, old_uses), new)
        for one in candidates
        for old_uses, new_uses in [_sizes(one)]
        if len(new := sample(one, one.trace.new, new_uses))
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


def _sizes(candidate: Candidate) -> tuple[int, int]:
    """How many old and new uses the trial reads."""
    signal = candidate.move.signal
    share = candidate.share if signal in ("neighbour", "newcomer") else 0
    new = int(np.clip(IN_THE_NEW_SENSE / max(share, 1e-9), *NEW_USES))
    return int(new * (OLD_PER_NEW_OF_CODE_WORD if signal == "substitute" else OLD_PER_NEW)), new


def _lead(candidate: Candidate, old: pl.DataFrame, new: pl.DataFrame) -> Verdict:
    signal = candidate.move.signal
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
    candidate, samples = untried.candidate, untried.samples
    tracker = SenseTracker(
        candidate.word,
        resources,
        window=len(samples),
        false_alerts=settings.false_alert_rate,
        seed=settings.seed,
        embeddings=settings.embeddings,
    )
    fits = [
        tracker.close(number, _uses(sample), size)
        for number, (sample, size) in enumerate(zip(samples, _stream_sizes(untried), strict=True))
    ]
    news = [event for fit in fits[OLD_SLICES:] for event in fit.events]
    evidence, change = untried.evidence, fits[-1].change or 0.0
    if news or change:
        evidence = _found(news[0], evidence) if news else _risen(fits[-1], evidence)
    if candidate.move.signal == "substitute":  # its sample leans towards the new sense
        evidence = replace(evidence, before=None, now=None)
    like = _used_like_phrase(untried, resources) if candidate.phrase and settings.embeddings else []
    return Verdict(candidate, samples, evidence, news[0].type if news else None, change, like)


def _uses(sample: pl.DataFrame) -> list[Use]:
    return [Use(**use, polarity=0) for use in sample[USE_COLUMNS].to_dicts()]


def _stream_sizes(untried: Verdict) -> list[float]:
    """How much of the stream it took to give each of the trial's slices its uses."""
    trace, sizes = untried.candidate.trace, []
    parts = untried.samples[:OLD_SLICES], untried.samples[OLD_SLICES:]
    for samples, uses, tokens in zip(parts, trace.uses, trace.tokens, strict=True):
        sampled = (sum(map(len, samples)) + 1) / (uses + 1)
        sizes += [tokens * sampled / len(samples)] * len(samples)
    return sizes


def _used_like_phrase(untried: Verdict, resources: Resources) -> list[str]:
    """What the encoder expects in the place of the whole phrase."""
    phrase, new = untried.candidate.phrase, pl.concat(untried.samples[OLD_SLICES:])
    messages = new.drop("row", "word", "start", "end")
    if not (uses := _uses(Matcher([phrase], resources.language).find(messages)[:PHRASE_USES])):
        return []
    reader = UseReader(phrase, resources, embeddings=True)
    usage = reader.read(0, uses).usage
    codes = telling_substitutes(usage, np.arange(len(uses))).tolist()
    agreed = [code for code in codes if (usage.substitutes == code).sum() >= AGREEING_USES]
    return reader.distinct(reader.spell(agreed), SUBSTITUTES)


def _found(news: NewEvent, screened: Evidence) -> Evidence:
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
