"""Scores a batch's answers, and the loss over them."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.model import Tracker

VALUE_PROMPT_WEIGHT = 0.3
SPAN_WEIGHT = 0.5
TEACHER_WEIGHT = 0.8
KEEP = 0
"""The feature of leaving a slot as it is."""


def means(vectors: Tensor, ranges: Tensor) -> Tensor:
    """The mean of the vectors in each range."""
    (start, end), at = ranges.split(1, -1), torch.arange(len(vectors), device=vectors.device)
    return torch.matmul(((start <= at) & (at < end)) / (end - start), vectors)


def logits(model: Tracker, batch: Batch, learn_texts: bool = True) -> tuple[Tensor, Tensor]:
    """The logit of each answer, and each token's span tag logits."""
    with torch.set_grad_enabled(learn_texts and torch.is_grad_enabled()):
        described, _ = model.head.read(model.body(batch.texts.tokens, batch.texts.distances)[0])
        texts = means(described.flatten(0, 1), batch.text_ranges)
    vectors, tags = model.head.read(
        model.body(batch.dialogues.tokens, batch.dialogues.distances)[0]
    )
    vectors = vectors.flatten(0, 1)
    turns = vectors.index_select(0, batch.pass_tokens.clamp(min=0).flatten())
    rows = texts[batch.row_texts].expand(len(batch.row_ids), -1, -1)
    queries, row_keys, priors = model.head(
        turns.view(*batch.pass_tokens.shape, -1), batch.pass_tokens < 0, rows, batch.row_ids
    )
    prompts, mentions = (means(vectors, ranges) for ranges in batch.candidate_ranges.split(2, -1))
    keys = torch.cat((texts, prompts + mentions))
    _, turn, row, key, feature, _ = batch.answers.unbind(-1)
    at = turn * len(batch.row_texts) + row
    with torch.autocast(queries.device.type, enabled=False):
        queries = queries.float()
        # The columns are those of the answers' keys: none, then rows, texts and candidates.
        table = pad(
            torch.cat((queries @ row_keys.float().mT, queries @ keys.float().T), -1), (1, 0)
        )
    matches = table.flatten().index_select(0, at * table.shape[-1] + key)
    return matches + priors.float().flatten().index_select(0, at * priors.shape[-1] + feature), tags


def log_sums(scores: Tensor, groups: Tensor, count: int) -> Tensor:
    """The log-sum-exp of `scores` within each of `count` groups, none of them empty."""
    peak = scores.new_zeros(count).scatter_reduce(
        0, groups, scores.detach(), "amax", include_self=False
    )
    return scores.new_zeros(count).index_add(0, groups, (scores - peak[groups]).exp()).log() + peak


def surprise(scores: Tensor, groups: Tensor, right: Tensor) -> Tensor:
    """For each group, minus the log of the probability that all its right answers share."""
    count = int(groups.max()) + 1 if len(groups) else 0
    return log_sums(scores, groups, count) - log_sums(scores[right], groups[right], count)


def imitation(scores: Tensor, groups: Tensor, taught: Tensor) -> Tensor:
    """The cross-entropy from each group's `taught` logits to its `scores`, summed."""
    count = int(groups.max()) + 1
    wanted = (taught - log_sums(taught, groups, count)[groups]).exp()
    return log_sums(scores, groups, count).sum() - (wanted * scores).sum()


def loss(
    model: Tracker, batch: Batch, learn_texts: bool = True, teacher: Tracker | None = None
) -> Tensor:
    """The loss per turn. A teacher's answers take the place of most of the labels' weight."""
    scores, tags = logits(model, batch, learn_texts)
    question, turn, _, key, feature, right = batch.answers.T.contiguous()
    right = right.bool()
    answers = surprise(scores, question, right).sum()
    if teacher:
        with torch.no_grad():
            taught, _ = logits(teacher, batch)
        answers = answers.lerp(imitation(scores, question, taught), TEACHER_WEIGHT)

    # The value prompt: a candidate that changes a slot must prefer that slot to every other.
    first = torch.searchsorted(question, question)  # The answer that changes nothing.
    offered = key > len(batch.row_texts) + len(batch.text_ranges)
    pair = turn * (int(key.max()) + 1) + key
    offered &= feature[first] == KEEP
    chosen = offered & torch.isin(pair, pair[offered & right & ~right[first]])
    groups = pair[chosen].unique(return_inverse=True)[1]
    value_prompt = surprise((scores - scores[first])[chosen], groups, right[chosen])

    spans = cross_entropy(tags.flatten(0, 1).float(), batch.tags.flatten(), reduction="sum")
    total = answers + VALUE_PROMPT_WEIGHT * value_prompt.sum() + SPAN_WEIGHT * spans
    return total / len(batch.row_ids)
