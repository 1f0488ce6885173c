"""Settings and stored state: which are recorded, and which may never change."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from wordtide.stream.records import BACKGROUND, wall_clock
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.polarity import why_no_polarity

Chosen = TypeVar("Chosen", bound=Settings)


def adopt(settings: Settings, store: Store, resources: Resources, live: bool = True) -> None:
    """Record the settings in the state, or refuse those that conflict with it."""
    free: dict[str, Any] = {"settings": _plain(settings), "live": live}
    bases = bool(settings.lexicon), bool(settings.rating_field)
    free["no_polarity"] = why_no_polarity(resources.language, *bases)
    if live and store.meta("live") is False:
        closed = (row.closed for row in store.rows(schema.words, word=BACKGROUND))
        free["replay"] = {"closed": next(closed, None), "taken_over": wall_clock()}
    store.adopt(fixed_settings(settings, resources), **free)
    store.watch(settings.watch)


def fixed_settings(settings: Settings, resources: Resources) -> dict[str, Any]:
    """Those that shape the stored models."""
    chosen = {"window": settings.window, "embeddings": settings.embeddings}
    language = settings.language or "en"
    return {"slice": str(settings.width), **chosen, "language": language, **resources.fingerprint}


def with_stored_language(settings: Chosen, store: Store) -> Chosen:
    """Where no language is given, state goes on in the one that it has."""
    stored = (store.meta("fixed") or {}).get("language")
    return replace(settings, language=settings.language or stored)


def _plain(settings: Settings) -> dict[str, Any]:
    """What `explain` needs to rebuild the trackers. A subclass's settings may hold secrets."""
    values = {declared.name: getattr(settings, declared.name) for declared in fields(Settings)}
    for name in ("encoder", "vectors", "lexicon"):
        if values[name] and Path(values[name]).exists():
            values[name] = str(Path(values[name]).absolute())
    return values | {"probes": None}
