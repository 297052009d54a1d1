"""`waysay collect`: make Mechanical Turk tasks, and read their results."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay.cli import options, output
from waysay.errors import BadInput

app = Typer(help="Make Mechanical Turk tasks from a map, and read their results.", no_args_is_help=True)


@app.command()
def tasks(
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where the tasks go.")] = Path(
        "tasks"
    ),
    map_file: options.MapFile = None,
    count: Annotated[int, Option(min=1, max=10_000, metavar="N", help="How many pairs of routes.")] = 100,
    landmarks: Annotated[
        int, Option(min=6, max=30, metavar="N", help="How many landmarks a picture shows.")
    ] = 15,
    image_url: Annotated[
        str | None, Option(metavar="URL", help="Where you will host the folder of pictures.")
    ] = None,
    city_name: Annotated[
        str | None, Option("--city", metavar="NAME", help="Default: the map's file name.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, metavar="N", help="Another seed gives other landmarks and routes.")
    ] = 0,
    as_json: options.Json = False,
) -> None:
    """Write a batch of tasks: pictures, an input CSV and a page."""
    # The page puts the address into HTML as it stands.
    if image_url is not None and not re.fullmatch(r"https://[^\s\"'<>?#]+", image_url):
        raise BadInput("--image-url must be a folder's https:// address, with no spaces, quotes or query.")
    city = options.open_map(map_file)
    name = city_name or city.path.name.lstrip(".").partition(".")[0]
    with output.working("Choosing routes"):
        from waysay.trainer.collect.pictures import Pictures
        from waysay.trainer.collect.tasks import PICTURES, make_batch, write_tasks

        batch = make_batch(city, name, count=count, landmarks=landmarks, seed=seed)
        write_tasks(batch, folder, image_url or PICTURES)
        pictures = Pictures(city, batch)
    with output.progress() as bar:
        for pair in bar.track(batch.pairs, description="Drawing"):
            # An id is a hash of the routes, so a picture from an earlier run is the right one.
            if not (path := folder / PICTURES / f"{pair.id}.png").is_file():
                pictures.save(pair, path)
    if len(batch.pairs) < count:
        output.note(f"These landmarks give only {len(batch.pairs)} pairs. For more, try another --seed too.")
    if not image_url:
        output.note("Workers cannot see your files. Host the pictures, and run this again with --image-url.")
    needs = Counter(pair.needs for pair in batch.pairs)
    if as_json:
        output.say_json({"folder": str(folder), "tasks": len(batch.pairs), "needs": needs})
    else:
        kinds = ", ".join(f"{number} {need}" for need, number in needs.items())
        output.say(
            f"Wrote {len(batch.pairs)} tasks ({kinds}) to {folder}: task.html, input.csv, {PICTURES}/."
        )


@app.command("import")
def import_(
    results: Annotated[list[Path], Argument(metavar="FILE", help="Every results file of one batch.")],
    tasks_folder: Annotated[
        Path, Option("--tasks", metavar="DIR", help="The folder that `collect tasks` wrote.")
    ] = Path("tasks"),
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The dataset to add to.")] = Path(
        "trajectories"
    ),
    as_json: options.Json = False,
) -> None:
    """Add a batch's good answers to a dataset, and count the others."""
    with output.working("Reading the answers"):
        from waysay.trainer.collect.results import import_results, write_described
        from waysay.trainer.collect.tasks import ROUTES
        from waysay.trainer.trajectories.dataset import read_batch

        if not (routes := tasks_folder / ROUTES).is_file():
            raise BadInput(
                f"{tasks_folder} has no {ROUTES}. Name the folder of `collect tasks` with --tasks."
            )
        batch, fates = import_results(results, read_batch(routes), folder)
    dropped = ", ".join(f"{number} {fate}" for fate, number in fates.items() if number and fate != "kept")
    if not fates["kept"]:
        raise BadInput(f"No answer can be kept: {dropped or 'there are none'}.")
    path = write_described(batch, folder)
    if as_json:
        output.say_json({"file": str(path), **fates})
    else:
        kept = (
            f"Kept {fates['kept']} of {sum(fates.values())} answers for the city “{batch.city}”, in {path}."
        )
        output.say(f"{kept} Dropped {dropped}." if dropped else kept)
