"""`waysay fly`."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from waysay.cli import connection, hearing, options
from waysay.errors import BadInput

Yes = Annotated[bool, Option("--yes", "-y", help="Answer yes to each confirmation.")]
UploadOnly = Annotated[bool, Option("--upload-only", help="Leave the start to the pilot.")]
LogFolder = Annotated[
    Path | None,
    Option("--log-dir", metavar="DIR", help="Where to keep the log and the vehicle's old mission."),
]


def fly(
    command: options.Command = None,
    connect: connection.Connect = None,
    sim: connection.Sim = False,
    yes: Yes = False,
    upload_only: UploadOnly = False,
    map_file: options.MapFile = None,
    start: options.Start = None,
    vehicle: options.Vehicle = None,
    altitude: options.Altitude = None,
    finish: options.Finish = None,
    flat_ground: options.FlatGround = False,
    terrain: options.TerrainFile = None,
    zones: options.Zones = None,
    profile: options.ProfileFile = None,
    ltl: options.Ltl = None,
    audio: hearing.AudioFile = None,
    mic: hearing.Mic = False,
    speech_model: hearing.SpeechModel = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    system: connection.System = None,
    sim_firmware: connection.SimFirmware = "ardupilot",
    sim_speed: connection.SimSpeed = None,
    log_dir: LogFolder = None,
    as_json: options.Json = False,
) -> None:
    """Plan from a vehicle's position, confirm, upload, start and watch. With no command, open a prompt."""
    if sim == (connect is not None):
        raise BadInput("Give either --connect URL for a vehicle, or --sim for the built-in one.")
    command = options.either(command, ltl)
    is_spoken = hearing.is_spoken(command, audio, mic)

    from waysay.cli.cockpit import Cockpit
    from waysay.landmarks import load_map
    from waysay.mission import Session

    city = load_map(map_file, terrain=terrain)
    with connection.connected(
        city,
        connect=connect,
        start=start,
        vehicle=vehicle,
        profile=profile,
        zones=zones,
        flat_ground=flat_ground,
        system=system,
        sim_firmware=sim_firmware,
        speedup=sim_speed or (1 if sys.stderr.isatty() else math.inf),
    ) as (craft, settings, _):
        if is_spoken:
            fix = craft.telemetry.fix
            command = hearing.hear(audio, city, fix.position if fix else None, speech_model, as_json)
        cockpit = Cockpit(craft, city, log_dir, as_json=as_json)
        session = Session(
            city, profile=settings, zones=zones or (), model=model, encoder=encoder, ask=cockpit.choose
        )
        status = cockpit.fly(
            session,
            command,
            is_ltl=ltl is not None,
            altitude_m=altitude,
            finish=finish,
            yes=yes,
            upload_only=upload_only,
        )
    raise typer.Exit(status)
