"""Turns a summariser into an int8 bundle."""

import copy
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import torch
from torch.export import Dim

from turnstate_train.bundle import BundleWriter
from turnstate_train.data.dialogues import Json
from turnstate_train.quantize import quantize
from turnstate_train.summarizer.loss import Example, loss
from turnstate_train.summarizer.model import Summarizer

TEMPLATED = "templated.json"
"""The words and phrases that the embedded summariser learns, and is held to."""


def wording(*names: str) -> Json:
    """How summaries are read back: `wording.json`, and what these further files add to it."""
    texts = (files(__package__).joinpath(it).read_text("utf-8") for it in ("wording.json", *names))
    return {name: part for text in texts for name, part in json.loads(text).items()}


def settings(model: Summarizer) -> Json:
    """What every summariser's manifest has."""
    sizes = ("vocabulary", "width", "heads", "decoder_layers", "source_tokens", "summary_tokens")
    return {name: getattr(model.config, name) for name in sizes} | {"wording": wording()}


def add_graphs(writer: BundleWriter, model: Summarizer, prompted: bool) -> None:
    config, (source, prompt, new, old) = model.config, (5, 4, 3, 7)
    layers, head = range(2 * config.decoder_layers), config.width // config.heads
    memory, past = ([f"{kind}_{index}" for index in layers] for kind in ("memory", "past"))
    second, third = {1: Dim.DYNAMIC}, {2: Dim.DYNAMIC}
    both = (torch.ones(1, source, 2, dtype=torch.int32), torch.zeros(1, prompt, config.width))
    given = both[: 1 + prompted]
    names, outputs = ["tokens", "prompt"][: len(given)], [f"held_{name}" for name in memory]
    writer.add_graph("encoder", model.encoder, given, (second,) * len(given), names, outputs)
    example = (
        torch.ones(1, new, 2, dtype=torch.int32),
        torch.zeros(1, 1, new, old + new),
        *(
            tuple(torch.zeros(1, config.heads, size, head) for _ in layers)
            for size in (old, source)
        ),
    )
    writer.add_graph(
        "decoder",
        model.decoder,
        example,
        (second, third | {3: Dim.DYNAMIC}, *[(third,) * len(layers)] * 2),
        ["tokens", "bias", *past, *memory],
        ["logits", *(f"held_{name}" for name in past)],
    )


def export(
    model: Summarizer, tokenizer: str, schema: Json, calibration: Sequence[Example], folder: Path
) -> None:
    """Writes a bundle for a summariser that was trained on the slots of `schema`."""
    model = copy.deepcopy(model)
    quantize(model, lambda: [loss(model, [example]) for example in calibration])
    slots = {
        name: [slot for slot, spec in domain["slots"].items() if not spec.get("request_only")]
        for name, domain in schema["domains"].items()
    }
    own = {
        "reads": "state",
        "beams": 1,
        "checked": True,
        "slots": slots,
        "wording": wording(TEMPLATED),
    }
    writer = BundleWriter("bart", settings(model) | own)
    add_graphs(writer, model, prompted=False)
    writer.add_text("tokenizer.json", tokenizer)
    writer.write(folder)
