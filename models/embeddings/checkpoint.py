"""The weights of a BERT, DistilBERT or RoBERTa checkpoint, under one set of names."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file

from wordtide.models.arrays import Floats

GRAPH_VERSION = 1  # raise it when `graph` changes, so that cached graphs are built again
FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
RENAMED = {
    r"^(distilbert|roberta|bert)\.": "",
    r"gamma$": "weight",
    r"beta$": "bias",
    r"^(encoder|transformer)\.layer\.": "",
    r"attention\.(self\.query|q_lin)": "query",
    r"attention\.(self\.key|k_lin)": "key",
    r"attention\.(self\.value|v_lin)": "value",
    r"attention\.(output\.dense|out_lin)": "mix",
    r"attention\.output\.LayerNorm|sa_layer_norm": "mix_norm",
    r"intermediate\.dense|ffn\.lin1": "up",
    r"output\.dense|ffn\.lin2": "down",
    r"output\.LayerNorm|output_layer_norm": "down_norm",
    r"^(cls\.predictions\.transform\.dense|lm_head\.dense|vocab_transform)": "head",
    r"^(cls\.predictions\.transform\.LayerNorm|lm_head\.layer_norm|vocab_layer_norm)": "head_norm",
    r"^(cls\.predictions|lm_head|vocab_projector)\.bias": "vocabulary.bias",
    r"^embeddings\.": "",
}


@dataclass(frozen=True, slots=True)
class Checkpoint:
    weights: dict[str, Floats]
    layers: int
    heads: int
    epsilon: float

    @property
    def has_head(self) -> bool:
        """Whether it can say which words it expects in a gap."""
        return "head.weight" in self.weights

    @classmethod
    def load(cls, weights: Path, config: Path) -> Self:
        """Raises ValueError for a model of another family."""
        sizes = json.loads(config.read_text("utf-8"))
        family = sizes.get("model_type")
        activation = sizes.get("hidden_act") or sizes.get("activation")
        if family not in FAMILIES or activation != "gelu":
            raise ValueError(f"it is a {family} model, not one of {', '.join(FAMILIES)} with GELU")
        named = {_rename(name): array for name, array in load_file(weights).items()}
        # RoBERTa counts positions from after its padding token.
        first = 0 if family in ("bert", "distilbert") else sizes["pad_token_id"] + 1
        segment = named.get("token_type_embeddings.weight", np.zeros(1, np.float32))[0]
        named["positions"] = named["position_embeddings.weight"][first:] + segment
        named["vocabulary.weight"] = named["word_embeddings.weight"]
        return cls(
            named,
            sizes.get("num_hidden_layers") or sizes["n_layers"],
            sizes.get("num_attention_heads") or sizes["n_heads"],
            sizes.get("layer_norm_eps", 1e-12),
        )


def _rename(name: str) -> str:
    for pattern, plain in RENAMED.items():
        name = re.sub(pattern, plain, name)
    return name
