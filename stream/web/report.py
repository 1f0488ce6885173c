"""report.html: every page in one file that opens offline."""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from wordtide.stream.store.views import Views
from wordtide.stream.web.pages import Listing, Pages

# Concordance lines are shared out among the words.
ALL_LINES = 1000
FEWEST_LINES, MOST_LINES = 40, 400
PLAIN_CHARACTERS = 4_000_000  # pages past this are packed, so that the file stays quick to open

PACKED = Markup('<script type="application/zlib" id="packed-{}">{}</script>')


def write_report(views: Views, path: Path) -> None:
    pages = Pages(views, lambda word: f"#{_anchor(word)}", live=False)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pages.document("Report", _every_page(views, pages), alerts=True))


def _anchor(word: str) -> str:
    return f"word-{quote(word, safe='')}"


def _every_page(views: Views, pages: Pages) -> Iterator[Markup]:
    yield pages.overview(views)
    written = 0
    for anchor, page in _further_pages(views, pages):
        written += len(page)
        yield page if written < PLAIN_CHARACTERS else _packed(anchor, page)


def _further_pages(views: Views, pages: Pages) -> Iterator[tuple[str, Markup]]:
    words = views.words()
    for word in words:
        if history := views.history(word):
            limit = min(max(ALL_LINES // len(words), FEWEST_LINES), MOST_LINES)
            listing = Listing(*views.concordance(word, limit=limit, spread=True))
            yield _anchor(word), pages.word(views, history, listing)
    events = views.events()
    yield "alerts", pages.alerts(views, Listing(events, len(events)))


def _packed(anchor: str, page: Markup) -> Markup:
    """The page's script unpacks this when it is first visited."""
    return PACKED.format(anchor, b64encode(zlib.compress(page.encode())).decode())
