"""What calls return."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

State = dict[str, dict[str, str | list[str]]]
"""A belief state: domain, then slot, then value."""


class Source(TypedDict):
    """Where a value was said: `text` is `content[start:end]` of that message."""

    message: int
    start: int
    end: int
    text: str


class Change(TypedDict):
    """A slot's new value, which is None if it was cleared."""

    domain: str
    slot: str
    value: str | list[str] | None
    previous: str | list[str] | None
    confidence: float
    source: NotRequired[Source]


class Conflict(TypedDict):
    """Several values for a slot that holds one."""

    domain: str
    slot: str
    values: list[str]


class Update(TypedDict):
    """What one user message changed and asked."""

    changes: list[Change]
    intents: dict[str, str]
    requested: dict[str, list[str]]
    missing: dict[str, list[str]]
    conflicts: NotRequired[list[Conflict]]


class SkeletonTurn(TypedDict):
    """A message, and how like the final state is to the one without it, from 0 to 1."""

    message: int
    role: str
    content: str
    similarity: float


class Skeleton(TypedDict):
    """The turns whose similarity is under the threshold."""

    turns: list[SkeletonTurn]
    threshold: float


@dataclass(frozen=True)
class Summary:
    """A summary. As a string it is its text."""

    text: str
    plain: bool
    """Some or all of it was built from the state by rule, not written by the model."""
    reduced: bool
    """The conversation was too long for the model to read whole."""

    def __str__(self) -> str:
        return self.text
