"""Trains the embedded tracker."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from turnstate import TurnstateError
from turnstate._native import Featurizer, standalone_schema

from turnstate_train import device, loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import multiwoz, sgd, templated
from turnstate_train.data.dialogues import Dialogue, Json
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import Source, interleave
from turnstate_train.layers import dropout
from turnstate_train.tracker import base
from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.export import ReadOut, export
from turnstate_train.tracker.loss import loss
from turnstate_train.tracker.model import Tracker


@dataclass(frozen=True)
class Course:
    steps: int
    body_rate: float
    head_rate: float
    dropout: float = 0.0


TEACHER, STUDENT = Course(12_400, 5e-5, 5e-4, 0.1), Course(12_400, 1.5e-4, 7e-4)
MIXTURE = [(0.1, {"sgd": 1.0}), (0.9, {"multiwoz": 0.4, "sgd": 0.35, "templated": 0.25})]
"""Shares of all the steps, and each source's share of those."""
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
    course: Course,
    checkpoint: Path,
    teacher: Tracker | None = None,
) -> None:
    def batch_loss(given: Batch) -> Tensor:
        return loss(model, given, bool(torch.randint(TEXT_STEPS, ()) == 0), teacher)

    rates = [
        (list(model.body.parameters()), course.body_rate),
        (list(model.head.parameters()), course.head_rate),
    ]
    steps, extras = course.steps, {"config": asdict(model.config), "tokenizer": tokenizer}
    schedule = loop.Schedule(
        steps, round(steps * DECAY_SHARE), warmup=min(100, max(10, steps // 40))
    )
    with dropout(model, course.dropout):
        loop.train(model, rates, batch, batch_loss, schedule, checkpoint, extras)


def repaired(data: Path, featurizer: Featurizer, schema: Json, path: Path) -> list[Dialogue]:
    """MultiWOZ's training set, and the dev dialogues that have no 2.4 labels. Kept at `path`."""
    if not path.exists():
        train, dev, held = (
            corpus.read(data / f"multiwoz/{part}.jsonl.gz") for part in ("train", "dev", "dev-2.4")
        )
        ids = {it["id"] for it in held}
        dialogues = train + [it for it in dev if it["id"] not in ids]
        corpus.write(path, list(map(Repairer(featurizer, schema), dialogues)))
    return corpus.read(path)


def mixed(data: Path, work: Path, featurizer: Featurizer, schema: Json, steps: int) -> Batches:
    """The batches of a run of `steps` over all three sources."""
    dialogues = repaired(data, featurizer, schema, work / "repaired.jsonl")
    sources = {
        "multiwoz": multiwoz.source(dialogues, schema, featurizer),
        "sgd": sgd.source(data / "sgd", featurizer),
        "templated": templated.source(schema),
    }
    plan = interleave([(round(steps * share) + 1, mixture) for share, mixture in MIXTURE])
    return batches(featurizer, sources, plan)


def run(
    data: Path,
    schema_path: Path,
    base_model: str | None,
    teacher_model: str | None,
    work: Path,
    out: Path,
    steps: int | None,
) -> None:
    """Trains, or goes on training, in `work`, and writes the bundle to `out`.

    A larger teacher, if one is named, learns the labels first. Its answers then mend them.
    """
    torch.manual_seed(0)
    model, tokenizer = base.pretrained(base_model or base.BASE)
    schema_text = standalone_schema(schema_path)
    schema, featurizer = (
        json.loads(schema_text),
        Featurizer(tokenizer, model.config.window, schema_text),
    )
    teacher = None
    if teacher_model:
        teacher, own = base.pretrained(teacher_model)
        if json.loads(own)["model"]["vocab"] != json.loads(tokenizer)["model"]["vocab"]:
            raise TurnstateError(f"{teacher_model} has another vocabulary than the base model's")
        course = replace(TEACHER, steps=steps or TEACHER.steps)
        batch = mixed(data, work, featurizer, schema, course.steps)
        train(teacher, tokenizer, batch, course, work / "teacher.pt")
        device.freeze(teacher)
    course = replace(STUDENT, steps=steps or STUDENT.steps)
    batch = mixed(data, work, featurizer, schema, course.steps)
    train(model, tokenizer, batch, course, work / "student.pt", teacher)
    export(model, tokenizer, schema_text, calibration(batch, course.steps), out, READ_OUT)
    export(model, tokenizer, schema_text, None, work / "tracker-float32", READ_OUT)
