"""The tables. Message text is in `samples`, `uses`, `waiting`, `memory` and `dead_letters` only.

A new format may add tables, indexes, and columns that have a default, and nothing else.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    true,
)

from wordtide.stream.records import Interval, UseRef
from wordtide.stream.store.columns import Json, UserText
from wordtide.stream.store.facts import Counts, Evidence, GroupTally, Share

FORMAT = 2

_SERIAL = BigInteger().with_variant(Integer(), "sqlite")


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _message() -> list[Column[Any]]:
    return [
        Column("id", UserText),
        Column("time", BigInteger),
        Column("text", UserText),
        Column("start", Integer),
        Column("end", Integer),
        Column("author", UserText),
        Column("group", UserText),
    ]


metadata = MetaData()

meta = Table("meta", metadata, _key("key", Text), Column("value", Json()))

# A shard's position in its source, and the epoch of the process that may move it.
positions = Table(
    "positions",
    metadata,
    _key("shard"),
    Column("epoch", BigInteger, nullable=False),
    Column("value", Json()),
    Column("counts", Json(Counts)),
    Column("erasures_seen", BigInteger),
)

# Each word's progress and latest figures. Background samples have a row too, never watched.
words = Table(
    "words",
    metadata,
    _key("word", Text),
    Column("watched", Boolean, server_default=false()),
    Column("closed", BigInteger),
    Column("uses", BigInteger, server_default="0"),
    Column("polarity", Json(Interval)),
    Column("open_polarity", Json(Interval)),
    Column("sense_drift", Float),
    Column("polarity_drift", Float),
    Column("probes", Json(dict[str, float])),
    Column("enough_data", Boolean, server_default=false()),
    Column("failed_closes", Integer, server_default="0"),
    Column("change", Float),  # the largest of any slice
    Column("set_aside", Text),  # why its uses are only counted
    # The user's, by the wall clock.
    Column("muted_since", BigInteger),
    Column("muted_until", BigInteger),
)

# Model state as .npz arrays, in parts that change at different times.
parts = Table(
    "parts", metadata, _key("word", Text), _key("part", Text), Column("arrays", LargeBinary)
)

slices = Table(
    "slices",
    metadata,
    _key("word", Text),
    _key("slice"),
    Column("uses", BigInteger, server_default="0"),
    Column("polarity", Json(Interval)),
    Column("sense_drift", Float),
    Column("polarity_drift", Float),
    Column("probes", Json(dict[str, float])),
    Column("change", Float),
    Column("groups", Json(dict[str, GroupTally])),
    Column("timely_uses", BigInteger),  # those that came before it closed
)

# Slices that are sealed, and whose close remains to be done.
backlog = Table(
    "backlog",
    metadata,
    _key("word", Text),
    _key("slice"),
    Column("shard", Integer),
    Column("urgency", Float),
    Column("stream_size", Float),  # the messages that it took to give the sample
    Column("set_aside", Text),  # why the slice has no polarity
    Column("revision", Integer, server_default="0"),
)

fits = Table(
    "fits",
    metadata,
    _key("word", Text),
    _key("slice"),
    Column("shares", Json(list[Share])),
    Column("assigned", Json(list[int | None])),  # by place in the slice's sample
)

senses = Table(
    "senses",
    metadata,
    _key("word", Text),
    _key("sense"),
    Column("stage", Text),
    Column("tracked", Boolean, server_default=true()),  # whether the latest fit has it
    Column("slice", BigInteger),  # of the last fit that had it
    Column("keywords", Json(list[str])),
    Column("substitutes", Json(list[str]), server_default="[]"),
    Column("share", Json(Interval)),
    Column("polarity", Json(Interval)),
    Column("examples", Json(list[UseRef])),
    Column("detected", BigInteger),
    # The user's, so they last through refits.
    Column("name", UserText),
    Column("muted", Boolean, server_default=false()),
    Column("merged_into", BigInteger, index=True),
)

# Sentences that show a sense to watch for. `sense` is null until a refit has taken them in.
seeds = Table(
    "seeds",
    metadata,
    _key("word", Text),
    _key("name", UserText),
    Column("examples", Json(list[tuple[str, int, int]]), server_default="[]"),
    Column("sense", BigInteger),
)

samples = Table(
    "samples",
    metadata,
    _key("word", Text),
    _key("slice"),
    _key("rank"),
    Column("place", Integer),  # null while the slice is open
    *_message(),
    Column("polarity", Float),
    Column("stored", BigInteger),  # when retention began to count
    Column("pinned", Boolean, server_default=false()),  # an event shows it
    Column("fields", Json(dict[str, str | None])),  # the columns that the user keeps
    sqlite_with_rowid=False,  # most of the file is here, and this takes a third off it
)

# All the uses of a replay that was asked to give each a sense.
uses = Table(
    "uses",
    metadata,
    _key("word", Text),
    _key("slice"),
    _key("arrival"),
    *_message(),
    Column("fields", Json(dict[str, str | None])),
    Column("polarity", Float),
    Column("sense", BigInteger),
    Column("stored", BigInteger, index=True),
)

# Uses that arrived before their slice opened.
waiting = Table(
    "waiting",
    metadata,
    _key("word", Text),
    _key("slice"),
    _key("arrival"),
    *_message(),
    Column("label", Float),
    Column("fields", Text),
    Column("stored", BigInteger),
)

events = Table(
    "events",
    metadata,
    _key("id", Text),
    Column("word", Text, nullable=False),
    Column("slice", BigInteger, nullable=False),
    Column("type", Text, nullable=False),
    Column("sense", BigInteger),
    Column("detected", BigInteger, nullable=False),
    Column("evidence", Json(Evidence), nullable=False),
    Column("backlog", Boolean, server_default=false()),  # its slice had ended long before
    Column("discovered", Boolean, server_default=false()),  # nobody watched its word
    Column("verdict", Text),  # the user's: "right" or "wrong"
    Index("events_of_word", "word", "slice"),
)

discoveries = Table(
    "discoveries",
    metadata,
    _key("word", Text),
    Column("facts", Json()),
    Column("choice", Text),  # the user's: "watch" or "ignore"
)

# Discovery's sample of the whole stream, in Arrow's format.
memory = Table(
    "memory",
    metadata,
    _key("slice"),
    _key("part"),
    Column("messages", LargeBinary),
    Column("stored", BigInteger),
)

outbox = Table(
    "outbox",
    metadata,
    _key("event", Text),
    _key("target", Text),
    Column("due", BigInteger, nullable=False),
    Column("attempts", Integer, server_default="0"),
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("number", _SERIAL, primary_key=True),
    Column("reason", Text),
    Column("origin", UserText),
    Column("raw", LargeBinary),
    Column("stored", BigInteger),
)

# Digests of what was forgotten lately, for engines that still have it in memory.
erasures = Table(
    "erasures",
    metadata,
    Column("number", _SERIAL, primary_key=True),
    Column("digest", Text),
    sqlite_autoincrement=True,
)
