"""Engines and conversations."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, cast

from turnstate import _native
from turnstate._results import Skeleton, State, Summary, Update

StrPath = str | os.PathLike[str]
Entries = str | Iterable[str | Mapping[str, Any]]
"""CSV text, or values and `{"value", "synonyms"}` mappings."""


def _text(entries: Entries) -> str:
    return entries if isinstance(entries, str) else json.dumps(list(entries))


def _iso(day: date | None) -> str | None:
    return date.isoformat(day) if day else None


def _runtime() -> Path | None:
    """The C library in the `onnxruntime` package, unless ORT_DYLIB_PATH names another."""
    package = find_spec("onnxruntime")
    if os.environ.get("ORT_DYLIB_PATH") or package is None or package.origin is None:
        return None
    folder = Path(package.origin).parent / "capi"
    return min((*folder.glob("libonnxruntime.*"), *folder.glob("onnxruntime.dll")), default=None)


class Engine:
    """The models and a schema. Any number of threads can share one."""

    def __init__(
        self,
        *,
        schema: StrPath | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        model: StrPath | None = None,
        summarizer: StrPath | None = None,
        device: Literal["cpu", "cuda", "tensorrt", "auto"] = "cpu",
        threads: int = 1,
        beams: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`schema` is a file's path or its JSON. `model` and `summarizer` are bundle folders.

        `settings` replace those in the bundles' manifests.
        """
        paths = {"schema": schema, "model": model, "summarizer": summarizer, "runtime": _runtime()}
        options: dict[str, Any] = paths | {"device": device, "threads": threads, "beams": beams}
        options["settings"] = dict(settings or {})
        self._engine = _native.Engine(json.dumps(options, default=os.fspath))

    @property
    def device(self) -> str:
        """Where the tracker runs."""
        return self._engine.device()

    @property
    def domains(self) -> list[str]:
        """The names of the schema's domains."""
        return self._engine.domains()

    def with_entities(self, entity: str, entries: Entries) -> "Engine":
        """An engine that also knows these entries of an entity, and shares this one's models."""
        engine = copy.copy(self)
        engine._engine = self._engine.with_entities(entity, _text(entries))
        return engine

    def with_prompt(self, prompt: StrPath) -> "Engine":
        """An engine whose SAPT summariser reads another soft prompt, and shares this one's models.

        `prompt` is the name of one in the summariser's bundle, or a `.safetensors` file.
        """
        engine = copy.copy(self)
        engine._engine = self._engine.with_prompt(os.fspath(prompt))
        return engine

    def user_batch(self, turns: Iterable[tuple["Conversation", str]]) -> list[Update]:
        """Adds a user's message to each of many conversations. It applies to all or to none."""
        updates = self._engine.user_batch([(chat._chat, text) for chat, text in turns])
        return cast(list[Update], json.loads(updates))

    def conversation(
        self, *, domains: Sequence[str] | None = None, reference_date: date | None = None
    ) -> "Conversation":
        """Starts a conversation. Words such as "tomorrow" count from `reference_date`."""
        return Conversation(self._engine.conversation(domains, _iso(reference_date)))

    def restore(self, snapshot: bytes | bytearray | memoryview) -> "Conversation":
        """The conversation in a snapshot. The model may be newer, and the schema may have grown."""
        return Conversation(self._engine.restore(bytes(memoryview(snapshot))))

    def load_summarizer(self) -> None:
        """Loads the summariser now, so that the first summary is as quick as the rest."""
        self._engine.load_summarizer()


class Conversation:
    """One conversation, from `Engine.conversation`. A call applies wholly or not at all."""

    def __init__(self, native: _native.Conversation) -> None:
        self._chat = native

    def assistant(self, text: str) -> None:
        """Adds what the assistant said. It is read with the user's next message."""
        self.push({"role": "assistant", "content": text})

    def user(self, text: str) -> Update:
        """Adds what the user said, and returns what that changed."""
        return cast(Update, self.push({"role": "user", "content": text}))

    def push(self, message: Mapping[str, Any]) -> Update | None:
        """Adds a stored message of any role. Only a user's gives an update."""
        return cast(Update | None, json.loads(self._chat.push(json.dumps(dict(message)))))

    def state(self) -> State:
        """The belief state now."""
        return cast(State, json.loads(self._chat.state()))

    def messages(self) -> list[dict[str, str]]:
        """The messages so far. A source's `message` counts these."""
        return cast(list[dict[str, str]], json.loads(self._chat.messages()))

    def snapshot(self, form: Literal["full", "small"] = "full") -> bytes:
        """The conversation as bytes, for `Engine.restore`. They hold what the user wrote.

        The full form goes on exactly as the original would. The small one is a few kilobytes.
        """
        if form not in ("full", "small"):
            raise ValueError(f'form must be "full" or "small", not {form!r}')
        return self._chat.snapshot(form == "full")

    def set_reference_date(self, today: date | None) -> None:
        """Sets the day that "tomorrow" counts from, for the messages that follow."""
        self._chat.set_reference_date(_iso(today))

    def summary(self, on_piece: Callable[[str], object] | None = None) -> Summary:
        """A summary of what the user wants. It states no value that the belief state lacks.

        `on_piece` gets its text word by word. To cancel, raise an exception there.
        """
        return Summary(*self._chat.summary(on_piece))

    def skeleton(
        self, *, model: Literal["tracker", "summarizer"] = "tracker", threshold: float | None = None
    ) -> Skeleton:
        """The turns that carry the state. `threshold` replaces the one in the model's bundle."""
        options = json.dumps({"model": model, "threshold": threshold})
        return cast(Skeleton, json.loads(self._chat.skeleton(options)))

    def add_entities(self, entity: str, entries: Entries) -> None:
        """Adds entries to one of the schema's entities, for this conversation alone."""
        self._chat.add_entities(entity, _text(entries))

    def set(self, domain: str, slot: str, value: str) -> None:
        """Sets a slot from outside the dialogue. On a `multiple` slot, adds to its list."""
        self._chat.set(domain, slot, value)

    def clear(self, domain: str, slot: str) -> None:
        """Empties a slot."""
        self._chat.clear(domain, slot)

    def close(self, domain: str) -> None:
        """Ends a finished task, so that its values do not come back."""
        self._chat.close(domain)

    def undo(self) -> None:
        """Takes back the user's last message and all that came after it."""
        self._chat.undo()

    def fork(self) -> "Conversation":
        """A copy that goes on by itself."""
        return Conversation(self._chat.fork())
