"""Streams of batches. Each batch is a schema and some dialogues over it."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from turnstate_train.data.dialogues import Dialogue

Draw = tuple[Any, list[Dialogue]]
"""A schema's JSON, and dialogues."""
Source = Callable[[int, random.Random], Draw]
"""Gives its n-th batch."""

BATCH_CHARACTERS = 5600
"""About 2,000 tokens, sub-prompts included."""


def size(dialogue: Dialogue) -> int:
    return sum(len(str(message.get("content"))) + 8 for message in dialogue["messages"])


def epochs(
    dialogues: Sequence[Dialogue],
    vary: Callable[[list[Dialogue], random.Random], Draw],
    characters: int = BATCH_CHARACTERS,
) -> Source:
    """Passes over `dialogues` again and again, in batches of like domains and like length."""

    @lru_cache(maxsize=1)
    def batches(epoch: int) -> list[list[Dialogue]]:
        rng = random.Random(epoch)
        groups = defaultdict(list)
        for dialogue in sorted(dialogues, key=lambda d: size(d) * rng.uniform(0.95, 1.05)):
            groups[tuple(sorted(dialogue.get("domains") or ()))].append(dialogue)
        cut: list[list[Dialogue]] = []
        for group in groups.values():
            cut.append([])
            for dialogue in group:
                if cut[-1] and (len(cut[-1]) + 1) * size(dialogue) > characters:
                    cut.append([])
                cut[-1].append(dialogue)
        rng.shuffle(cut)
        return cut

    count = len(batches(0))

    def draw(index: int, rng: random.Random) -> Draw:
        epoch = batches(index // count)
        return vary(epoch[index % count % len(epoch)], rng)

    return draw


def interleave(stages: Sequence[tuple[int, dict[str, float]]]) -> list[tuple[str, int]]:
    """For each step, a source's name and which of its batches. A stage is steps and shares."""
    plan, drawn = [], defaultdict[str, int](int)
    for steps, shares in stages:
        owed = dict.fromkeys(shares, 0.0)
        for _ in range(steps):
            for name, share in shares.items():
                owed[name] += share
            name = max(owed, key=lambda source: owed[source])
            owed[name] -= sum(shares.values())
            plan.append((name, drawn[name]))
            drawn[name] += 1
    return plan
