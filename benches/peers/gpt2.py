"""GPT-2 in Transformers, with a pass over the history for each value, as in the paper."""

from functools import partial
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import GPT2LMHeadModel, logging

from benches.peers.workload import GPT2_POSITIONS, VALUE_PROMPT, Calls, Dialogue, Turn


class Prompts:
    def __init__(self, folder: Path, threads: int, precision: str) -> None:
        torch.set_num_threads(threads)
        logging.disable_progress_bar()
        self.model = GPT2LMHeadModel.from_pretrained(folder, dtype=getattr(torch, precision)).eval()
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    @torch.inference_mode()
    def ask(self, turn: Turn) -> list[int]:
        """The likeliest next token after each value's prompt."""
        answers = []
        for value in turn.values:
            ids = self.tokenizer.encode(turn.history + "".join(VALUE_PROMPT).format(value)).ids
            tokens = torch.tensor([ids[-GPT2_POSITIONS:]])
            logits = self.model(tokens, use_cache=False, logits_to_keep=1).logits
            answers.append(int(logits.argmax()))
        return answers

    def calls(self, dialogue: Dialogue) -> Calls:
        return (partial(self.ask, turn) for turn in dialogue.turns)
