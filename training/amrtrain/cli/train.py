"""Train a model from a recipe."""

import argparse
import math
from collections import deque
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress

from amrclassify.errors import InputError
from amrtrain.cli.output import add_force, claim, notify
from amrtrain.recipe import read_recipe, shipped_recipes
from amrtrain.recipe_file import parse_yaml

if TYPE_CHECKING:
    from amrtrain.trainer import Trainer

_LOG_EVERY = 500  # steps


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", help=f"a YAML file, or one of {', '.join(shipped_recipes())}")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: runs/RECIPE.safetensors")
    parser.add_argument("--data", metavar="FILE", help="train on this set and its labels: an .npz, or a DeepSig file")
    parser.add_argument("--steps", type=int, help="a budget in place of the recipe's steps and minutes")
    parser.add_argument("--minutes", type=float, help="a budget in place of the recipe's steps and minutes")
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="change a key of the recipe"
    )
    parser.add_argument(
        "--pause-after", type=float, default=math.inf, metavar="MINUTES", help="then write the checkpoint and exit"
    )
    parser.add_argument("--resume", action="store_true", help="continue from the checkpoint beside the output")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    # torch is slow to import, and --help needs none of it.
    from amrtrain.checkpoints import checkpoint_path
    from amrtrain.processes import joined
    from amrtrain.trainer import Trainer

    changes = dict(arguments.set)
    if arguments.steps is not None or arguments.minutes is not None:
        changes |= {"steps": arguments.steps, "minutes": arguments.minutes}
    if arguments.data:
        changes["data_file"] = arguments.data
    recipe = read_recipe(arguments.recipe, changes)
    output = arguments.output or Path("runs", f"{Path(arguments.recipe).stem}.safetensors")
    claim(output, arguments.force)
    checkpoint = checkpoint_path(output)
    if checkpoint.exists() and not (arguments.resume or arguments.force):
        raise InputError(f"{checkpoint} holds an unfinished run: continue it with --resume, or drop it with --force")

    with joined(arguments.device) as processes:
        trainer = Trainer(recipe, processes, notify if processes.leads else lambda text: None)
        if arguments.resume:
            trainer.resume(checkpoint)
        accuracy = _train_in_view(trainer, output, 60 * arguments.pause_after)
    if processes.leads and accuracy is None:
        print(f"{checkpoint}: paused at step {trainer.step:,} ({trainer.progress:.0%}); continue with --resume")
    elif processes.leads:
        print(f"{output}: {trainer.step:,} steps, validation accuracy {accuracy:.1%}")
    return 0


def _train_in_view(trainer: "Trainer", output: Path, pause_after: float) -> float | None:
    losses: deque[float] = deque(maxlen=_LOG_EVERY)
    with Progress(console=Console(stderr=True, quiet=not trainer.processes.leads), transient=True) as bar:
        task = bar.add_task("training", total=1.0)

        def show(loss: float) -> None:
            losses.append(loss)
            state = f"step {trainer.step}, loss {fmean(losses):.3f}"
            if accuracies := trainer.plateau.accuracies:
                state += f", {accuracies[-1]:.1%} after epoch {len(accuracies)}"
            bar.update(task, completed=trainer.progress, description=state)
            if trainer.step % _LOG_EVERY == 0:
                bar.console.print(f"{state}, {trainer.seconds:.0f} s", highlight=False)

        return trainer.run(output, show, pause_after)


def _setting(text: str) -> tuple[str, Any]:
    try:
        key, value = text.split("=", 1)
        return key, parse_yaml(value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE with a YAML value, such as seed=1") from error
