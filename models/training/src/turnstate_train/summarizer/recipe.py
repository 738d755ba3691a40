"""Trains the embedded summariser."""

import json
import random
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from turnstate._native import SummaryFeaturizer

from turnstate_train import loop
from turnstate_train.data import embedded
from turnstate_train.summarizer import base, export
from turnstate_train.summarizer.lessons import Lessons
from turnstate_train.summarizer.loss import Example, loss
from turnstate_train.summarizer.model import Summarizer

RATE, STEPS, BATCH = 2e-4, 3600, 8
CALIBRATION_EXAMPLES = 192
Examples = Callable[[int, random.Random], list[Example]]
"""A step's batch. It depends on its arguments alone."""


def prepare(data: Path, base_model: str | None, work: Path) -> tuple[Summarizer, str, Examples]:
    """The untrained model, its `tokenizer.json`, and its examples."""
    checkpoint = base.Checkpoint(base_model or base.BASE)
    lessons = Lessons(data, work, checkpoint.words())
    model, tokenizer = base.pretrained(checkpoint, lessons.texts())
    featurizer = SummaryFeaturizer(tokenizer, model.config.source_tokens, False)

    def examples(_: int, rng: random.Random) -> list[Example]:
        return [lessons.example(featurizer, rng) for _ in range(BATCH)]

    return model, tokenizer, examples


def write(model: Summarizer, tokenizer: str, examples: Examples, out: Path) -> None:
    """Exports the trained model as a bundle."""
    calibration: list[Example] = []
    while len(calibration) < CALIBRATION_EXAMPLES:
        calibration += examples(0, random.Random(len(calibration)))
    export.export(model, tokenizer, json.loads(embedded.default_schema()), calibration, out)


def run(data: Path, base_model: str | None, work: Path, out: Path, steps: int | None) -> None:
    """Trains, or goes on training, in `work`, and writes the bundle to `out`."""
    steps = steps or STEPS
    model, tokenizer, examples = prepare(data, base_model, work)
    loop.train(
        model,
        [(list(model.parameters()), RATE)],
        examples,
        lambda batch: loss(model, batch),
        loop.Schedule(steps, decay=steps * 2 // 3),
        work / "summarizer.pt",
        {"config": asdict(model.config), "tokenizer": tokenizer},
    )
    write(model, tokenizer, examples, out)
