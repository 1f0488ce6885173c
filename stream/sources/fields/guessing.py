"""Chooses a file's text and time by its first values, where the names of its fields fail."""

from collections.abc import Sequence
from dataclasses import replace

from wordtide.stream.sources.fields.choice import FieldChoice, flattened
from wordtide.stream.sources.fields.columns import Record, as_string
from wordtide.stream.sources.fields.likely_text import likely_text, uncut_text
from wordtide.stream.sources.fields.likely_time import likely_time

SAMPLE_RECORDS = 200


def guessed(choice: FieldChoice, records: Sequence[Record]) -> FieldChoice:
    """The choice with what the values show. Raises FormatError if two fields fit equally."""
    sample = [dict(flattened(record)) for record in records[:SAMPLE_RECORDS]]
    values: dict[str, list[str]] = {}
    for record in sample:
        for path, value in record.items():
            text = value if isinstance(value, str) else as_string(value)
            values.setdefault(path, []).extend([text.strip()] if text and text.strip() else [])
    roles = choice.among(values)
    taken = {path for role in choice.named for path in roles[role]} - set(choice.keep)
    # What only some of a firehose's records have is not what the firehose is about.
    free = {
        path: some
        for path, some in values.items()
        if some and path not in taken and 2 * sum(path in r for r in sample) >= len(sample)
    }
    text = None
    if not choice.text and (choice.guess_text or roles["title"]):
        text = likely_text(free, roles, values) or uncut_text(roles["text"], sample)
    found = {"text": text} if text else {}
    if not (choice.time or choice.timeless) and (text or choice.has_text(values)):
        found |= likely_time(free, roles, sample)
    return replace(choice, found=tuple(found.items()))
