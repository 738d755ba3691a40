"""MultiWOZ's training dialogues, with the variety of real typing put back.

The corpus's text is lower case, with every number in digits and every time in 24-hour form.
"""

import random
import re

from turnstate._native import Featurizer

from turnstate_train.data import cues, typist
from turnstate_train.data.dialogues import Dialogue, Json, flat
from turnstate_train.data.sources import BATCH_CHARACTERS, Draw, Source, epochs

PROPER = {*cues.VENUES, "station", "weekday", "food", "landmark"}
PRONOUN_ONE = re.compile(
    r"(\b(that|this|the|which|any|another|first|last|pick|choose|is there|find|good) "
    r"|\bthe (only|same|other) )1\b"
)
COUNTED_ONE = re.compile(r"\b1 (?=(night|day|person|ticket|seat)\b)")


class Retyper:
    def __init__(self, featurizer: Featurizer, schema: Json) -> None:
        self.featurizer = featurizer
        self.synonyms = {
            entry["value"]: entry["synonyms"]
            for entries in schema["entities"].values()
            for entry in entries
            if isinstance(entry, dict)
        }

    def __call__(self, dialogue: Dialogue, rng: random.Random) -> Dialogue:
        tidy, sloppy, twelve_hour = rng.random() < 0.8, rng.random() < 0.15, rng.random() < 0.25
        messages = []
        for message in dialogue["messages"]:
            user = message["role"] == "user"
            meal = flat(message.get("state", {})).get(("restaurant", "time"))
            text, pieces, end = PRONOUN_ONE.sub(r"\1one", message["content"]), [], 0
            if rng.random() < 0.1:
                text = COUNTED_ONE.sub("a single ", text)
            for start, stop, value, types in self.featurizer.extract(text):
                if start >= end:
                    typed = text[start:stop]
                    if "time" in types and typed == value:
                        typed = self.time(value, rng, twelve_hour, value == meal)
                    elif "time" in types or "number" in types:
                        typed = typist.number(typed, rng)
                    else:
                        typed = self.entity(typed, value, types, rng, sloppy and user)
                    pieces += [typist.prose(text[end:start], rng, sloppy and user), typed]
                    end = stop
            text = "".join(pieces) + typist.prose(text[end:], rng, sloppy and user)
            text = typist.capitalise(text) if tidy or not user else text.lower().rstrip(".?")
            messages.append(message | {"content": text})
        return dialogue | {"messages": messages}

    @staticmethod
    def time(value: str, rng: random.Random, twelve_hour: bool, meal: bool) -> str:
        if twelve_hour:
            return typist.clock(value, rng, bare=meal and value >= "12:00" and rng.random() < 0.6)
        return value.removeprefix("0") if rng.random() < 0.5 else value

    def entity(
        self, typed: str, value: str, types: list[str], rng: random.Random, sloppy: bool
    ) -> str:
        variant = typed
        if PROPER.intersection(types) and value in self.synonyms and rng.random() < 0.08:
            variant = rng.choice(self.synonyms[value])
        elif sloppy and len(typed) > 5 and rng.random() < 0.25:
            variant = rng.choice((typist.typo(typed, rng), typed.replace(" ", "")))
        if variant != typed and [found[2] for found in self.featurizer.extract(variant)] != [value]:
            variant = typed
        return (
            typist.name(variant) if PROPER.intersection(types) and rng.random() < 0.65 else variant
        )


def source(
    dialogues: list[Dialogue],
    schema: Json,
    featurizer: Featurizer,
    characters: int = BATCH_CHARACTERS,
) -> Source:
    retype = Retyper(featurizer, schema)

    def vary(batch: list[Dialogue], rng: random.Random) -> Draw:
        return schema, [retype(dialogue, rng) for dialogue in batch]

    return epochs(dialogues, vary, characters)
