"""What a router sends to a shard: one batch, with only that shard's uses in it.

Every shard gets the background candidates and each message's time, from which it keeps the same
clock as a single process would. Offsets come too, so that it can drop what it has already seen.
"""

import io
import zlib
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from wordtide.stream.daemon.intake import Batch
from wordtide.stream.errors import InputError
from wordtide.stream.records import BACKGROUND, Rejected
from wordtide.stream.sources.polls import UNDATED
from wordtide.stream.store.store import DEAD_LETTER_BYTES

COUNTING_SHARD = 0


class _Envelope(msgspec.Struct, tag="wordtide uses 1"):
    partitions: list[str]
    runs: list[tuple[str, int]]
    read_until: dict[str, int]
    at: int
    records: bytes
    uses: bytes
    rejected: dict[int, Rejected]
    problems: list[str] = []


def shard_of(word: str, shards: int) -> int:
    return zlib.crc32(word.encode()) % shards


def seal(batch: Batch, shards: int) -> list[bytes]:
    """An envelope for each shard."""
    steps = np.diff(batch.offsets, prepend=0)  # nearly all 1, so they pack to nothing
    columns = {"step": steps, "stamp": batch.stamps, "time": batch.times, "matched": batch.matched}
    records = _pack(pl.DataFrame(columns))
    rejected = {row: replace(r, raw=r.raw[:DEAD_LETTER_BYTES]) for row, r in batch.rejected.items()}
    words = set(batch.uses["word"])
    envelopes = []
    for shard in range(shards):
        own = [word for word in words if shard_of(word, shards) == shard]
        envelope = _Envelope(
            list(batch.partitions),
            batch.runs,
            dict(batch.read_until),
            batch.at,
            records,
            _pack(batch.uses.filter(pl.col("word").is_in([BACKGROUND, *own]))),
            rejected if shard == COUNTING_SHARD else {},
            list(batch.problems),
        )
        envelopes.append(msgspec.msgpack.encode(envelope))
    return envelopes


def unseal(value: bytes | None) -> Batch:
    try:
        envelope = msgspec.msgpack.decode(value or b"", type=_Envelope)
    except msgspec.DecodeError as error:
        raise InputError("it was not written by a router of this release") from error
    records = pl.read_ipc_stream(envelope.records)
    return Batch(
        envelope.partitions,
        envelope.runs,
        envelope.read_until,
        envelope.at,
        np.cumsum(records["step"].to_numpy()),
        # The uses topic may still hold envelopes from before an upgrade.
        records["stamp"].to_numpy() if "stamp" in records else np.full(len(records), UNDATED),
        records["time"].to_numpy(),
        records["matched"].to_numpy(),
        pl.read_ipc_stream(envelope.uses),
        envelope.rejected,
        envelope.problems,
    )


def _pack(frame: pl.DataFrame) -> bytes:
    # The oldest layout copies strings out, where the newest would keep whole shared buffers.
    packed = io.BytesIO()
    frame.write_ipc_stream(packed, compression="zstd", compat_level=pl.CompatLevel.oldest())
    return packed.getvalue()
