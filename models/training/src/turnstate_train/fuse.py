"""Rewrites a graph with turnstate's own operators, for processors that have AVX2.

The result points into the same weight files. What matches no pattern stays as it is.
"""

from collections import Counter
from typing import Any

import onnx
from onnx import NodeProto, TensorProto, helper

from turnstate_train.gpu import needed_nodes

DOMAIN = "turnstate"
TILE = 8
"""The attention kernel takes heads whose size is a multiple of this."""


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    own = (helper.get_attribute_value(it) for it in node.attribute if it.name == name)
    return next(own, default)


def fused(operator: str, inputs: list[str], old: NodeProto, **attributes: Any) -> NodeProto:
    while not inputs[-1]:
        inputs.pop()
    return helper.make_node(operator, inputs, old.output[:1], domain=DOMAIN, **attributes)


class Fuser:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.producers = {name: node for node in graph.node for name in node.output}
        self.readers = Counter(name for node in graph.node for name in node.input)
        self.readers.update(value.name for value in graph.output)
        self.weights = {it.name: list(it.dims) for it in graph.initializer}
        self.sizes = {
            value.name: [size.dim_value for size in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.output, *graph.value_info)
        }

    def made_by(self, name: str, operator: str) -> NodeProto | None:
        node = self.producers.get(name)
        return node if node is not None and node.op_type == operator else None

    def source(self, name: str) -> tuple[str, int]:
        """The tensor that a value was cut or widened from, and its first column there."""
        if cast := self.made_by(name, "Cast"):
            return self.source(cast.input[0])
        split = self.made_by(name, "Split")
        if split is None or attribute(split, "axis") not in (-1, 2):
            return name, 0
        whole, start = self.source(split.input[0])
        before = split.output[: list(split.output).index(name)]
        return whole, start + sum(self.sizes[it][-1] for it in before)

    def quantize(self, node: NodeProto) -> NodeProto | None:
        x, smoothing = self.producers[node.input[0]].input
        if len(self.sizes[x]) != 3:
            return None
        if gelu := self.made_by(x, "Gelu"):
            form = attribute(gelu, "approximate", "none")
            return fused("Quantize", [gelu.input[0], smoothing, *node.input[1:]], node, gelu=form)
        return fused("Quantize", [x, smoothing, *node.input[1:]], node)

    def normalize(self, node: NodeProto) -> NodeProto | None:
        (x, weight, bias), residual = node.input, ""
        if len(self.sizes[x]) != 3:
            return None
        total = self.made_by(x, "Add")
        if total and self.readers[x] == 1 and all(len(self.sizes[it]) == 3 for it in total.input):
            x, residual = total.input
        epsilon = attribute(node, "epsilon", 1e-5)
        return fused("Normalize", [x, weight, bias, residual], node, epsilon=epsilon)

    def attention(self, node: NodeProto) -> NodeProto | None:
        heads, parts = attribute(node, "num_heads"), list(node.input[:3])
        size = self.sizes[parts[0]][-1] // heads
        # A decoder's keys are by head already, and it has too few queries to fill a vector.
        if size % TILE or len(self.sizes[parts[1]]) != 3:
            return None
        key, value = (self.made_by(it, "Concat") for it in parts[1:])
        cached = [("", 0)] * 2
        if key and value:
            cached = [self.source(it.input[0]) for it in (key, value)]
            parts[1:] = key.input[1], value.input[1]
        names, starts = zip(*map(self.source, parts), *cached, strict=True)
        bias, slopes = "".join(node.input[5:6]), ""
        product = self.made_by(bias, "Mul")
        if product and self.weights.get(product.input[1]) == [heads, 1, 1]:
            bias, slopes = product.input
        inputs = [*names[:3], bias, names[3], slopes]
        return fused("Attention", inputs, node, heads=[heads, size], starts=starts)

    def narrow(self, node: NodeProto) -> NodeProto | None:
        joined = self.made_by(node.input[0], "Concat")
        if attribute(node, "to") != TensorProto.FLOAT16 or not joined:
            return None
        stretches: list[tuple[str, int, int]] = []
        for part in joined.input:
            (name, start), size = self.source(part), self.sizes[part][-1]
            if stretches and (stretches[-1][0], sum(stretches[-1][1:])) == (name, start):
                _, start, before = stretches.pop()
                size += before
            stretches.append((name, start, size))
        names, starts, sizes = zip(*stretches, strict=True)
        return fused("Narrow", list(names), node, starts=starts, sizes=sizes)

    def rewrite(self, node: NodeProto) -> NodeProto:
        rule = {
            "QuantizeLinear": self.quantize,
            "LayerNormalization": self.normalize,
            "MultiHeadAttention": self.attention,
            "Cast": self.narrow,
        }.get(node.op_type)
        return (rule(node) if rule else None) or node


def fused_graph(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph with the same inputs and outputs."""
    graph = model.graph
    nodes, needed = needed_nodes(list(map(Fuser(graph).rewrite, graph.node)), graph.output)
    weights = [it for it in graph.initializer if it.name in needed]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, weights),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid(DOMAIN, 1)],
    )
