"""Connecting to a vehicle, real or built in, as the options say."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from waysay.cli import output
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.landmarks import Map
    from waysay.profile import Profile
    from waysay.vehicle.control import Vehicle
    from waysay.vehicle.sim import Simulator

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
    Option("--sim-speed", min=1, metavar="TIMES", help="How much faster than real time it may run."),
]


def speedup(sim_speed: float | None) -> float:
    """Run the built-in vehicle in real time for someone at a terminal, and otherwise flat out."""
    return sim_speed or (1 if sys.stderr.isatty() else math.inf)


@contextmanager
def connected(
    city: "Map",
    *,
    connect: str | None,
    start: str | None = None,
    vehicle: str | None = None,
    profile: Path | None = None,
    zones: Sequence[Path] | None = None,
    flat_ground: bool = False,
    system: int | None = None,
    sim_firmware: str = "ardupilot",
    speedup: float = 1,
) -> Iterator[tuple["Vehicle", "Profile", "Simulator | None"]]:
    """Yield the vehicle at `connect`, or else a built-in one, with the profile for its kind."""
    from waysay.mission import Session
    from waysay.profile import load_profile
    from waysay.vehicle.autopilots import AUTOPILOTS
    from waysay.vehicle.control import Vehicle
    from waysay.vehicle.items import Firmware
    from waysay.vehicle.itinerary import require_ground_height
    from waysay.vehicle.link import Link
    from waysay.vehicle.sim import Simulator

    if start is not None and connect is not None:
        raise BadInput("A real vehicle starts from where it is, so --start goes only with --sim.")
    settings, built_in = load_profile(profile, vehicle=vehicle), None
    with ExitStack() as stack:
        if connect is None:
            position = Session(city, profile=settings, zones=zones or ()).locate(start)
            autopilot = AUTOPILOTS[Firmware[sim_firmware.upper()], settings.flies]
            built_in = Simulator(
                autopilot, position, city=city, endurance_s=settings.endurance_s, speedup=speedup
            )
            link = stack.enter_context(Link(stack.enter_context(built_in).url))
            output.note(f"The built-in vehicle stands at {position}.")
            if speedup == 1:
                output.note("It runs in real time. With --sim-speed 10 it runs ten times as fast.")
        else:
            link = stack.enter_context(Link(connect, system=system))
            output.note(f"Waiting for a vehicle on {connect}.")
        craft = Vehicle(link)
        output.note(f"Connected: {craft.autopilot.name}.")
        kind = "drone" if craft.autopilot.flies else "ground"
        if vehicle not in (None, kind):
            raise BadInput(f"--vehicle {vehicle} was given, but the vehicle is this: {craft.autopilot.name}.")
        settings = load_profile(profile, vehicle=kind)
        if built_in is None:
            require_ground_height(
                flies=settings.flies, has_terrain=city.terrain is not None, flat_ground=flat_ground
            )
        yield craft, settings, built_in
