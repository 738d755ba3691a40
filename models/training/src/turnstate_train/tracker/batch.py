"""Collates the Rust featurizer's examples. All the dialogues of a batch share one schema."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from turnstate._native import Featurizer

from turnstate_train.data.dialogues import Dialogue
from turnstate_train.layers import HIDDEN

Example = dict[str, Tensor]
UNTAGGED = -100


def tensors(arrays: dict[str, tuple[str, list[int], bytes]]) -> Example:
    return {
        name: torch.from_numpy(np.frombuffer(data, dtype).reshape(shape).copy())
        for name, (dtype, shape, data) in arrays.items()
    }


@dataclass
class Sequences:
    tokens: Tensor
    distances: Tensor

    @classmethod
    def pad(cls, examples: Sequence[Example]) -> "Sequences":
        # Few distinct lengths means few matrix kernels to compile.
        length = -(-max(len(example["tokens"]) for example in examples) // 16) * 16
        tokens = torch.zeros(len(examples), length, 3, dtype=torch.int32)
        distances = torch.full((len(examples), length, length), HIDDEN)
        for index, example in enumerate(examples):
            size = len(example["tokens"])
            tokens[index, :size] = example["tokens"]
            distances[index, :size, :size] = example["distances"]
        return cls(tokens, distances)

    def joined(self, ranges: Sequence[Tensor]) -> Tensor:
        """Each sequence's token ranges, as ranges of the sequences laid end to end."""
        return torch.cat([it + index * self.tokens.shape[1] for index, it in enumerate(ranges)])


@dataclass
class Batch:
    texts: Sequences
    text_ranges: Tensor
    row_texts: Tensor
    dialogues: Sequences
    candidate_ranges: Tensor
    """[candidates, 4]: the sub-prompt and the mention."""
    tags: Tensor
    pass_tokens: Tensor
    """[passes, longest]: indices into the dialogues laid end to end, or -1."""
    row_ids: Tensor
    answers: Tensor
    """[answers, 6]: question, pass, row, key, feature, and whether it is right."""

    @classmethod
    def collate(cls, featurizer: Featurizer, dialogues: Sequence[Dialogue]) -> "Batch":
        described = [tensors(arrays) for arrays in featurizer.descriptions()]
        texts = Sequences.pad(described)
        text_ranges = texts.joined([example["ranges"] for example in described])
        row_texts = torch.tensor(featurizer.row_texts())

        examples = [tensors(featurizer.example(json.dumps(dialogue))) for dialogue in dialogues]
        sequences = Sequences.pad(examples)
        length = sequences.tokens.shape[1]
        tags = torch.full((len(examples), length), UNTAGGED)
        answers = []
        question = turn = candidate = 0
        for index, example in enumerate(examples):
            tags[index, : len(example["tags"])] = example["tags"][:, 0]
            own = example["answers"].long()
            own[:, 3] += (own[:, 3] > len(row_texts) + len(text_ranges)) * candidate
            answers.append(own + torch.tensor([question, turn, 0, 0, 0, 0]))
            question += int(own[-1, 0]) + 1 if len(own) else 0
            turn += len(example["passes"])
            candidate += len(example["candidates"])
        ranges = sequences.joined([example["passes"] for example in examples])
        longest = -(-int((ranges[:, 1] - ranges[:, 0]).max()) // 8) * 8
        pass_tokens = ranges[:, :1] + torch.arange(longest)
        return cls(
            texts=texts,
            text_ranges=text_ranges,
            row_texts=row_texts,
            dialogues=sequences,
            candidate_ranges=sequences.joined([example["candidates"] for example in examples]),
            tags=tags,
            pass_tokens=pass_tokens.masked_fill(pass_tokens >= ranges[:, 1:], -1),
            row_ids=torch.cat([e["row_ids"] for e in examples]).view(turn, len(row_texts), 3),
            answers=torch.cat(answers),
        )
