"""Parts of MultiWOZ's dialogues, with varied states and templated summaries."""

import random

from turnstate_train.data import wording
from turnstate_train.data.dialogues import Dialogue, Json, user_messages
from turnstate_train.data.recap import Recap

UNFINISHED, ONE_DOMAIN = 0.5, 0.15
REDRAWN, THINNED, GROWN = 0.4, 0.15, 0.15
"""The shares of states that get other values, lose slots, and gain slots."""
NAMES = {"hotel", "restaurant", "attraction", "station", "food"}
"""Entities that a user may add to."""


def entity_values(schema: Json) -> dict[str, list[str]]:
    return {
        name: [entry if isinstance(entry, str) else entry["value"] for entry in entries]
        for name, entries in schema["entities"].items()
    }


def summarised(texts: list[str], state: Json, summary: str) -> Dialogue:
    """The user's side of a dialogue, whose domains came up in the order of `state`."""
    messages: list[Json] = [{"role": "user", "content": text} for text in texts or [""]]
    messages[-1]["state"] = state
    return {"messages": messages, "summary": summary}


class Excerpts:
    def __init__(self, schema: Json, recap: Recap, words: list[str]) -> None:
        """`words` are for making up names."""
        self.recap, self.words, self.pools = recap, words, entity_values(schema)
        self.types = {
            domain: {name: slot["type"] for name, slot in spec["slots"].items() if "type" in slot}
            for domain, spec in schema["domains"].items()
        }

    def __call__(self, dialogue: Dialogue, rng: random.Random) -> Dialogue:
        """`dialogue` needs a state on some turn, and `requested` on each."""
        turns = user_messages(dialogue)
        ends = [at + 1 for at, turn in enumerate(turns) if turn["state"]]
        turns = turns[: rng.choice(ends) if rng.random() < UNFINISHED else ends[-1]]
        state = turns[-1]["state"]
        # A second try at a domain reads its own messages, or none.
        if rng.random() < ONE_DOMAIN:
            domain = rng.choice(list(state))
            state, turns = {domain: state[domain]}, span(turns, domain) * rng.randrange(2)
        state = self.varied(state, rng)
        requested: dict[str, list[str]] = {}
        for turn in turns:
            for domain, slots in turn["requested"].items():
                requested[domain] = list(dict.fromkeys([*requested.get(domain, ()), *slots]))
        return summarised([turn["content"] for turn in turns], state, self.recap(state, requested))

    def varied(self, state: Json, rng: random.Random) -> Json:
        """The messages stay as they are, so the model learns to take values from the state."""
        redrawn, thinned, grown = (rng.random() < share for share in (REDRAWN, THINNED, GROWN))
        varied = {}
        for domain, slots in state.items():
            types = self.types[domain]
            kept = [slot for slot in slots if not thinned or rng.random() < 0.6] or list(slots)
            drawn = [slot for slot in kept if redrawn and rng.random() < 0.7]
            drawn += [slot for slot in types if grown and rng.random() < 0.3]
            varied[domain] = {slot: slots[slot] for slot in kept} | {
                slot: self.value(slot, types[slot], rng) for slot in drawn
            }
        return varied

    def value(self, slot: str, types: str | list[str], rng: random.Random) -> str:
        kind = types if isinstance(types, str) else rng.choice(types)
        if rng.random() < 0.06:
            return "dontcare"
        if kind == "boolean":
            return rng.choice(("yes", "no"))
        if kind == "number":
            return str(
                rng.randint(0, 5) if slot == "stars" else rng.randint(1, rng.choice((9, 40)))
            )
        if kind == "time":
            return f"{rng.randrange(24):02}:{rng.randrange(0, 60, rng.choice((1, 5, 15))):02}"
        if kind in NAMES and rng.random() < 0.25:
            parts = [*rng.sample(self.words, 3), wording.made_up_word(rng).lower()]
            return " ".join(rng.sample(parts, 1 if kind == "food" else rng.randint(1, 3)))
        return rng.choice(self.pools[kind])


def span(turns: list[Json], domain: str) -> list[Json]:
    """The turns from where `domain` came up to where another did."""
    firsts: dict[str, int] = {}
    for at, turn in enumerate(turns):
        firsts = dict.fromkeys(turn["state"], at) | firsts
    start = firsts[domain]
    return turns[start : min((at for at in firsts.values() if at > start), default=len(turns))]
