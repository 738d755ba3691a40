"""Static int8 quantisation.

Each layer's input scale is fixed at export, so a token's result never depends on the others in
its pack or batch, as it would with ONNX Runtime's dynamic quantisation.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

WEIGHT_LEVELS = 64
"""With more, two products overflow 16 bits on processors that have AVX2 and no VNNI."""
SMOOTHING = 0.6
"""How much of an input channel's range moves into the weights (SmoothQuant's alpha)."""
LARGE_TABLE = 100_000


class Int8Linear(nn.Module):
    """Exports as ONNX Runtime's integer matrix product. It has no eager form."""

    weight: Tensor
    weight_scale: Tensor
    smoothing: Tensor
    scale: Tensor
    zero: Tensor

    def __init__(self, linear: nn.Linear, low: Tensor, high: Tensor) -> None:
        super().__init__()
        weight = linear.weight.detach()
        reach = torch.maximum(-low, high)
        # A channel that calibration found quiet may not always be.
        reach = reach.clamp(min=0.25 * reach.median())
        divisor = reach**SMOOTHING / weight.abs().amax(0).clamp(min=1e-3) ** (1 - SMOOTHING)
        bottom, top = (low / divisor).min().clamp(max=0), (high / divisor).max()
        weight = weight * divisor
        weight_scale = weight.abs().amax(1).clamp(min=1e-8) / WEIGHT_LEVELS
        self.in_features, self.bias = linear.in_features, linear.bias
        self.register_buffer(
            "weight", (weight.T / weight_scale).round().to(torch.int8).contiguous()
        )
        self.register_buffer("weight_scale", weight_scale)
        self.register_buffer("smoothing", 1 / divisor)
        self.register_buffer("scale", (top - bottom) / 255)
        self.register_buffer("zero", (-bottom / self.scale).round().to(torch.uint8))

    def forward(self, x: Tensor) -> Tensor:
        inputs = (x * self.smoothing, self.scale, self.zero)
        levels = torch.onnx.ops.symbolic("QuantizeLinear", inputs, dtype=torch.uint8, shape=x.shape)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, self.scale, self.weight_scale, self.zero, None, self.bias),
            dtype=x.dtype,
            shape=(*x.shape[:-1], self.weight.shape[1]),
            version=1,
        )


class Int8Embedding(nn.Module):
    weight: Tensor
    scale: Tensor

    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        scale = table.weight.detach().abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
        self.register_buffer("weight", (table.weight.detach() / scale).round().to(torch.int8))
        self.register_buffer("scale", scale)

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight).float() * nn.functional.embedding(
            ids, self.scale
        )


def dequantize(stored: dict[str, Tensor], layer: str) -> Tensor:
    """The float weight of a layer, given the tensors of an exported graph."""
    weight = stored[f"{layer}.weight"]
    if f"{layer}.smoothing" in stored:
        return (weight * stored[f"{layer}.weight_scale"]).T * stored[f"{layer}.smoothing"]
    return weight * stored.get(f"{layer}.scale", 1.0)


@torch.no_grad()
def quantize(model: nn.Module, calibrate: Callable[[], object]) -> None:
    """Swaps in int8 layers, with ranges from the inputs that they see during `calibrate`."""
    ranges: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def observe(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        low, high = inputs[0].flatten(0, -2).float().aminmax(dim=0)
        old_low, old_high = ranges.get(layer, (low, high))
        ranges[layer] = torch.minimum(low, old_low), torch.maximum(high, old_high)

    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(observe)
    calibrate()
    for name, layer in list(model.named_modules(remove_duplicate=False)):
        if isinstance(layer, nn.Linear):
            model.set_submodule(name, Int8Linear(layer, *ranges[layer]))
        elif isinstance(layer, nn.Embedding) and layer.weight.numel() > LARGE_TABLE:
            model.set_submodule(name, Int8Embedding(layer))
