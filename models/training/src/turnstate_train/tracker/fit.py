"""Fine-tunes a tracker on a user's own schema and dialogues."""

import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from turnstate import Engine, TurnstateError
from turnstate._native import (
    Featurizer,
    read_dialogues,
    standalone_schema,
)

from turnstate_train.bundle import check_target
from turnstate_train.data import templated
from turnstate_train.data.dialogues import UNLABELLED, Dialogue, flat
from turnstate_train.data.embedded import default_schema
from turnstate_train.data.sources import epochs, interleave, size
from turnstate_train.scores import figures
from turnstate_train.tracker import recipe
from turnstate_train.tracker.batch import tensors
from turnstate_train.tracker.export import export
from turnstate_train.tracker.restore import restore

PASSES, FEWEST_STEPS, MOST_STEPS = 16, 60, 1500
BODY_RATE, HEAD_RATE = 7.5e-5, 3.5e-4
BATCH_CHARACTERS = 3000
MIXTURE = {"own": 0.85, "templated": 0.15}
"""The templated share keeps corrections and the like from being forgotten."""
EXAMPLES_SHOWN = 3


def problems(featurizer: Featurizer, dialogues: list[tuple[str, Dialogue]]) -> list[str]:
    """A line for each slot with labels that the schema or the extractor cannot produce."""
    slots = featurizer.slots()
    found: dict[str, list[str]] = defaultdict(list)
    for place, dialogue in dialogues:
        states = [flat(message.get("state") or {}) for message in dialogue["messages"]]
        for slot in {slot for state in states for slot in state}.difference(slots):
            found[f"{'.'.join(slot)} is not in the schema"].append(place)
        for message, index in tensors(featurizer.example(json.dumps(dialogue)))[
            "unreachable"
        ].tolist():
            why = f"{'.'.join(slots[index])} has values that no gazetteer, pattern or span finds"
            found[why].append(f"{json.dumps(states[message].get(slots[index]))} ({place})")
    return [
        f"{why}: {len(seen)}, such as {', '.join(seen[:EXAMPLES_SHOWN])}"
        for why, seen in sorted(found.items())
    ]


def score(engine: Engine, dialogues: list[Dialogue]) -> str:
    return "JGA {jga:.1f}, slot F1 {slot_f1:.1f}, over {turns} turns".format_map(
        figures(engine, dialogues)
    )


def fit(
    schema_path: Path,
    data: Path,
    out: Path,
    start: Path | None,
    held_out_share: float,
    steps: int | None,
) -> None:
    check_target(out)
    schema_text = standalone_schema(schema_path)
    base = restore(start)
    featurizer = Featurizer(base.tokenizer, base.model.config.window, schema_text)
    placed = [(place, json.loads(text)) for place, text in read_dialogues(data)]
    dialogues = [
        d for _, d in placed if tensors(featurizer.example(json.dumps(d)))["passes"].numel()
    ]
    if not dialogues:
        raise TurnstateError(UNLABELLED.format(data))
    for line in problems(featurizer, placed):
        print(f"warning: {line}")
    random.Random(0).shuffle(dialogues)
    cut = min(round(len(dialogues) * held_out_share), len(dialogues) - 1)
    held_out, dialogues = dialogues[:cut], dialogues[cut:]
    if held_out:
        print(f"before: {score(Engine(schema=schema_path, model=start), held_out)}")

    schema = json.loads(schema_text)
    sources = {
        "own": epochs(
            dialogues,
            lambda batch, _: (limited(schema, batch[0].get("domains")), batch),
            BATCH_CHARACTERS,
        ),
        "templated": templated.source(json.loads(default_schema())),
    }
    wanted = PASSES * sum(map(size, dialogues)) // BATCH_CHARACTERS
    steps = steps or min(max(wanted, FEWEST_STEPS), MOST_STEPS)
    batch = recipe.batches(featurizer, sources, interleave([(steps, MIXTURE)]))
    with tempfile.TemporaryDirectory() as work:
        course = recipe.Course(steps, BODY_RATE, HEAD_RATE)
        recipe.train(base.model, base.tokenizer, batch, course, Path(work) / "fit.pt")
    export(
        base.model,
        base.tokenizer,
        schema_text,
        recipe.calibration(batch, steps),
        out,
        base.read_out,
    )
    if held_out:
        print(f"after:  {score(Engine(model=out), held_out)}")
    print(f"wrote {out}, from {len(dialogues)} dialogues, with {len(held_out)} more held out")


def limited(schema: Any, domains: list[str] | None) -> Any:
    """The part of a schema, in either format, that a dialogue's `domains` names."""
    if not domains:
        return schema
    if isinstance(schema, list):
        return [service for service in schema if service["service_name"] in domains]
    return schema | {
        "domains": {name: spec for name, spec in schema["domains"].items() if name in domains}
    }
