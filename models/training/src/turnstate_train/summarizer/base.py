"""Reads a pretrained BART, whole or shrunk to some of its layers and tokens."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from turnstate import TurnstateError

from turnstate_train.data.dialogues import Json
from turnstate_train.layers import copy_weights
from turnstate_train.pretrained import download
from turnstate_train.summarizer.model import Config, Summarizer

BASE = "facebook/bart-base"
ENCODER_LAYERS, DECODER_LAYERS, VOCABULARY = 3, 2, 6144
SOURCE_TOKENS, SUMMARY_TOKENS = 512, 256
POSITION_OFFSET = 2
"""BART's position table starts with two unused rows."""
TABLES = ("shared.weight", "embed_tokens.weight")
PARTS = {
    "attention.qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention.out": ["self_attn.out_proj"],
    "attention_norm": ["self_attn_layer_norm"],
    "feed.up": ["fc1"],
    "feed.down": ["fc2"],
    "feed_norm": ["final_layer_norm"],
}
DECODER_PARTS = PARTS | {
    "query": ["encoder_attn.q_proj"],
    "out": ["encoder_attn.out_proj"],
    "source_norm": ["encoder_attn_layer_norm"],
}


def trimmed(tokenizer: Json, wanted: Iterable[str], size: int) -> Json:
    """A byte-level BPE with as many of the `wanted` tokens as fit. It can still write any text."""
    model = tokenizer["model"]
    merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    halves = {left + right: (left, right) for left, right in merges}
    added = [
        token | {"normalized": False} for token in tokenizer["added_tokens"] if token["id"] < 4
    ]
    kept = dict.fromkeys(token["content"] for token in added)
    kept |= dict.fromkeys(token for token in model["vocab"] if len(token) == 1)

    def parts(token: str) -> list[str]:
        return [] if token in kept else [token, *(p for half in halves[token] for p in parts(half))]

    for token in filter(halves.__contains__, wanted):
        if len(kept) + len(parts(token)) <= size:
            kept |= dict.fromkeys(parts(token))
    vocabulary = {token: index for index, token in enumerate(kept)}
    merges = [pair for pair in merges if {*pair, "".join(pair)} <= kept.keys()]
    return tokenizer | {
        "model": model | {"vocab": vocabulary, "merges": merges},
        "added_tokens": added,
        "post_processor": None,
    }


def spread(count: int | None, total: int) -> list[int]:
    """`count` of `total` layers, evenly spaced from the first to the last, or all of them."""
    count = count or total
    return [round(index * (total - 1) / max(count - 1, 1)) for index in range(count)]


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.folder = download(name)
        self.config = json.loads((self.folder / "config.json").read_text("utf-8"))
        if self.config.get("model_type") != "bart" or self.config.get("scale_embedding"):
            raise TurnstateError(f"{name} is not a BART checkpoint")
        self.tokenizer: Json = json.loads((self.folder / "tokenizer.json").read_text("utf-8"))
        self.positions: int = self.config["max_position_embeddings"]

    def words(self) -> list[str]:
        """The words in lower case that are whole tokens."""
        tokens = self.tokenizer["model"]["vocab"]
        return [token[1:] for token in tokens if re.fullmatch("Ġ[a-z]{3,}", token)]

    def model(
        self,
        tokens: Sequence[str],
        encoder_layers: int | None,
        decoder_layers: int | None,
        source_tokens: int,
        summary_tokens: int,
    ) -> Summarizer:
        """With the embeddings of `tokens`, and that many layers or all of them."""
        bart = self.config
        encoder = spread(encoder_layers, bart["encoder_layers"])
        decoder = spread(decoder_layers, bart["decoder_layers"])
        sizes = (bart[name] for name in ("d_model", "encoder_attention_heads", "encoder_ffn_dim"))
        width, heads, inner = sizes
        depths, lengths = (len(encoder), len(decoder)), (source_tokens, summary_tokens)
        model = Summarizer(Config(len(tokens), width, heads, inner, *depths, *lengths))
        stored = load_file(self.folder / "model.safetensors")
        weights = {name.removeprefix("model."): it for name, it in stored.items()}
        parts = {
            "encoder.memory": [
                f"decoder.layers.{i}.encoder_attn.{x}_proj" for i in decoder for x in "kv"
            ]
        }
        for side, layers, names in (
            ("encoder", encoder, PARTS),
            ("decoder", decoder, DECODER_PARTS),
        ):
            parts[f"{side}.norm"] = [f"{side}.layernorm_embedding"]
            for index, layer in enumerate(layers):
                for ours, theirs in names.items():
                    parts[f"{side}.layers.{index}.{ours}"] = [
                        f"{side}.layers.{layer}.{part}" for part in theirs
                    ]
            positions = model.get_parameter(f"{side}.positions.weight")
            positions.data.copy_(
                weights[f"{side}.embed_positions.weight"][POSITION_OFFSET:][: len(positions)]
            )
        copy_weights(model, weights, parts)
        # Tied tables are stored once, under any one of their names.
        table = next(it for name, it in weights.items() if name.endswith(TABLES))
        with torch.no_grad():
            model.encoder.words.weight.copy_(
                table[[self.tokenizer["model"]["vocab"][it] for it in tokens]]
            )
        return model


def pretrained(checkpoint: Checkpoint, texts: Iterable[str]) -> tuple[Summarizer, str]:
    """A BART shrunk for `texts`, and its `tokenizer.json`."""
    whole = Tokenizer.from_str(json.dumps(checkpoint.tokenizer))
    counts = Counter(token for text in texts for token in whole.encode(" " + text.lower()).tokens)
    tokenizer = trimmed(checkpoint.tokenizer, (it for it, _ in counts.most_common()), VOCABULARY)
    tokens = list(tokenizer["model"]["vocab"])
    model = checkpoint.model(tokens, ENCODER_LAYERS, DECODER_LAYERS, SOURCE_TOKENS, SUMMARY_TOKENS)
    return model, json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
