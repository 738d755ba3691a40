"""What every contender is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

VALUE_PROMPT = " belief states: value =", " {}, slot ="
"""SOLOIST's, as the words that every value shares and those that follow."""
GPT2_POSITIONS = 1024


@dataclass(frozen=True)
class Turn:
    assistant: str
    user: str
    text: str
    """Both, as a language model reads them."""
    history: str
    """The text of the turns so far, with this one's."""
    state: str
    values: list[str]
    """What turnstate's extractor finds in the turn."""


@dataclass(frozen=True)
class Dialogue:
    turns: list[Turn]
    summary: str


Calls = Iterator[Callable[[], object]]


class Contender(Protocol):
    def calls(self, dialogue: Dialogue) -> Calls:
        """The calls to time. Whatever it does between them is not timed."""
