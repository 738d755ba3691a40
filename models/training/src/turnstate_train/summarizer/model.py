"""BART, with its caches as inputs and outputs."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from turnstate_train.layers import EncoderLayer, FeedForward, SelfAttention, attend

EPS = 1e-5


@dataclass(frozen=True)
class Config:
    vocabulary: int
    width: int
    heads: int
    inner: int
    encoder_layers: int
    decoder_layers: int
    source_tokens: int = 512
    summary_tokens: int = 192

    @property
    def cache_width(self) -> int:
        return 2 * self.width * self.decoder_layers


class DecoderLayer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.attention = SelfAttention(width, config.heads)
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.feed = FeedForward(width, config.inner)
        self.attention_norm = nn.LayerNorm(width, EPS)
        self.source_norm = nn.LayerNorm(width, EPS)
        self.feed_norm = nn.LayerNorm(width, EPS)

    def forward(
        self,
        x: Tensor,
        bias: Tensor,
        past: tuple[Tensor, Tensor] | None,
        source: tuple[Tensor, Tensor],
        source_bias: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        attended, key, value = self.attention(x, bias, past)
        x = self.attention_norm(x + attended)
        read = attend(self.query(x), *source, source_bias, self.attention.heads)
        x = self.source_norm(x + self.out(read))
        return self.feed_norm(x + self.feed(x)), key, value


class Encoder(nn.Module):
    def __init__(self, config: Config, words: nn.Embedding) -> None:
        super().__init__()
        self.width = config.width
        self.words = words
        self.positions = nn.Embedding(config.source_tokens, config.width)
        self.norm = nn.LayerNorm(config.width, EPS)
        self.layers = nn.ModuleList(
            EncoderLayer(config.width, config.heads, config.inner, EPS)
            for _ in range(config.encoder_layers)
        )
        self.memory = nn.Linear(config.width, config.cache_width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        """The keys and the values that each decoder layer reads. `tokens` is ids and positions."""
        ids, positions = tokens.unbind(-1)
        x = self.norm(self.words(ids) + self.positions(positions))
        for layer in self.layers:
            x, _, _ = layer(x, bias)
        return tuple(self.memory(x).split(self.width, -1))


class Decoder(nn.Module):
    def __init__(self, config: Config, words: nn.Embedding) -> None:
        super().__init__()
        self.width = config.width
        self.words = words
        self.positions = nn.Embedding(config.summary_tokens, config.width)
        self.norm = nn.LayerNorm(config.width, EPS)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.out = nn.Linear(config.width, config.vocabulary)
        self.out.weight = words.weight
        nn.init.zeros_(self.out.bias)

    def forward(
        self,
        tokens: Tensor,
        bias: Tensor,
        past: Tensor | None,
        memory: tuple[Tensor, ...],
        source_bias: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Next-token logits, and the new tokens' keys and values.

        `bias` says which tokens see which, so all the beams of a search share one cache.
        """
        ids, positions = tokens.unbind(-1)
        x = self.norm(self.words(ids) + self.positions(positions))
        cached = () if past is None else past.split(self.width, -1)
        present = []
        for index, layer in enumerate(self.layers):
            own = slice(2 * index, 2 * index + 2)
            x, key, value = layer(x, bias, cached[own] or None, memory[own], source_bias)
            present += [key, value]
        return self.out(x), torch.cat(present, -1)


class Summarizer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        words = nn.Embedding(config.vocabulary, config.width)
        self.encoder, self.decoder = Encoder(config, words), Decoder(config, words)
