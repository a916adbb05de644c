"""Train a model from a recipe."""

import argparse
from collections import deque
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from rich.console import Console
from rich.progress import Progress

from amrclassify.errors import InputError
from amrtrain.cli.output import add_force, claim
from amrtrain.recipe import read_recipe, shipped_recipes

_LOG_EVERY = 500  # steps


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", help=f"a YAML file, or one of {', '.join(shipped_recipes())}")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: runs/RECIPE.safetensors")
    parser.add_argument("--data", metavar="FILE.npz", help="train on this stored set")
    parser.add_argument("--steps", type=int, help="a budget in place of the recipe's")
    parser.add_argument("--minutes", type=float, help="a budget in place of the recipe's")
    parser.add_argument("--resume", action="store_true", help="continue from the checkpoint beside the output")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    from amrtrain.trainer import Trainer, checkpoint_path  # torch is slow to import, and --help needs none of it

    recipe = read_recipe(arguments.recipe)
    if arguments.steps is not None or arguments.minutes is not None:
        recipe = replace(recipe, steps=arguments.steps, minutes=arguments.minutes)
    if arguments.data:
        recipe = replace(recipe, data_file=arguments.data)
    output = arguments.output or Path("runs", f"{Path(arguments.recipe).stem}.safetensors")
    claim(output, arguments.force)

    trainer = Trainer(recipe, arguments.device)
    checkpoint = checkpoint_path(output)
    if arguments.resume:
        trainer.resume(checkpoint)
    elif checkpoint.exists() and not arguments.force:
        raise InputError(f"{checkpoint} holds an unfinished run: continue it with --resume, or drop it with --force")

    losses: deque[float] = deque(maxlen=_LOG_EVERY)
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("training", total=1.0)

        def show(loss: float) -> None:
            losses.append(loss)
            state = f"step {trainer.step}, loss {fmean(losses):.3f}"
            bar.update(task, completed=trainer.progress, description=state)
            if trainer.step % _LOG_EVERY == 0:
                bar.console.print(f"{state}, {trainer.seconds:.0f} s", highlight=False)

        accuracy = trainer.run(output, show)
    print(f"{output}: {trainer.step:,} steps, validation accuracy {accuracy:.1%}")
    return 0
