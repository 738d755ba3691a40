"""T5 and BART in CTranslate2, in int8.

They are not fine-tuned, so each is made to write as many tokens as the reference has.
"""

import sys
from functools import partial
from pathlib import Path

from tokenizers import Tokenizer

from benches.peers.workload import Calls, Dialogue

MOST_TOKENS = 1024


class States:
    def __init__(self, folder: Path, threads: int, beams: int = 1) -> None:
        # Only its converters want these, and they would add seconds and hundreds of megabytes.
        sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
        import ctranslate2

        self.model = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=threads)
        self.tokenizer, self.beams = Tokenizer.from_file(str(folder / "tokenizer.json")), beams
        self.tokenizer.enable_truncation(MOST_TOKENS, direction="left")

    def write(self, source: str, length: int) -> None:
        self.model.translate_batch(
            [self.tokenizer.encode(source).tokens],
            beam_size=self.beams,
            min_decoding_length=length,
            max_decoding_length=length,
        )

    def calls(self, dialogue: Dialogue) -> Calls:
        for turn in dialogue.turns:
            yield partial(self.write, turn.history, len(self.tokenizer.encode(turn.state)))


class Summaries(States):
    def calls(self, dialogue: Dialogue) -> Calls:
        length = len(self.tokenizer.encode(dialogue.summary))
        yield partial(self.write, dialogue.turns[-1].history, length)
