"""Reads labelled dialogues into the workload."""

import json
from pathlib import Path
from typing import Any

from turnstate._native import Featurizer, read_dialogues, tracker_files

from benches.peers.workload import Dialogue, Turn


def prepared(dialogue: dict[str, Any], extractor: Featurizer) -> Dialogue:
    turns, history, assistant = [], "", ""
    for message in dialogue["messages"]:
        if message["role"] == "assistant":
            assistant = f"{assistant} {message['content']}".strip()
        elif message["role"] == "user":
            user = message["content"]
            text = (f" system : {assistant}" * bool(assistant) + f" user : {user}").lower()
            history += text
            state = "; ".join(
                f"{domain} " + ", ".join(f"{slot} {value}" for slot, value in own.items())
                for domain, own in message["state"].items()
            )
            found = (it[2] for side in (assistant, user) for it in extractor.extract(side))
            turns.append(Turn(assistant, user, text, history, state, list(dict.fromkeys(found))))
            assistant = ""
    return Dialogue(turns, dialogue["summary"])


def read(file: Path, count: int) -> list[Dialogue]:
    bundle = tracker_files(None)
    extractor = Featurizer(bundle["tokenizer.json"].decode(), 1, bundle["schema.json"].decode())
    dialogues = (json.loads(line) for _, line in read_dialogues(file))
    summarised = [it for it in dialogues if "summary" in it][:count]
    if not summarised:
        raise SystemExit(f"{file} has no dialogue with a summary")
    return [prepared(it, extractor) for it in summarised]
