"""`waysay fly`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from waysay.cli import connection, hearing, options, seeing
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
    frames: seeing.Frames = None,
    detector: seeing.Detector = None,
    camera_fov: seeing.CameraFov = None,
    camera_pitch: seeing.CameraPitch = None,
    camera_range: seeing.CameraRange = None,
    camera_fixed: seeing.CameraFixed = False,
    time_limit: seeing.TimeLimit = None,
    hide: seeing.Hide = None,
    seed: seeing.Seed = 0,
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
    """Send a vehicle on a command, and watch that it obeys. With no command, open a prompt."""
    if sim == (connect is not None):
        raise BadInput("Give either --connect URL for a vehicle, or --sim for the built-in one.")
    command = options.either(command, ltl)
    is_spoken = hearing.is_spoken(command, audio, mic)

    from waysay.cli.cockpit import Cockpit
    from waysay.mission import Session

    city = options.open_map(map_file, terrain)
    eyes = seeing.opened(
        sim=sim,
        frames=frames,
        detector=detector,
        hide=hide,
        seed=seed,
        time_limit_s=time_limit,
        camera=(camera_fov, camera_pitch, camera_range),
        fixed=camera_fixed,
    )
    link = connection.connected(
        city,
        connect=connect,
        start=start,
        vehicle=vehicle,
        profile=profile,
        zones=zones,
        flat_ground=flat_ground,
        system=system,
        sim_firmware=sim_firmware,
        speedup=connection.speedup(sim_speed),
    )
    with eyes as sight, link as (craft, settings, _):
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
            seeing=sight,
        )
    raise typer.Exit(status)
