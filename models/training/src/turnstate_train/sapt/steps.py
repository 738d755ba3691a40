"""The paper's four steps of prompt tuning. Each starts from the prompt of the one before."""

import json
import random
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from turnstate_train import device, loop
from turnstate_train.data.dialogues import Dialogue
from turnstate_train.lora import Delta
from turnstate_train.sapt import base, skeletons
from turnstate_train.summarizer.loss import Example, loss

RATE, LORA_RATE = 3e-2, 5e-4


@dataclass(frozen=True)
class Step:
    task: str
    skeleton: bool
    epochs: int
    batch: int


STEPS = {
    1: Step("state", False, 1, 4),
    2: Step("state", True, 1, 4),
    3: Step("summary", True, 8, 2),
    4: Step("summary", False, 8, 2),
}


@dataclass(frozen=True)
class Ablation:
    random_skeletons: bool = False
    prepend: bool = False
    skeleton_only: bool = False

    def suffix(self) -> str:
        marks = zip(("-random", "-prepend", "-only"), astuple(self), strict=True)
        return "".join(mark for mark, is_on in marks if is_on)

    def targets(self, step: Step, dialogue: Dialogue) -> list[Any]:
        """What the decoder is to write. A step with a skeleton needs the dialogue's `skeleton`."""
        if not step.skeleton:
            return [step.task]
        rng = random.Random(json.dumps(dialogue["messages"]))
        turns = (
            skeletons.at_random(dialogue, rng) if self.random_skeletons else dialogue["skeleton"]
        )
        parts = [step.task, {"skeleton": turns}][self.skeleton_only :]
        return parts[::-1] if self.prepend else parts


class Tuner:
    def __init__(self, base_model: str | None, ablation: Ablation, steps: int | None) -> None:
        self.base_model, self.ablation, self.steps = base_model, ablation, steps

    def tune(
        self,
        number: int,
        dialogues: Sequence[Dialogue],
        start: Path | None,
        out: Path,
        delta_out: Path | None = None,
    ) -> None:
        """Runs one step, unless `out` is there. With `delta_out`, it also trains a LoRA delta."""
        if out.exists():
            return
        model, tokenizer = base.pretrained(self.base_model)
        step, featurizer = STEPS[number], base.featurizer(model, tokenizer)
        first = base.read_prompt(start) if start else base.fresh_prompt(model)
        learned = nn.Module()
        learned.prompt = prompt = nn.Parameter(first)
        rates = [([prompt], RATE)]
        device.freeze(model)
        if delta_out:
            learned.delta = delta = Delta(model, None)
            delta.attach(model)
            rates.append((list(delta.parameters()), LORA_RATE))

        @lru_cache(maxsize=1)
        def shuffled(epoch: int) -> list[Dialogue]:
            return random.Random(epoch).sample(dialogues, len(dialogues))

        def example(at: int) -> Example:
            epoch, place = divmod(at, len(dialogues))
            dialogue = shuffled(epoch)[place]
            targets = self.ablation.targets(step, dialogue)
            return featurizer.example(json.dumps(dialogue), json.dumps(targets))

        def batch(index: int, _: random.Random) -> list[Example]:
            return [example(index * step.batch + it) for it in range(step.batch)]

        def batch_loss(examples: list[Example]) -> Tensor:
            # A processor would spend as long on padding as on text.
            groups = [examples] if device.GPU else [[it] for it in examples]
            return torch.stack([loss(model, group, prompt) for group in groups]).mean()

        steps = self.steps or -(-step.epochs * len(dialogues) // step.batch)
        schedule = loop.Schedule(steps, decay=steps, warmup=steps // 20 + 1)
        loop.train(learned, rates, batch, batch_loss, schedule, out.with_suffix(".pt"), {})
        if delta_out:
            delta.save(delta_out)
        out.write_bytes(base.prompt_bytes(prompt))
        out.with_suffix(".pt").unlink()
