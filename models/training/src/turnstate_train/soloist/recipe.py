"""Trains deltas: task-grounded pre-training on SGD, then fine-tuning."""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path

import torch
from turnstate._native import PromptFeaturizer

from turnstate_train import device, loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import multiwoz, sgd, templated
from turnstate_train.data.embedded import default_schema, extractor
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import Draw, Source
from turnstate_train.lora import Delta
from turnstate_train.soloist import base
from turnstate_train.soloist.lessons import TEMPLATES, Batch, Lesson, loss

RATE, FEW_SHOT_RATE = 6e-4, 1.4e-3
PRETRAINING_STEPS, STEPS = 700, 1400
BATCH_CHARACTERS, FEW_SHOT_CHARACTERS = 2800, 1500
INVERSE_WEIGHT = 0.1
TEMPLATE_SHARES = (1, 1, 1, 5)
"""Every template is learned, and the paper's main one most."""
TEMPLATED_SHARE, BASELINE_SHARE = 0.08, 0.04
"""Of the shipped model's steps."""
FEW_SHOT_PACE = 23

Plan = Callable[[int, random.Random], tuple[Draw, Lesson]]


def train(
    base_model: str | None, start: Path | None, plan: Plan, steps: int, rate: float, out: Path
) -> None:
    """Goes on from the delta at `start`, and writes the new one to `out` unless it is there."""
    if out.exists():
        return
    torch.manual_seed(0)
    model, tokenizer = base.pretrained(base_model)
    device.freeze(model)
    delta = Delta(model.body, start)
    delta.attach(model.body)
    featurizer = PromptFeaturizer(tokenizer, model.config.positions)
    loop.train(
        delta,
        [(list(delta.parameters()), rate)],
        lambda step, rng: Batch.collate(featurizer, *plan(step, rng)),
        lambda batch: loss(model, batch),
        loop.Schedule(steps, decay=steps * 2 // 3, warmup=min(30, steps // 10 + 1)),
        out.with_suffix(".pt"),
        {},
    )
    delta.save(out)
    out.with_suffix(".pt").unlink()


def any_template(rng: random.Random) -> Lesson:
    return Lesson(rng.choices(TEMPLATES, TEMPLATE_SHARES), rng.choice((0, 0, INVERSE_WEIGHT)))


def thinned(draw: Draw, rng: random.Random) -> Draw:
    """Keeps the labels of a few turns, as a state that is written whole changes little."""
    schema, dialogues = draw
    copies = json.loads(json.dumps(dialogues))
    for turns in map(corpus.user_messages, copies):
        for message in rng.sample(turns, len(turns))[3:]:
            del message["state"]
    return schema, copies


def pretrain(data: Path, base_model: str | None, work: Path, steps: int | None) -> Path:
    """Makes our SOLOIST: GPT-2 taught SGD's belief states, as text and through prompts."""
    out = work / "pretrained.safetensors"
    if not out.exists():
        source = sgd.source(data / "sgd", extractor(default_schema()), 1.0, BATCH_CHARACTERS)

        def plan(step: int, rng: random.Random) -> tuple[Draw, Lesson]:
            draw = source(step, rng)
            return (thinned(draw, rng), Lesson(())) if step % 3 == 0 else (draw, any_template(rng))

        train(base_model, None, plan, steps or PRETRAINING_STEPS, RATE, out)
    return out


def few_shot_steps(dialogues: int) -> int:
    """Fewer dialogues get more passes: about 9 over 25 of them, and 1.5 over 1,000."""
    return round(FEW_SHOT_PACE * math.sqrt(dialogues))


def tune(
    base_model: str | None,
    start: Path | None,
    source: Source,
    lesson: Lesson,
    steps: int,
    out: Path,
) -> None:
    """Fine-tunes with one method."""
    train(
        base_model, start, lambda step, rng: (source(step, rng), lesson), steps, FEW_SHOT_RATE, out
    )


def run(data: Path, base_model: str | None, work: Path, out: Path, steps: int | None) -> None:
    """Trains the shipped delta, on all of MultiWOZ's domains at once."""
    start = pretrain(data, base_model, work, steps)
    schema, reader = json.loads(default_schema()), extractor(default_schema())
    dialogues = list(map(Repairer(reader, schema), corpus.read(data / "multiwoz/train.jsonl.gz")))
    source = multiwoz.source(dialogues, schema, reader, BATCH_CHARACTERS)
    written = templated.source(schema)

    def plan(step: int, rng: random.Random) -> tuple[Draw, Lesson]:
        if rng.random() < TEMPLATED_SHARE:
            own_schema, own = written(step, rng)
            return (own_schema, own[:5]), any_template(rng)
        if rng.random() < BASELINE_SHARE:
            return thinned(source(step, rng), rng), Lesson(())
        return source(step, rng), any_template(rng)

    train(base_model, start, plan, steps or STEPS, RATE, work / "delta.safetensors")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes((work / "delta.safetensors").read_bytes())
