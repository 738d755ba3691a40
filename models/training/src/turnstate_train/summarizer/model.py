"""BART, with its caches as inputs and outputs."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from turnstate_train.layers import EncoderLayer, FeedForward, SelfAttention, attend, by_head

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
        past: tuple[Tensor, ...],
        source: tuple[Tensor, Tensor],
        source_bias: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The output, and the keys and values of `past` and `x` together."""
        heads = self.attention.heads
        query, key, value = self.attention.qkv(x).split(x.shape[-1], -1)
        key, value = by_head(key, heads), by_head(value, heads)
        if past:
            key, value = torch.cat((past[0], key), 2), torch.cat((past[1], value), 2)
        x = self.attention_norm(x + self.attention.out(attend(query, key, value, bias, heads)))
        read = attend(self.query(x), *source, source_bias, heads)
        x = self.source_norm(x + self.out(read))
        return self.feed_norm(x + self.feed(x)), key, value


class Encoder(nn.Module):
    def __init__(self, config: Config, words: nn.Embedding) -> None:
        super().__init__()
        self.width, self.heads = config.width, config.heads
        self.words = words
        self.positions = nn.Embedding(config.source_tokens, config.width)
        self.norm = nn.LayerNorm(config.width, EPS)
        self.layers = nn.ModuleList(
            EncoderLayer(config.width, config.heads, config.inner, EPS)
            for _ in range(config.encoder_layers)
        )
        self.memory = nn.Linear(config.width, config.cache_width)

    def forward(
        self, tokens: Tensor, prompt: Tensor | None = None, bias: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The keys and the values that each decoder layer reads. `tokens` is ids and positions.

        A soft prompt takes the first positions.
        """
        ids, positions = tokens.unbind(-1)
        x = self.words(ids) + self.positions(positions)
        if prompt is not None:
            first = torch.arange(prompt.shape[1], device=prompt.device)
            x = torch.cat((prompt + self.positions(first), x), 1)
        x = self.norm(x)
        for layer in self.layers:
            x, _, _ = layer(x, bias)
        return tuple(by_head(part, self.heads) for part in self.memory(x).split(self.width, -1))


class Decoder(nn.Module):
    def __init__(self, config: Config, words: nn.Embedding) -> None:
        super().__init__()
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
        past: tuple[Tensor, ...],
        memory: tuple[Tensor, ...],
        source_bias: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """Next-token logits, then each layer's keys and values with the new tokens' added.

        `bias` says which tokens see which, so all the beams of a search share one cache.
        """
        ids, positions = tokens.unbind(-1)
        x = self.norm(self.words(ids) + self.positions(positions))
        present = []
        for index, layer in enumerate(self.layers):
            own = slice(2 * index, 2 * index + 2)
            x, key, value = layer(x, bias, past[own], memory[own], source_bias)
            present += [key, value]
        return self.out(x), *present


class Summarizer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        words = nn.Embedding(config.vocabulary, config.width)
        self.encoder, self.decoder = Encoder(config, words), Decoder(config, words)
