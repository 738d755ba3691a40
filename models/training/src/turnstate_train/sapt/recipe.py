"""Trains the five variants on the public corpora, and a user's own prompt on their summaries."""

import json
import random
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from turnstate import Engine, TurnstateError

from turnstate_train.data import dialogues as corpus
from turnstate_train.data import todsum
from turnstate_train.data.dialogues import Dialogue
from turnstate_train.data.embedded import default_schema, extractor
from turnstate_train.data.repair import Repairer
from turnstate_train.sapt import skeletons
from turnstate_train.sapt.base import ENDING
from turnstate_train.sapt.steps import STEPS, Step, Tuner

STATE_SAMPLES, SKELETON_SAMPLES, SHOTS = 3600, 2000, 100
VARIANTS = {
    "prompt-tuning": (4,),
    "spot": (1, 4),
    "sapt-dst": (1, 2, 4),
    "sapt-summ": (1, 3, 4),
    "sapt": (1, 2, 3, 4),
}
PROMPTS = VARIANTS | {"state": (1,), "transfer": (1, 2)}
"""Skeleton extraction probes `state`, and a user's own prompt starts from `transfer`."""
DELTA = "delta"


def with_skeletons(engine: Engine, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    found, _ = skeletons.probed(engine, dialogues, "tracker")
    return [d | {"skeleton": turns} for d, turns in zip(dialogues, found, strict=True)]


class Corpora:
    """Each task's samples, kept in `work`."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data / "multiwoz", work

    def state(self) -> list[Dialogue]:
        """Dialogues up to one of the user's turns in their second half."""
        rng, samples, schema = random.Random(0), [], default_schema()
        repair = Repairer(extractor(schema), json.loads(schema))
        dialogues = corpus.read(self.data / "train.jsonl.gz")
        for dialogue in map(repair, rng.sample(dialogues, min(STATE_SAMPLES, len(dialogues)))):
            ends = [at + 1 for at, it in enumerate(dialogue["messages"]) if it["role"] == "user"]
            samples.append({"messages": dialogue["messages"][: rng.choice(ends[len(ends) // 2 :])]})
        return samples

    def summary(self) -> list[Dialogue]:
        dialogues, _ = todsum.split(corpus.read(self.data / "dev.jsonl.gz"))
        return [it | {"summary": todsum.respelled(it["summary"])} for it in dialogues[:SHOTS]]

    def samples(self, step: Step) -> list[Dialogue]:
        """Probing is slow, so only some samples get a skeleton."""
        path = self.work / f"{step.task}.jsonl"
        if not path.exists():
            samples = self.state() if step.task == "state" else self.summary()
            probed = with_skeletons(Engine(), samples[:SKELETON_SAMPLES])
            corpus.write(path, probed + samples[SKELETON_SAMPLES:])
        return [it for it in corpus.read(path) if "skeleton" in it or not step.skeleton]


def run(data: Path, tuner: Tuner, work: Path, out: Path, lora: bool) -> None:
    """Writes each prompt to the folder `out`. Variants share the steps that they start with."""
    corpora = Corpora(data, work)

    def trained(path: Sequence[int], delta: Path | None = None) -> Path | None:
        if not path:
            return None
        suffix = tuner.ablation.suffix() if any(STEPS[it].skeleton for it in path) else ""
        name = "".join(map(str, path)) + suffix + ("-lora" if delta else "")
        start, file = trained(path[:-1]), work / f"{name}{ENDING}"
        tuner.tune(path[-1], corpora.samples(STEPS[path[-1]]), start, file, delta)
        return file

    files = {name: trained(path) for name, path in sorted(PROMPTS.items(), key=lambda it: it[1])}
    out.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        shutil.copyfile(str(file), out / f"{name}{ENDING}")
    if lora:
        delta = work / f"{DELTA}{tuner.ablation.suffix()}{ENDING}"
        (out / "lora").mkdir(exist_ok=True)
        shutil.copyfile(str(trained(VARIANTS["sapt"], delta)), out / "lora" / f"sapt{ENDING}")
        shutil.copyfile(delta, out / "lora" / f"{DELTA}{ENDING}")


def tune(tuner: Tuner, bundle: Path, data: Path, schema: Path | None, out: Path) -> None:
    """Steps 3 and 4 on a user's summaries, from the bundle's prompt for steps 1 and 2."""
    if out.suffix != ENDING or out.exists():
        raise TurnstateError(f"give a new file that ends in {ENDING}, and not {out}")
    dialogues = [it for it in corpus.read(data) if it.get("summary") and it["messages"]]
    if not dialogues:
        raise TurnstateError(f'{data} has nothing to learn from: give each dialogue a "summary"')
    engine = Engine(schema=schema, summarizer=bundle).with_prompt("transfer")
    dialogues = with_skeletons(engine, dialogues)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as work:
        third, fourth = (Path(work) / f"{number}{ENDING}" for number in (3, 4))
        tuner.tune(3, dialogues, bundle / f"transfer{ENDING}", third)
        tuner.tune(4, dialogues, third, fourth)
        fourth.replace(out)
