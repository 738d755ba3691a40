"""One pass of BERT-base over the history, with no heads: the least that TripPy or STAR does."""

from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benches.peers.workload import Calls, Dialogue

POSITIONS = 512


class Passes:
    def __init__(self, folder: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_mem_pattern = threads, False
        self.session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, disabled_optimizers=["SkipLayerNormFusion"]
        )
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_truncation(POSITIONS, direction="left")

    def read(self, history: str) -> object:
        ids = np.array([self.tokenizer.encode(history).ids], np.int32)
        return self.session.run(None, {"ids": ids, "segments": np.zeros_like(ids)})

    def calls(self, dialogue: Dialogue) -> Calls:
        return (partial(self.read, turn.history) for turn in dialogue.turns)
