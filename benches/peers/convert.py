"""Puts the public checkpoints into each peer's own format."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import onnx
from ctranslate2.converters import TransformersConverter
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from transformers import BertModel, GPT2Model

from turnstate_train.pretrained import download

GPT2_PARTS = {
    "attn_norm": "ln_1",
    "attn_qkv": "attn.c_attn",
    "attn_output": "attn.c_proj",
    "ffn_norm": "ln_2",
    "ffn_up": "mlp.c_fc",
    "ffn_down": "mlp.c_proj",
}


def converted(name: str, cache: Path, convert: Callable[[Path, Path], None]) -> Path:
    """The model's folder in `cache`. The tokenizer comes last, and so marks it as whole."""
    folder = cache / name
    if not (folder / "tokenizer.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        source = download(name)
        convert(source, folder)
        shutil.copy(source / "tokenizer.json", folder)
    return folder


def for_ctranslate2(source: Path, folder: Path) -> None:
    TransformersConverter(str(source)).convert(str(folder), quantization="int8", force=True)


def bert_for_onnx_runtime(source: Path, folder: Path) -> None:
    """The graph is built of ONNX Runtime's fused operators, which an export might not match."""
    bert = BertModel.from_pretrained(source)
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def add(operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        own = [f"node{len(nodes)}.{at}" for at in range(len(inputs) + outputs)]
        for at, value in enumerate(inputs):
            if isinstance(value, str):
                own[at] = value
            else:
                weights.append(numpy_helper.from_array(np.asarray(value), own[at]))
        domain = "" if onnx.defs.has(operator) and operator != "Attention" else "com.microsoft"
        given, made = own[: len(inputs)], own[len(inputs) :]
        nodes.append(helper.make_node(operator, given, made, made[0], None, domain, **attributes))
        return made[0]

    def closed(x: str, inner: str, part: Any) -> str:
        out = add("Add", add("MatMul", inner, part.dense.weight.T), part.dense.bias)
        norm = part.LayerNorm
        return add("LayerNormalization", add("Add", out, x), *norm.parameters(), epsilon=norm.eps)

    tables = bert.requires_grad_(False).embeddings.parameters()
    x = add("EmbedLayerNormalization", "ids", "segments", *tables, outputs=2)
    for layer in bert.encoder.layer:
        own, up = layer.attention.self, layer.intermediate.dense
        parts = own.query, own.key, own.value
        weight, bias = (
            np.hstack([it.weight.T for it in parts]),
            np.hstack([it.bias for it in parts]),
        )
        read = add("Attention", x, weight, bias, num_heads=bert.config.num_attention_heads)
        x = closed(x, read, layer.attention.output)
        x = closed(x, add("Gelu", add("Add", add("MatMul", x, up.weight.T), up.bias)), layer.output)
    declare = helper.make_tensor_value_info
    inputs = [declare(name, TensorProto.INT32, [1, "tokens"]) for name in ("ids", "segments")]
    graph = helper.make_graph(nodes, "bert", inputs, [declare(x, TensorProto.FLOAT, None)], weights)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    quantize_dynamic(
        helper.make_model(graph, opset_imports=opsets, ir_version=10),
        folder / "model.onnx",
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


def gpt2_for_llama(source: Path, folder: Path) -> None:
    gpt = GPT2Model.from_pretrained(source).requires_grad_(False)
    config, writer = gpt.config, gguf.GGUFWriter(folder / "model.gguf", "gpt2")
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    parts = {"token_embd": "wte", "position_embd": "wpe", "output_norm": "ln_f"} | {
        f"blk.{index}.{theirs}": f"h.{index}.{own}"
        for index in range(config.n_layer)
        for theirs, own in GPT2_PARTS.items()
    }
    q8 = gguf.GGMLQuantizationType.Q8_0
    for name, part in parts.items():
        for kind, tensor in gpt.get_submodule(part).named_parameters():
            values = np.ascontiguousarray(tensor.numpy().T if name.startswith("blk") else tensor)
            if values.ndim == 2 and part != "wpe":
                writer.add_tensor(f"{name}.{kind}", gguf.quants.quantize(values, q8), raw_dtype=q8)
            else:
                writer.add_tensor(f"{name}.{kind}", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_driver(prefix: Path, cache: Path) -> Path:
    """Compiles the driver against the llama.cpp that is installed under `prefix`."""
    source, driver = Path(__file__).with_name("llama_driver.cpp"), cache / "llama_driver.so"
    lib = prefix.resolve() / "lib"
    links = [f"-I{prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lllama", "-lggml"]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-O2", "-shared", "-fPIC"]
    subprocess.run([*compiler, str(source), *links, "-o", str(driver)], check=True)
    return driver.resolve()
