"""Settles a replay's language by its first messages, unless the user named one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from wordtide.stream.matching.identification import SAMPLE, other_language, some_texts
from wordtide.stream.matching.languages import ENGLISH, NO_LANGUAGE, is_known
from wordtide.stream.settings import Settings


def with_language(
    settings: Settings, batches: Iterable[pl.DataFrame], say: Callable[[str], None]
) -> tuple[Settings, Iterator[pl.DataFrame]]:
    """The settings with a language, and all the batches."""
    batches = iter(batches)
    if settings.language:
        return settings, batches
    seen, texts = [], []
    for batch in batches:
        seen.append(batch)
        texts += some_texts(batch["text"])
        if len(texts) >= SAMPLE // 2:
            break
    found = other_language(texts, ENGLISH)
    language = ENGLISH if not found else found if is_known(found) else NO_LANGUAGE
    if found:
        how = "as such" if language == found else "without lemmas"
        say(f"The text is in the language {found!r} and is read {how}; --language sets another.")
    return replace(settings, language=language), chain(seen, batches)
