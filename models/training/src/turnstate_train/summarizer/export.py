"""Turns a summariser into an int8 bundle."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.export import Dim

from turnstate_train.bundle import BundleWriter
from turnstate_train.data.dialogues import Json
from turnstate_train.quantize import quantize
from turnstate_train.summarizer.loss import Example, loss
from turnstate_train.summarizer.model import Summarizer


def export(
    model: Summarizer, tokenizer: str, schema: Json, calibration: Sequence[Example], folder: Path
) -> None:
    """Writes a bundle for a summariser that was trained on the slots of `schema`."""
    model, config = copy.deepcopy(model), model.config
    quantize(model, lambda: [loss(model, [example]) for example in calibration])
    slots = {
        name: [slot for slot, spec in domain["slots"].items() if not spec.get("request_only")]
        for name, domain in schema["domains"].items()
    }
    sizes = ("vocabulary", "width", "decoder_layers", "source_tokens", "summary_tokens")
    writer = BundleWriter(
        "bart", {name: getattr(config, name) for name in sizes} | {"slots": slots}
    )
    source, new, old = 5, 3, 7
    names = [f"memory_{index}" for index in range(2 * config.decoder_layers)]
    varies = {1: Dim.DYNAMIC}
    tokens = torch.ones(1, source, 2, dtype=torch.int32)
    writer.add_graph("encoder", model.encoder, (tokens,), (varies,), ["tokens"], names)
    example = (
        torch.ones(1, new, 2, dtype=torch.int32),
        torch.zeros(1, 1, new, old + new),
        torch.zeros(1, old, config.cache_width),
        tuple(torch.zeros(1, source, config.width) for _ in names),
    )
    axes = (varies, {2: Dim.DYNAMIC, 3: Dim.DYNAMIC}, varies, (varies,) * len(names))
    writer.add_graph(
        "decoder",
        model.decoder,
        example,
        axes,
        ["tokens", "bias", "past", *names],
        ["logits", "present"],
    )
    writer.add_text("tokenizer.json", tokenizer)
    writer.write(folder)
