"""Skeletons for a collection of dialogues, as the places of their messages."""

import random
import statistics
from collections.abc import Sequence
from typing import Literal

from tqdm import tqdm
from turnstate import Engine

from turnstate_train.data.dialogues import Dialogue

EVERY_TURN = 2.0


def probed(
    engine: Engine, dialogues: Sequence[Dialogue], model: Literal["tracker", "summarizer"]
) -> tuple[list[list[int]], float]:
    """The turns under the collection's median similarity, and that median."""
    collection = []
    for dialogue in tqdm(dialogues, "skeletons", mininterval=5):
        chat = engine.conversation(domains=dialogue.get("domains"))
        for message in dialogue["messages"]:
            chat.push(message)
        collection.append(chat.skeleton(model=model, threshold=EVERY_TURN)["turns"])
    median = statistics.median(turn["similarity"] for turns in collection for turn in turns)
    return [
        [t["message"] for t in turns if t["similarity"] < median] for turns in collection
    ], median


def at_random(dialogue: Dialogue, rng: random.Random) -> list[int]:
    """Half of the turns, and one at least."""
    count = len(dialogue["messages"])
    return sorted(rng.sample(range(count), max(1, (count + rng.randrange(2)) // 2)))
