"""Connecting to a vehicle, real or built in, as the options say."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from waysay.cli import output
from waysay.cli.groups import Group
from waysay.cli.options import Mission
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.landmarks import Position
    from waysay.mission import Session
    from waysay.profile import Profile
    from waysay.vehicle.mavlink.control import Vehicle
    from waysay.vehicle.sim import Simulator


@dataclass(frozen=True)
class Connection(Group):
    heading = "The vehicle"

    connect: Annotated[
        str | None,
        Option(metavar="URL", help="udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or PORT,BAUD."),
    ] = None
    system: Annotated[
        int | None, Option(min=1, max=254, metavar="ID", help="Which vehicle, if the link has several.")
    ] = None
    sim: Annotated[bool, Option("--sim", help="Use the built-in vehicle.")] = False
    sim_firmware: Annotated[
        Literal["ardupilot", "px4"] | None, Option(help="What it acts as. Default: ardupilot.")
    ] = None
    sim_speed: Annotated[
        float | None, Option(min=1, metavar="TIMES", help="How much faster than real time it may run.")
    ] = None
    log_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Where to keep the log and the vehicle's old mission.")
    ] = None

    def __post_init__(self) -> None:
        if self.sim and self.connect is not None:
            raise BadInput("Give --connect URL for a vehicle or --sim for the built-in one, not both.")
        if not self.sim and (self.sim_firmware or self.sim_speed):
            raise BadInput("--sim-firmware and --sim-speed go only with --sim.")

    @property
    def is_given(self) -> bool:
        return self.sim or self.connect is not None

    def require(self) -> None:
        """Refuse to go on with no vehicle."""
        if not self.is_given:
            raise BadInput("This needs a vehicle. Give --connect URL, or --sim for the built-in one.")

    @contextmanager
    def opened(
        self, mission: Mission, *, watched: bool
    ) -> Iterator[tuple["Vehicle", "Profile", "Simulator | None"]]:
        """Yield the vehicle and the profile for its kind. A built-in one runs flat out unless `watched`."""
        from waysay.vehicle.mavlink.control import Vehicle
        from waysay.vehicle.mavlink.link import Link
        from waysay.vehicle.missions.itinerary import require_ground_height

        if mission.start is not None and not self.sim:
            raise BadInput("A real vehicle starts from where it is, so --start goes only with --sim.")
        session = mission.session()  # A bad map, profile or rule ends the run before any wait.
        with ExitStack() as stack:
            if self.connect is None:
                built_in = stack.enter_context(self._built_in(session, mission.locate(session), watched))
                link = stack.enter_context(Link(built_in.url))
            else:
                built_in, link = None, stack.enter_context(Link(self.connect, system=self.system))
                output.note(f"Waiting for a vehicle on {self.connect}.")
            craft = Vehicle(link)
            name, flies = craft.autopilot.name, craft.autopilot.flies
            output.note(f"Connected: {name}.")
            kind = "drone" if flies else "ground"
            if mission.vehicle not in (None, kind):
                raise BadInput(f"--vehicle {mission.vehicle} was given, but the vehicle is this: {name}.")
            if not self.sim:
                has_terrain = mission.city.terrain is not None
                require_ground_height(flies=flies, has_terrain=has_terrain, flat_ground=mission.flat_ground)
            yield craft, mission.settings(kind), built_in

    def _built_in(self, session: "Session", position: "Position", watched: bool) -> "Simulator":
        from waysay.vehicle.mavlink.autopilots import AUTOPILOTS
        from waysay.vehicle.missions.items import Firmware
        from waysay.vehicle.sim import Simulator

        profile = session.profile
        speedup = self.sim_speed or (1 if watched else math.inf)
        output.note(f"The built-in vehicle stands at {position}.")
        if speedup == 1:
            output.note("It runs in real time. With --sim-speed 10 it runs ten times as fast.")
        autopilot = AUTOPILOTS[Firmware[(self.sim_firmware or "ardupilot").upper()], profile.flies]
        return Simulator(
            autopilot, position, city=session.city, endurance_s=profile.endurance_s, speedup=speedup
        )
