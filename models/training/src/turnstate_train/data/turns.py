"""A MultiWOZ dialogue as the labelling rules see it: turns, their values, and their changes."""

from dataclasses import dataclass

from turnstate._native import Featurizer

from turnstate_train.data import cues
from turnstate_train.data.dialogues import Changes, Dialogue, Json, Slot, changes

SEARCH = {"area", "price", "food", "type", "stars", "parking", "internet"}
BOOKING = {"day", "people", "stay", "time"}
BOOLEANS = {"parking", "internet"}
COUNTS = {"people", "stay", "stars"}
Values = list[tuple[str, list[str]]]
"""The values in a message, with their types."""


@dataclass(eq=False)
class Turn:
    assistant: str
    user: str
    offered: Values
    said: Values
    changes: Changes

    def domains(self) -> set[str]:
        return {domain for domain, _ in self.changes}


class Reader:
    def __init__(self, featurizer: Featurizer, schema: Json) -> None:
        self.featurizer = featurizer
        self.types = {
            (domain, name): slot["type"] if isinstance(slot["type"], list) else [slot["type"]]
            for domain, spec in schema["domains"].items()
            for name, slot in spec["slots"].items()
            if "type" in slot
        }

    def turns(self, dialogue: Dialogue) -> list[Turn]:
        texts = ["", *(message["content"].lower() for message in dialogue["messages"])]
        exchanges = zip(texts[::2], texts[1::2], changes(dialogue), strict=False)
        return [
            Turn(
                assistant,
                user,
                self.values(assistant),
                self.values(user),
                {slot: self.canonical(slot, value) for slot, value in labels.items()},
            )
            for assistant, user, labels in exchanges
        ]

    def values(self, text: str) -> Values:
        """A street that shares its name with a venue is not that venue."""
        found = self.featurizer.extract(text)
        return [(v, types) for _, end, v, types in found if not cues.STREET.match(text, end)]

    def canonical(self, slot: Slot, label: str | list[str] | None) -> str | None:
        if label is None:
            return None
        label = label[0] if isinstance(label, list) else label
        found = self.featurizer.extract(label)
        whole = (v for a, b, v, types in found if b - a == len(label) and self.takes(slot, types))
        return next(whole, label)

    def takes(self, slot: Slot, types: list[str]) -> bool:
        return any(kind in self.types[slot] for kind in types)

    def said(self, turn: Turn, slot: Slot) -> set[str]:
        """The values in the user's message that the slot could take."""
        return {value for value, types in turn.said if self.takes(slot, types)}

    def says(self, turn: Turn, slot: Slot, value: str) -> bool:
        if slot[1] in BOOLEANS:
            return bool(cues.TOPICS[slot[1]].search(turn.user))
        return value in self.said(turn, slot)


def held(turns: list[Turn], slot: Slot) -> str | None:
    return next((turn.changes[slot] for turn in reversed(turns) if slot in turn.changes), None)


def venues(values: Values) -> set[str]:
    return {kind for _, types in values for kind in types if kind in cues.VENUES}


def topic(turns: list[Turn], index: int) -> str | None:
    """The domain that the dialogue is about at a turn, if that is clear."""
    for turn in reversed(turns[: index + 1]):
        labelled = [domain for domain, name in turn.changes if name != "name"]
        if labelled:
            return labelled[-1]
        named = set(cues.matching(cues.DOMAINS, turn.user))
        if "near" in turn.user or cues.matching(cues.SAME, turn.user):
            named -= {domain for earlier in turns[:index] for domain in earlier.domains()}
        for domains in (named & {"taxi", "train"}, named, venues(turn.said), venues(turn.offered)):
            if domains:
                return domains.pop() if len(domains) == 1 else None
    return None
