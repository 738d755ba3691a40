"""The summariser's loss on a batch of examples."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from turnstate_train.layers import HIDDEN
from turnstate_train.summarizer.model import Summarizer

PAD = 1
Example = tuple[list[int], list[int]]
"""The ids of a source and of its summary."""


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    """[batch, length, 2]: ids and positions."""
    length = -(-max(map(len, rows)) // 16) * 16
    ids = torch.tensor([[*row, *[PAD] * (length - len(row))] for row in rows], dtype=torch.int32)
    return torch.stack((ids, torch.arange(length, dtype=torch.int32).expand_as(ids)), -1)


def loss(model: Summarizer, examples: Sequence[Example]) -> Tensor:
    """Cross-entropy per summary token."""
    summaries = [summary[: model.config.summary_tokens + 1] for _, summary in examples]
    source, given = padded([source for source, _ in examples]), padded([s[:-1] for s in summaries])
    wanted = padded([summary[1:] for summary in summaries])[..., 0].long()
    source_bias = (source[:, None, None, :, 0] == PAD) * -HIDDEN
    causal = torch.full((1, 1, given.shape[1], given.shape[1]), -HIDDEN).triu(1)
    logits, _ = model.decoder(given, causal, None, model.encoder(source, source_bias), source_bias)
    return cross_entropy(
        logits.flatten(0, 1), wanted.flatten(), ignore_index=PAD, label_smoothing=0.05
    )
