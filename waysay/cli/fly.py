"""`waysay fly`."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from waysay.cli import options
from waysay.cli.connection import Connection
from waysay.cli.hearing import Voice
from waysay.cli.options import Mission
from waysay.cli.seeing import Eyes

if TYPE_CHECKING:
    from waysay.mission.findings import Findings

Yes = Annotated[bool, Option("--yes", "-y", help="Answer yes to each confirmation.")]


def fly(
    connection: Connection,
    mission: Mission,
    voice: Voice,
    eyes: Eyes,
    command: Annotated[
        str | None, Argument(metavar="COMMAND", help="What to do. If left out, a prompt takes many.")
    ] = None,
    ltl: options.Ltl = None,
    yes: Yes = False,
    upload_only: Annotated[bool, Option("--upload-only", help="Leave the start to the pilot.")] = False,
    as_json: options.Json = False,
) -> None:
    """Send a vehicle on a command, and watch that it obeys. With no command, open a prompt."""
    connection.require()
    command = options.either(command, ltl)
    how: dict[str, Any] = {"is_ltl": ltl is not None, "yes": yes, "upload_only": upload_only}
    carry_out(command, connection, mission, voice, eyes, as_json=as_json, **how)


def carry_out(
    command: str | None,
    connection: Connection,
    mission: Mission,
    voice: Voice,
    eyes: Eyes,
    *,
    as_json: bool,
    tell_finds: Callable[["Findings"], None] | None = None,
    **how: Any,
) -> None:
    """Connect, fly from the terminal as `how` tells `Cockpit.fly` to, and exit with its status."""
    is_spoken, city = voice.replaces(command), mission.city

    from waysay.cli.cockpit import Cockpit

    link = connection.opened(mission, watched=sys.stderr.isatty())
    with eyes.opened(sim=connection.sim) as seeing, link as (craft, profile, _):
        if is_spoken:
            fix = craft.telemetry.fix
            command = voice.hear(city, fix.position if fix else None, as_json=as_json)
        cockpit = Cockpit(craft, city, connection.log_dir, as_json=as_json, tell_finds=tell_finds)
        session = mission.session(profile, ask=cockpit.choose)
        status = cockpit.fly(
            session, command, altitude_m=mission.altitude, finish=mission.finish, seeing=seeing, **how
        )
    raise typer.Exit(status)
