"""What a page says in so many words: what happened to a word, and what stands in the way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from wordtide.stream.outputs.wording import KINDS, Calendar, counted, percent, signed, used_like
from wordtide.stream.store.views import Counts, Event, Share, Views, WordSummary

Shares = Mapping[int, Sequence[Share]]  # by slice number, oldest first

MOST_CLAUSES = 2
NOTABLE_GAIN = 0.1


def about_word(
    word: WordSummary, events: Sequence[Event], shares: Shares, calendar: Calendar
) -> str:
    """One sentence: what changed, when, and from what to what. `events` come newest first."""
    latest = {event.type: event for event in reversed(events) if not event.muted}
    told = sorted(latest.values(), key=lambda event: event.slice)[-MOST_CLAUSES:]
    clauses = [f"{calendar.by(event.slice)} {_happened(event)}" for event in told]
    sentence = "; ".join(clauses) or _without_alert(word, shares, calendar)
    return f"{sentence[0].upper()}{sentence[1:]}."


def notices(
    views: Views, words: Sequence[WordSummary], counts: Counts, problems: Sequence[str]
) -> Iterator[str]:
    """Whatever keeps words from being judged. `problems` are those that a daemon reports."""
    if not problems and not counts.used:
        problems = _why_no_use(counts, is_watching=bool(words))
    for problem in problems:
        yield f"{problem[0].upper()}{problem[1:].removesuffix('.')}."
    for word in words:
        if word.set_aside:
            yield f"“{word.word}” is set aside, and raises no alerts: {word.set_aside}"
    if reason := views.store.meta("no_polarity"):
        yield reason


def _why_no_use(counts: Counts, is_watching: bool) -> list[str]:
    if not counts.read:
        return ["no message has been read yet"]
    if not counts.unmatched:
        return [f"every message was skipped: {skipped(counts)}"]
    unmatched = f"none of {counted(counts.unmatched, 'message')} uses a watched word"
    return [unmatched] if is_watching else []


def skipped(counts: Counts) -> str:
    return ", ".join(f"{why.replace('_', ' ')} ({n:,})" for why, n in counts.skipped.items())


def _happened(event: Event) -> str:
    before, now = event.before, event.now
    if event.type == "polarity_shift" and before and now:
        verb = "had risen" if now.value > before.value else "had fallen"
        return f"its polarity {verb} from {signed(before.value)} to {signed(now.value)}"
    # A name is known by the words around it, and a meaning by the words that could replace it.
    new = _usage([] if event.kind == "name" else event.substitutes, event.keywords)
    if event.type == "new_word":
        return f"it had appeared as a new word, {new}"
    gained = KINDS[event.kind].lower() if event.kind else "new sense"
    named = f", “{event.sense_name}”" if event.sense_name else ""
    old = event.old_keywords and f"once {_usage(event.old_substitutes, event.old_keywords)}, "
    growth = f" (from {_growth(before.value, now.value)})" if before and now else ""
    return f"it had gained a {gained}{named}: {old or ''}it is now also {new}{growth}"


def _without_alert(word: WordSummary, shares: Shares, calendar: Calendar) -> str:
    if word.set_aside:
        return "set aside, so it is not being judged"
    if len(shares) < 2:
        return "there is not enough data to tell whether it changed"
    span = calendar.span(min(shares), max(shares))
    if word.change == 0:
        return f"no lasting change in meaning from {span}"
    slices, third = list(shares.values()), max(len(shares) // 3, 1)
    early, late = _mean_shares(slices[:third]), _mean_shares(slices[-third:])
    id = max(late, key=lambda sense: late[sense] - early[sense])
    if late[id] - early[id] < NOTABLE_GAIN:
        return f"no sense gained as much as {percent(NOTABLE_GAIN)} of its uses from {span}"
    keywords = [share.keywords for some in slices for share in some if share.sense == id][-1]
    substitutes = next((sense.substitutes for sense in word.senses if sense.id == id), [])
    usage = _usage(substitutes, keywords)
    return f"from {span}, sense {id}, {usage}, grew from {_growth(early[id], late[id])}"


def _mean_shares(slices: Sequence[Sequence[Share]]) -> defaultdict[int, float]:
    means: defaultdict[int, float] = defaultdict(float)
    for shares in slices:
        for share in shares:
            means[share.sense] += share.share.value / len(slices)
    return means


def _usage(substitutes: Sequence[str], keywords: Sequence[str]) -> str:
    return used_like(substitutes, 3) or f"used with “{', '.join(keywords[:3]) or '…'}”"


def _growth(before: float, now: float) -> str:
    return f"{percent(before)} to {percent(now)} of uses"
