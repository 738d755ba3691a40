"""The training loop: a schedule, a progress bar, and checkpoints that resume."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

CHECKPOINT_SECONDS = 180
HALF = torch.cpu._is_avx512_bf16_supported()
"""bfloat16 is faster only where the processor has instructions for it."""


@dataclass(frozen=True)
class Schedule:
    """The learning rate warms up, holds, and then falls to zero over the last `decay` steps."""

    steps: int
    decay: int
    warmup: int = 100

    def factor(self, step: int) -> float:
        return min(1.0, (step + 1) / self.warmup, (self.steps - step) / max(self.decay, 1))


def store_frozen_as_half(model: nn.Module) -> None:
    """Autocast would convert a frozen model's weights again at every step."""
    for layer in model.modules():
        if HALF and isinstance(layer, nn.Linear):
            layer.weight = nn.Parameter(layer.weight.bfloat16(), requires_grad=False)


def save(path: Path, state: dict[str, Any]) -> None:
    """Writes a checkpoint whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def train(
    model: nn.Module,
    rates: list[tuple[list[nn.Parameter], float]],
    step_loss: Callable[[int, random.Random], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    extras: dict[str, Any],
    seed: int = 0,
) -> None:
    """Trains to the end of `schedule`, going on from `checkpoint` if it exists.

    A step's data and noise depend on the seed and the step alone, so a resumed run equals an
    unbroken one. `extras` is saved beside the weights.
    """
    groups = [{"params": [p for p in group if p.requires_grad], "lr": lr} for group, lr in rates]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    start = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        start = state["step"]
    torch.set_flush_denormal(True)
    saved, recent = time.monotonic(), list[float]()
    model.train()
    stop = schedule.steps
    bar = tqdm(range(start, stop), initial=start, total=stop, mininterval=5)
    for step in bar:
        for group, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * schedule.factor(step)
        rng = random.Random(f"{seed}/{step}")
        torch.manual_seed(rng.getrandbits(32))
        with torch.autocast("cpu", torch.bfloat16, enabled=HALF):
            loss = step_loss(step, rng)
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
    model.eval()
