"""The frozen BART, and its soft prompts."""

import json
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor
from turnstate._native import SummaryFeaturizer

from turnstate_train.summarizer import base
from turnstate_train.summarizer.model import Summarizer

VOCABULARY, PROMPT_TOKENS, SUMMARY_TOKENS = 16_384, 100, 384
TAGS = {"[USER]": "ĠUser", "[SYSTEM]": "ĠAgent", "[SEP]": "ĠTranscript"}
"""A frozen model cannot learn new embeddings, so each tag borrows a capitalised word's."""
ENDING = ".safetensors"


def pretrained(name: str | None) -> tuple[Summarizer, str]:
    """Every layer, and the commonest tokens of lower-case text, which is all that it is given."""
    checkpoint = base.Checkpoint(name or base.BASE)
    # BART numbers its tokens from the commonest down.
    ids = checkpoint.tokenizer["model"]["vocab"]
    plain = (it for it in sorted(ids, key=ids.get) if not any("A" <= c <= "Z" for c in it))
    tokenizer = base.trimmed(checkpoint.tokenizer, plain, VOCABULARY - len(TAGS))
    tokens = [*tokenizer["model"]["vocab"], *TAGS.values()]
    for tag in TAGS:
        tokenizer["model"]["vocab"][tag] = len(tokenizer["model"]["vocab"])
    model = checkpoint.model(tokens, None, None, checkpoint.positions, SUMMARY_TOKENS)
    return model.requires_grad_(False), json.dumps(tokenizer, ensure_ascii=False)


def featurizer(model: Summarizer, tokenizer: str) -> SummaryFeaturizer:
    return SummaryFeaturizer(tokenizer, model.config.source_tokens - PROMPT_TOKENS, True)


def fresh_prompt(model: Summarizer) -> Tensor:
    """The embeddings of some common tokens, as Lester et al. start theirs."""
    common = torch.randperm(min(5000, model.config.vocabulary), generator=torch.manual_seed(0))
    return model.encoder.words.weight[common[:PROMPT_TOKENS]].detach().float()


def prompt_bytes(prompt: Tensor) -> bytes:
    return save({"prompt": prompt.detach().half().contiguous()})


def read_prompt(path: Path) -> Tensor:
    return load(path.read_bytes())["prompt"].float()
