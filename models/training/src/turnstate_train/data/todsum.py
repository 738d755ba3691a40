"""TODSum's summaries, made fit to learn from: spelled right, true, and complete."""

import json
import random
import re
from functools import cache

from turnstate._native import Featurizer, SummaryChecker

from turnstate_train.data import typist
from turnstate_train.data.dialogues import Dialogue, Json, flat, nested, user_messages
from turnstate_train.data.excerpts import entity_values, summarised
from turnstate_train.data.recap import Recap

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
    "is in the park": "is a park",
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


def corrected(dialogue: Dialogue, checker: SummaryChecker, recap: Recap) -> Dialogue:
    """Mends typos, drops the sentences that the check would, and adds the slots left unstated."""
    passed = checker.passed(json.dumps(dialogue | {"summary": respelled(dialogue["summary"])}))
    sentences = [[sentence] for sentence, _ in passed]
    for domain, slots in user_messages(dialogue)[-1]["state"].items():
        own = [at for at, (_, stated) in enumerate(passed) if domain in dict(stated)]
        stated = {slot for at in own for _, slot in passed[at][1]}
        # "The college" passes for a name, but does not give it.
        if not any(slots.get("name", "") in passed[at][0] for at in own):
            stated.discard("name")
        rest = {slot: value for slot, value in slots.items() if slot not in stated}
        if own:
            sentences[own[-1]] += recap.sentences(domain, rest, [], known=True)
        else:
            sentences.append(recap.sentences(domain, rest, []))
    return dialogue | {"summary": " ".join(f"{it}." for group in sentences for it in group)}


class Swapper:
    def __init__(self, featurizer: Featurizer, schema: Json) -> None:
        # Of "4" as a count and as a time, the count is meant.
        self.found = cache(
            lambda text: sorted(
                featurizer.extract(text), key=lambda f: (f[0], "number" not in f[3])
            )
        )
        self.pools = entity_values(schema)
        # References word their sentences around these, so swapping them would garble the text.
        for name in ("lodging", "attraction_type", "attraction", "landmark"):
            del self.pools[name]
        self.pools["number"] = [str(count) for count in range(2, 13)]
        self.pools["time"] = [
            f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(0, 60, 5)
        ]

    def __call__(self, dialogue: Dialogue, rng: random.Random) -> Dialogue:
        """The same dialogue about other values, so that the model copies and does not recall."""
        swaps: dict[str, str] = {}

        def swap(text: str, spoken: bool = False) -> str:
            pieces, end = [], 0
            for start, stop, value, types in self.found(text):
                if start < end:
                    continue
                pool = self.pools.get(types[0], [])
                if value in pool and value not in swaps:
                    drawn = rng.sample(pool, min(len(pool), len(swaps) + 1))
                    swaps[value] = next(v for v in drawn if v not in swaps.values())
                new = swaps.get(value, text[start:stop])
                pieces += [text[end:start], typist.number(new, rng) if spoken else new]
                end = stop
            return "".join(pieces) + text[end:]

        turns = user_messages(dialogue)
        state = nested({slot: swap(value) for slot, value in flat(turns[-1]["state"]).items()})
        texts = [swap(turn["content"], spoken=True) for turn in turns]
        return summarised(texts, state, swap(dialogue["summary"]))
