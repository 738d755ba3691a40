"""GPT-2 in llama.cpp, in Q8. The history stays in its cache, and a turn is one batch."""

import ctypes
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tokenizers import Tokenizer

from benches.peers.workload import GPT2_POSITIONS, VALUE_PROMPT, Calls, Dialogue, Turn

MOST_VALUES, PROMPT_ROOM = 63, 64


def integers(values: Sequence[int]) -> ctypes.Array[ctypes.c_int]:
    return (ctypes.c_int * len(values))(*values)


def features(driver: Path) -> str:
    """The instructions that this build of llama.cpp can use."""
    describe = ctypes.CDLL(str(driver)).peer_features
    describe.restype = ctypes.c_char_p
    return ", ".join(it.split()[-3] for it in describe().decode().split("|") if "= 1" in it)


class Prompts:
    def __init__(self, folder: Path, driver: Path, threads: int) -> None:
        self.driver = ctypes.CDLL(str(driver))
        if self.driver.peer_open(bytes(folder / "model.gguf"), threads, MOST_VALUES + 1):
            raise SystemExit("llama.cpp cannot open the model")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.shared, self.cached = self.tokenizer.encode(VALUE_PROMPT[0]).ids, 0

    def ask(self, turn: Turn) -> list[int]:
        """The likeliest next token after each value's prompt."""
        text = self.tokenizer.encode(turn.text).ids[-GPT2_POSITIONS // 2 :]
        if self.cached + len(text) + PROMPT_ROOM > GPT2_POSITIONS:
            self.cached = 0
        values = turn.values[:MOST_VALUES]
        own = [self.tokenizer.encode(VALUE_PROMPT[1].format(value)).ids for value in values]
        parts, answers = [text, self.shared if own else [], *own], integers([0] * len(own))
        ids = integers([token for part in parts for token in part])
        if self.driver.peer_turn(self.cached, ids, integers([*map(len, parts)]), len(own), answers):
            raise SystemExit("llama.cpp cannot run the turn")
        self.cached += len(text)
        return list(answers)

    def calls(self, dialogue: Dialogue) -> Calls:
        self.cached = 0
        return (partial(self.ask, turn) for turn in dialogue.turns)
