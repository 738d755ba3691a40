"""Scores an engine with the Rust metrics."""

import json

from turnstate import Engine
from turnstate._native import evaluate

from turnstate_train.data.dialogues import Dialogue


def figures(
    engine: Engine, dialogues: list[Dialogue], no_domain: bool = False, summaries: bool = False
) -> dict[str, float]:
    """What `turnstate eval` would print."""
    lines = list(map(json.dumps, dialogues))
    return dict(json.loads(evaluate(engine._engine, lines, no_domain, summaries)))
