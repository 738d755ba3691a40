"""TODSum's summaries, made fit to learn from: spelled right, and true to their dialogues."""

import random
import re

from turnstate._native import Featurizer

from turnstate_train.data import typist
from turnstate_train.data.dialogues import Dialogue, Json, flat, nested, user_messages

HELD_OUT = 100
"""Dev dialogues kept out of training, for choosing settings."""
CORRECTIONS = {
    "agnet": "agent",
    "archaelogy": "archaeology",
    "arriveby": "arrival time",
    "attaction": "attraction",
    "cheat": "cheap",
    "concerthall": "concert hall",
    "cooele": "college",
    "depature": "departure",
    "entance": "entrance",
    "enterance": "entrance",
    # The references take every user for a man.
    "he asks": "asks",
    "he could": "they could",
    "he plans": "they plan",
    "isexpress": "is express",
    "leaveat": "departure time",
    "livepool": "liverpool",
    "mutliple": "multiple",
    "noth": "north",
    "pricerange?": "price range",
    "reataurant": "restaurant",
    "seach": "search",
    "swimmingpool": "swimming pool",
    "trainid": "train id",
    "training": "train",
}


def split(dev: list[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """The dialogues to train on, and those held out."""
    shuffled = random.Random(0).sample(dev, len(dev))
    return shuffled[HELD_OUT:], shuffled[:HELD_OUT]


def respelled(summary: str) -> str:
    text = re.sub(r",(?=\w)", ", ", summary.lower().strip())
    for wrong, right in CORRECTIONS.items():
        text = re.sub(rf"\b{wrong}\b", right, text)
    text = re.sub(r"\b1 (day|ticket|seat|train ticket)s\b", r"1 \1", text)
    return text.replace(" 1 people", " 1 person")


class Editor:
    def __init__(self, featurizer: Featurizer, schema: Json) -> None:
        self.featurizer = featurizer
        entities = schema["entities"]
        self.pools = {
            name: [e if isinstance(e, str) else e["value"] for e in entities[name]]
            for name in entities
        }
        # References word their sentences around these, so swapping them would garble the text.
        for name in ("lodging", "attraction_type", "attraction", "landmark"):
            del self.pools[name]
        self.pools["number"] = [str(count) for count in range(2, 13)]
        self.pools["time"] = [
            f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(0, 60, 5)
        ]

    def values(self, text: str) -> set[str]:
        return {value for _, _, value, _ in self.featurizer.extract(text)}

    def corrected(self, dialogue: Dialogue) -> Dialogue:
        """Mends typos, and drops sentences with a value that the final state does not hold."""
        text = respelled(dialogue["summary"])
        state = flat(user_messages(dialogue)[-1]["state"])
        held = self.values(". ".join(map(str, state.values()))) | {"hotel"}

        def supported(sentence: str) -> bool:
            readings: dict[int, set[str]] = {}
            for start, _, value, types in self.featurizer.extract(sentence):
                if "attraction_type" not in types:
                    readings.setdefault(start, set()).add(value)
            return all(values & held for values in readings.values())

        return dialogue | {"summary": " ".join(filter(supported, re.split(r"(?<=\.) +", text)))}

    def swapped(self, dialogue: Dialogue, rng: random.Random) -> Dialogue:
        """The same dialogue about other values, so that the model copies and does not recall."""
        swaps: dict[str, str] = {}

        def swap(text: str, spoken: bool = False) -> str:
            pieces, end = [], 0
            found = self.featurizer.extract(text)
            # Of "4" as a count and as a time, the count is meant.
            for start, stop, value, types in sorted(
                found, key=lambda f: (f[0], "number" not in f[3])
            ):
                if start < end:
                    continue
                pool = self.pools.get(types[0], [])
                if value in pool and value not in swaps:
                    swaps[value] = rng.choice([v for v in pool if v not in swaps.values()])
                new = swaps.get(value, text[start:stop])
                pieces += [text[end:start], typist.number(new, rng) if spoken else new]
                end = stop
            return "".join(pieces) + text[end:]

        messages = [
            {
                "role": "user",
                "content": swap(message["content"], spoken=True),
                "state": nested(
                    {slot: swap(value) for slot, value in flat(message["state"]).items()}
                ),
            }
            for message in user_messages(dialogue)
        ]
        return {"messages": messages, "summary": swap(dialogue["summary"])}
