"""Turns a GPT-2 checkpoint and a delta into a bundle."""

import json
import random
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from torch.export import Dim
from turnstate._native import PromptFeaturizer

from turnstate_train.bundle import BundleWriter
from turnstate_train.data import templated
from turnstate_train.data.embedded import default_schema
from turnstate_train.lora import Delta
from turnstate_train.quantize import quantize
from turnstate_train.soloist import base
from turnstate_train.soloist.lessons import METHODS, TEMPLATES, Batch, Lesson, surprises
from turnstate_train.soloist.model import Gpt

CALIBRATION_BATCHES, CALIBRATION_DIALOGUES = 5, 3


def settings(method: str) -> dict[str, Any]:
    """How the Rust side is to use a model that learned one of `METHODS`."""
    return {
        "method": "baseline" if method == "baseline" else "value",
        "slots": "free" if method == "baseline" else "schema",
        "templates": TEMPLATES,
        "weights": [float(it in (METHODS[method] or METHODS["value"])) for it in TEMPLATES],
        "combine": "average",
        "demonstrations": 0,
        "keep_bias": 0.0,
        "offer_bias": 0.0,
        "top_k": 1,
        "top_p": 1.0,
        "seed": 0,
    }


def calibrate(model: Gpt, tokenizer: str) -> None:
    """Runs templated dialogues, so that a bundle can be built with no corpus at hand."""
    featurizer = PromptFeaturizer(tokenizer, model.config.positions)
    source = templated.source(json.loads(default_schema()))
    for index in range(CALIBRATION_BATCHES):
        schema, dialogues = source(index, random.Random(index))
        draw, lesson = (
            (schema, dialogues[:CALIBRATION_DIALOGUES]),
            Lesson(TEMPLATES[index % 5 :][:1]),
        )
        surprises(model, Batch.collate(featurizer, draw, lesson))


def export(
    base_model: str | None,
    delta: Path | None,
    schema: str,
    read_out: dict[str, Any],
    folder: Path,
    int8: bool = True,
) -> None:
    model, tokenizer = base.pretrained(base_model)
    if delta:
        Delta(model.body, delta).merge(model.body)
    if int8:
        quantize(model, lambda: calibrate(model, tokenizer))
        model.body.words = model.body.words.half()
    write(model, tokenizer, schema, read_out, folder)


def write(model: Gpt, tokenizer: str, schema: str, read_out: dict[str, Any], folder: Path) -> None:
    config = model.config
    sizes = ("positions", "cache_width", "width", "vocabulary")
    writer = BundleWriter("next-word", {name: getattr(config, name) for name in sizes} | read_out)
    new, old, read, words = 5, 7, 3, 4
    example = (
        torch.ones(1, new, 2, dtype=torch.int32),
        torch.zeros(1, new, old + new),
        torch.zeros(1, old, config.cache_width, dtype=torch.float16),
        torch.ones(read, dtype=torch.int32),
        torch.ones(words, dtype=torch.int32),
    )
    first, second = {0: Dim.DYNAMIC}, {1: Dim.DYNAMIC}
    writer.add_graph(
        "tracker",
        model.body,
        example,
        axes=(second, second | {2: Dim.DYNAMIC}, second, first, first),
        inputs=("tokens", "distances", "past", "read", "words"),
        outputs=("present", "states", "logits"),
    )
    states = torch.zeros(1, read, config.width)
    writer.add_graph("head", model.head, (states,), (second,), ["states"], ["logits"])
    writer.add_text("tokenizer.json", tokenizer)
    writer.add_text("schema.json", schema)
    demonstrations = files(__package__).joinpath("demonstrations.json")
    writer.add_text("demonstrations.json", demonstrations.read_text("utf-8"))
    writer.write(folder)
