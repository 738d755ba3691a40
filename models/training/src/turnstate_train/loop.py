"""The training loop: a schedule, a progress bar, and checkpoints that resume."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from turnstate_train import device

CHECKPOINT_SECONDS = 180
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Schedule:
    """The learning rate warms up, holds, and then falls to zero over the last `decay` steps."""

    steps: int
    decay: int
    warmup: int = 100

    def factor(self, step: int) -> float:
        return min(1.0, (step + 1) / self.warmup, (self.steps - step) / max(self.decay, 1))


def save(path: Path, state: dict[str, Any]) -> None:
    """Writes a checkpoint whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def train(
    model: nn.Module,
    rates: list[tuple[list[nn.Parameter], float]],
    batch: Callable[[int, random.Random], Batch],
    batch_loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    extras: dict[str, Any],
) -> None:
    """Trains to the end of `schedule`, going on from `checkpoint` if it exists.

    A step's data and noise depend on the step alone, so a resumed run equals an unbroken one.
    `extras` is saved beside the weights. The model ends on the processor.
    """
    model.to(device.DEVICE)
    groups = [{"params": [p for p in group if p.requires_grad], "lr": lr} for group, lr in rates]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    start = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, "cpu")
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        start = state["step"]
    torch.set_flush_denormal(True)
    saved, recent = time.monotonic(), list[float]()
    model.train()
    stop = schedule.steps
    batches = device.batches(lambda step: batch(step, random.Random(step)), range(start, stop))
    bar = tqdm(batches, initial=start, total=stop, mininterval=5)
    for step, given in enumerate(bar, start):
        for group, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * schedule.factor(step)
        torch.manual_seed(step)
        with device.autocast():
            loss = batch_loss(given)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent = [*recent[-99:], loss.item()]
        bar.set_postfix(loss=f"{sum(recent) / len(recent):.3f}", refresh=False)
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == stop:
            progress = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            save(checkpoint, extras | progress | {"step": step + 1})
            saved = time.monotonic()
    model.eval().cpu()
