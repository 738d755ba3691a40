"""The Rust tests run these graphs. Here they are held against what the providers document."""

from pathlib import Path

import onnx
import pytest
from onnx import TensorProto

from turnstate_train.fuse import fused_graph

ROOT = Path(__file__).parents[2]
GRAPHS = sorted([*ROOT.glob("models/*/*.gpu.onnx"), *ROOT.glob("tests/fixtures/*/*/*.gpu.onnx")])
# Before adding one, find it at opset 20 in ONNX Runtime's docs/OperatorKernels.md for CUDA, and in
# onnx-tensorrt's docs/operators.md.
SUPPORTED = """Add And Cast Concat Expand Gather Gelu GreaterOrEqual LayerNormalization MatMul Mul
Range Reshape Shape Sign Slice Softmax Split Squeeze Transpose Unsqueeze""".split()


@pytest.mark.parametrize("path", GRAPHS, ids=lambda it: f"{it.parent.name}/{it.name}")
def test_a_gpu_graph_is_float16_with_supported_operators_and_no_weights_of_its_own(path):
    model = onnx.load(path, load_external_data=False)
    assert [(it.domain, it.version) for it in model.opset_import] == [("", 20)]
    assert {node.op_type for node in model.graph.node} <= set(SUPPORTED)
    assert sum(len(it.raw_data) for it in model.graph.initializer) < 20_000

    graph = onnx.shape_inference.infer_shapes(model, check_type=True).graph
    types = {it.name: it.type.tensor_type.elem_type for it in graph.value_info}
    products = [node for node in graph.node if node.op_type == "MatMul"]
    assert {types[node.output[0]] for node in products} == {TensorProto.FLOAT16}


def test_every_graph_has_a_gpu_twin_and_a_fused_one():
    folders = {path.parent for path in ROOT.glob("models/*/manifest.json")}
    assert len(folders) == 2
    for graph in (it for folder in folders for it in folder.glob("*.onnx") if "." not in it.stem):
        assert graph.with_suffix(".gpu.onnx") in GRAPHS
        fused = fused_graph(onnx.load(graph, load_external_data=False))
        assert graph.with_suffix(".fused.onnx").read_bytes() == fused.SerializeToString()
        assert "QuantizeLinear" not in {node.op_type for node in fused.graph.node}
