"""Writes a bundle: graphs, their weights in files of their own, and a manifest."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from blake3 import blake3
from onnx.external_data_helper import set_external_data
from torch import nn
from turnstate import TurnstateError

from turnstate_train.fuse import fused_graph
from turnstate_train.gpu import half_graph

FORMAT = 1
OPSET, IR_VERSION = 20, 10
"""What ONNX Runtime 1.21, the oldest that we support, can read."""
INLINE_BYTES, ALIGNMENT = 256, 64


def check_target(folder: Path, graph: str = "tracker") -> None:
    """Refuses to write a bundle among other files, such as the user's own schema.json."""
    if folder.exists() and any(folder.iterdir()) and not (folder / f"{graph}.onnx").exists():
        raise TurnstateError(f"{folder} holds other files: give a new or empty folder")


def signed(manifest: dict[str, Any]) -> bytes:
    """A manifest's bytes, which end with their own hash."""

    def text(own_hash: str) -> bytes:
        return json.dumps(manifest | {"hash": own_hash}, indent=2).encode() + b"\n"

    return text(blake3(text("")).hexdigest())


class BundleWriter:
    def __init__(
        self, kind: str, settings: dict[str, Any], skeleton_threshold: float | None = None
    ) -> None:
        self.head = {"format": FORMAT, "kind": kind, "settings": settings}
        if skeleton_threshold is not None:
            self.head["skeleton_threshold"] = skeleton_threshold
        self.files: dict[str, bytes] = {}
        self.weights: dict[str, list[str]] = {}
        self.places: dict[bytes, tuple[str, int]] = {}
        """Where each tensor's bytes went, so that graphs store what they share once."""

    def add_text(self, name: str, text: str) -> None:
        self.files[name] = text.encode()

    def add_graph(
        self,
        name: str,
        module: nn.Module,
        example: tuple[Any, ...],
        axes: tuple[Any, ...],
        inputs: Sequence[str],
        outputs: Sequence[str],
        notes: dict[str, str] | None = None,
    ) -> None:
        """Exports `module`. `axes` names the sizes of `example` that vary."""
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        program = torch.onnx.export(
            module.eval(),
            example,
            dynamic_shapes=axes,
            input_names=inputs,
            output_names=outputs,
            opset_version=OPSET,
            verbose=False,
        )
        assert program is not None
        model = program.model_proto
        model.ir_version = IR_VERSION
        # The exporter notes each node's stack trace, with the paths of the machine that it ran on.
        graph = model.graph
        values = (*graph.input, *graph.output, *graph.value_info, *graph.initializer)
        parts: list[Any] = [model, graph, *graph.node, *values]
        for part in parts:
            part.ClearField("metadata_props")
        onnx.helper.set_model_props(model, notes or {})
        stored = bytearray()
        used = {
            self.store(t, f"{name}.weights", stored)
            for t in graph.initializer
            if len(t.raw_data) > INLINE_BYTES
        }
        self.files |= {f"{name}.onnx": model.SerializeToString(), f"{name}.weights": bytes(stored)}
        self.files[f"{name}.gpu.onnx"] = half_graph(model).SerializeToString()
        self.files[f"{name}.fused.onnx"] = fused_graph(model).SerializeToString()
        self.weights[name] = sorted(used)

    def store(self, tensor: onnx.TensorProto, file: str, stored: bytearray) -> str:
        """Moves a tensor's bytes out of the graph, and returns the file that holds them."""
        data = tensor.raw_data
        if data not in self.places:
            stored += bytes(-len(stored) % ALIGNMENT)
            self.places[data] = file, len(stored)
            stored += data
        file, offset = self.places[data]
        set_external_data(tensor, file, offset, len(data))
        tensor.ClearField("raw_data")
        return file

    def write(self, folder: Path) -> None:
        hashes = {name: blake3(data).hexdigest() for name, data in sorted(self.files.items())}
        manifest = self.head | {"weights": self.weights, "files": hashes}
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (folder / name).write_bytes(data)
        (folder / "manifest.json").write_bytes(signed(manifest))
