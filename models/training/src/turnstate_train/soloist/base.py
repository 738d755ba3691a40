"""Reads a GPT-2 checkpoint folder, in today's layout or in that of the original SOLOIST."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import ByteLevelBPETokenizer
from turnstate import TurnstateError

from turnstate_train.pretrained import download
from turnstate_train.soloist.model import Config, Gpt

BASE = "openai-community/gpt2"
LAYER_PARTS = {
    "attention_norm": "ln_1",
    "attention.qkv": "attn.c_attn",
    "attention.out": "attn.c_proj",
    "feed_norm": "ln_2",
    "feed.up": "mlp.c_fc",
    "feed.down": "mlp.c_proj",
}


def tokenizer(folder: Path) -> str:
    if (folder / "tokenizer.json").exists():
        return (folder / "tokenizer.json").read_text("utf-8")
    built = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    if (folder / "added_tokens.json").exists():
        added = json.loads((folder / "added_tokens.json").read_text("utf-8"))
        built.add_special_tokens(sorted(added, key=added.get))
    return str(built.to_str())


def pretrained(name: str | None) -> tuple[Gpt, str]:
    """The frozen model, and its `tokenizer.json`."""
    folder = download(name or BASE)
    gpt = json.loads((folder / "config.json").read_text("utf-8"))
    if "n_embd" not in gpt or gpt.get("activation_function", "gelu_new") != "gelu_new":
        raise TurnstateError(f"{name} is not a GPT-2 checkpoint")
    if (folder / "model.safetensors").exists():
        stored = load_file(folder / "model.safetensors")
    else:
        stored = torch.load(folder / "pytorch_model.bin", "cpu")
    weights = {key.removeprefix("transformer."): value.float() for key, value in stored.items()}
    words = weights["wte.weight"]
    config = Config(
        vocabulary=len(words),
        positions=gpt["n_positions"],
        width=gpt["n_embd"],
        heads=gpt["n_head"],
        inner=gpt.get("n_inner") or 4 * gpt["n_embd"],
        layers=gpt["n_layer"],
        eps=gpt["layer_norm_epsilon"],
    )
    parts = {"body.norm": "ln_f"} | {
        f"body.layers.{index}.{ours}": f"h.{index}.{theirs}"
        for index in range(config.layers)
        for ours, theirs in LAYER_PARTS.items()
    }
    # GPT-2 stores its matrices the other way round from nn.Linear.
    state = {
        f"{ours}.{kind}": weights[f"{theirs}.{kind}"].t().contiguous()
        for ours, theirs in parts.items()
        for kind in ("weight", "bias")
    }
    state |= {"body.words": words, "body.positions": weights["wpe.weight"]}
    state |= {"head.0.weight": words, "head.0.bias": torch.zeros(len(words))}
    with torch.device("meta"):
        model = Gpt(config)
    model.load_state_dict(state, assign=True)
    return model.requires_grad_(False).eval(), tokenizer(folder)
