"""`waysay train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from waysay._extras import require
from waysay.cli import output, trajectories
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.trainer.generator.composer import Draft

_MOST_REASONS = 5


def train(
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Where the model goes, or is resumed.")
    ],
    corpora: Annotated[
        list[Path] | None, Argument(metavar="FILE", help="Commands and formulas: CSV or JSON Lines.")
    ] = None,
    dataset: trajectories.Folder = None,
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
    steps: Annotated[int, Option(min=1, metavar="N", help="Each takes about a second on one core.")] = 300,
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
    from waysay.landmarks import load_map
    from waysay.nl2ltl.model import SHIPPED
    from waysay.trainer.generator.phrases import Phrases

    if dataset and corpora:
        raise BadInput("Give files of formulas or --trajectories, not both. Train on one, then --from that.")
    if held_out and not dataset:
        raise BadInput("--hold-out goes with --trajectories. In a file, use the column split.")
    drafts = _drafts(corpora or [])
    cities = trajectories.to_train_on(dataset, held_out or []) if dataset else []
    with output.working("Loading torch"):
        training = require("waysay.trainer.training", "train")
    phrases = Phrases(map(load_map, maps) if maps else [load_map()])
    start = start or str(SHIPPED)
    is_trained = (Path(start) / "model.json").exists()
    if generated is None:
        generated = 0.85 if not dataset else 0.5 if is_trained else 0.0
    recipe = training.Recipe(start, steps, seed, generated, learning_rate or (5e-5 if is_trained else 2e-4))
    if dataset:
        wrote = trajectories.train(dataset, cities, recipe, phrases, folder)
    else:
        with output.progress() as bar:
            wrote = training.train(recipe, drafts, phrases, folder, output.losses(bar, steps))
    if wrote:
        output.say(f"The model is in {folder}. Use it with --model.")


def _drafts(corpora: list[Path]) -> "list[Draft]":
    from waysay.trainer.corpora import read_corpus
    from waysay.trainer.corpora.alignment import align

    drafts = []
    for path in corpora:
        cases = [case for case in read_corpus(path) if case.split in ("", "train")]
        skipped = 0
        for case in cases:
            try:
                drafts.append(align(case))
            except BadInput as reason:
                if skipped < _MOST_REASONS:
                    output.note(f"Skipped “{case.command}”: {reason}.")
                skipped += 1
        if len(cases) == skipped:
            raise BadInput(
                f"{path} has no row that can be trained on. Test and development rows are never used."
            )
        output.note(f"{path}: training on {len(cases) - skipped} of its {len(cases)} commands.")
    return drafts
