"""The Schema-Guided Dialogue corpus, under its own schemas and under typed ones like ours."""

import json
import random
import re
from functools import cache
from pathlib import Path

from turnstate._native import Featurizer

from turnstate_train.data import dialogues as corpus
from turnstate_train.data.dialogues import Dialogue, Json, Slot
from turnstate_train.data.sources import BATCH_CHARACTERS, Draw, Source, epochs

BOOLEANS = {"True": "yes", "False": "no"}
BUILT_IN = {"time": r"(^|_)time$", "date": r"(^|_)date$", "money": r"^amount$"}


def source(
    folder: Path,
    featurizer: Featurizer,
    typed_share: float = 0.35,
    characters: int = BATCH_CHARACTERS,
) -> Source:
    services = {
        s["service_name"]: s for s in json.loads((folder / "schema-train.json").read_text("utf-8"))
    }
    readers = {
        kind: featurizer.with_schema(
            json.dumps({"domains": {"d": {"slots": {"s": {"type": kind}}}}})
        )
        for kind in BUILT_IN
    }

    @cache
    def canonical(kind: str, label: str) -> str:
        found = readers[kind].extract(label) if kind in readers else []
        return found[-1][2] if found else BOOLEANS.get(label, label) if kind == "boolean" else label

    def vary(dialogues: list[Dialogue], rng: random.Random) -> Draw:
        names = list(dialogues[0]["domains"])
        # A service that is never used teaches the others' slots to stay out.
        extra = rng.choice(sorted(services))
        if len(names) < 3 and rng.random() < 0.4 and all(n[:4] != extra[:4] for n in names):
            names.append(extra)
        schema = [reworded(services[name], rng) for name in names]
        dialogues = [retyped(dialogue, rng) for dialogue in dialogues]
        if rng.random() < 1 - typed_share:
            return schema, dialogues
        typed, types = native(schema, dialogues, rng)
        for message in (m for dialogue in dialogues for m in corpus.user_messages(dialogue)):
            labels = corpus.flat(message["state"]).items()
            message["state"] = corpus.nested(
                {
                    s: [canonical(types[s], v) for v in ([x] if isinstance(x, str) else x)]
                    for s, x in labels
                }
            )
        return typed, dialogues

    return epochs(corpus.read(folder / "train.jsonl.gz"), vary, characters)


def reworded(service: Json, rng: random.Random) -> Json:
    """Descriptions with words missing, so that the head leans on no single one."""

    def thin(part: Json) -> Json:
        share = rng.choice((1.0, 1.0, 0.8, 0.6, 0.0))
        words = [word for word in part["description"].split() if rng.random() < share]
        return part | {"description": " ".join(words)}

    return service | {kind: [thin(part) for part in service[kind]] for kind in ("slots", "intents")}


def retyped(dialogue: Dialogue, rng: random.Random) -> Dialogue:
    """A copy as a hasty user might type it. Characters keep their places, so spans still hold."""
    lower, bare = rng.random() < 0.3, rng.random() < 0.25
    messages = [dict(message) for message in dialogue["messages"]]
    for message in (message for message in messages if message["role"] == "user"):
        text = message["content"].lower() if lower else message["content"]
        message["content"] = text.rstrip(".?!") if bare else text
    return dialogue | {"messages": messages}


def native(
    services: list[Json], dialogues: list[Dialogue], rng: random.Random
) -> tuple[Json, dict[Slot, str]]:
    """The services as a developer would write them: built-in types, and lists of names."""
    seen: dict[Slot, set[str]] = {}
    for message in (message for dialogue in dialogues for message in dialogue["messages"]):
        for domain, name, start, end in message.get("spans", ()):
            seen.setdefault((domain, name), set()).add(message["content"][start:end].lower())
    domains, types = {}, {}
    entities: dict[str, list[str]] = {}
    for service in services:
        domain, slots = service["service_name"], {}
        for slot in service["slots"]:
            name, values = slot["name"], slot["possible_values"]
            kind = next(
                (kind for kind, ending in BUILT_IN.items() if re.search(ending, name)), "text"
            )
            if not slot["is_categorical"]:
                listed = kind == "text" and rng.random() < 0.6
                values = sorted(seen.get((domain, name), ())) if listed else []
            if set(values) == set(BOOLEANS):
                kind = "boolean"
            elif values and all(value.isdigit() for value in values):
                kind = "number"
            elif values:
                # Slots of one kind share a list, as "from" and "to" share the cities.
                kind = (
                    "places" if re.search(r"city|location|origin|destination", name) else name + "s"
                )
                entities[kind] = sorted({*entities.get(kind, ()), *values})
            types[domain, name] = kind
            slots[name] = {"type": kind, "description": slot["description"]}
        intents = {intent["name"]: intent["description"] for intent in service["intents"]}
        domains[domain] = {
            "description": service["description"],
            "intents": intents,
            "slots": slots,
        }
    return {"domains": domains, "entities": entities}, types
