"""Scores each variant's own text on the test summaries, beside the paper's figures."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from turnstate import Engine

from turnstate_train.data import dialogues as corpus
from turnstate_train.sapt import skeletons
from turnstate_train.scores import figures

PAPER = {
    "prompt-tuning": ("Prompt tuning", "18.67 / 2.85 / 13.33"),
    "spot": ("SPoT", "56.96 / 30.26 / 38.40"),
    "sapt-dst": ("SAPT [DST]", "62.00 / 36.95 / 43.13"),
    "sapt-summ": ("SAPT [Summ]", "57.39 / 34.60 / 42.50"),
    "sapt": ("SAPT [DST+Summ]", "62.25 / 40.75 / 48.30"),
}
PROBED = 50
HEADING = """# SAPT at 100 shots

ROUGE-1 / 2 / L of each variant's own text, with no check against the state. [sapt.md](sapt.md)
gives the method, and the command that writes this page.

| Variant | Ours | The paper's, on BART-large |
|---|---|---|
"""


def agreement(engine: Engine, dialogues: list[corpus.Dialogue]) -> str:
    (ours, _), (bart, median) = (
        skeletons.probed(engine, dialogues, model) for model in ("tracker", "summarizer")
    )
    turns = sum(len(dialogue["messages"]) for dialogue in dialogues)
    differ = sum(len({*a} ^ {*b}) for a, b in zip(ours, bart, strict=True))
    return (
        f"On {len(dialogues)} dev dialogues, the tracker's skeletons and those of BART's state "
        f"prompt agree on {100 - 100 * differ / turns:.1f}% of turns. BART's median similarity "
        f"is {median:.4f}.\n"
    )


def run(data: Path, bundle: Path, lora: Path | None, work: Path, out: Path) -> None:
    """Keeps each figure in `work`, so that a rerun does only what is lacking."""
    test = corpus.read(data / "multiwoz/test.jsonl.gz")
    work.mkdir(parents=True, exist_ok=True)

    def kept(name: str, compute: Callable[[], Any]) -> Any:
        path = work / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(compute()), "utf-8")
        return json.loads(path.read_text("utf-8"))

    def row(title: str, folder: Path, prompt: str, paper: str) -> str:
        engine = Engine(summarizer=folder, settings={"summarizer.checked": False})
        scores = kept(title, lambda: figures(engine.with_prompt(prompt), test, summaries=True))
        ours = " / ".join(f"{scores[name]:.2f}" for name in ("rouge1", "rouge2", "rougeL"))
        return f"| {title} | {ours} | {paper} |\n"

    rows = [row(title, bundle, prompt, paper) for prompt, (title, paper) in PAPER.items()]
    if lora:
        rows.append(row("SAPT [DST+Summ] with LoRA", lora, "sapt", ""))
    dev = corpus.read(data / "multiwoz/dev.jsonl.gz")[:PROBED]
    note = kept("agreement", lambda: agreement(Engine(summarizer=bundle), dev))
    out.write_text(HEADING + "".join(rows) + "\n" + note, "utf-8")
