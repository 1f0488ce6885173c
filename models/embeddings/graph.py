"""Builds an 8-bit ONNX graph from a checkpoint, so that nobody needs PyTorch.

    input_ids       [texts, tokens]
    positions       [texts, tokens]: where each token stands, whatever its place in the input
    hidden_from     [1, 1, tokens, tokens]: added to attention, to hide tokens from each other
    asked           the number of leading tokens whose last layer is wanted
    gaps            the number of leading tokens whose `logits` are wanted

Activations are quantised token by token, so no text's result depends on the rest of its batch.
"""

from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from wordtide.models.embeddings.checkpoint import Checkpoint

OPSETS = {"": 17, "com.microsoft": 1}
FUSED = ("BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention")
LARGEST_WEIGHT = 64  # beyond it, sums of two products overflow on processors without VNNI


def build_graph(checkpoint: Checkpoint) -> ModelProto:
    graph = _Graph(checkpoint)
    states = graph.embed()
    for layer in range(checkpoint.layers - 1):
        states = graph.layer(layer, states, states, "hidden_from")
    asked, rows = graph.leading(states, "asked", 1), graph.leading("hidden_from", "asked", 2)
    outputs = {"states": graph.layer(checkpoint.layers - 1, asked, states, rows)}
    if checkpoint.has_head:
        outputs["logits"] = graph.head(graph.leading(outputs["states"], "gaps", 1))
    return graph.model(outputs)


class _Graph:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._weights = checkpoint, checkpoint.weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def embed(self) -> str:
        table = self._weights["vocabulary.weight"].astype(np.float16)
        tokens = self._add("Cast", self._add("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        positions = self._add("Gather", self._array("positions"), "positions")
        return self._norm("LayerNorm", self._add("Add", tokens, positions))

    def layer(self, layer: int, asking: str, states: str, hidden_from: str) -> str:
        """One transformer layer, computed for the `asking` tokens alone."""
        packed = self._quantise(states)
        query = self._linear(
            f"{layer}.query", packed if asking == states else self._quantise(asking)
        )
        key, value = (self._linear(f"{layer}.{part}", packed) for part in ("key", "value"))
        biases = np.concatenate(
            [self._array(f"{layer}.{p}.bias") for p in ("query", "key", "value")]
        )
        heads = self._checkpoint.heads
        seen = self._add(
            "MultiHeadAttention", query, key, value, biases, "", hidden_from, num_heads=heads
        )
        mixed = self._residual(f"{layer}.mix", seen, asking)
        return self._residual(f"{layer}.down", self._gelu(f"{layer}.up", mixed), mixed)

    def head(self, states: str) -> str:
        read = self._norm("head_norm", self._gelu("head", states))
        logits = self._linear("vocabulary", self._quantise(read))
        return self._add("Add", logits, self._array("vocabulary.bias"))

    def leading(self, values: str, stop: str, axis: int) -> str:
        return self._add("Slice", values, np.array([0]), stop, np.array([axis]))

    def model(self, outputs: dict[str, str]) -> ModelProto:
        self._nodes += [helper.make_node("Identity", [v], [name]) for name, v in outputs.items()]
        declare, floats = helper.make_tensor_value_info, TensorProto.FLOAT
        inputs = [
            declare(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "positions")
        ]
        inputs += [declare("hidden_from", floats, [1, 1, "tokens", "tokens"])]
        inputs += [declare(name, TensorProto.INT64, [1]) for name in ("asked", "gaps")]
        results = [declare(name, floats, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "encoder", inputs, results, self._constants)
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _gelu(self, name: str, values: str) -> str:
        product = self._linear(name, self._quantise(values))
        return self._add("BiasGelu", product, self._array(f"{name}.bias"))

    def _residual(self, name: str, values: str, skipped: str) -> str:
        product = self._linear(name, self._quantise(values))
        biased = self._add("Add", product, self._array(f"{name}.bias"))
        return self._norm(f"{name}_norm", self._add("Add", biased, skipped))

    def _norm(self, name: str, values: str) -> str:
        learned = self._array(f"{name}.weight"), self._array(f"{name}.bias")
        return self._add("LayerNormalization", values, *learned, epsilon=self._checkpoint.epsilon)

    def _quantise(self, values: str) -> tuple[str, str]:
        """Bytes around 128, and each token's scale."""
        largest = self._add("ReduceMax", self._add("Abs", values), axes=[-1])
        scales = self._add("Mul", largest, np.float32(1 / 127))
        scaled = self._add("Mul", values, self._add("Reciprocal", scales))
        return self._add("QuantizeLinear", scaled, np.float32(1), np.uint8(128)), scales

    def _linear(self, name: str, quantised: tuple[str, str]) -> str:
        """The product with a layer's weights, without its bias."""
        weights = self._array(f"{name}.weight").T
        steps = np.maximum(np.abs(weights).max(axis=0), 1e-12) / LARGEST_WEIGHT
        rounded = np.rint(weights / steps).astype(np.int8)
        values, scales = quantised
        product = self._add(
            "MatMulIntegerToFloat", values, rounded, np.float32(1), steps, np.uint8(128)
        )
        return self._add("Mul", product, scales)

    def _array(self, name: str) -> Any:
        return self._weights[name].astype(np.float32, copy=False)

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input is the name of a value, or an array."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output, domain = next(self._names), "com.microsoft" if operator in FUSED else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Any) -> str:
        self._constants.append(
            numpy_helper.from_array(np.asarray(array), name := next(self._names))
        )
        return name
