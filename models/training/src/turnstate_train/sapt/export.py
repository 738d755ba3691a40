"""Turns a BART checkpoint and a folder of soft prompts into a bundle."""

import json
import random
from pathlib import Path

from torch import Tensor
from turnstate import TurnstateError

from turnstate_train.bundle import BundleWriter, check_target
from turnstate_train.data import templated
from turnstate_train.data.embedded import default_schema
from turnstate_train.lora import Delta
from turnstate_train.quantize import quantize
from turnstate_train.sapt import base
from turnstate_train.sapt.recipe import DELTA
from turnstate_train.summarizer import export as bart
from turnstate_train.summarizer.loss import loss
from turnstate_train.summarizer.model import Summarizer

BEAMS, CALIBRATION_BATCHES = 6, 14


def calibrate(model: Summarizer, tokenizer: str, prompts: list[Tensor]) -> None:
    """Runs templated dialogues, so that a bundle can be built with no corpus at hand."""
    source = templated.source(json.loads(default_schema()))
    featurizer = base.featurizer(model, tokenizer)
    for index in range(CALIBRATION_BATCHES):
        dialogues = source(index, random.Random(index))[1][:3]
        joined = {"messages": [message for it in dialogues for message in it["messages"]]}
        example = featurizer.example(json.dumps(joined), '["state", {"skeleton": [0, 1, 2, 3]}]')
        loss(model, [example], prompts[index % len(prompts)])


def export(base_model: str | None, source: Path, folder: Path, threshold: float | None) -> None:
    """`source` holds the prompts, and may hold a LoRA delta that they were trained with."""
    check_target(folder, "encoder")
    files = {path.stem: path for path in sorted(source.glob(f"*{base.ENDING}"))}
    delta = files.pop(DELTA, None)
    if not files:
        raise TurnstateError(f"{source} holds no prompt: give the folder that `sapt train` wrote")
    prompts = {name: base.read_prompt(path) for name, path in files.items()}
    model, tokenizer = base.pretrained(base_model)
    if any(prompt.shape[1] != model.config.width for prompt in prompts.values()):
        raise TurnstateError(f"the prompts in {source} were trained on another base model")
    if delta:
        Delta(model, delta).merge(model)
    quantize(model, lambda: calibrate(model, tokenizer, list(prompts.values())))
    write(model, tokenizer, prompts, folder, threshold)


def write(
    model: Summarizer,
    tokenizer: str,
    prompts: dict[str, Tensor],
    folder: Path,
    threshold: float | None = None,
) -> None:
    first = "sapt" if "sapt" in prompts else next(iter(prompts))
    own = {"reads": "dialogue", "beams": BEAMS, "checked": True, "prompt": first}
    writer = BundleWriter("bart", bart.settings(model) | own, threshold)
    bart.add_graphs(writer, model, prompted=True)
    writer.add_text("tokenizer.json", tokenizer)
    writer.files |= {name + base.ENDING: base.prompt_bytes(it) for name, it in prompts.items()}
    writer.write(folder)
