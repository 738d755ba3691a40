"""Trains the embedded tracker."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from tqdm import tqdm
from turnstate import Engine
from turnstate._native import Featurizer, standalone_schema

from turnstate_train import loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import multiwoz, sgd, templated
from turnstate_train.data.dialogues import Dialogue
from turnstate_train.data.relabel import relabel
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import Source, interleave
from turnstate_train.tracker import base
from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.export import ReadOut, export
from turnstate_train.tracker.loss import loss
from turnstate_train.tracker.model import Tracker

STEPS = 20_000
BODY_RATE, HEAD_RATE = 1.5e-4, 7e-4
Mixture = tuple[float, dict[str, float]]
"""A share of all the steps, and each source's share of those."""
FIRST_STAGE = [(0.06, {"sgd": 1.0}), (0.56, {"multiwoz": 0.4, "sgd": 0.35, "templated": 0.25})]
SECOND_STAGE = [(0.38, {"multiwoz": 0.46, "sgd": 0.2, "templated": 0.34})]
SECOND_PACE = 0.7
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
    """Trains, or goes on training, in `work`, and writes the bundle to `out`.

    The first stage learns MultiWOZ's labels as the rules repair them. Its result then mends
    those labels for the second.
    """
    steps = steps or STEPS
    torch.manual_seed(0)
    model, tokenizer = base.pretrained(base_model or base.BASE)
    schema_text = standalone_schema(schema_path)
    schema = json.loads(schema_text)
    featurizer = Featurizer(tokenizer, model.config.window, schema_text)
    others = {"sgd": sgd.source(data / "sgd", featurizer), "templated": templated.source(schema)}

    def stage(
        name: str, labelled: list[Dialogue], mixtures: Sequence[Mixture], pace: float, folder: Path
    ) -> None:
        sources = others | {"multiwoz": multiwoz.source(labelled, schema, featurizer)}
        plan = interleave([(round(steps * share), mixture) for share, mixture in mixtures])
        batch = batches(featurizer, sources, plan)
        schedule = loop.Schedule(len(plan), round(len(plan) * DECAY_SHARE))
        train(model, tokenizer, batch, schedule, work / f"{name}.pt", pace)
        export(model, tokenizer, schema_text, calibration(batch, len(plan)), folder, READ_OUT)

    relabelled = work / "relabelled.jsonl"
    if not relabelled.exists():
        original = corpus.read(data / "multiwoz/train.jsonl.gz")
        repaired = list(map(Repairer(featurizer, schema), original))
        stage("teacher", repaired, FIRST_STAGE, 1.0, work / "teacher")
        teacher = Engine(model=work / "teacher")
        pairs = tqdm(list(zip(repaired, original, strict=True)), "relabelling", mininterval=5)
        corpus.write(relabelled, [relabel(teacher, *pair) for pair in pairs])
    model.load_state_dict(torch.load(work / "teacher.pt")["model"])
    stage("student", corpus.read(relabelled), SECOND_STAGE, SECOND_PACE, out)
    export(model, tokenizer, schema_text, None, work / "tracker-float32", READ_OUT)
