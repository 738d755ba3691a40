"""Adds final states and summaries to stored chat logs, on Ray Data.

    pip install 'ray[data]'
    python examples/backfill.py LOGS OUT [--schema FILE]

LOGS is a dialogue JSONL file, or a folder of them. OUT gets JSONL files of id, state, summary and
error, in no set order. A bad line gets a row with its error, and makes the exit status 1.

A Ray that this starts has its usage reports off. It still asks the cloud providers' metadata
addresses where it runs, unless ~/ray_bootstrap_config.yaml exists; "{}" in that file will do.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

import ray
from turnstate import Engine, TurnstateError


class Tracker:
    """Each of Ray's workers makes one, so it loads the models once."""

    def __init__(self, schema: Path | None) -> None:
        self.engine = Engine(schema=schema)

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        result = dict.fromkeys(("id", "state", "summary", "error"), "")
        try:
            dialogue = json.loads(row["text"].removeprefix("\ufeff"))
            result["id"] = str(dialogue.get("id", ""))
            chat = self.engine.conversation(domains=dialogue.get("domains"))
            for message in dialogue["messages"]:
                chat.push(message)
            # As text, because Ray's columns need one shape for all rows.
            return result | {"state": json.dumps(chat.state()), "summary": chat.summary().text}
        except (TurnstateError, ValueError, TypeError, KeyError, AttributeError) as error:
            return result | {"error": f"{row['path']}: {error!r}"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs")
    parser.add_argument("out")
    parser.add_argument("--schema", type=lambda path: Path(path).resolve())
    args = parser.parse_args()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    # A worker that takes a whole core would leave none to read with on a small machine.
    workers = max(1, int(ray.cluster_resources()["CPU"]) - 1)
    rows = (
        ray.data.read_text(args.logs, include_paths=True)
        .map(
            Tracker,
            fn_constructor_args=(args.schema,),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        )
        .materialize()
    )
    rows.write_json(args.out)
    failed = sum(bool(row["error"]) for row in rows.iter_rows())
    print(f"{rows.count() - failed} dialogues done, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
