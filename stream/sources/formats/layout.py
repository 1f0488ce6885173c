"""The keys that a file's records have had so far, by which a new field is noticed at once."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from wordtide.stream.sources.fields.choice import FieldChoice, plain_name
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.fields.retweets import is_list
from wordtide.stream.sources.formats.batches import Batch

_MOST_KEYS = 1000  # of one object; records with others are always read one by one

Keys = dict[str, "Keys"]


class Layout:
    def __init__(self, choice: FieldChoice) -> None:
        self.filled: dict[str, None] = {}  # the candidate fields that have had a value
        self._choice = choice
        self._keys: Keys = {}
        self._has_other_fields = False

    def learn(self, batch: Batch) -> None:
        self.filled |= dict.fromkeys(batch.columns.columns)
        self._add_keys(self._keys, batch.records, "")
        self._has_other_fields = any(field not in self.filled for field in batch.fields)

    def covers(self, block: bytes, values_read: int) -> bool:
        """Whether these lines have no new key, and no value in a candidate not yet `filled`."""
        if not self._has_other_fields and _most_keys(block) == values_read:
            return True
        try:
            msgspec.json.Decoder(self._struct(self._keys, "")).decode_lines(block)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return False
        return True

    def _add_keys(self, keys: Keys, records: Sequence[Record], prefix: str) -> None:
        for key in set[str]().union(*records):
            if key in keys or len(keys) < _MOST_KEYS:
                inner = keys.setdefault(key, {})
                if plain_name(prefix + key) in self._choice.branches:
                    objects = [r[key] for r in records if isinstance(r.get(key), dict)]
                    self._add_keys(inner, objects, f"{prefix}{key}.")

    def _struct(self, keys: Keys, prefix: str) -> type[msgspec.Struct]:
        names = {f"field{place}": key for place, key in enumerate(keys)}
        fields = [(name, self._type(prefix + key, keys[key]), None) for name, key in names.items()]
        return msgspec.defstruct("Keys", fields, rename=names, forbid_unknown_fields=True, gc=False)

    def _type(self, path: str, keys: Keys) -> Any:
        is_leaf = plain_name(path) in self._choice.leaves
        is_branch = plain_name(path) in self._choice.branches
        if path in self.filled or not (is_leaf or is_branch):
            return msgspec.Raw
        if is_list(path):
            return None
        no_value: Any = (self._struct(keys, f"{path}.") if is_branch else dict) | list | None
        return no_value if is_leaf else no_value | str | float | bool


def _most_keys(block: bytes) -> int:
    """Colons that could follow a key. Counting them is quicker than a second parse."""
    data = np.frombuffer(block, np.uint8)
    colons = np.flatnonzero(data[2:] == ord(":"))
    last, before = data[1:].take(colons), data.take(colons)
    after_quote = (last == ord('"')) & (before != ord("\\"))
    after_space = (last <= ord(" ")) & ((before == ord('"')) | (before <= ord(" ")))
    return int(np.count_nonzero(after_quote | after_space))
