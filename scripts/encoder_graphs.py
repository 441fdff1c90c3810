"""Write the two ONNX graphs that `palato.frontends.whisper` runs. They hold no weights: it supplies those by name.

Run it after a change to this file; a test checks that the stored graphs are current.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from palato.frontends.whisper import BANDS, GRAPHS, HEADS, LEVELS, MIXED, WIDTH, hadamard

FLOAT, INT8, INT64 = TensorProto.FLOAT, TensorProto.INT8, TensorProto.INT64
HEAD, HIDDEN = WIDTH // HEADS, 4 * WIDTH
OWN_OPERATORS = "com.microsoft"


class Graph:
    """Collects nodes. A value is its name; anything else given as an input becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, np.int64) if isinstance(value, list) else np.asarray(value)
        self.tensors.append(numpy_helper.from_array(array, f"constant{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, name: str, *shape: int, kind: int = FLOAT) -> str:
        """A place for a tensor that is supplied when the graph is loaded."""
        tensor = TensorProto(name=name, data_type=kind, dims=shape, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="supplied")
        self.tensors.append(tensor)
        return name

    def model(self, inputs: dict[str, tuple[int, list[Any]]], output: str) -> bytes:
        described = [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()]
        result = helper.make_tensor_value_info(output, FLOAT, [None, WIDTH])
        graph = helper.make_graph(self.nodes, "encoder", described, [result], self.tensors)
        operators = [helper.make_opsetid("", 18), helper.make_opsetid(OWN_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()


def linear(graph: Graph, x: str, name: str, inputs: int, outputs: int) -> str:
    """`x @ weight + bias` in 8 bits. Each row of `x` is mixed as the weights were, and has a scale of its own."""
    mixed = graph.add("MatMul", graph.add("Reshape", x, [-1, MIXED]), hadamard())
    mixed = graph.add("Reshape", mixed, [-1, inputs])
    highest = graph.add("ReduceMax", mixed, [1], keepdims=0)
    lowest = graph.add("ReduceMin", mixed, [1], keepdims=0)
    peak = graph.add("Max", highest, graph.add("Neg", lowest), np.float32(1e-12))
    scale = graph.add("Div", peak, np.float32(LEVELS))
    zero = np.uint8(LEVELS + 1)
    whole = graph.add("QuantizeLinear", mixed, scale, graph.add("Expand", zero, graph.add("Shape", scale)), axis=0)
    weight = graph.weight(f"{name}.weight", inputs, outputs, kind=INT8)
    weight_scale = graph.weight(f"{name}.scale", outputs)
    product = graph.add("MatMulIntegerToFloat", whole, weight, np.float32(1), weight_scale, zero, domain=OWN_OPERATORS)
    product = graph.add("Mul", product, graph.add("Unsqueeze", scale, [1]))
    return graph.add("Add", product, graph.weight(f"{name}.bias", outputs))


def normed_linear(graph: Graph, x: str, name: str, outputs: int) -> str:
    normed = graph.add("LayerNormalization", x, graph.weight(f"{name}.gain", WIDTH), epsilon=1e-5)
    return linear(graph, normed, name, WIDTH, outputs)


def gelu(graph: Graph, x: str) -> str:
    return graph.add("Gelu", x, domain=OWN_OPERATORS)


def with_neighbours(graph: Graph, x: str, stride: int) -> str:
    """Every `stride`th row between the rows before and after it, which makes a convolution a product."""
    padded = graph.add("Pad", x, [1, 0, 1, 0])
    ends = (-2, -1, np.iinfo(np.int64).max)
    shifted = [graph.add("Slice", padded, [start], [end], [0], [stride]) for start, end in enumerate(ends)]
    return graph.add("Concat", *shifted, axis=1)


def stem() -> bytes:
    """The two convolutions. The first is small, and stays in floating point."""
    graph = Graph()
    x = graph.add("MatMul", with_neighbours(graph, "x", 1), graph.weight("conv1.weight", 3 * BANDS, WIDTH))
    x = gelu(graph, graph.add("Add", x, graph.weight("conv1.bias", WIDTH)))
    x = gelu(graph, linear(graph, with_neighbours(graph, x, 2), "conv2", 3 * WIDTH, WIDTH))
    return graph.model({"x": (FLOAT, ["frames", BANDS])}, x)


def attention(graph: Graph, projected: str) -> str:
    """In each block, the rows `queries` attend to the rows `keys`, with `bias` added to the logits."""
    by_head = graph.add("Transpose", graph.add("Reshape", projected, [-1, 3 * HEADS, HEAD]), perm=[1, 0, 2])

    def blocks(part: int, rows: str) -> str:
        """(heads, blocks, rows, a head's width) of the queries, keys or values."""
        heads = graph.add("Slice", by_head, [part * HEADS], [(part + 1) * HEADS], [0])
        return graph.add("Gather", heads, rows, axis=1)

    logits = graph.add("FusedMatMul", blocks(0, "queries"), blocks(1, "keys"), transB=1, domain=OWN_OPERATORS)
    shares = graph.add("Softmax", graph.add("Add", logits, "bias"))
    heard = graph.add("Reshape", graph.add("MatMul", shares, blocks(2, "keys")), [HEADS, -1, HEAD])
    rows = graph.add("Reshape", graph.add("Transpose", heard, perm=[1, 0, 2]), [-1, WIDTH])
    return graph.add("Slice", rows, [0], graph.add("Shape", projected, end=1), [0])


def layer() -> bytes:
    graph = Graph()
    heard = attention(graph, normed_linear(graph, "x", "attend", 3 * WIDTH))
    x = graph.add("Add", "x", linear(graph, heard, "merge", WIDTH, WIDTH))
    hidden = gelu(graph, normed_linear(graph, x, "widen", HIDDEN))
    x = graph.add("Add", x, linear(graph, hidden, "narrow", HIDDEN, WIDTH))
    inputs = {
        "x": (FLOAT, ["rows", WIDTH]),
        "queries": (INT64, ["blocks", None]),
        "keys": (INT64, ["blocks", None]),
        "bias": (FLOAT, [None] * 4),
    }
    return graph.model(inputs, x)


def graphs() -> dict[Path, bytes]:
    return {GRAPHS / "stem.onnx": stem(), GRAPHS / "layer.onnx": layer()}


if __name__ == "__main__":
    for path, content in graphs().items():
        path.write_bytes(content)
