"""Dialogues as plain JSON, and their states as per-turn changes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from turnstate._native import read_dialogues

Json = dict[str, Any]
Dialogue = Json
Slot = tuple[str, str]
"""A domain and a slot's name."""
Changes = dict[Slot, Any]
"""New values by slot. None clears a slot."""
UNLABELLED = '{} has nothing to learn from: label user messages with the "state" after them'


def read(path: Path) -> list[Dialogue]:
    return [json.loads(dialogue) for _, dialogue in read_dialogues(path)]


def write(path: Path, dialogues: Iterable[Dialogue]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(dialogue) + "\n" for dialogue in dialogues), "utf-8")


def user_messages(dialogue: Dialogue) -> list[Json]:
    return [message for message in dialogue["messages"] if message["role"] == "user"]


def flat(state: Json) -> Changes:
    return {
        (domain, slot): value for domain, slots in state.items() for slot, value in slots.items()
    }


def nested(values: Changes) -> Json:
    state: Json = {}
    for (domain, slot), value in values.items():
        if value is not None:
            state.setdefault(domain, {})[slot] = value
    return state


def changes(dialogue: Dialogue) -> list[Changes]:
    """What each user message changes."""
    states = [{}, *(flat(message["state"]) for message in user_messages(dialogue))]
    return [
        {slot: after.get(slot) for slot in before | after if before.get(slot) != after.get(slot)}
        for before, after in zip(states, states[1:], strict=False)
    ]


def with_changes(dialogue: Dialogue, turns: Iterable[Changes]) -> Dialogue:
    """A copy whose states are the running total of `turns`."""
    copy = dialogue | {"messages": [dict(message) for message in dialogue["messages"]]}
    state: Changes = {}
    for message, turn in zip(user_messages(copy), turns, strict=True):
        state |= turn
        message["state"] = nested(state)
    return copy
