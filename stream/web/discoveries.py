"""The lists of discovered words, on which the overview opens."""

from collections.abc import Callable

from markupsafe import Markup

from wordtide.stream.store.discoveries import KINDS, read_discoveries
from wordtide.stream.store.views import Views

SHOWN = 8  # rows of each list; the rest are folded away
MOST = 300


def discoveries(render: Callable[..., Markup], views: Views) -> Markup:
    """Empty unless discovery is on, or once was."""
    found = read_discoveries(views.store, MOST)
    if not (found or (views.store.meta("settings") or {}).get("discover")):
        return Markup()
    start, period = views.width.start, views.period
    if period.since is not None:
        found = [one for one in found if start(one.facts.slice + 1) > period.since]
    if period.until is not None:
        found = [one for one in found if start(one.facts.slice) < period.until]
    sure = [one for one in found if one.facts.is_sure]
    lists = {
        title: [one for one in sure if one.facts.kind == kind] for kind, title in KINDS.items()
    }
    weak = [one for one in found if not one.facts.is_sure]
    return render("discoveries", lists=lists, weak=weak, any_sure=bool(sure), shown=SHOWN)
