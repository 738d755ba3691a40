"""Reads a tracker back from its bundle, so that no second copy of the weights has to ship."""

import json
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from onnx.numpy_helper import to_array
from torch import Tensor, nn
from turnstate import TurnstateError
from turnstate._native import tracker_files

from turnstate_train.quantize import dequantize
from turnstate_train.tracker.export import CONFIG_KEY, ReadOut
from turnstate_train.tracker.model import Config, Tracker


@dataclass(frozen=True)
class Restored:
    model: Tracker
    tokenizer: str
    schema: str
    read_out: ReadOut


def restore(folder: Path | None) -> Restored:
    """The tracker in the bundle at `folder`, or the embedded one."""
    files = tracker_files(folder)
    if json.loads(files["manifest.json"])["kind"] != "slot-head":
        raise TurnstateError(f"{folder} is a GPT-2 bundle: use `turnstate-train soloist tune`")
    graph = onnx.load_from_string(files["tracker.onnx"])
    stored: dict[str, Tensor] = {}
    for tensor in graph.graph.initializer:
        if uses_external_data(tensor):
            place = ExternalDataInfo(tensor)
            tensor.raw_data = files[place.location][place.offset :][: place.length]
            tensor.data_location = onnx.TensorProto.DEFAULT
        stored[tensor.name] = torch.from_numpy(to_array(tensor).copy())
    notes = {note.key: note.value for note in graph.metadata_props}
    model = Tracker(Config(**json.loads(notes[CONFIG_KEY])))
    for name, layer in model.named_modules():
        if isinstance(layer, nn.Linear | nn.Embedding):
            stored[f"{name}.weight"] = dequantize(stored, name)
    model.load_state_dict({name: stored[name] for name in model.state_dict()})
    settings = json.loads(files["manifest.json"])["settings"]
    read_out = ReadOut(*(settings[name] for name in ReadOut.__dataclass_fields__))
    return Restored(
        model.eval(), files["tokenizer.json"].decode(), files["schema.json"].decode(), read_out
    )
