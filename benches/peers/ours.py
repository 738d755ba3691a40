"""turnstate, through its Python binding."""

import ctypes
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from turnstate import Engine, _native

from benches.peers.workload import Calls, Dialogue


class Turns:
    def __init__(self, **options: Any) -> None:
        self.engine = Engine(**options)

    def calls(self, dialogue: Dialogue) -> Calls:
        self.chat = self.engine.conversation()
        for turn in dialogue.turns:
            if turn.assistant:
                self.chat.assistant(turn.assistant)
            yield partial(self.chat.user, turn.user)


class Summaries(Turns):
    def calls(self, dialogue: Dialogue) -> Calls:
        for call in super().calls(dialogue):
            call()
        yield self.chat.summary


def share_outside_graphs(dialogues: Sequence[Dialogue], **options: Any) -> float:
    """The percentage of turns' time that is not spent in ONNX Runtime."""
    in_graphs = ctypes.CDLL(_native.__file__).turnstate_seconds_in_graphs
    in_graphs.restype = ctypes.c_double
    turns = Turns(**options)
    total, before = 0.0, in_graphs()
    for call in (call for dialogue in dialogues for call in turns.calls(dialogue)):
        start = time.perf_counter()
        call()
        total += time.perf_counter() - start
    return float(100 * (1 - (in_graphs() - before) / total))
