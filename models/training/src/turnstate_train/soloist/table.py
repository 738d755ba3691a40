"""The few-shot table: each method at each number of dialogues per domain."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from turnstate import Engine

from turnstate_train import lora
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import multiwoz
from turnstate_train.data.embedded import default_schema, extractor
from turnstate_train.scores import figures
from turnstate_train.soloist import recipe
from turnstate_train.soloist.export import export, settings
from turnstate_train.soloist.lessons import METHODS, Lesson

THESIS = {5: 9.06, 10: 14.20, 50: 28.64, 100: 33.11, 125: 35.79, 250: 40.38}
"""The JGA of the thesis's SOLOIST baseline, by dialogues per domain."""
SMALL = (5, 10, 50)
AVERAGED = "averaged"
"""The ensemble, on the mean of its own delta and the value prompt's."""
BIASES = {"keep_bias": -1.5, "offer_bias": -1.0}
"""Chosen on dev at 50-dpd. Labels often come late or never, which makes the model shy."""
HEADING = """# Few-shot SOLOIST

JGA, with JGA\\* in brackets, by dialogues per domain (dpd). Slots are matched by name alone, as
with `turnstate eval --no-domain`. [soloist.md](soloist.md#the-few-shot-table) gives the method, and
the command that writes this page.

"""


@dataclass(frozen=True)
class Row:
    title: str
    method: str
    inverse_weight: float
    sizes: Sequence[int]
    changes: dict[str, Any] = field(default_factory=dict)
    """Settings that differ from those of the method's bundle."""


ROWS = (
    Row("Baseline, greedy", "baseline", 0, SMALL),
    Row("Value prompt, w = 0", "value", 0, (5,)),
    Row("Value prompt, w = 0.1", "value", 0.1, (*SMALL, 250)),
    *(Row(f"Value prompt, w = {weight}", "value", weight, (5,)) for weight in (0.3, 0.5, 0.7)),
    Row("Ensemble, average", "ensemble", 0.1, SMALL),
    Row("Ensemble, vote", "ensemble", 0.1, SMALL, {"combine": "vote"}),
    Row("Ensemble, averaged deltas", AVERAGED, 0.1, (50, 250)),
    *(Row(f"Augmentation, {n} shown", "value", 0.1, SMALL, {"demonstrations": n}) for n in (5, 8)),
)


class Table:
    """Keeps each delta and each score in `work`, so that a rerun does only what is lacking."""

    def __init__(self, data: Path, base_model: str | None, work: Path, steps: int | None) -> None:
        self.base_model, self.work, self.steps = base_model, work / "table", steps
        self.start = recipe.pretrain(data, base_model, work, steps)
        self.splits = json.loads((data / "multiwoz/few-shot-splits.json").read_text("utf-8"))
        self.dialogues = {
            dialogue["id"]: dialogue
            for part in ("train", "test")
            for dialogue in corpus.read(data / f"multiwoz/{part}.jsonl.gz")
        }

    def split(self, name: str) -> list[corpus.Dialogue]:
        return [self.dialogues[it] for it in self.splits[name]]

    def score_path(self, row: Row, size: int) -> Path:
        return self.work / f"{size} {row.title}.json"

    def delta(self, method: str, inverse_weight: float, size: int) -> Path:
        delta = self.work / f"{size}-{method}-{inverse_weight}.safetensors"
        if method == AVERAGED:
            lora.average(
                [self.delta(it, inverse_weight, size) for it in ("value", "ensemble")], delta
            )
        elif not delta.exists():
            lesson, schema = Lesson(METHODS[method], inverse_weight), default_schema()
            dialogues = self.split(f"{size}-dpd")
            reader, characters = extractor(schema), recipe.FEW_SHOT_CHARACTERS
            source = multiwoz.source(dialogues, json.loads(schema), reader, characters)
            steps = self.steps or recipe.few_shot_steps(len(dialogues))
            recipe.tune(self.base_model, self.start, source, lesson, steps, delta)
        return delta

    def bundle(self, row: Row, size: int) -> Path:
        delta = self.delta(row.method, row.inverse_weight, size)
        folder = self.work / "bundles" / delta.stem
        if not (folder / "manifest.json").exists():
            # A bundle is 200 MB, so only the one in use is kept.
            shutil.rmtree(folder.parent, ignore_errors=True)
            read_out = settings("ensemble" if row.method == AVERAGED else row.method)
            export(self.base_model, delta, default_schema(), read_out, folder)
        return folder

    def fill(self, also: Sequence[int]) -> None:
        """Runs the usual cells, and every row at the sizes in `also`."""
        cells = [(row, size) for row in ROWS for size in {*row.sizes, *also}]
        for row, size in sorted(cells, key=lambda it: (it[1], it[0].method, it[0].inverse_weight)):
            if not self.score_path(row, size).exists():
                engine = Engine(model=self.bundle(row, size), settings=BIASES | row.changes)
                scores = json.dumps(figures(engine, self.split("test"), no_domain=True))
                self.score_path(row, size).write_text(scores, "utf-8")
                print(f"{row.title}, {size}-dpd: {scores}", flush=True)

    def cell(self, row: Row, size: int) -> str:
        if not self.score_path(row, size).exists():
            return "not run"
        scores = json.loads(self.score_path(row, size).read_text("utf-8"))
        return f"{scores['jga']:.2f}" + (
            f" ({scores['jga_star']:.2f})" if "jga_star" in scores else ""
        )

    def markdown(self) -> str:
        lines = [
            ["Method", *(f"{size}-dpd" for size in THESIS)],
            ["---"] * (1 + len(THESIS)),
            ["The thesis's baseline", *(f"{jga:.2f}" for jga in THESIS.values())],
            *([row.title, *(self.cell(row, size) for size in THESIS)] for row in ROWS),
        ]
        return HEADING + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def run(
    data: Path,
    base_model: str | None,
    work: Path,
    out: Path,
    steps: int | None,
    also: Sequence[int],
) -> None:
    table = Table(data, base_model, work, steps)
    table.fill(also)
    out.write_text(table.markdown(), "utf-8")
