"""What a step teaches, the batch for it, and its loss."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from turnstate._native import PromptFeaturizer

from turnstate_train.data.sources import Draw
from turnstate_train.soloist.model import Gpt
from turnstate_train.tracker.batch import Sequences, tensors
from turnstate_train.tracker.loss import log_sums

TEMPLATES = (
    "belief states: [v] = [s]",
    "[v] is the value of [s]",
    "[v] is of slot type [s]",
    "belief states: value = [v], slot = [s]",
)
INVERSE = "belief states: slot = [s], value = [v]"
SLOT_QUESTION, INVERSE_QUESTION, STATE_QUESTION = range(3)
"""The kinds of question, as the Rust side numbers them."""


@dataclass(frozen=True)
class Lesson:
    templates: Sequence[str]
    """With none, the model learns to write the state as text."""
    inverse_weight: float = 0.0

    def json(self) -> str:
        method = "value" if self.templates else "baseline"
        inverse = INVERSE if self.inverse_weight else None
        return json.dumps({"method": method, "templates": self.templates, "inverse": inverse})


METHODS = {"baseline": (), "value": TEMPLATES[3:], "ensemble": TEMPLATES}


@dataclass
class Batch:
    lesson: Lesson
    sequences: Sequences
    paths: Tensor
    """[paths, 2]: the question and the kind of each right answer."""
    steps: Tensor
    """[steps, 3]: a path, a token of the sequences laid end to end, and the next id."""

    @classmethod
    def collate(cls, featurizer: PromptFeaturizer, draw: Draw, lesson: Lesson) -> "Batch":
        schema, dialogues = draw
        arrays = featurizer.examples(
            json.dumps(schema), [json.dumps(it) for it in dialogues], lesson.json()
        )
        examples = [tensors(example) for example in arrays]
        sequences = Sequences.pad(examples)
        paths, steps, question, path = [], [], 0, 0
        for index, example in enumerate(examples):
            start = index * sequences.tokens.shape[1]
            paths.append(example["paths"] + torch.tensor([question, 0]))
            steps.append(example["steps"] + torch.tensor([path, start, 0]))
            question += len(example["paths"][:, 0].unique())
            path += len(example["paths"])
        return cls(lesson, sequences, torch.cat(paths), torch.cat(steps))


def surprises(model: Gpt, batch: Batch) -> tuple[Tensor, Tensor]:
    """Each question's kind, and minus the log of the probability of its right answers."""
    (path, token, wanted), (question, kind) = batch.steps.T, batch.paths.T
    read, place = token.unique(return_inverse=True)
    states, _ = model.body.states(batch.sequences.tokens, batch.sequences.distances, None, read)
    likelihoods = model.head(states[0]).float().log_softmax(-1)[place, wanted]
    per_path = likelihoods.new_zeros(len(question)).index_add(0, path, likelihoods)
    count = len(question.unique())
    kinds = kind.new_zeros(count).scatter(0, question, kind)
    # The templates of an ensemble have equal weights.
    templates = torch.where(kinds == SLOT_QUESTION, len(batch.lesson.templates), 1)
    return kinds, templates.log() - log_sums(per_path, question, count)


def loss(model: Gpt, batch: Batch) -> Tensor:
    """L + w × the inverse prompt's loss, per question."""
    kinds, surprise = surprises(model, batch)
    inverse = kinds == INVERSE_QUESTION
    weights = torch.where(inverse, batch.lesson.inverse_weight, 1.0)
    return (weights * surprise).sum() / (~inverse).sum().clamp(min=1)
