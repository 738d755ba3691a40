"""Turns a tracker into an int8 bundle."""

import copy
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch.export import Dim

from turnstate_train.bundle import BundleWriter
from turnstate_train.quantize import quantize
from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.loss import logits
from turnstate_train.tracker.model import Tracker

CONFIG_KEY = "turnstate.config"
"""The graph's note of its own sizes, which lets it be read back for fine-tuning."""
SKELETON_THRESHOLD = 1.0
"""The median on MultiWOZ's dev dialogues: most turns can go with no change to the state."""


@dataclass(frozen=True)
class ReadOut:
    """How the Rust side turns logits into decisions. `docs/bundles.md` explains each."""

    keep_bias: float = 0.0
    reference_bias: float = 0.0
    offer_bias: float = 0.0
    outside_bias: float = 0.0
    temperature: float = 1.0


def export(
    model: Tracker,
    tokenizer: str,
    schema: str,
    calibration: Iterable[Batch] | None,
    folder: Path,
    read_out: ReadOut,
) -> None:
    """Writes a bundle. With no calibration it stays in float32, to measure what int8 costs."""
    model, config = copy.deepcopy(model), model.config
    if calibration is not None:
        quantize(model, lambda: [logits(model, batch)[0].shape for batch in calibration])
    sizes = {"window": config.window, "cache_width": config.cache_width, "width": config.head_width}
    writer = BundleWriter("slot-head", sizes | asdict(read_out), SKELETON_THRESHOLD)
    batch, new, old, rows = 2, 5, 7, 11
    example = (
        torch.ones(batch, new, 3, dtype=torch.int32),
        torch.zeros(batch, new, old + new),
        torch.zeros(batch, old, config.cache_width, dtype=torch.float16),
        torch.zeros(batch, rows, config.head_width),
        torch.ones(batch, rows, 3, dtype=torch.int32),
    )
    varies = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}
    writer.add_graph(
        "tracker",
        model,
        example,
        axes=(varies, varies | {2: Dim.DYNAMIC}, varies, varies, varies),
        inputs=("tokens", "distances", "past", "rows", "row_ids"),
        outputs=("present", "vectors", "tags", "queries", "keys", "priors"),
        notes={CONFIG_KEY: json.dumps(asdict(config))},
    )
    writer.add_text("tokenizer.json", tokenizer)
    writer.add_text("schema.json", schema)
    writer.write(folder)
