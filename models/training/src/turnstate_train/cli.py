"""The `turnstate-train` command."""

import argparse
import sys
from pathlib import Path

from turnstate import TurnstateError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError("give a share from 0 up to 1, such as 0.2")
    return float(text)


def parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--out", type=Path, required=True, help="the bundle folder to write")
    common.add_argument("--steps", type=positive, help="training steps, if not the usual number")
    common.add_argument(
        "--threads", type=positive, help="threads to train on (default: every core)"
    )
    recipe = argparse.ArgumentParser(add_help=False, parents=[common])
    recipe.add_argument(
        "--data", type=Path, required=True, help="the folder that holds multiwoz/ and sgd/"
    )
    recipe.add_argument(
        "--work", type=Path, required=True, help="for checkpoints; a rerun goes on from them"
    )
    recipe.add_argument(
        "--base", help="a pretrained checkpoint's folder, or its name on Hugging Face"
    )

    top = argparse.ArgumentParser(
        prog="turnstate-train", description="Train and export turnstate's models."
    )
    commands = top.add_subparsers(dest="command", required=True)
    fit = commands.add_parser(
        "fit", parents=[common], help="fine-tune the tracker on your own dialogues"
    )
    fit.add_argument("--schema", type=Path, required=True, help="your schema")
    fit.add_argument(
        "--data", type=Path, required=True, help="your dialogues, with a state on each user message"
    )
    fit.add_argument(
        "--model", type=Path, help="the bundle to start from (default: the embedded one)"
    )
    fit.add_argument(
        "--held-out",
        type=share,
        default=0.2,
        help="the share to score on and not train on (default: 0.2)",
    )
    tracker = commands.add_parser("tracker", parents=[recipe], help="train the embedded tracker")
    tracker.add_argument("--schema", type=Path, required=True, help="the default schema")
    commands.add_parser("summarizer", parents=[recipe], help="train the embedded summariser")
    return top


def run(args: argparse.Namespace) -> None:
    # PyTorch takes seconds to import, which `--help` and a mistyped option should not wait for.
    import torch

    from turnstate_train.summarizer import recipe as summarizer
    from turnstate_train.tracker import recipe as tracker
    from turnstate_train.tracker.fit import fit

    if args.threads:
        torch.set_num_threads(args.threads)
    if args.command == "fit":
        fit(args.schema, args.data, args.out, args.model, args.held_out, args.steps)
    elif args.command == "tracker":
        tracker.run(args.data, args.schema, args.base, args.work, args.out, args.steps)
    else:
        summarizer.run(args.data, args.base, args.work, args.out, args.steps)


def main(argv: list[str] | None = None) -> int:
    try:
        run(parser().parse_args(argv))
    except (TurnstateError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
