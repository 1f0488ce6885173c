"""Render the pages. The report and the live site differ in their links, filters and forms."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wordtide.stream.outputs import wording
from wordtide.stream.records import BACKGROUND, wall_clock
from wordtide.stream.store.groups import read_groups
from wordtide.stream.store.views import Event, Example, Views, WordHistory
from wordtide.stream.web import charts, figures, fragments, sentences
from wordtide.stream.web.discoveries import discoveries

FOLDER = Path(__file__).parent
RECENT_ALERTS = 8

Item = TypeVar("Item")


def _assets(pattern: str) -> str:
    return "".join(path.read_text("utf-8") for path in sorted((FOLDER / "assets").glob(pattern)))


def _source(inline: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


STYLE, SCRIPT = _assets("*.css") + fragments.DIGIT_STYLE, _assets("*.js")

# Only the page's own style and script may run, and nothing may be fetched from elsewhere.
POLICY = (
    f"default-src 'none'; style-src {_source(STYLE)}; script-src {_source(SCRIPT)}; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'self'"
)


@dataclass(frozen=True, slots=True)
class Listing(Generic[Item]):
    """Some of `total` items and, on the live site, how they were chosen and where more are."""

    items: Sequence[Item]
    total: int
    offset: int = 0
    filters: Mapping[str, str] = field(default_factory=dict)
    newer: str | None = None
    older: str | None = None


@dataclass(frozen=True, slots=True)
class Visit:
    """What depends on the request. A report has none."""

    overview: str = "#"
    alerts: str = "#alerts"
    here: str = ""
    token: str | None = None  # if the visitor may make changes


class Pages:
    """`link` gives the address of a word's page."""

    def __init__(
        self,
        views: Views,
        link: Callable[[str], str],
        live: bool,
        visit: Callable[[], Visit] = Visit,
    ) -> None:
        self._calendar, self._live = wording.Calendar(views.width), live
        self._environment = Environment(
            loader=FileSystemLoader(FOLDER / "templates"),
            # Compiling the templates would take longer than writing a small report.
            bytecode_cache=None if live else FileSystemBytecodeCache(),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals.update(
            link=link,
            live=live,
            visit=visit,
            now=wall_clock,
            width=views.width,
            window=views.window,
            language=views.language or "",
            calendar=self._calendar,
            say=wording,
            zip=zip,
            map=map,
            axis_limit=charts.axis_limit,
            meter=charts.meter,
            colour=fragments.colour,
            badge=fragments.badge,
            highlight=fragments.highlight,
            source=fragments.source,
            lines=fragments.lines,
        )

    def document(self, title: str, pages: Iterable[Markup], alerts: bool = False) -> Iterator[str]:
        """A whole HTML file, piece by piece. With `alerts`, it links to the list of them."""
        assets = {"policy": POLICY, "style": Markup(STYLE), "script": Markup(SCRIPT)}
        template = self._environment.get_template("document.html")
        return template.generate(title=title, pages=pages, alerts=alerts, **assets)

    def render(self, name: str, **values: object) -> Markup:
        return Markup(self._environment.get_template(f"{name}.html").render(values))

    def overview(self, views: Views, problems: Sequence[str] = ()) -> Markup:
        words, counts = figures.word_list(views, self._calendar), views.counts()
        return self.render(
            "overview",
            words=words,
            counts=counts,
            notices=list(sentences.notices(views, words.summaries, counts, problems)),
            discoveries=discoveries(self.render, views),
            stream=figures.slice_charts(views.stream(), self._calendar),
            mood_shifts=views.events(BACKGROUND),
            events=views.events(limit=RECENT_ALERTS, discovered=False),  # those stand above
            verdicts=views.verdicts(),
            period=views.period,
        )

    def alerts(self, views: Views, listing: Listing[Event]) -> Markup:
        verdicts, words = views.verdicts(), views.words()
        return self.render(
            "alerts", listing=listing, verdicts=verdicts, words=words, period=views.period
        )

    def word(self, views: Views, history: WordHistory, listing: Listing[Example]) -> Markup:
        word, events = history.summary, views.events(history.summary.word)
        shares = {one.number: one.shares for one in history.slices if one.shares}
        drawn = figures.slice_charts(history.slices, self._calendar)
        return self.render(
            "word",
            word=word,
            sentence=sentences.about_word(word, events, shares, self._calendar),
            history=history,
            charts=drawn,
            groups=drawn and figures.group_curves(read_groups(views, word.word), drawn.timeline),
            events=events,
            seeds=views.seeds(word.word),
            no_polarity=views.store.meta("no_polarity"),
            listing=listing,
            period=views.period,
        )
