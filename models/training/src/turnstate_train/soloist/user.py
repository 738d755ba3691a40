"""Makes a SOLOIST bundle from a user's own checkpoint, schema or dialogues."""

import json
import tempfile
from pathlib import Path

from turnstate import Engine, TurnstateError
from turnstate._native import standalone_schema

from turnstate_train.bundle import check_target
from turnstate_train.data import dialogues as corpus
from turnstate_train.data.dialogues import Json
from turnstate_train.data.embedded import default_schema
from turnstate_train.data.sources import epochs
from turnstate_train.soloist import recipe
from turnstate_train.soloist.export import export, settings
from turnstate_train.soloist.lessons import METHODS, Lesson


class Target:
    """The bundle to write."""

    def __init__(self, base: str | None, schema: Path | None, method: str, folder: Path) -> None:
        check_target(folder)
        self.base, self.method, self.folder = base, method, folder
        self.schema = standalone_schema(schema) if schema else default_schema()

    def export(self, delta: Path | None, changes: Json, int8: bool = True) -> None:
        read_out = settings(self.method) | changes
        export(self.base, delta, self.schema, read_out, self.folder, int8)
        Engine(model=self.folder)  # Refuses bad settings now, and not at first use.
        print(f"wrote {self.folder}")

    def tune(
        self, start: Path | None, data: Path, inverse_weight: float, steps: int | None
    ) -> None:
        """Also keeps the new delta in the bundle's folder, to go on from."""
        dialogues = [d for d in corpus.read(data) if any(m.get("state") for m in d["messages"])]
        if not dialogues:
            raise TurnstateError(corpus.UNLABELLED.format(data))
        lesson = Lesson(METHODS[self.method], inverse_weight)
        schema, steps = json.loads(self.schema), steps or recipe.few_shot_steps(len(dialogues))
        source = epochs(dialogues, lambda batch, _: (schema, batch), recipe.FEW_SHOT_CHARACTERS)
        with tempfile.TemporaryDirectory() as work:
            delta = Path(work) / "delta.safetensors"
            recipe.tune(self.base, start, source, lesson, steps, delta)
            self.export(delta, {})
            (self.folder / delta.name).write_bytes(delta.read_bytes())
