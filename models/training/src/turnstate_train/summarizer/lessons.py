"""What the embedded summariser learns from, and in what shares."""

import json
import random
from pathlib import Path

from turnstate._native import SummaryChecker, SummaryFeaturizer

from turnstate_train.data import dialogues as corpus
from turnstate_train.data import embedded, todsum
from turnstate_train.data.dialogues import Dialogue, user_messages
from turnstate_train.data.excerpts import Excerpts, entity_values
from turnstate_train.data.generic import Generic
from turnstate_train.data.recap import Recap
from turnstate_train.data.scenario import Library
from turnstate_train.data.tracked import tracked
from turnstate_train.summarizer import export
from turnstate_train.summarizer.loss import Example

SHARES = {"reference": 8, "dev": 12, "train": 40, "generic": 40}
"""TODSum's summaries; templated ones of MultiWOZ's dev and train dialogues; other schemas."""
SWAPPED_SHARE = 0.7


class Lessons:
    def __init__(self, data: Path, work: Path, words: list[str]) -> None:
        """Caches the tracker's states in `work`. `words` are for making up names."""
        text, wording = embedded.default_schema(), export.wording(export.TEMPLATED)
        self.schema = schema = json.loads(text)
        checker, recap = SummaryChecker(text, json.dumps(wording)), Recap(wording["nouns"])

        def with_states(part: str, dialogues: list[Dialogue]) -> list[Dialogue]:
            predicted = tracked(dialogues, work / f"tracked-{part}.jsonl")
            return [it for it in predicted if user_messages(it)[-1]["state"]]

        dev, held_out = todsum.split(corpus.read(data / "multiwoz/dev.jsonl.gz"))
        corpus.write(work / "held-out.jsonl", held_out)
        self.dialogues = {
            "dev": with_states("dev", dev),
            "train": with_states("train", corpus.read(data / "multiwoz/train.jsonl.gz")),
        }
        self.references = [todsum.corrected(it, checker, recap) for it in self.dialogues["dev"]]
        self.swap = todsum.Swapper(embedded.extractor(text), schema)
        self.excerpt = Excerpts(schema, recap, words)
        sgd = corpus.read(data / "sgd/train.jsonl.gz")
        self.generic = Generic(checker, Library(schema), sgd, words)

    def texts(self) -> list[str]:
        """A sample of what the model reads and writes, to choose its tokens by."""
        rng, dev = random.Random(0), self.dialogues["dev"]
        talk = dev + self.dialogues["train"][::4]
        texts = [message["content"] for it in talk for message in user_messages(it)]
        texts += [it["summary"] for it in self.references]
        texts += [self.excerpt(it, rng)["summary"] for it in dev]
        texts += [value for values in entity_values(self.schema).values() for value in values] * 9
        return texts + [f"| = {self.generic(rng)[1]}" for _ in range(6000)]

    def example(self, featurizer: SummaryFeaturizer, rng: random.Random) -> Example:
        kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
        if kind == "generic":
            state, summary = self.generic(rng)
            return featurizer.slots_example(json.dumps(state), summary)
        if kind == "reference":
            dialogue = rng.choice(self.references)
            dialogue = self.swap(dialogue, rng) if rng.random() < SWAPPED_SHARE else dialogue
        else:
            dialogue = self.excerpt(rng.choice(self.dialogues[kind]), rng)
        return featurizer.example(json.dumps(dialogue), '["summary"]')
