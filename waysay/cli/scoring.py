"""`waysay eval`: on labelled commands, or on descriptions of routes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from waysay._extras import how_to_install
from waysay._files import check_writable, write_text
from waysay.cli import hearing, options, output
from waysay.errors import BadInput


def evaluate(
    corpora: Annotated[
        list[Path] | None, Argument(metavar="FILE", help="Labelled commands: CSV or JSON Lines.")
    ] = None,
    dataset: Annotated[
        Path | None, Option("--trajectories", metavar="DIR", help="Descriptions of routes, in place of FILE.")
    ] = None,
    maps: Annotated[
        list[Path] | None,
        Option(
            "--maps",
            metavar="DIR",
            help="Where the maps are, if not beside FILE or in ../landmarks or ../maps.",
        ),
    ] = None,
    map_file: Annotated[
        Path | None, Option("--map", metavar="FILE", help="The map for rows that name none.")
    ] = None,
    split: Annotated[
        Literal["test", "dev", "train", "all"] | None,
        Option(help="Default: test if there is one, else dev, else all."),
    ] = None,
    cities: Annotated[
        list[str] | None, Option("--city", metavar="NAME", help="Score only this city.")
    ] = None,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Score this file of answers instead.")
    ] = None,
    published: Annotated[
        bool, Option("--published", help="Score the answers that the corpus holds instead.")
    ] = False,
    spoken: Annotated[bool, Option("--spoken", help="Lower-case each command and drop its commas.")] = False,
    planning: Annotated[
        bool, Option("--plan", help="Also plan a route, where the map has coordinates.")
    ] = False,
    rescoring: Annotated[bool, Option(help="Let the map choose among the best parses.")] = True,
    report: Annotated[
        Path | None, Option("--html", "-o", metavar="FILE", help="Write a page of the misses.")
    ] = None,
    speech_model: hearing.SpeechModel = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled commands or on trajectories. Another system's answers will do too."""
    if dataset:
        others = (corpora, maps, map_file, split, answers, published, spoken, planning, report, encoder)
        if any(others) or speech_model or not rescoring:
            raise BadInput("--trajectories goes only with --city, --model and --json.")
        _evaluate_routes(dataset, cities or [], model, as_json=as_json)
        return
    if not corpora:
        raise BadInput("Name a file of labelled commands, or a folder with --trajectories.")
    if published and answers:
        raise BadInput("Give --published or --answers, not both.")
    with output.working("Loading the scorer"):
        from waysay.logic import spot
        from waysay.trainer.corpora import Case, read_corpus, select
        from waysay.trainer.corpora.tables import refuse_lines
        from waysay.trainer.scoring.answers import Answer, AnswerFile, Maps, Pipeline, named
        from waysay.trainer.scoring.hearing import Judge
        from waysay.trainer.scoring.judging import fault_in_label
        from waysay.trainer.scoring.report import as_html, as_lines, summarise
    if report:
        check_writable(report)
    if not spot.available():
        output.note(
            "Spot is not installed, so a formula counts as right only if it has the label's own clauses. "
            f"On x86-64 Linux: {how_to_install('spot')}."
        )
    summaries = []
    for path in corpora:
        with output.working(f"Reading {path.name}"):
            cases = select(read_corpus(path), split, cities or [])
        if not cases:
            raise BadInput(f"{path} has no rows in that split and city.")
        if published and not any(case.published for case in cases):
            raise BadInput(f"{path} holds no published answers. Name a file of them with --answers.")
        atlas = Maps([*(maps or []), path.parent, path.parent / "../landmarks", path.parent / "../maps"])
        if map_file:
            cases = [replace(case, map=case.map or str(map_file.resolve())) for case in cases]
        if not answers:
            with output.working("Checking the labels"):
                faults = {c.line: fault_in_label(c, atlas.get(c.map)) for c in cases if c.line and c.map}
            refuse_lines(path, {line: fault for line, fault in faults.items() if fault})
        answer: Callable[[Case], Answer] = (
            (lambda case: named(case.published))
            if published
            else AnswerFile(answers, atlas)
            if answers
            else Pipeline(atlas, model=model, encoder=encoder, rescoring=rescoring, planning=planning)
        )
        judge = Judge(answer, atlas, hears=not (published or answers), speech_model=speech_model)
        verdicts = []
        with output.progress() as bar:
            for case in bar.track(cases, description=path.name):
                if spoken:
                    case = replace(case, command=" ".join(case.command.lower().replace(",", " ").split()))
                verdicts.append(judge(case))
        summaries.append(summarise(path.name, verdicts))
        if as_json:
            output.say_json(summaries[-1])
        else:
            output.say(*as_lines(summaries[-1]))
    if report:
        write_text(report, as_html(summaries))


def _evaluate_routes(dataset: Path, names: Sequence[str], model: Path | None, *, as_json: bool) -> None:
    """Score a model and the baselines on some cities: by default, those held out from its training."""
    with output.working("Reading the routes"):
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
        output.say(*scoring.as_lines(summary))
