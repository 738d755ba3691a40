"""The `turnstate-train` command."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from turnstate import TurnstateError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError("give a share from 0 up to 1, such as 0.2")
    return float(text)


def setting(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    return name, value if value.isalpha() else json.loads(value)


def parser() -> argparse.ArgumentParser:
    def command(
        group: Any, name: str, does: str, out: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        made: argparse.ArgumentParser = group.add_parser(
            name, help=does, description=does, parents=parents
        )
        made.add_argument("--out", type=Path, required=True, help=f"the {out} to write")
        made.add_argument("--threads", type=positive, help="threads to use (default: every core)")
        made.set_defaults(command=made.prog.removeprefix("turnstate-train "))
        return made

    base, steps, own, corpora, gpt = (argparse.ArgumentParser(add_help=False) for _ in range(5))
    base.add_argument(
        "--base", help="a pretrained checkpoint's folder, or its name on Hugging Face"
    )
    steps.add_argument("--steps", type=positive, help="training steps, if not the usual number")
    own.add_argument(
        "--data", type=Path, required=True, help="your dialogues, with a state on each user message"
    )
    corpora.add_argument(
        "--data", type=Path, required=True, help="the folder that holds multiwoz/ and sgd/"
    )
    corpora.add_argument(
        "--work", type=Path, required=True, help="for checkpoints; a rerun goes on from them"
    )
    gpt.add_argument("--schema", type=Path, help="the bundle's schema (default: MultiWOZ's)")
    gpt.add_argument("--delta", type=Path, help="a LoRA delta to add to the checkpoint")
    gpt.add_argument(
        "--method",
        choices=("value", "ensemble", "baseline"),
        default="value",
        help="how it tracks (default: value)",
    )
    recipe, bundle = (base, steps, corpora), "bundle folder"

    top = argparse.ArgumentParser(
        prog="turnstate-train", description="Train and export turnstate's models."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    fit = command(
        commands, "fit", "fine-tune the tracker on your own dialogues", bundle, own, steps
    )
    fit.add_argument("--schema", type=Path, required=True, help="your schema")
    fit.add_argument(
        "--model", type=Path, help="the bundle to start from (default: the embedded one)"
    )
    fit.add_argument(
        "--held-out",
        type=share,
        default=0.2,
        help="the share to score on and not train on (default: 0.2)",
    )
    tracker = command(commands, "tracker", "train the embedded tracker", bundle, *recipe)
    tracker.add_argument("--schema", type=Path, required=True, help="the default schema")
    tracker.add_argument("--teacher", help="a larger checkpoint to train first, and then distil")
    command(commands, "summarizer", "train the embedded summariser", bundle, *recipe)

    soloist = commands.add_parser("soloist", help="GPT-2 as a tracker").add_subparsers(
        required=True, metavar="COMMAND"
    )
    export = command(soloist, "export", "make a bundle of a GPT-2 checkpoint", bundle, base, gpt)
    export.add_argument("--float32", action="store_true", help="do not quantise it")
    export.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting for its manifest",
    )
    tune = command(
        soloist, "tune", "fine-tune on your own dialogues", bundle, own, base, gpt, steps
    )
    tune.add_argument(
        "--inverse-weight",
        type=share,
        default=0.1,
        help="w, the inverse prompt's weight (default: 0.1)",
    )
    command(soloist, "train", "pre-train on SGD, then learn MultiWOZ", "delta", *recipe)
    table = command(soloist, "table", "run the few-shot experiments", "Markdown page", *recipe)
    table.add_argument(
        "--also",
        type=int,
        nargs="+",
        default=(),
        choices=(5, 10, 50, 100, 125, 250),
        help="run every row at these dialogues per domain",
    )

    sapt = commands.add_parser("sapt", help="soft prompts for BART").add_subparsers(
        required=True, metavar="COMMAND"
    )
    export = command(sapt, "export", "make a bundle of BART and its prompts", bundle, base)
    export.add_argument("--prompts", type=Path, required=True, help="the folder of prompts")
    export.add_argument("--skeleton-threshold", type=float, help="its state prompt's median")
    built = argparse.ArgumentParser(add_help=False)
    built.add_argument("--summarizer", type=Path, required=True, help="the SAPT bundle")
    tune = command(sapt, "tune", "learn a prompt from your summaries", "prompt", built, base, steps)
    tune.add_argument("--data", type=Path, required=True, help="dialogues, each with a summary")
    tune.add_argument("--schema", type=Path, help="your schema, for finding their skeletons")
    train = command(sapt, "train", "train the five variants", "folder of prompts", *recipe)
    for switch, does in (
        ("--lora", "also train the full variant with a LoRA delta"),
        ("--random-skeletons", "ablation: take half of the turns at random"),
        ("--prepend", "ablation: write the skeleton first"),
        ("--skeleton-only", "ablation: in steps 2 and 3, write nothing else"),
    ):
        train.add_argument(switch, action="store_true", help=does)
    table = command(sapt, "table", "score the variants", "Markdown page", built, corpora)
    table.add_argument("--lora", type=Path, help="the bundle with the LoRA delta")
    return top


def run(args: argparse.Namespace) -> None:
    # PyTorch takes seconds to import, which `--help` and a mistyped option should not wait for.
    import torch

    from turnstate_train.sapt import export as sapt_export
    from turnstate_train.sapt import recipe as sapt
    from turnstate_train.sapt import table as sapt_table
    from turnstate_train.sapt.steps import Ablation, Tuner
    from turnstate_train.soloist import recipe as soloist
    from turnstate_train.soloist import table, user
    from turnstate_train.summarizer import recipe as summarizer
    from turnstate_train.tracker import recipe as tracker
    from turnstate_train.tracker.fit import fit

    if args.threads:
        torch.set_num_threads(args.threads)
    match args.command:
        case "fit":
            fit(args.schema, args.data, args.out, args.model, args.held_out, args.steps)
        case "tracker":
            models = args.base, args.teacher
            tracker.run(args.data, args.schema, *models, args.work, args.out, args.steps)
        case "summarizer":
            summarizer.run(args.data, args.base, args.work, args.out, args.steps)
        case "soloist export":
            target = user.Target(args.base, args.schema, args.method, args.out)
            target.export(args.delta, dict(args.set), not args.float32)
        case "soloist tune":
            target = user.Target(args.base, args.schema, args.method, args.out)
            target.tune(args.delta, args.data, args.inverse_weight, args.steps)
        case "soloist train":
            soloist.run(args.data, args.base, args.work, args.out, args.steps)
        case "soloist table":
            table.run(args.data, args.base, args.work, args.out, args.steps, args.also)
        case "sapt export":
            sapt_export.export(args.base, args.prompts, args.out, args.skeleton_threshold)
        case "sapt tune":
            tuner = Tuner(args.base, Ablation(), args.steps)
            sapt.tune(tuner, args.summarizer, args.data, args.schema, args.out)
        case "sapt train":
            ablation = Ablation(args.random_skeletons, args.prepend, args.skeleton_only)
            sapt.run(
                args.data, Tuner(args.base, ablation, args.steps), args.work, args.out, args.lora
            )
        case "sapt table":
            sapt_table.run(args.data, args.summarizer, args.lora, args.work, args.out)


def main(argv: list[str] | None = None) -> int:
    try:
        run(parser().parse_args(argv))
    except (TurnstateError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
