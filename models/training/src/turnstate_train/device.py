"""Where training runs: on a CUDA GPU if PyTorch sees one, and otherwise on the processor."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

T = TypeVar("T")

GPU = torch.cuda.is_available()
DEVICE = "cuda" if GPU else "cpu"
HALF = GPU or torch.cpu._is_avx512_bf16_supported()
"""On a processor, bfloat16 is faster only where there are instructions for it."""
WORKERS = min(3, (os.cpu_count() or 1) - 1) if GPU and sys.platform == "linux" else 0
"""Forked processes that make batches, as one process cannot keep a GPU busy."""

# cuDNN plans attention again for each new shape, and most batches have one.
torch.backends.cuda.enable_cudnn_sdp(False)


def autocast() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, enabled=HALF)


def freeze(model: nn.Module) -> None:
    """Readies a model that will not learn. Autocast would convert its weights at every step."""
    model.requires_grad_(False).eval().to(DEVICE)
    for layer in model.modules():
        if HALF and isinstance(layer, nn.Linear):
            layer.weight = nn.Parameter(layer.weight.bfloat16(), requires_grad=False)


def moved(batch: Any) -> Any:
    """A tensor, or a dataclass with all its tensors, on the device."""
    if is_dataclass(batch) and not isinstance(batch, type):
        return replace(batch, **{it.name: moved(getattr(batch, it.name)) for it in fields(batch)})
    return batch.to(DEVICE) if isinstance(batch, Tensor) else batch


def batches(make: Callable[[int], T], steps: range) -> Iterator[T]:
    """`make(step)` for each step in order, on the device."""
    loader: DataLoader[Any] = DataLoader(
        steps,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=make,  # type: ignore[arg-type]
        num_workers=WORKERS,
        multiprocessing_context="fork" if WORKERS else None,
    )
    return map(moved, loader)
