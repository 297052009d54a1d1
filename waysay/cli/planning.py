"""`waysay translate`, `ground` and `plan`."""

import io
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from waysay.cli import options, output, plan_text
from waysay.cli.hearing import Voice
from waysay.cli.options import Mission
from waysay.errors import BadInput, Refusal
from waysay.logic import parse


def translate(
    command: options.Command = None, model: options.Model = None, as_json: options.Json = False
) -> None:
    """Turn a command into LTL over its own phrases. Needs no map."""
    from waysay.nl2ltl import Parser

    parser = Parser(model)

    def run(text: str) -> None:
        reading = parser.parse(text, ask=None if as_json else output.ask)
        if as_json:
            output.say_json(reading.to_json(text))
            return
        output.say(str(reading.formula))
        if reading.settings or reading.retracted or reading.sought:
            output.note(reading.readback())

    _each(command, run, as_json)


def ground(
    voice: Voice,
    command: options.Command = None,
    map_file: options.MapFile = None,
    start: options.Start = None,
    vehicle: options.Vehicle = None,
    ltl: options.Ltl = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.Json = False,
) -> None:
    """Turn a command into LTL, and find its places on the map."""
    command = options.either(command, ltl)
    is_spoken = voice.replaces(command)
    mission = Mission(map_file, start, vehicle, model=model, encoder=encoder)
    session = mission.session(ask=None if as_json else output.ask)
    if is_spoken:
        command = voice.hear(
            session.city, None if start is None else mission.locate(session), as_json=as_json
        )

    def run(text: str) -> None:
        with output.working("Finding the places"):
            grounding = session.ground(text if ltl is None else parse(text), start=start)
        if as_json:
            output.say_json(grounding.to_json())
        else:
            output.say(*plan_text.of_grounding(grounding))

    _each(command, run, as_json)


def plan(
    mission: Mission,
    voice: Voice,
    command: options.Command = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the route: .plan, .waypoints, .geojson, .gpx, .kml, .png or .svg. May be repeated.",
        ),
    ] = None,
    ltl: options.Ltl = None,
    as_json: options.Json = False,
) -> None:
    """Plan the shortest route that obeys a command, and check it."""
    command = options.either(command, ltl)
    is_spoken = voice.replaces(command)
    session = mission.session(ask=None if as_json else output.ask)
    paths = outputs or []

    from waysay.mission.plans import check_output

    for path in paths:
        check_output(path, session.city, session.profile, flat_ground=mission.flat_ground)
    if is_spoken:
        command = voice.hear(session.city, mission.locate(session), as_json=as_json)
    if paths and command is None:
        command, *more = [line for line in _lines() if line] or [""]
        if more:
            raise BadInput("-o takes one command, and standard input holds several.")

    def run(text: str) -> None:
        with output.working("Planning"):
            result = session.plan(
                text if ltl is None else parse(text),
                start=mission.start,
                altitude_m=mission.altitude,
                finish=mission.finish,
            )
        for path in paths:
            with output.working(f"Writing {path.name}"):
                result.save(path, flat_ground=mission.flat_ground)
        if as_json:
            output.say_json(result.to_json())
        else:
            output.say(*plan_text.of_plan(result))
            output.note(*result.route.notes)
        output.note(*(f"Wrote {path}" for path in paths))

    _each(command, run, as_json)


def _lines() -> Iterator[str]:
    if sys.stdin.isatty():
        raise BadInput("Give a command in quotes, or pipe in one command a line.")
    return (line.strip() for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"))


def _each(command: str | None, run: Callable[[str], None], as_json: bool) -> None:
    """Run one command, or each line of standard input, and end with status 1 if any was refused."""
    lines = _lines() if command is None else iter([command])
    refused = False
    for text in chain([next(lines, "")], lines):
        try:
            run(text)
        except Refusal as refusal:
            output.report_refusal(text, refusal, as_json=as_json)
            refused = True
    if refused:
        raise typer.Exit(Refusal.exit_status)
