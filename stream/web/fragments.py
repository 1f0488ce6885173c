"""The markup that a report repeats a thousand times, which templates would make slowly."""

from collections.abc import Iterable
from html import escape

from markupsafe import Markup

from wordtide.stream.outputs.wording import Calendar, excerpt, signed
from wordtide.stream.store.views import Example

PALETTE = 8
PLACES = {"ones": 1, "tens": 10, "hundreds": 100}

# The policy allows no style attribute, so a later sense's number reaches the CSS digit by digit.
DIGIT_STYLE = "".join(
    f".{place}{digit} {{ --{place}: {digit * worth}; }}\n"
    for place, worth in PLACES.items()
    for digit in range(10)
)


def colour(sense: int | None) -> str:
    """Style classes that depend on the id alone, so that a sense keeps its colour everywhere."""
    if not sense:
        return "plain"
    if sense <= PALETTE:
        return f"hue{sense}"
    return " ".join(["later", *(f"{name}{sense // worth % 10}" for name, worth in PLACES.items())])


def badge(sense: int) -> Markup:
    return Markup(f'<span class="badge {colour(sense)}" title="Sense {sense:d}">{sense:d}</span>')


def highlight(use: Example) -> Markup:
    before, word, after = map(escape, excerpt(use))
    return Markup(f"<bdi>{before}{word and f'<mark>{word}</mark>'}{after}</bdi>")


def source(use: Example, calendar: Calendar) -> Markup:
    """A use's time, which leads to the message if its address was kept."""
    time = f"<time>{calendar.stamp(use.time)}</time>"
    return Markup(f'<a href="{escape(use.link)}" rel="noreferrer">{time}</a>' if use.link else time)


def lines(uses: Iterable[Example], calendar: Calendar) -> Markup:
    """The rows of a concordance."""
    rows = (
        f'<tr class="{colour(use.sense)}" data-sense="{use.sense or ""}" '
        f'data-time="{calendar.field(use.time)}" data-id="{escape(use.id)}">'
        f"<td>{source(use, calendar)}<td>{badge(use.sense) if use.sense else ''}"
        f"<td>{highlight(use)}"
        f'<td class="number note">{"" if use.polarity is None else signed(use.polarity)}</tr>\n'
        for use in uses
    )
    return Markup("".join(rows))
