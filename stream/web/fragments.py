"""The markup that a report repeats a thousand times, which templates would make slowly."""

from collections.abc import Iterable
from html import escape

from markupsafe import Markup

from wordtide.stream.outputs.wording import Calendar, colour, excerpt, signed
from wordtide.stream.store.views import Example


def badge(sense: int) -> Markup:
    return Markup(f'<span class="badge {colour(sense)}" title="Sense {sense:d}">{sense:d}</span>')


def highlight(use: Example) -> Markup:
    before, word, after = map(escape, excerpt(use))
    return Markup(f"<bdi>{before}<mark>{word}</mark>{after}</bdi>")


def lines(uses: Iterable[Example], calendar: Calendar) -> Markup:
    """The rows of a concordance."""
    rows = (
        f'<tr class="{colour(use.sense)}" data-sense="{use.sense or 0:d}">'
        f"<td><time>{calendar.stamp(use.time)}</time><td>{badge(use.sense) if use.sense else ''}"
        f'<td>{highlight(use)}<td class="number note">{signed(use.polarity)}</tr>\n'
        for use in uses
    )
    return Markup("".join(rows))
