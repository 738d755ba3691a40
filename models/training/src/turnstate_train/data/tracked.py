"""MultiWOZ's dialogues with the embedded tracker's states, as the summariser will meet them."""

import json
from pathlib import Path

from tqdm import tqdm
from turnstate import Engine

from turnstate_train.data import dialogues as corpus
from turnstate_train.data import embedded
from turnstate_train.data.acts import acts
from turnstate_train.data.dialogues import Dialogue, Json
from turnstate_train.data.turns import Reader


def updates(engine: Engine, dialogue: Dialogue) -> list[Json]:
    """What the tracker takes each user message to change and to ask about."""
    chat = engine.conversation()
    return [
        {
            "changes": [[it["domain"], it["slot"], it["value"]] for it in update["changes"]],
            "requested": update.get("requested", {}),
        }
        for message in dialogue["messages"]
        if (update := chat.push(message))
    ]


def labelled(dialogue: Dialogue, turns: list[Json]) -> Dialogue:
    changes = [{(domain, slot): value for domain, slot, value in it["changes"]} for it in turns]
    copy = corpus.with_changes(dialogue, changes)
    for message, turn in zip(corpus.user_messages(copy), turns, strict=True):
        message["requested"] = turn["requested"]
    return copy


def track(dialogues: list[Dialogue], cache: Path) -> None:
    engine, schema = Engine(), embedded.default_schema()
    parsed = json.loads(schema)
    reader, records = Reader(embedded.extractor(schema), parsed), []
    for dialogue in tqdm(dialogues, "tracking", mininterval=5):
        turns = updates(engine, dialogue)
        # The keyword rules find more of the requests than the tracker does.
        read = reader.turns(labelled(dialogue, turns))
        for index, turn in enumerate(turns):
            turn["requested"] = acts(read, index, parsed).get("requested", turn["requested"])
        records.append({"id": dialogue["id"], "turns": turns})
    corpus.write(cache, records)


def tracked(dialogues: list[Dialogue], cache: Path) -> list[Dialogue]:
    """Copies with predicted states and requests. Once `cache` is written, no tracker is needed."""
    if not cache.exists():
        track(dialogues, cache)
    stored = {it["id"]: it["turns"] for it in map(json.loads, cache.read_bytes().splitlines())}
    return [labelled(dialogue, stored[dialogue["id"]]) for dialogue in dialogues]
