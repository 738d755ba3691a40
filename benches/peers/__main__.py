"""Times turnstate beside its peers, alternating on the same dialogues and threads."""

import argparse
import os
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from benches import plot
from benches.peers import accuracy, convert, dialogues, llama, ours
from benches.peers.worker import Worker
from benches.table import figure, percentile, show
from turnstate_train.pretrained import download

T5, BART = "google-t5/t5-small", "facebook/bart-base"
BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
SAPT_BEAMS = 6

Entry = tuple[str, str, str, dict[str, Any]]
"""A key, a name, a class, and its options. Each of ours comes before its peers."""


def entries(args: argparse.Namespace) -> Iterator[Entry]:
    t5, bart = (convert.converted(it, args.cache, convert.for_ctranslate2) for it in (T5, BART))
    bert = convert.converted(BERT, args.cache, convert.bert_for_onnx_runtime)
    yield "turn", "**A turn, embedded tracker**", "ours:Turns", {}
    yield "t5", "T5-small writing the state, CTranslate2 int8", "writers:States", {"folder": t5}
    yield "bert", "BERT-base over the history, ONNX Runtime int8", "bert:Passes", {"folder": bert}
    if args.soloist:
        yield "soloist", "**A turn, SOLOIST**", "ours:Turns", {"model": args.soloist}
        precision = "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
        name = f"GPT-2, a pass for each value, Transformers {args.precision or precision}"
        options = {"folder": download(GPT2), "precision": args.precision or precision}
        yield "transformers", name, "gpt2:Prompts", options
    if args.soloist and args.llama:
        driver = convert.llama_driver(args.llama, args.cache)
        folder = convert.converted(GPT2, args.cache, convert.gpt2_for_llama)
        name = f"GPT-2, cached and batched, llama.cpp Q8 (built with {llama.features(driver)})"
        yield "llama", name, "llama:Prompts", {"folder": folder, "driver": driver}
    yield "summary", "**A summary, embedded model**", "ours:Summaries", {}
    yield "greedy", "BART-base, greedy, CTranslate2 int8", "writers:Summaries", {"folder": bart}
    if args.sapt:
        options = {"summarizer": args.sapt, "beams": SAPT_BEAMS}
        yield "sapt", f"**A summary, SAPT, {SAPT_BEAMS} beams**", "ours:Summaries", options
        name = f"BART-base, {SAPT_BEAMS} beams, CTranslate2 int8"
        yield "beams", name, "writers:Summaries", {"folder": bart, "beams": SAPT_BEAMS}


def rows(workers: list[Worker]) -> Iterator[list[str | float]]:
    own = 0.0
    for worker in workers:
        p50, p99 = (percentile(worker.times, share) for share in (0.5, 0.99))
        is_ours = worker.name.startswith("**")
        own = p50 if is_ours else own
        ratio, rate = "" if is_ours else f"{p50 / own:.1f}x", 1e3 / statistics.mean(worker.times)
        yield [worker.name, p50, p99, ratio, rate, worker.start_up, worker.stop()]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="dialogues with states and summaries")
    parser.add_argument("--cache", type=Path, required=True, help="for the converted peers")
    parser.add_argument("--soloist", type=Path, help="its bundle")
    parser.add_argument("--sapt", type=Path, help="its bundle")
    parser.add_argument("--llama", type=Path, help="where llama.cpp's include and lib are")
    parser.add_argument("--precision", help="Transformers' [default: bfloat16 if the CPU has it]")
    parser.add_argument("--dialogues", type=int, default=30)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--plot",
        nargs=3,
        type=Path,
        metavar=("PROGRAM", "DATA_2_4", "SVG"),
        help="if the data is MultiWOZ's test set: turnstate, the 2.4 labels, and the file to draw",
    )
    return parser.parse_args()


def main() -> None:
    args = arguments()
    work = dialogues.read(args.data, args.dialogues)
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(args.threads))
    workers = {
        key: Worker(name, contender, work[-1], options | {"threads": args.threads})
        for key, name, contender, options in list(entries(args))
    }
    for dialogue in tqdm(work, leave=False, disable=None):
        for worker in workers.values():
            worker.run(dialogue)
    turns = len(workers["turn"].times)
    title = f"{len(work)} dialogues, {turns} turns, {args.threads} thread(s)"
    head = [title, "p50 ms", "p99 ms", "Ratio at p50", "Calls a second", "Start-up ms", "Peak MB"]
    show(head, rows(list(workers.values())))

    models = {"The embedded tracker": None} | ({"SOLOIST": args.soloist} if args.soloist else {})
    shares = {name: ours.share_outside_graphs(work, model=it) for name, it in models.items()}
    head = ["A turn through Python", "Outside the graph"]
    show(head, ([name, f"{figure(share)}%"] for name, share in shares.items()))
    if args.plot:
        program, labels, file = args.plot
        times = {key: percentile(worker.times, 0.5) for key, worker in workers.items()}
        plot.draw(accuracy.panels(program, args.soloist, [args.data, labels], times), file)


if __name__ == "__main__":
    main()
