"""Trains the embedded summariser."""

import json
import random
from dataclasses import asdict
from pathlib import Path

from turnstate._native import Featurizer, SummaryFeaturizer, tracker_files

from turnstate_train import loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import todsum
from turnstate_train.data.dialogues import Dialogue
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import epochs
from turnstate_train.summarizer import base, export
from turnstate_train.summarizer.loss import Example, loss

RATE, STEPS = 1.5e-4, 1800
SWAPPED_SHARE = 0.7
CALIBRATION_BATCHES = 24


def run(data: Path, base_model: str | None, work: Path, out: Path, steps: int | None) -> None:
    """Trains, or goes on training, in `work`, and writes the bundle to `out`."""
    steps, tracker = steps or STEPS, tracker_files(None)
    schema = json.loads(tracker["schema.json"])
    extractor = Featurizer(tracker["tokenizer.json"].decode(), 0, json.dumps(schema))
    repair, editor = Repairer(extractor, schema), todsum.Editor(extractor, schema)
    dialogues, held_out = todsum.split(corpus.read(data / "multiwoz/dev.jsonl.gz"))
    corpus.write(work / "held-out.jsonl", held_out)
    dialogues = [editor.corrected(repair(dialogue)) for dialogue in dialogues]
    dialogues = [dialogue for dialogue in dialogues if dialogue["summary"]]

    talk = corpus.read(data / "multiwoz/train.jsonl.gz") + corpus.read(data / "sgd/train.jsonl.gz")
    texts = [
        message["content"] for dialogue in talk[::4] for message in corpus.user_messages(dialogue)
    ]
    texts += [dialogue["summary"] for dialogue in dialogues]
    texts += [*editor.pools["food"], *editor.pools["restaurant"]] * 9
    model, tokenizer = base.pretrained(base_model or base.BASE, texts)
    featurizer = SummaryFeaturizer(tokenizer, model.config.source_tokens, False)

    def vary(batch: list[Dialogue], rng: random.Random) -> tuple[None, list[Dialogue]]:
        return None, [editor.swapped(d, rng) if rng.random() < SWAPPED_SHARE else d for d in batch]

    source = epochs(dialogues, vary)

    def examples(step: int, rng: random.Random) -> list[Example]:
        return [
            featurizer.example(json.dumps(dialogue), '["summary"]')
            for dialogue in source(step, rng)[1]
        ]

    loop.train(
        model,
        [(list(model.parameters()), RATE)],
        examples,
        lambda batch: loss(model, batch),
        loop.Schedule(steps, decay=steps * 2 // 3),
        work / "summarizer.pt",
        {"config": asdict(model.config), "tokenizer": tokenizer},
    )
    calibration = [
        e for step in range(CALIBRATION_BATCHES) for e in examples(step, random.Random(step))
    ]
    export.export(model, tokenizer, schema, calibration, out)
