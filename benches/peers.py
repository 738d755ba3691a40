"""Times turnstate beside its peers, alternating on the same turns and threads.

The peers are not fine-tuned, so each is made to write as many tokens as the reference has.
turnstate runs through its Python binding, and its times include that layer.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ctranslate2
from transformers import AutoTokenizer
from turnstate import Engine
from turnstate._native import read_dialogues

T5, BART = "google-t5/t5-small", "facebook/bart-base"


class Peer:
    """A sequence-to-sequence model in CTranslate2, in int8, with greedy search."""

    def __init__(self, name: str, cache: Path, threads: int) -> None:
        folder = cache / name
        if not (folder / "model.bin").exists():
            ctranslate2.converters.TransformersConverter(name).convert(
                str(folder), quantization="int8", force=True
            )
        self.model = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=threads)
        self.tokenizer = AutoTokenizer.from_pretrained(name)

    def length(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def write(self, source: str, length: int) -> None:
        tokens = self.tokenizer.convert_ids_to_tokens(self.tokenizer.encode(source))
        self.model.translate_batch(
            [tokens], beam_size=1, min_decoding_length=length, max_decoding_length=length
        )


class Clock:
    def __init__(self) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.times[name].append((time.perf_counter() - start) * 1e3)

    def compare(self, ours: str, theirs: str) -> None:
        for name in (ours, theirs):
            times = sorted(self.times[name])
            p99 = times[round((len(times) - 1) * 0.99)]
            print(f"{name:<46}{statistics.median(times):>10.2f}{p99:>10.2f}{len(times):>8}")
        ratio = statistics.median(self.times[theirs]) / statistics.median(self.times[ours])
        print(f"{'  ratio':<46}{ratio:>9.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="dialogues with states and summaries")
    parser.add_argument("--cache", type=Path, required=True, help="for the converted peers")
    parser.add_argument("--dialogues", type=int, default=60)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    engine, clock = Engine(threads=args.threads), Clock()
    t5, bart = (Peer(name, args.cache, args.threads) for name in (T5, BART))
    engine.load_summarizer()
    for _, line in read_dialogues(args.data)[: args.dialogues]:
        dialogue, chat, history, turns = json.loads(line), engine.conversation(), "", []
        for message in dialogue["messages"]:
            history += f"{message['role']}: {message['content']} "
            if message["role"] != "user":
                chat.push(message)
                continue
            with clock("a turn, turnstate"):
                chat.user(message["content"])
            slots = message["state"].items()
            state = "; ".join(
                f"{d} " + ", ".join(f"{s} {v}" for s, v in own.items()) for d, own in slots
            )
            turns.append((history, t5.length(state)))
        for source, length in turns:
            with clock("a turn, T5-small writing the state"):
                t5.write(source, length)
        with clock("a summary, turnstate"):
            chat.summary()
        length = bart.length(dialogue["summary"])
        with clock("a summary, BART-base"):
            bart.write(history, length)
    print(f"{f'{args.threads} thread(s)':<46}{'p50 ms':>10}{'p99 ms':>10}{'runs':>8}")
    clock.compare("a turn, turnstate", "a turn, T5-small writing the state")
    clock.compare("a summary, turnstate", "a summary, BART-base")


if __name__ == "__main__":
    main()
