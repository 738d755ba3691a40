"""Starts a tracker from a pretrained BERT encoder."""

import json
import re

import torch
from safetensors.torch import load_file

from turnstate_train.layers import copy_weights
from turnstate_train.pretrained import download
from turnstate_train.tracker.model import Config, Tracker

BASE = "sentence-transformers/all-MiniLM-L6-v2"
LAYER_PARTS = {
    "attention.qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention.out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "feed.up": ["intermediate.dense"],
    "feed.down": ["output.dense"],
    "feed_norm": ["output.LayerNorm"],
}
SPECIAL = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
# Placeholders and other scripts go, which brings the bundle under 25 MB.
KEPT_TOKEN = re.compile(r"(?!\[unused)(##)?[\x21-\x7e£€¥₹°½]+")


def pretrained(name: str) -> tuple[Tracker, str]:
    """A tracker with a pretrained body and a new head, and its `tokenizer.json`."""
    folder = download(name)
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    old_ids = tokenizer["model"]["vocab"]
    kept = [token for token in sorted(old_ids, key=old_ids.get) if KEPT_TOKEN.fullmatch(token)]
    new_ids = {token: index for index, token in enumerate(kept)}
    tokenizer["model"]["vocab"] = new_ids
    tokenizer["added_tokens"] = [
        token | {"id": new_ids[token["content"]]}
        for token in tokenizer["added_tokens"]
        if token["content"] in SPECIAL
    ]
    tokenizer |= {"post_processor": None, "padding": None, "truncation": None}

    bert = json.loads((folder / "config.json").read_text("utf-8"))
    config = Config(
        vocabulary=len(kept),
        width=bert["hidden_size"],
        heads=bert["num_attention_heads"],
        inner=bert["intermediate_size"],
        layers=bert["num_hidden_layers"],
    )
    model = Tracker(config)
    weights = {
        k.removeprefix("bert."): v for k, v in load_file(folder / "model.safetensors").items()
    }
    parts = {
        f"layers.{index}.{ours}": [f"encoder.layer.{index}.{part}" for part in theirs]
        for index in range(config.layers)
        for ours, theirs in LAYER_PARTS.items()
    }
    copy_weights(model.body, weights, parts | {"norm": ["embeddings.LayerNorm"]})
    with torch.no_grad():
        rows = [old_ids[token] for token in kept]
        model.body.words.weight.copy_(weights["embeddings.word_embeddings.weight"][rows])
        positions = weights["embeddings.position_embeddings.weight"]
        model.body.positions.weight.copy_(positions[: config.positions])
        segments = model.body.segments.weight.normal_(std=0.01)
        segments += weights["embeddings.token_type_embeddings.weight"][0]
    return model, json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
