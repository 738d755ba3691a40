"""Times the command line, and reads its peak memory. It needs Linux."""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benches.table import percentile, show

FIRST = {"messages": [{"role": "user", "content": "A train to Ely"}]}
STARTS, ROUNDS, TRACKED, SUMMARIES = 21, 3, 400, 100

Row = list[str | float]


def run(*command: str | Path) -> tuple[float, float]:
    """Milliseconds, and peak megabytes. The peak is never under this process's own."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return (time.perf_counter() - start) * 1e3, usage.ru_maxrss * 1024e-6


def rows(program: Path, lines: list[str], large: bool, file: Path) -> Iterator[Row]:
    file.write_text(json.dumps(FIRST))
    times, peaks = zip(*(run(program, "track", file) for _ in range(STARTS)), strict=True)
    yield ["Process start to the first state", percentile(times, 0.5), "", "", max(peaks)]

    def compare(name: str, own: list[str], threads: list[int], rounds: int) -> Iterator[Row]:
        """The best of each count of threads, which take turns."""
        with file.open("w", encoding="utf-8") as out:
            out.writelines(own)
        runs = [
            [run(program, name, "--threads", str(count), file) for count in threads]
            for _ in range(rounds)
        ]
        best = [min(each) for each in zip(*runs, strict=True)]
        for count, (spent, peak) in zip(threads, best, strict=True):
            gain = f"{best[0][0] / spent:.2f}x" if count > threads[0] else ""
            work = f"`{name} --threads {count}`, {len(own):,} dialogues"
            yield [work, spent, len(own) / spent * 1e3, gain, peak]

    yield from compare("track", lines[:TRACKED], [1, 2], ROUNDS)
    for copies in (1, 10) if large else ():
        yield from compare("track", lines * copies, [2], 1)
    yield from compare("summarize", lines[:SUMMARIES], [1, 2], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="dialogue JSONL")
    parser.add_argument("--program", type=Path, required=True, help="the turnstate command")
    parser.add_argument("--large", action="store_true", help="also track the file, and ten copies")
    args = parser.parse_args()
    with (gzip.open if args.data.suffix == ".gz" else open)(args.data, "rt", encoding="utf-8") as f:
        lines = [line.strip() + "\n" for line in f if line.strip()]
    head = ["Command line", "ms", "Dialogues a second", "Against 1 thread", "Peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        show(head, rows(args.program, lines, args.large, Path(folder, "dialogues.jsonl")))


if __name__ == "__main__":
    main()
