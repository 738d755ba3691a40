"""Trains the embedded tracker."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import torch
from turnstate._native import Featurizer, standalone_schema

from turnstate_train import loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import multiwoz, sgd, templated
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import Source, interleave
from turnstate_train.tracker import base
from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.export import ReadOut, export
from turnstate_train.tracker.loss import loss
from turnstate_train.tracker.model import Tracker

STEPS = 12_400
BODY_RATE, HEAD_RATE = 1.5e-4, 7e-4
OPENING, OPENING_SHARE = {"sgd": 1.0}, 1200 / STEPS
MIXTURE = {"multiwoz": 0.4, "sgd": 0.35, "templated": 0.25}
DECAY_SHARE = 0.6
TEXT_STEPS = 3
"""Descriptions get gradients on one step in this many, which saves a tenth of the time."""
CALIBRATION_BATCHES = 24
READ_OUT = ReadOut(keep_bias=-0.7)
"""Chosen on dev. Repair does not find every missing label, so the model learns to be shy."""

Batches = Callable[[int, random.Random], Batch]


def batches(
    featurizer: Featurizer, sources: dict[str, Source], plan: list[tuple[str, int]]
) -> Batches:
    def batch(step: int, rng: random.Random) -> Batch:
        name, index = plan[step]
        schema, dialogues = sources[name](index, rng)
        return Batch.collate(featurizer.with_schema(json.dumps(schema)), dialogues)

    return batch


def calibration(batch: Batches, steps: int) -> Iterator[Batch]:
    """The last batches of a run, for setting int8 ranges."""
    return (batch(step, random.Random(step)) for step in range(steps)[-CALIBRATION_BATCHES:])


def train(
    model: Tracker,
    tokenizer: str,
    batch: Batches,
    schedule: loop.Schedule,
    checkpoint: Path,
    pace: float = 1.0,
) -> None:
    """Trains at `pace` times the usual learning rates."""
    loop.train(
        model,
        [
            (list(model.body.parameters()), pace * BODY_RATE),
            (list(model.head.parameters()), pace * HEAD_RATE),
        ],
        lambda step, rng: loss(model, batch(step, rng), learn_texts=rng.randrange(TEXT_STEPS) == 0),
        schedule,
        checkpoint,
        {"config": asdict(model.config), "tokenizer": tokenizer},
    )


def run(
    data: Path, schema_path: Path, base_model: str | None, work: Path, out: Path, steps: int | None
) -> None:
    """Trains, or goes on training, in `work`, and writes the bundle to `out`."""
    steps = steps or STEPS
    torch.manual_seed(0)
    model, tokenizer = base.pretrained(base_model or base.BASE)
    schema_text = standalone_schema(schema_path)
    schema, featurizer = (
        json.loads(schema_text),
        Featurizer(tokenizer, model.config.window, schema_text),
    )
    repaired = list(
        map(Repairer(featurizer, schema), corpus.read(data / "multiwoz/train.jsonl.gz"))
    )
    sources = {
        "multiwoz": multiwoz.source(repaired, schema, featurizer),
        "sgd": sgd.source(data / "sgd", featurizer),
        "templated": templated.source(schema),
    }
    opening = round(steps * OPENING_SHARE)
    batch = batches(
        featurizer, sources, interleave([(opening, OPENING), (steps - opening, MIXTURE)])
    )
    train(
        model,
        tokenizer,
        batch,
        loop.Schedule(steps, round(steps * DECAY_SHARE)),
        work / "tracker.pt",
    )
    export(model, tokenizer, schema_text, calibration(batch, steps), out, READ_OUT)
    export(model, tokenizer, schema_text, None, work / "tracker-float32", READ_OUT)
