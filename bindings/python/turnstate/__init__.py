"""On-device dialogue state tracking and summaries."""

from turnstate._api import Conversation, Engine
from turnstate._native import TurnstateError
from turnstate._results import (
    Change,
    Conflict,
    Skeleton,
    SkeletonTurn,
    Source,
    State,
    Summary,
    Update,
)

__all__ = [
    "Change",
    "Conflict",
    "Conversation",
    "Engine",
    "Skeleton",
    "SkeletonTurn",
    "Source",
    "State",
    "Summary",
    "TurnstateError",
    "Update",
]
