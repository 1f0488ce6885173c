"""Render the pages. The report and the live site differ only in their links and concordance."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wordtide.stream.outputs import wording
from wordtide.stream.store.views import Example, SliceSummary, Views, WordHistory
from wordtide.stream.web import charts, figures, fragments

FOLDER = Path(__file__).parent
RECENT_ALERTS = 12

STYLE, SCRIPT = ((FOLDER / "assets" / name).read_text("utf-8") for name in ("page.css", "page.js"))


def _source(inline: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


# Only the page's own style and script may run, and nothing may be fetched.
POLICY = (
    f"default-src 'none'; style-src {_source(STYLE)}; script-src {_source(SCRIPT)}; "
    "img-src data:; base-uri 'none'; form-action 'self'"
)


@dataclass(frozen=True, slots=True)
class Concordance:
    """The lines to show and, on the live site, how they were chosen and where more are."""

    lines: Sequence[Example]
    filters: Mapping[str, str] = field(default_factory=dict)
    newer: str | None = None
    older: str | None = None


class Pages:
    """`link` gives the address of a word's page."""

    def __init__(self, views: Views, link: Callable[[str], str], live: bool) -> None:
        self._views, self._calendar = views, wording.Calendar(views.width)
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
            width=str(views.width),
            calendar=self._calendar,
            say=wording,
            axis_limit=charts.axis_limit,
            meter=charts.meter,
            badge=fragments.badge,
            highlight=fragments.highlight,
            lines=fragments.lines,
        )

    def document(self, title: str, pages: Iterable[Markup]) -> Iterator[str]:
        """A whole HTML file, piece by piece."""
        return self._environment.get_template("document.html").generate(
            title=title, pages=pages, policy=POLICY, style=Markup(STYLE), script=Markup(SCRIPT)
        )

    def overview(self) -> Markup:
        timeline, rows = figures.overview_rows(self._views)
        events = self._views.events(limit=RECENT_ALERTS)
        counts = self._views.counts()
        return self._render("overview", timeline=timeline, rows=rows, events=events, counts=counts)

    def word(self, history: WordHistory, concordance: Concordance) -> Markup:
        drawn = figures.word_charts(history)
        captions = drawn and {drawn.timeline.x(s.number): self._caption(s) for s in history.slices}
        return self._render(
            "word",
            word=history.summary,
            history=history,
            charts=drawn,
            captions=captions,
            events=self._views.events(history.summary.word),
            concordance=concordance,
        )

    def _caption(self, one: SliceSummary) -> str:
        uses = wording.counted(one.uses, "use")
        return f"{self._calendar.slice(one.number)}: {uses}{'' if one.closed else ' so far'}"

    def _render(self, name: str, **values: object) -> Markup:
        return Markup(self._environment.get_template(f"{name}.html").render(values))
