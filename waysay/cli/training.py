"""`waysay train`: on commands with their formulas, or on descriptions of routes."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from waysay._extras import require
from waysay.cli import options, output
from waysay.errors import BadInput

if TYPE_CHECKING:
    from rich.progress import Progress

    from waysay.trainer.generator.composer import Draft
    from waysay.trainer.generator.phrases import Phrases
    from waysay.trainer.model.training import Recipe, Report
    from waysay.trainer.trajectories.dataset import City

_MOST_REASONS = 5


def train(
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Where the model goes, or is resumed.")
    ],
    corpora: Annotated[
        list[Path] | None, Argument(metavar="FILE", help="Commands and formulas: CSV or JSON Lines.")
    ] = None,
    dataset: Annotated[
        Path | None,
        Option(
            "--trajectories",
            metavar="DIR",
            help="Descriptions of routes, with no formulas, in place of FILE.",
        ),
    ] = None,
    held_out: Annotated[
        list[str] | None,
        Option(
            "--hold-out", metavar="CITY", help="A city of trajectories to keep for eval. May be repeated."
        ),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="NAME|DIR",
            help="A trained model or a bare BERT encoder. Default: the shipped model.",
        ),
    ] = None,
    maps: Annotated[
        list[Path] | None,
        Option("--map", metavar="FILE", help="A map to draw place names from. May be repeated."),
    ] = None,
    steps: Annotated[int, Option(min=1, metavar="N", help="Each takes under a second on one core.")] = 300,
    generated: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="The generator's share. Default: 0.85; with trajectories 0.5, or 0 from a bare encoder.",
        ),
    ] = None,
    learning_rate: Annotated[
        float | None, Option(min=0, metavar="RATE", help="Default: 2e-4 from an encoder, else 5e-5.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, max=2**32, metavar="N", help="The same seed gives the same model.")
    ] = 0,
) -> None:
    """Train a model on your own commands, or on trajectories.

    Run it again to resume; run it under torchrun for several processes.
    """
    if dataset and corpora:
        raise BadInput("Give files of formulas or --trajectories, not both. Train on one, then --from that.")
    if held_out and not dataset:
        raise BadInput("--hold-out goes with --trajectories. In a file, use the column split.")
    # Under torchrun, every process would say the same things.
    with redirect_stderr(sys.stderr if os.environ.get("RANK", "0") == "0" else io.StringIO()):
        with output.working("Reading the commands"):
            from waysay.nl2ltl.model import SHIPPED
            from waysay.trainer.generator.phrases import Phrases

            drafts = [draft for path in corpora or [] for draft in _drafts(path)]
            cities = _cities(dataset, held_out or []) if dataset else []
        phrases = Phrases([options.open_map(path) for path in maps] if maps else [options.open_map(None)])
        with output.working("Loading torch"):
            training = require("waysay.trainer.model.training", "train")
        start = start or str(SHIPPED)
        is_trained = training.weights.is_trained(start)
        if generated is None:
            generated = 0.85 if not dataset else 0.5 if is_trained else 0.0
        if learning_rate is None:
            learning_rate = 5e-5 if is_trained else 2e-4
        recipe = training.Recipe(start, steps, seed, generated, learning_rate)
        if dataset:
            wrote = _train_on_routes(cities, recipe, phrases, folder)
        else:
            with output.progress() as bar:
                wrote = training.train(recipe, drafts, phrases, folder, _losses(bar, steps))
    if wrote:
        output.say(f"The model is in {folder}. Use it with --model.")


def _drafts(path: Path) -> "list[Draft]":
    from waysay.trainer.corpora import read_corpus
    from waysay.trainer.corpora.alignment import align

    drafts, reasons = [], []
    for case in read_corpus(path):
        try:
            drafts += [align(case)] if case.split in ("", "train") else []
        except BadInput as reason:
            reasons.append(f"Skipped “{case.command}”: {reason}.")
    output.note(*reasons[:_MOST_REASONS])
    if not drafts:
        raise BadInput(f"{path} has no row that can be trained on. Test and development rows are never used.")
    output.note(f"{path}: training on {len(drafts)} of its {len(drafts) + len(reasons)} commands.")
    return drafts


def _cities(dataset: Path, held_out: Sequence[str]) -> "list[City]":
    from waysay.trainer.trajectories.dataset import pick, read_cities

    cities = read_cities(dataset)
    unseen = [city.name for city in cities if city.is_test] + [city.name for city in pick(cities, held_out)]
    cities = [city for city in cities if city.name not in unseen]
    if not cities:
        raise BadInput(f"Every city in {dataset} is held out, so there is nothing to train on.")
    output.note(f"Held out: {', '.join(dict.fromkeys(unseen)) or 'no city. Name one with --hold-out'}.")
    return cities


def _train_on_routes(cities: "Sequence[City]", recipe: "Recipe", phrases: "Phrases", folder: Path) -> bool:
    """Search, train and infer. Return whether this process wrote the model."""
    from waysay.trainer.trajectories import learning
    from waysay.trainer.trajectories.candidates import search

    with output.progress() as bar:
        puzzles = {
            city.name: list(filter(None, map(search, bar.track(city.trajectories, description=city.name))))
            for city in cities
        }
    total, found = sum(len(city.trajectories) for city in cities), sum(map(len, puzzles.values()))
    taught = sum(puzzle.candidates[0].support > 0 for its in puzzles.values() for puzzle in its)
    if not taught:
        raise BadInput("No description names landmarks that lead to its route's goal, and those to avoid.")
    output.note(
        f"Training on {taught} of {total} descriptions. For {total - found} no formula reaches the goal, "
        f"and {found - taught} would lose an avoidance."
    )
    with output.progress() as bar:
        if not (trained := learning.train(recipe, puzzles, phrases, folder, _losses(bar, recipe.steps))):
            return False
        task = bar.add_task("Inferring formulas", total=found)
        inferences = {
            city: list(learning.infer(*trained, its, lambda count: bar.advance(task, count)))
            for city, its in puzzles.items()
        }
    learning.write_inferred(inferences, folder)
    confident = sum(row.is_confident for rows in inferences.values() for row in rows)
    output.say(f"{confident} formulas are in {folder / learning.INFERRED}, the rest in {learning.DOUBTFUL}.")
    return True


def _losses(bar: "Progress", steps: int) -> "Report":
    task = bar.add_task("Loading the model", total=steps)

    def show(step: int, tagging: float, translating: float) -> None:
        saving = ", saving the model" if step == steps else ""
        bar.update(task, completed=step, description=f"Loss {tagging:5.2f} + {translating:5.2f}{saving}")

    return show
