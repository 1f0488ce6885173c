"""A transformer in ONNX form: one that `graph` built, or one that its makers exported."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordtide.models.arrays import Floats, Ints
from wordtide.models.embeddings.pieces import Pieces

PIECES_EACH_SIDE = 16
PIECES_PER_BATCH = 512


class Encoder:
    """Results depend on nothing but the texts of one call, so runs can be repeated exactly."""

    def __init__(self, model: Path, tokenizer: Path, built: bool = False) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # words are encoded in parallel instead
        options.enable_mem_pattern = False  # batches seldom have the same shape twice
        slower = ["SkipLayerNormFusion"] if built else []
        self._session = onnxruntime.InferenceSession(model, options, disabled_optimizers=slower)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.pieces = Pieces(tokenizer)
        outputs = [node.name for node in self._session.get_outputs()]
        if outputs[0] == "logits":
            raise ValueError("it gives no vectors; export it for feature extraction")
        self.has_head = outputs == ["states", "logits"] and self.pieces.mask is not None

    def embed(self, texts: Sequence[str]) -> Floats:
        """The mean vector of each text's pieces."""
        rows = self.pieces.texts(texts)
        means = {place: states.mean(axis=0) for place, states in self._states(rows)}
        return np.array([means[place] for place in range(len(rows))])

    def embed_word(self, word: str, sides: Sequence[tuple[str, str]]) -> tuple[Floats, Floats]:
        """With `word` set between each pair of sides: its own vector, and the whole snippet's."""
        snippets = self.pieces.snippets(word, sides, PIECES_EACH_SIDE)
        views = {}
        for place, states in self._states([left + own + right for left, own, right in snippets]):
            left, own, _ = snippets[place]
            views[place] = states[len(left) : len(left) + len(own)].mean(0), states.mean(0)
        words, wholes = zip(*(views[place] for place in range(len(sides))), strict=True)
        return np.array(words), np.array(wholes)

    def run(self, ids: Ints, **given: Any) -> list[Floats]:
        """By default every piece sees every other, in their order, and no gap is filled."""
        length = ids.shape[1]
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "positions": np.tile(np.arange(length), (len(ids), 1)),
            "hidden_from": np.zeros((1, 1, length, length), np.float32),
            "asked": np.array([length]),
            "gaps": np.array([0]),
        } | given
        return list(self._session.run(None, {name: feed[name] for name in self._inputs}))

    def _states(self, rows: Sequence[Sequence[int]]) -> Iterator[tuple[int, Floats]]:
        for batch in batches([len(row) for row in rows]):
            ids = np.array([rows[place] for place in batch], np.int64)
            yield from zip(batch, self.run(ids)[0], strict=True)


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The places of rows that have one length, so that none is padded."""
    for length in sorted(set(lengths)):
        places = np.flatnonzero(np.equal(lengths, length))
        for batch in np.array_split(places, -(-len(places) * length // PIECES_PER_BATCH)):
            yield batch.tolist()
