"""Low-rank adapters (LoRA) on the linear layers of a frozen model."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from turnstate import TurnstateError

RANK, SCALE = 16, 2.0


class Adapter(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def add(self, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        change: Tensor = self.up(self.down(inputs[0]) * SCALE)
        return output + change


def linear_layers(model: nn.Module) -> dict[str, nn.Linear]:
    modules = model.named_modules()
    return {name.replace(".", "/"): it for name, it in modules if isinstance(it, nn.Linear)}


def average(paths: Sequence[Path], out: Path) -> None:
    """Writes the mean of deltas that were tuned from one start."""
    deltas = [load_file(path) for path in paths]
    means = {name: torch.stack([it[name].float() for it in deltas]).mean(0) for name in deltas[0]}
    save_file({name: weight.half() for name, weight in means.items()}, out)


class Delta(nn.ModuleDict):
    """An adapter for each linear layer of `model`: new, or those that `path` holds."""

    def __init__(self, model: nn.Module, path: Path | None) -> None:
        super().__init__({name: Adapter(layer) for name, layer in linear_layers(model).items()})
        if path:
            try:
                self.load_state_dict(load_file(path))
            except RuntimeError as error:
                raise TurnstateError(f"{path} was trained on another base model") from error

    def attach(self, model: nn.Module) -> None:
        for name, layer in linear_layers(model).items():
            adapter = self[name]
            assert isinstance(adapter, Adapter)
            layer.register_forward_hook(adapter.add)

    @torch.no_grad()
    def merge(self, model: nn.Module) -> None:
        for name, layer in linear_layers(model).items():
            up, down = (self.get_parameter(f"{name}.{part}.weight") for part in ("up", "down"))
            # A new tensor, as the old one may be tied to the embeddings.
            layer.weight = nn.Parameter(layer.weight + SCALE * up @ down, requires_grad=False)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        save_file({name: weight.half() for name, weight in self.state_dict().items()}, partial)
        partial.replace(path)
