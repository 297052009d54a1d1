"""`waysay train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from waysay.cli import output
from waysay.errors import BadInput

_MOST_REASONS = 5


def train(
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Where the model goes, or is resumed.")
    ],
    corpora: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="Commands and formulas: CSV or JSON Lines.")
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
    steps: Annotated[int, Option(min=1, help="Each takes about a second on one core.")] = 300,
    generated: Annotated[
        float, Option(min=0, max=1, help="The share of commands from the generator.")
    ] = 0.85,
    learning_rate: Annotated[
        float | None, Option(min=0, help="Default: 2e-4 from an encoder, else 5e-5.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
) -> None:
    """Train the copy model. Run it again to resume; run it under torchrun for several processes."""
    from waysay.landmarks import load_map
    from waysay.nl2ltl.model import SHIPPED
    from waysay.trainer.alignment import align
    from waysay.trainer.corpora import read_corpus
    from waysay.trainer.generator.phrases import Phrases

    drafts = []
    for path in corpora or []:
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
        output.note(f"{path}: training on {len(cases) - skipped} commands of {len(cases)}.")
    try:
        from waysay.trainer import training
    except ImportError as error:
        raise BadInput("Training needs the train extra: pip install 'waysay[train]'.") from error

    phrases = Phrases(map(load_map, maps) if maps else [load_map()])
    start = start or str(SHIPPED)
    rate = learning_rate or (5e-5 if (Path(start) / "model.json").exists() else 2e-4)
    with output.progress() as bar:
        task = bar.add_task("Training", total=steps, visible=False)

        def report(step: int, tagging: float, translating: float) -> None:
            bar.update(
                task, completed=step, description=f"Loss {tagging:5.2f} + {translating:5.2f}", visible=True
            )

        wrote = training.train(
            training.Recipe(start, steps, seed, generated, rate), drafts, phrases, folder, report
        )
    if wrote:
        output.say(f"The model is in {folder}. Use it with --model.")
