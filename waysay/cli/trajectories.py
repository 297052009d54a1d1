"""What `waysay train` and `waysay eval` do with --trajectories."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from waysay.cli import output
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.trainer.generator.phrases import Phrases
    from waysay.trainer.training import Recipe
    from waysay.trainer.trajectories.dataset import City

Folder = Annotated[
    Path | None,
    Option(
        "--trajectories", metavar="DIR", help="Descriptions of routes, with no formulas, in place of FILE."
    ),
]


def to_train_on(dataset: Path, held_out: Sequence[str]) -> "list[City]":
    """Return a dataset's cities, less those that are held out."""
    from waysay.trainer.trajectories.dataset import pick, read_cities

    cities = read_cities(dataset)
    unseen = [city.name for city in cities if city.is_test] + [city.name for city in pick(cities, held_out)]
    cities = [city for city in cities if city.name not in unseen]
    if not cities:
        raise BadInput(f"Every city in {dataset} is held out, so there is nothing to train on.")
    output.note(f"Held out: {', '.join(dict.fromkeys(unseen)) or 'no city. Name one with --hold-out'}.")
    return cities


def train(
    dataset: Path, cities: "Sequence[City]", recipe: "Recipe", phrases: "Phrases", folder: Path
) -> bool:
    """Search, train and infer. Return whether this process wrote the model."""
    from waysay.trainer.trajectories import learning
    from waysay.trainer.trajectories.candidates import search

    with output.progress() as bar:
        puzzles = {
            city.name: list(filter(None, map(search, bar.track(city.trajectories, description=city.name))))
            for city in cities
        }
    total, found = sum(len(city.trajectories) for city in cities), sum(map(len, puzzles.values()))
    if not found:
        raise BadInput(f"No description in {dataset} names landmarks that lead to its route's goal.")
    output.note(f"Training on the {found} descriptions, of {total}, for which a formula reaches the goal.")
    with output.progress() as bar:
        if not (
            trained := learning.train(recipe, puzzles, phrases, folder, output.losses(bar, recipe.steps))
        ):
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


def evaluate(dataset: Path, names: Sequence[str], model: Path | None, *, as_json: bool) -> None:
    """Score a model and the baselines on some cities: by default, those held out from its training."""
    from waysay.nl2ltl import Parser
    from waysay.nl2ltl.model import SHIPPED, read_description
    from waysay.trainer.trajectories import scoring
    from waysay.trainer.trajectories.dataset import pick, read_cities

    cities, parser = read_cities(dataset), Parser(model)
    seen = read_description((model or SHIPPED).expanduser()).get("training", {}).get("cities", [])
    unseen = [city for city in cities if city.name not in seen]
    chosen = pick(cities, names) or [city for city in unseen if city.is_test and not seen] or unseen
    if not chosen:
        raise BadInput(f"The model was trained on every city in {dataset}. To score one anyway, use --city.")
    if trained_on := [city.name for city in chosen if city.name in seen]:
        output.note(f"The model was trained on {', '.join(trained_on)}, so its score there is flattering.")
    rows = [(city.name, trajectory) for city in chosen for trajectory in city.trajectories]
    with output.progress() as bar:
        summary = scoring.score(bar.track(rows, description="Scoring"), scoring.followers(parser))
    if as_json:
        output.say_json(summary)
    else:
        for line in scoring.as_lines(summary):
            output.say(line)
