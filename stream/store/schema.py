"""The tables. Message text is in `samples`, `waiting` and `dead_letters`, and nowhere else."""

from typing import Any

import msgspec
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
    TypeDecorator,
    false,
    true,
)

from wordtide.stream.records import Interval, UseRef
from wordtide.stream.store.facts import Counts, Evidence, Share

FORMAT = 2

_encoder = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist())
_SERIAL = BigInteger().with_variant(Integer(), "sqlite")


class Json(TypeDecorator[Any]):
    """JSON text that is read back as the given type."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape
        self._decoder = msgspec.json.Decoder(shape)

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else _encoder.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else self._decoder.decode(value)


class UserText(TypeDecorator[str]):
    """Any text. PostgreSQL refuses the NUL character, so a space takes its place."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", " ")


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
    Column("auto_antonym", Boolean, server_default=false()),
    Column("failed_closes", Integer, server_default="0"),
    Column("change", Float),  # the largest of any slice
    Column("discovered", Boolean, server_default=false()),  # nobody asked for it
    Column("muted_until", BigInteger),  # the user's; by the wall clock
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
    Column("announced", Boolean, server_default=false()),
    # The engine never writes these three, so they last through refits.
    Column("name", UserText),
    Column("muted", Boolean, server_default=false()),
    Column("merged_into", BigInteger, index=True),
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
    Column("stored", BigInteger, index=True),  # when retention began to count
    Column("pinned", Boolean, server_default=false()),  # an event shows it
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
    Column("verdict", Text),  # the user's: "right" or "wrong"
    Index("events_of_word", "word", "slice"),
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
