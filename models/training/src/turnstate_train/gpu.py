"""Rewrites a CPU graph for CUDA and TensorRT: float16, and standard operators alone.

The result points into the same weight files. ONNX Runtime turns them to float16 as it loads.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HALF, FLOAT = TensorProto.FLOAT16, TensorProto.FLOAT


class Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.producers = {name: node for node in graph.node for name in node.output}
        self.sizes = {
            value.name: [size.dim_value for size in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.output, *graph.value_info)
        }
        self.types = {it.name: it.data_type for it in graph.initializer}
        self.types |= {it.name: it.type.tensor_type.elem_type for it in graph.input}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.twins = {"": ""}
        """What stands for each of the old graph's values in the new one."""

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"g{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, values: Any, kind: Any = np.int64) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values, kind), name))
        return name

    def twin(self, name: str) -> str:
        if name not in self.twins:
            cast = self.types[name] in (FLOAT, TensorProto.INT8)
            self.twins[name] = self.add("Cast", name, to=HALF) if cast else name
        return self.twins[name]

    def linear(self, node: onnx.NodeProto) -> str:
        levels, weight, _, weight_scale, *_, bias = node.input
        x, smoothing = self.producers[self.producers[levels].input[0]].input
        weight = self.add("Mul", self.add("Cast", weight, to=FLOAT), weight_scale)
        weight = self.add("Mul", weight, self.add("Unsqueeze", smoothing, self.constant([1])))
        product = self.add("MatMul", self.twin(x), self.add("Cast", weight, to=HALF))
        return self.add("Add", product, self.twin(bias))

    def attention(self, node: onnx.NodeProto) -> str:
        (heads,) = (it.i for it in node.attribute if it.name == "num_heads")
        width = self.sizes[node.input[0]][-1]

        def by_head(name: str) -> str:
            if len(self.sizes[name]) == 4:
                return self.twin(name)
            shape = self.constant([0, 0, heads, width // heads])
            return self.add(
                "Transpose", self.add("Reshape", self.twin(name), shape), perm=[0, 2, 1, 3]
            )

        query, key, value = map(by_head, node.input[:3])
        query = self.add("Mul", query, self.constant((width // heads) ** -0.5, np.float16))
        scores = self.add("MatMul", query, self.add("Transpose", key, perm=[0, 1, 3, 2]))
        for bias in filter(None, node.input[5:6]):
            scores = self.add("Add", scores, self.twin(bias))
        read = self.add("MatMul", self.add("Softmax", scores, axis=-1), value)
        read = self.add("Transpose", read, perm=[0, 2, 1, 3])
        return self.add("Reshape", read, self.constant([0, 0, width]))

    def equal(self, node: onnx.NodeProto) -> str:
        """CUDA's kernel is listed for opset 13 alone, so at ours the CPU might get the node."""
        a, b = map(self.twin, node.input)
        return self.add("And", self.add("GreaterOrEqual", a, b), self.add("GreaterOrEqual", b, a))

    def rewrite(self, node: onnx.NodeProto) -> None:
        special = {
            "MatMulIntegerToFloat": self.linear,
            "MultiHeadAttention": self.attention,
            "Equal": self.equal,
        }
        if node.op_type in special:
            self.twins[node.output[0]] = special[node.op_type](node)
            return
        inputs = [self.twin(name) for name in node.input]
        self.twins |= {name: f"half.{name}" for name in node.output}
        twin = helper.make_node(node.op_type, inputs, [self.twins[name] for name in node.output])
        twin.attribute.extend(node.attribute)
        for attribute in twin.attribute:
            if (node.op_type, attribute.name, attribute.i) == ("Cast", "to", FLOAT):
                attribute.i = HALF
        self.nodes.append(twin)


def redeclared(value: onnx.ValueInfoProto, name: str) -> onnx.ValueInfoProto:
    """Each size that varies gets a name of its own, as TensorRT holds like-named ones equal."""
    tensor = value.type.tensor_type
    shape = [size.dim_value or f"{name}_{axis}" for axis, size in enumerate(tensor.shape.dim)]
    return helper.make_tensor_value_info(name, tensor.elem_type, shape)


def needed_nodes(
    nodes: list[onnx.NodeProto], outputs: Iterable[onnx.ValueInfoProto]
) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that lead to `outputs`, and the names that those read."""
    needed, kept = {value.name for value in outputs}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    return kept[::-1], needed


def half_graph(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph with the same inputs and outputs. A tracker's also keeps its cache on the device."""
    graph, new = model.graph, Rewriter(model.graph)
    inputs = [redeclared(value, value.name) for value in graph.input]
    outputs = [redeclared(value, value.name) for value in graph.output]
    past = next((value for value in graph.input if value.name == "past"), None)
    if past is not None:
        inputs.append(helper.make_tensor_value_info("kept", TensorProto.INT32, ["kept_0"]))
        outputs.append(redeclared(past, "held_past"))
        new.twins["past"] = new.add("Gather", "past", "kept", axis=1)
    for node in graph.node:
        new.rewrite(node)
    if past is not None:
        new.twins["held_past"] = new.add("Concat", new.twin("past"), new.twin("present"), axis=1)
    for value in outputs:
        kind = value.type.tensor_type.elem_type
        new.nodes.append(helper.make_node("Cast", [new.twin(value.name)], [value.name], to=kind))

    nodes, needed = needed_nodes(new.nodes, outputs)
    weights = [it for it in (*graph.initializer, *new.constants) if it.name in needed]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, inputs, outputs, weights),
        ir_version=model.ir_version,
        opset_imports=[it for it in model.opset_import if not it.domain],
    )
