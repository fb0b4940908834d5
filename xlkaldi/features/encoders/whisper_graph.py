"""The first layers of Whisper's encoder as an ONNX graph, with integer matrix products."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

RUNTIME_OPS = "com.microsoft"
LARGEST_WEIGHT = 63  # with 127, sums of products overflow on processors that lack VNNI


class _Builder:
    def __init__(self, weights: Mapping[str, np.ndarray], quantize: bool) -> None:
        self.weights, self.quantize = weights, quantize
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: str | np.ndarray | list[int], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def dense(self, x: str, weight: np.ndarray, bias: np.ndarray, exact: bool = False) -> str:
        """`weight` is (outputs, inputs)."""
        if exact or not self.quantize:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        scales = np.maximum(np.abs(weight).max(1), 1e-12) / LARGEST_WEIGHT
        integers = np.round(weight / scales[:, None]).astype(np.int8)
        # A few frames are far larger than the rest, and would leave them no precision on a shared scale.
        peaks = self.op("Add", self.op("ReduceMax", self.op("Abs", x), axes=[2]), np.array(1e-6, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), integers.T, scales, domain=RUNTIME_OPS)
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def linear(self, x: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        return self.dense(x, weight, self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32)))

    def convolution(self, x: str, name: str, stride: int) -> str:
        """Of width 3, as a matrix product over each frame joined with its neighbours."""
        padded = self.op("Pad", x, [0, 1, 0, 0, 1, 0])
        taps = [self.op("Slice", padded, [n], [end], [1], [stride]) for n, end in enumerate([-2, -1, 1 << 30])]
        weight = self.weights[f"{name}.weight"].transpose(0, 2, 1)
        joined = self.op("Concat", *taps, axis=2)
        return self.gelu(self.dense(joined, weight.reshape(len(weight), -1), self.weights[f"{name}.bias"], stride == 1))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=RUNTIME_OPS)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def layer(self, x: str, name: str, heads: int) -> str:
        normed = self.norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        attended = self.op("MultiHeadAttention", *projections, num_heads=heads, domain=RUNTIME_OPS)
        x = self.op("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
        hidden = self.gelu(self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{name}.fc2"))


def build_graph(weights: Mapping[str, np.ndarray], layers: int, heads: int, quantize: bool = True) -> bytes:
    """From "mel", (1, frames, bins), to the output of layer `layers`, (1, frames / 2, width)."""
    builder = _Builder(weights, quantize)
    x = builder.convolution(builder.convolution("mel", "conv1", 1), "conv2", 2)
    length = builder.op("Shape", x, start=1, end=2)
    x = builder.op("Add", x, builder.op("Slice", weights["embed_positions.weight"], [0], length, [0]))
    for number in range(layers):
        x = builder.layer(x, f"layers.{number}", heads)
    mel = helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "frames", weights["conv1.weight"].shape[1]])
    outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)]
    graph = helper.make_graph(builder.nodes, "whisper", [mel], outputs, builder.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
