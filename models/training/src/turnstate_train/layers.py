"""Transformer parts that the tracker and the summariser share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

HIDDEN = 1e4
"""The distance to a token that must not be seen, and the bias that hides one."""


def by_head(x: Tensor, heads: int) -> Tensor:
    """[batch, length, width] as [batch, heads, length, width / heads], unless it is so already."""
    return x if x.dim() == 4 else x.unflatten(-1, (heads, -1)).transpose(1, 2)


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, heads: int) -> Tensor:
    """Multi-head attention over [batch, length, width]. `bias` is [batch, heads or 1, q, k].

    Keys and values that are already `by_head` are read in place, which suits a cache.
    """
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value, None, None, bias),
            {"num_heads": heads},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )
    query, key, value = (by_head(x, heads) for x in (query, key, value))
    if bias is not None:
        bias = bias.to(query.dtype)
    if query.is_cuda:
        mask = None if bias is None else bias.contiguous()
        read = nn.functional.scaled_dot_product_attention(query, key, value, mask)
    else:
        # On a CPU in bfloat16, this is twice as fast.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        read = (scores if bias is None else scores + bias).softmax(-1) @ value
    return read.transpose(1, 2).flatten(2)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate
        self.up = nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.down(nn.functional.gelu(self.up(x), approximate=self.approximate))
        return out


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(
        self, x: Tensor, bias: Tensor | None, past: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The output, and the new tokens' keys and values."""
        query, key, value = self.qkv(x).split(self.out.in_features, -1)
        keys, values = key, value
        if past is not None:
            keys, values = torch.cat((past[0], key), 1), torch.cat((past[1], value), 1)
        return self.out(attend(query, keys, values, bias, self.heads)), key, value


class EncoderLayer(nn.Module):
    """A layer of BERT or of BART's encoder: normalised after each residual."""

    def __init__(self, width: int, heads: int, inner: int, eps: float) -> None:
        super().__init__()
        self.attention = SelfAttention(width, heads)
        self.attention_norm = nn.LayerNorm(width, eps)
        self.feed = FeedForward(width, inner)
        self.feed_norm = nn.LayerNorm(width, eps)

    def forward(
        self, x: Tensor, bias: Tensor | None, past: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        attended, key, value = self.attention(x, bias, past)
        x = self.attention_norm(x + attended)
        return self.feed_norm(x + self.feed(x)), key, value


@contextmanager
def dropout(model: nn.Module, share: float) -> Iterator[None]:
    """Drops out a share of what each attention and feed-forward layer adds."""

    def drop(layer: nn.Module, _: object, output: Tensor) -> Tensor:
        return nn.functional.dropout(output, share, layer.training)

    with ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, SelfAttention | FeedForward):
                last = layer.out if isinstance(layer, SelfAttention) else layer.down
                hooks.enter_context(last.register_forward_hook(drop))
        yield


def copy_weights(module: nn.Module, source: dict[str, Tensor], parts: dict[str, list[str]]) -> None:
    """Fills each named part of `module` with the listed parts of `source`, stacked."""
    for name, sources in parts.items():
        weights = {
            kind: torch.cat([source[f"{part}.{kind}"] for part in sources])
            for kind in ("weight", "bias")
        }
        module.get_submodule(name).load_state_dict(weights)
