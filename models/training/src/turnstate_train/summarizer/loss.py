"""The summariser's loss on a batch of examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from turnstate_train.layers import HIDDEN
from turnstate_train.summarizer.model import Summarizer

PAD = 1
SHIFTS = (slice(None, -1), slice(1, None))
"""What the decoder is given of a summary, and what it is to write."""
Example = tuple[list[int], list[int]]
"""The ids of a source and of its summary."""


def padded(rows: Sequence[Sequence[int]], start: int = 0) -> Tensor:
    """[batch, length, 2]: ids and positions. Padding repeats the last position."""
    longest = max(map(len, rows))
    length = -(-longest // 16) * 16
    ids = torch.from_numpy(np.array([[*row, *[PAD] * (length - len(row))] for row in rows], "i4"))
    positions = start + torch.arange(length, dtype=torch.int32).clamp(max=longest - 1)
    return torch.stack((ids, positions.expand_as(ids)), -1)


def loss(model: Summarizer, examples: Sequence[Example], prompt: Tensor | None = None) -> Tensor:
    """Cross-entropy per summary token. `prompt` is [tokens, width]."""
    summaries = [summary[: model.config.summary_tokens + 1] for _, summary in examples]
    start = 0 if prompt is None else len(prompt)
    device = model.encoder.norm.weight.device
    source = padded([source for source, _ in examples], start).to(device)
    given, wanted = (padded([s[part] for s in summaries]).to(device) for part in SHIFTS)
    source_bias = pad((source[:, None, None, :, 0] == PAD) * -HIDDEN, (start, 0))
    prompts = None if prompt is None else prompt.expand(len(examples), -1, -1)
    memory = model.encoder(source, prompts, source_bias)
    causal = torch.full((1, 1, given.shape[1], given.shape[1]), -HIDDEN, device=device).triu(1)
    logits, *_ = model.decoder(given, causal, (), memory, source_bias)
    return cross_entropy(
        logits.flatten(0, 1),
        wanted[..., 0].flatten().long(),
        ignore_index=PAD,
        label_smoothing=0.05,
    )
