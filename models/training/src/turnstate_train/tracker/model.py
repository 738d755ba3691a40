"""The network: a BERT body over packed turns, and a head that reads the schema as its input."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from turnstate_train.layers import HIDDEN, EncoderLayer, FeedForward, SelfAttention, attend

# Sizes of the tables that the Rust side indexes: Segment, Kind, Status, feature and Tag.
SEGMENTS, KINDS, STATUSES, FEATURES, TAGS = 7, 13, 4, 32, 3
SLOPES = (4.0, 2.0, 1.0, 0.5)


@dataclass(frozen=True)
class Config:
    vocabulary: int
    width: int = 384
    heads: int = 12
    inner: int = 1536
    layers: int = 6
    local_layers: int = 2
    """The first layers see only their own turn, and so need no cache."""
    positions: int = 176
    window: int = 128
    head_width: int = 256
    head_heads: int = 4

    @property
    def cache_width(self) -> int:
        return 2 * self.width * (self.layers - self.local_layers)


class Body(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.words = nn.Embedding(config.vocabulary, width).requires_grad_(False)
        self.positions = nn.Embedding(config.positions, width)
        self.segments = nn.Embedding(SEGMENTS, width)
        self.norm = nn.LayerNorm(width, 1e-12)
        self.layers = nn.ModuleList(
            EncoderLayer(width, config.heads, config.inner, 1e-12) for _ in range(config.layers)
        )
        self.slopes = [SLOPES[head % len(SLOPES)] for head in range(config.heads)]

    def forward(
        self, tokens: Tensor, distances: Tensor, past: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """Each token's last state beside its first, and the keys and values to cache."""
        ids, positions, segments = tokens.unbind(-1)
        embedded = self.norm(self.words(ids) + self.positions(positions) + self.segments(segments))
        if torch.is_autocast_enabled(tokens.device.type):
            embedded, distances = embedded.bfloat16(), distances.bfloat16()
        own = distances if past is None else distances[:, :, past.shape[1] :]
        local = own.unsqueeze(1).sign() * -HIDDEN
        history = distances.unsqueeze(1) * -distances.new_tensor(self.slopes).view(-1, 1, 1)
        cached = [] if past is None else list(past.float().split(self.config.width, -1))
        x, present = embedded, []
        for index, layer in enumerate(self.layers):
            if index < self.config.local_layers:
                x, _, _ = layer(x, local)
            else:
                x, key, value = layer(
                    x, history, (cached.pop(0), cached.pop(0)) if cached else None
                )
                present += [key, value]
        return torch.cat((x, embedded), -1), present


class Reading(nn.Module):
    """Rows attend over the turn's tokens."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.feed = FeedForward(width, 2 * width)
        # A row starts out drawn to the words of its own description, which carries over to
        # schemas that training never saw.
        with torch.no_grad():
            self.query.weight.copy_(torch.eye(width) * 0.8)
            self.key_value.weight[:width].copy_(torch.eye(width) * 0.8)

    def forward(self, rows: Tensor, vectors: Tensor, bias: Tensor) -> Tensor:
        key, value = self.key_value(vectors).split(self.out.in_features, -1)
        rows = rows + self.out(attend(self.query(self.norm(rows)), key, value, bias, self.heads))
        out: Tensor = rows + self.feed(self.feed_norm(rows))
        return out


class Head(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, heads = config.head_width, config.head_heads
        self.width = width
        self.project = nn.Linear(2 * config.width, width + TAGS)
        self.project_norm, self.row_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.kinds, self.statuses = nn.Embedding(KINDS, width), nn.Embedding(STATUSES, width)
        self.first, self.second = Reading(width, heads), Reading(width, heads)
        self.confer_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.confer = SelfAttention(width, heads)
        self.same_domain = nn.Parameter(torch.linspace(0.0, 6.0, heads).view(-1, 1, 1))
        self.out = nn.Linear(width, width + FEATURES)
        self.key = nn.Linear(width, width)
        nn.init.zeros_(self.key.weight)
        nn.init.zeros_(self.key.bias)
        nn.init.normal_(self.kinds.weight, std=0.2)
        nn.init.normal_(self.statuses.weight, std=0.2)

    def read(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's vector, and its span tag logits."""
        vectors, tags = self.project(states).split([self.width, TAGS], -1)
        return self.project_norm(vectors), tags

    def forward(
        self, vectors: Tensor, padding: Tensor, rows: Tensor, row_ids: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's query, key and priors, given one turn's token vectors."""
        described = rows
        kinds, statuses, domains = row_ids.unbind(-1)
        rows = self.row_norm(rows) + (self.kinds(kinds) + self.statuses(statuses)).to(rows.dtype)
        to_tokens = (padding.float() * -HIDDEN)[:, None, None].expand(-1, -1, rows.shape[1], -1)
        together = (domains[:, None, :, None] == domains[:, None, None, :]).float()
        to_rows = together * self.same_domain + ((kinds == 0).float() * -HIDDEN)[:, None, None]
        rows = self.first(rows, vectors, to_tokens)
        # Rows confer, so that "from Ely" tells the destination that Ely is taken.
        rows = rows + self.confer(self.confer_norm(rows), to_rows)[0]
        rows = self.norm(self.second(rows, vectors, to_tokens))
        queries, priors = self.out(rows).split([self.width, FEATURES], -1)
        # A key has read the turn too: after "from the hotel", the hotel's name offers itself.
        return queries * (2 * self.width) ** -0.5, described + self.key(rows), priors * 2


class Tracker(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.body = Body(config)
        self.head = Head(config)

    def forward(
        self, tokens: Tensor, distances: Tensor, past: Tensor, rows: Tensor, row_ids: Tensor
    ) -> tuple[Tensor, ...]:
        """The served graph: one pass over new tokens. `docs/bundles.md` gives its signature."""
        states, present = self.body(tokens, distances, past)
        vectors, tags = self.head.read(states)
        decided = self.head(vectors, tokens[..., 0] == 0, rows, row_ids)
        return torch.cat(present, -1).half(), vectors, tags, *decided
