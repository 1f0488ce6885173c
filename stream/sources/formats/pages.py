"""Objects that wrap a list of records, such as an API's pages and a chat's export."""

from collections.abc import Iterable, Iterator
from itertools import chain

from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.fields.retweets import join_included

_KEYS = """messages data posts comments statuses records results items tweets reviews articles
    comments_reels_comments"""
WRAPPERS = frozenset(_KEYS.split())
CHATS = "chats"  # Telegram's export of a whole account has its chats under chats.list

_MAY_WRAP = WRAPPERS | {CHATS}


def may_wrap(records: Iterable[Record]) -> bool:
    """A quick test of many records at once."""
    return not _MAY_WRAP.isdisjoint(chain.from_iterable(records))


def wraps(record: Record, choice: FieldChoice, among_records: bool = False) -> bool:
    """An object with a text is a message. A title or a time may be that of the list it wraps,
    unless the list is empty or the object stands where a record is expected."""
    if _MAY_WRAP.isdisjoint(record) or not (lists := list(_lists(record))):
        return False
    roles = choice.among(record)
    may_be_record = among_records or not any(lists)
    return not (roles["text"] or (may_be_record and (roles["title"] or roles["time"])))


def unwrapped(page: Record) -> Iterator[object]:
    for values in _lists(join_included(page) if "includes" in page else page):
        yield from values


def _lists(record: Record) -> Iterator[list[object]]:
    for key, value in record.items():
        if key in WRAPPERS and isinstance(value, list) and isinstance(next(iter(value), {}), dict):
            yield value
        elif key == CHATS and isinstance(value, dict) and isinstance(value.get("list"), list):
            for chat in value["list"]:
                yield from _lists(chat) if isinstance(chat, dict) else ()
