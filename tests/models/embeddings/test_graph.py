"""The built graph against a transformer written out in NumPy, on tiny random checkpoints."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from wordtide.models.arrays import unit
from wordtide.models.embeddings.gaps import GapReader
from wordtide.stream.errors import SettingsError
from wordtide.stream.resources import Resources

WIDTH, HEADS, LAYERS = 64, 2, 2
WORDS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "a", "Ġgrey", "Ġcrane", "Ġflew", "cr", "ane"]
WORDS += [f"Ġother{number}" for number in range(30)]
LINEAR = {
    "attention.self.query": (WIDTH, WIDTH),
    "attention.self.key": (WIDTH, WIDTH),
    "attention.self.value": (WIDTH, WIDTH),
    "attention.output.dense": (WIDTH, WIDTH),
    "intermediate.dense": (2 * WIDTH, WIDTH),
    "output.dense": (WIDTH, 2 * WIDTH),
}


def write_roberta(folder, head=True, family="roberta"):
    rng, layers = np.random.default_rng(0), [f"roberta.encoder.layer.{n}" for n in range(LAYERS)]
    shapes = {f"{layer}.{name}": shape for layer in layers for name, shape in LINEAR.items()}
    norms = [f"{layer}.{part}output.LayerNorm" for layer in layers for part in ("", "attention.")]
    norms += ["roberta.embeddings.LayerNorm", *["lm_head.layer_norm"] * head]
    shapes |= {"lm_head.dense": (WIDTH, WIDTH)} if head else {}
    weights = {f"{name}.weight": rng.normal(size=shape) / 8 for name, shape in shapes.items()}
    weights |= {f"{name}.bias": rng.normal(size=shape[0]) / 8 for name, shape in shapes.items()}
    weights |= {f"{name}.weight": 1 + rng.normal(size=WIDTH) / 8 for name in norms}
    weights |= {f"{name}.bias": rng.normal(size=WIDTH) / 8 for name in norms}
    for name, rows in (("word", len(WORDS)), ("position", 80), ("token_type", 1)):
        weights[f"roberta.embeddings.{name}_embeddings.weight"] = rng.normal(size=(rows, WIDTH)) / 8
    weights |= {"lm_head.bias": rng.normal(size=len(WORDS))} if head else {}
    save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")
    sizes = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "pad_token_id": 1}
    config = {"model_type": family, "hidden_act": "gelu", "layer_norm_eps": 1e-5, **sizes}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(byte_level_tokenizer()))
    return weights


def byte_level_tokenizer():
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    vocabulary = {word: id for id, word in enumerate(WORDS)}
    marks = {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": n, "content": WORDS[n], "special": True, **flags} for n in range(5)
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "post_processor": marks,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "ignore_merges": True},
    }


def reference(weights, ids):
    def linear(name, values):
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, values):
        values = (values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)
        return values * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def gelu(values):
        return values * (1 + erf(values / 2**0.5)) / 2

    word, position, segment = (
        weights[f"roberta.embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    states = norm("roberta.embeddings.LayerNorm", word[ids] + position[2 : 2 + len(ids)] + segment)
    for layer in (f"roberta.encoder.layer.{n}" for n in range(LAYERS)):
        query, key, value = (
            linear(f"{layer}.attention.self.{part}", states).reshape(len(ids), HEADS, -1)
            for part in ("query", "key", "value")
        )
        attention = softmax(np.einsum("ihd,jhd->hij", query, key) / (WIDTH / HEADS) ** 0.5, axis=2)
        seen = np.einsum("hij,jhd->ihd", attention, value).reshape(len(ids), -1)
        mixed = states + linear(f"{layer}.attention.output.dense", seen)
        mixed = norm(f"{layer}.attention.output.LayerNorm", mixed)
        grown = linear(f"{layer}.output.dense", gelu(linear(f"{layer}.intermediate.dense", mixed)))
        states = norm(f"{layer}.output.LayerNorm", mixed + grown)
    if "lm_head.bias" not in weights:
        return states, None
    read = norm("lm_head.layer_norm", gelu(linear("lm_head.dense", states)))
    return states, read @ word.T + weights["lm_head.bias"]


def test_the_gap_is_filled_as_if_the_word_were_not_riding_along(tmp_path):
    weights = write_roberta(tmp_path)
    reader = GapReader(Resources(str(tmp_path)).word_encoder, ["crane"])
    filled = reader.fill([("a grey ", " flew")])
    chances = softmax(reference(weights, [0, 5, 6, 4, 8, 2])[1][3])
    assert filled.surprise[0] == pytest.approx(-np.log(chances[7]), abs=0.1)
    chances[[0, 2, 5, 6, 7, 8]] = 0
    assert filled.substitutes[0, 0] == chances.argmax()


def test_a_model_without_a_head_gives_the_vector_of_the_whole_word(tmp_path):
    weights = write_roberta(tmp_path, head=False)
    encoder = Resources(str(tmp_path)).word_encoder
    [vector], _ = encoder.embed_word("crane", [("a grey ", " flew")])
    assert not encoder.has_head
    assert unit(vector) @ unit(reference(weights, [0, 5, 6, 7, 8, 2])[0][3]) > 0.999


def test_a_model_of_another_family_is_named(tmp_path):
    write_roberta(tmp_path, family="t5")
    with pytest.raises(SettingsError, match="it is a t5 model"):
        _ = Resources(str(tmp_path)).word_encoder
