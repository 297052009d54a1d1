"""`waysay fly`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from waysay.cli import options, output
from waysay.errors import BadInput

Connect = Annotated[
    str | None,
    Option("--connect", metavar="URL", help="udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or PORT,BAUD."),
]
System = Annotated[
    int | None,
    Option("--system", min=1, max=254, metavar="ID", help="Which vehicle, if the link has several."),
]
Sim = Annotated[bool, Option("--sim", help="Use the built-in vehicle.")]
SimFirmware = Annotated[
    Literal["ardupilot", "px4"], Option("--sim-firmware", help="What the built-in vehicle acts as.")
]
SimSpeed = Annotated[
    float | None,
    Option(
        "--sim-speed", min=1, metavar="TIMES", help="Default: real time at a terminal, otherwise flat out."
    ),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Answer yes to each confirmation.")]
UploadOnly = Annotated[bool, Option("--upload-only", help="Leave the start to the pilot.")]
LogFolder = Annotated[
    Path | None,
    Option("--log-dir", metavar="DIR", help="Where to keep the log and the vehicle's old mission."),
]


def fly(
    command: options.Command = None,
    connect: Connect = None,
    sim: Sim = False,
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
    model: options.Model = None,
    encoder: options.Encoder = None,
    system: System = None,
    sim_firmware: SimFirmware = "ardupilot",
    sim_speed: SimSpeed = None,
    log_dir: LogFolder = None,
    as_json: options.Json = False,
) -> None:
    """Plan from a vehicle's position, confirm, upload, start and watch. With no command, open a prompt."""
    if sim == (connect is not None):
        raise BadInput("Give either --connect URL for a vehicle, or --sim for the built-in one.")
    if start is not None and not sim:
        raise BadInput("A real vehicle starts from where it is, so --start goes only with --sim.")
    command = options.either(command, ltl)

    from waysay.cli.cockpit import Cockpit
    from waysay.landmarks import load_map
    from waysay.mission import Session
    from waysay.profile import load_profile
    from waysay.vehicle.autopilots import AUTOPILOTS
    from waysay.vehicle.control import Vehicle
    from waysay.vehicle.items import Firmware
    from waysay.vehicle.itinerary import require_ground_height
    from waysay.vehicle.link import Link
    from waysay.vehicle.sim import Simulator

    city = load_map(map_file, terrain=terrain)
    settings = load_profile(profile, vehicle=vehicle)
    with ExitStack() as stack:
        if connect is None:
            position = Session(city, profile=settings, zones=zones or ()).locate(start)
            autopilot = AUTOPILOTS[Firmware[sim_firmware.upper()], settings.flies]
            speedup = sim_speed or (1 if sys.stderr.isatty() else float("inf"))
            built_in = Simulator(
                autopilot, position, city=city, endurance_s=settings.endurance_s, speedup=speedup
            )
            connect = stack.enter_context(built_in).url
            output.note(f"The built-in vehicle stands at {position}.")
        else:
            output.note(f"Waiting for a vehicle on {connect}.")
        craft = Vehicle(stack.enter_context(Link(connect, system=system)))
        output.note(f"Connected: {craft.autopilot.name}.")
        kind = "drone" if craft.autopilot.flies else "ground"
        if vehicle not in (None, kind):
            raise BadInput(f"--vehicle {vehicle} was given, but the vehicle is this: {craft.autopilot.name}.")
        settings = load_profile(profile, vehicle=kind)
        require_ground_height(
            flies=settings.flies, has_terrain=city.terrain is not None, flat_ground=flat_ground or sim
        )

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
