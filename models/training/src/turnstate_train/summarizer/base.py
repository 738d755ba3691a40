"""Shrinks a pretrained BART: some of its layers, and the tokens that dialogues use."""

import json
from collections import Counter
from collections.abc import Iterable

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from turnstate_train.data.dialogues import Json
from turnstate_train.layers import copy_weights
from turnstate_train.pretrained import download
from turnstate_train.summarizer.model import Config, Summarizer

BASE = "facebook/bart-base"
ENCODER_LAYERS, DECODER_LAYERS, VOCABULARY = 3, 2, 6144
POSITION_OFFSET = 2
"""BART's position table starts with two unused rows."""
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


def trimmed(tokenizer: Json, texts: Iterable[str]) -> Json:
    """A byte-level BPE of the commonest tokens in `texts`. It can still write any text."""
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

    whole = Tokenizer.from_str(json.dumps(tokenizer))
    counts = Counter(token for text in texts for token in whole.encode(" " + text.lower()).tokens)
    for token, _ in counts.most_common():
        if len(kept) + len(parts(token)) <= VOCABULARY:
            kept |= dict.fromkeys(parts(token))
    vocabulary = {token: index for index, token in enumerate(kept)}
    merges = [pair for pair in merges if {*pair, "".join(pair)} <= kept.keys()]
    return tokenizer | {
        "model": model | {"vocab": vocabulary, "merges": merges},
        "added_tokens": added,
        "post_processor": None,
    }


def spread(count: int, total: int) -> list[int]:
    """`count` of `total` layers, evenly spaced from the first to the last."""
    return [round(index * (total - 1) / (count - 1)) for index in range(count)]


def pretrained(name: str, texts: Iterable[str]) -> tuple[Summarizer, str]:
    """A shrunk BART and its `tokenizer.json`."""
    folder = download(name)
    original = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    tokenizer = trimmed(original, texts)
    bart = json.loads((folder / "config.json").read_text("utf-8"))
    config = Config(
        vocabulary=len(tokenizer["model"]["vocab"]),
        width=bart["d_model"],
        heads=bart["encoder_attention_heads"],
        inner=bart["encoder_ffn_dim"],
        encoder_layers=ENCODER_LAYERS,
        decoder_layers=DECODER_LAYERS,
    )
    model = Summarizer(config)
    weights = {
        k.removeprefix("model."): v for k, v in load_file(folder / "model.safetensors").items()
    }
    decoder_layers = spread(DECODER_LAYERS, bart["decoder_layers"])
    parts = {
        "encoder.memory": [
            f"decoder.layers.{i}.encoder_attn.{x}_proj" for i in decoder_layers for x in "kv"
        ]
    }
    for side, layers, names in (
        ("encoder", spread(ENCODER_LAYERS, bart["encoder_layers"]), PARTS),
        ("decoder", decoder_layers, DECODER_PARTS),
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
    with torch.no_grad():
        rows = [original["model"]["vocab"][token] for token in tokenizer["model"]["vocab"]]
        model.encoder.words.weight.copy_(weights["shared.weight"][rows])
    return model, json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
