"""GPT-2 over a tree of tokens, with its cache as an input and an output."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from turnstate_train.layers import HIDDEN, FeedForward, SelfAttention


@dataclass(frozen=True)
class Config:
    vocabulary: int
    positions: int
    width: int
    heads: int
    inner: int
    layers: int
    eps: float

    @property
    def cache_width(self) -> int:
        return 2 * self.width * self.layers


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(config.width, config.eps)
        self.attention = SelfAttention(config.width, config.heads)
        self.feed_norm = nn.LayerNorm(config.width, config.eps)
        self.feed = FeedForward(config.width, config.inner, approximate="tanh")


class Body(nn.Module):
    # These are not nn.Embedding, which export would make int8. That is too coarse for GPT-2's
    # logits, as a few channels of its last state are a hundred times the rest.
    words: Tensor
    positions: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.width = config.width
        self.register_buffer("words", torch.zeros(config.vocabulary, config.width))
        self.register_buffer("positions", torch.zeros(config.positions, config.width))
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width, config.eps)

    def states(
        self, tokens: Tensor, distances: Tensor, past: Tensor | None, read: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """The last states of the tokens at `read`, counted through the batch, and all the keys
        and values."""
        ids, positions = tokens[..., 0], tokens[..., 1]
        x = nn.functional.embedding(ids, self.words).float()
        x = x + nn.functional.embedding(positions, self.positions)
        bias = (distances >= HIDDEN).unsqueeze(1) * -HIDDEN
        cached = [] if past is None else list(past.split(self.width, -1))
        present = []
        for layer in self.layers:
            assert isinstance(layer, Layer)
            own = (cached.pop(0).float(), cached.pop(0).float()) if cached else None
            attended, key, value = layer.attention(layer.attention_norm(x), bias, own)
            present += [key, value]
            x = x + attended
            if layer is self.layers[-1]:
                x = x.flatten(0, 1).index_select(0, read).unsqueeze(0)
            x = x + layer.feed(layer.feed_norm(x))
        return self.norm(x), present

    def forward(
        self, tokens: Tensor, distances: Tensor, past: Tensor, read: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The served graph. `docs/bundles.md` gives its signature."""
        states, present = self.states(tokens, distances, past, read)
        logits = states @ nn.functional.embedding(words, self.words).float().T
        return torch.cat(present, -1).half(), states, logits


class Gpt(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.body = Body(config)
        self.head = nn.Sequential(nn.Linear(config.width, config.vocabulary))
