"""Runs each contender in a process of its own, so that its start-up and its memory are its own."""

import pickle
import pkgutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from benches.peers.workload import Contender, Dialogue


class Worker:
    def __init__(self, name: str, contender: str, first: Dialogue, options: dict[str, Any]) -> None:
        """`contender` is MODULE:CLASS. Start-up runs from process start to the first result."""
        start, self.name = time.perf_counter(), name
        command = [sys.executable, "-m", __name__]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.ask((contender, options, replace(first, turns=first.turns[:1])))
        self.start_up = (time.perf_counter() - start) * 1e3
        self.times: list[float] = []
        self.ask(first)

    def ask(self, request: object) -> list[float]:
        assert self.process.stdin and self.process.stdout
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        try:
            return list(pickle.load(self.process.stdout))
        except EOFError:
            raise SystemExit(f"{self.name} stopped") from None

    def run(self, dialogue: Dialogue) -> None:
        self.times += self.ask(dialogue)

    def stop(self) -> float:
        """Its peak memory in megabytes. It needs Linux."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.process.communicate(pickle.dumps(None))
        return int(status.split("VmHWM:")[1].split()[0]) * 1024e-6


def serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    name, options, dialogue = pickle.load(sys.stdin.buffer)
    contender: Contender = pkgutil.resolve_name(f"benches.peers.{name}")(**options)
    while dialogue:
        times = []
        for call in contender.calls(dialogue):
            start = time.perf_counter()
            call()
            times.append((time.perf_counter() - start) * 1e3)
        pickle.dump(times, replies)
        replies.flush()
        dialogue = pickle.load(sys.stdin.buffer)


if __name__ == "__main__":
    serve()
