"""`waysay find`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from waysay.cli import options, output
from waysay.cli.connection import Connection
from waysay.cli.fly import Yes, carry_out
from waysay.cli.hearing import Voice
from waysay.cli.options import Mission
from waysay.cli.seeing import Eyes
from waysay.errors import BadInput, Refusal

if TYPE_CHECKING:
    from waysay.mission.findings import Findings

Command = Annotated[str | None, Argument(metavar="COMMAND", help="What to find, and where it may be.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the finds and the coverage: .geojson.")
]
Teach = Annotated[str | None, Option("--teach", metavar="NAME", help="Teach what is found as a place.")]


def find(
    connection: Connection,
    eyes: Eyes,
    mission: Mission,
    voice: Voice,
    command: Command = None,
    path: Output = None,
    teach: Teach = None,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Search for something that is not on the map. For example, "find the red car near the library"."""
    connection.require()
    if not (connection.sim or eyes.are_given):
        raise BadInput("A real vehicle needs pictures to search in. Give --frames with its camera.")
    if not voice.replaces(command) and command is None:
        raise BadInput('Say what to find, in quotes, as in "find a red car near the library".')

    from waysay.mission.findings import check_output

    if path is not None:
        check_output(path)
    tell = partial(report, path=path, teach=teach, as_json=as_json)
    # Plain --sim needs no vehicle that speaks MAVLink, and is far quicker without one.
    if connection != Connection(sim=True) or eyes.frames is not None:
        how = {"is_search": True, "yes": yes}
        carry_out(command, connection, mission, voice, eyes, as_json=as_json, tell_finds=tell, **how)
    else:
        tell(_rehearse(command, mission, voice, eyes, as_json=as_json))


def _rehearse(
    command: str | None, mission: Mission, voice: Voice, eyes: Eyes, *, as_json: bool
) -> "Findings":
    from waysay.mission.searches import begin, rehearse

    hidden, session = eyes.hidden(), mission.session(ask=None if as_json else output.ask)
    if command is None:
        command = voice.hear(session.city, mission.locate(session), as_json=as_json)
    try:
        with output.working("Preparing the search"):
            grounding, search = begin(
                session,
                command,
                start=mission.start,
                altitude_m=mission.altitude,
                finish=mission.finish,
                camera=eyes.camera(session.profile),
                time_limit_s=eyes.time_limit,
                seed=eyes.seed,
            )
        if not as_json:
            output.say(grounding.readback, *(f"Standing rule: {rule.readback}" for rule in session.rules))
        output.note(f"The simulated vehicle sets out from {search.start}.")
        with output.progress() as bar:
            seconds = bar.add_task("Seconds searched", total=round(search.time_limit_s))
            return rehearse(
                grounding, search, hidden, eyes.seed, lambda _, s: bar.update(seconds, completed=s)
            )
    except Refusal as refusal:
        output.report_refusal(command, refusal, as_json=as_json)
        raise typer.Exit(refusal.exit_status) from None


def report(
    findings: "Findings", *, path: Path | None = None, teach: str | None = None, as_json: bool
) -> None:
    """Print the result, and save and teach it as asked, even if the terminal has gone."""
    try:
        _print(findings, as_json=as_json)
    finally:
        if path is not None:
            findings.save(path)
        names = findings.teach(teach) if teach is not None else ()
    output.note(*[f"Wrote {path}"] * (path is not None), *(f'Taught "{name}".' for name in names))


def _print(findings: "Findings", *, as_json: bool) -> None:
    if as_json:
        output.say_json(findings.to_json())
        return
    output.say(*findings.summary())
    output.note(*findings.notes)
    for words, position in findings.hidden or ():
        is_sought = any(words == thing.phrase for thing in findings.grounding.reading.sought)
        output.note(f"“{words}” was hidden at {position}{'' if is_sought else ', but not looked for'}.")
