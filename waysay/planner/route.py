"""What the planner answers with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import shapely

from waysay.landmarks import Place, Position
from waysay.logic import Formula
from waysay.planner.world.regions import Regions


@dataclass(frozen=True)
class Waypoint:
    """A point of a route. Legs between waypoints are straight, in height too."""

    lat: float
    lon: float
    #: Above the ground here, and above the ground at home. They differ only on a map with terrain.
    height_m: float
    altitude_m: float
    #: The same point in the map's metres.
    x: float
    y: float
    #: The vehicle must come to rest here, for this long, if it is not zero.
    wait_s: float = 0.0
    #: The phrases whose places the vehicle comes here to visit.
    visits: tuple[str, ...] = ()

    @property
    def position(self) -> Position:
        return Position(self.lat, self.lon)


@dataclass(frozen=True)
class Route:
    """A route that has passed the check. The first waypoint is over the start, at cruising height.

    A patrol's lap runs from `loop_from` to `mission_end`, and those two waypoints are the same point.
    """

    waypoints: tuple[Waypoint, ...]
    loop_from: int | None
    #: The waypoint at which the mission is done and the way home begins.
    home_from: int | None
    #: How many times the lap is to be travelled: 0 unless the route is a patrol.
    laps: int
    #: The formula as planned, which the route's trace satisfies.
    checked: Formula
    #: The length of the waypoints as listed, with one lap.
    length_m: float
    #: The time that the waypoints as listed take, with one lap, waits, climb and descent.
    duration_s: float
    #: The time of each lap after that one.
    lap_s: float
    regions: Regions = field(repr=False, compare=False)
    notes: tuple[str, ...]
    vehicle: str
    speed_mps: float
    #: The radius within which the autopilot may count a waypoint as reached.
    acceptance_m: float
    #: "home", "hold" or "land". A drone lands at the last waypoint unless it is "hold".
    finish: str
    home: Position
    #: The phrases whose regions are never to be entered.
    avoided: tuple[str, ...]
    #: Whether the drone is already flying, and so needs no take-off.
    airborne: bool
    follows_terrain: bool
    #: Whether Spot, too, has judged the trace.
    certified: bool

    @property
    def mission_end(self) -> int:
        """The index of the last waypoint before the way home."""
        return len(self.waypoints) - 1 if self.home_from is None else self.home_from

    @property
    def lands(self) -> bool:
        return self.vehicle == "drone" and self.finish != "hold"

    @property
    def total_s(self) -> float:
        """The time with every lap."""
        return self.duration_s + max(self.laps - 1, 0) * self.lap_s

    def stops(self, places: Mapping[str, Sequence[Place]]) -> list[tuple[Waypoint, Place, str]]:
        """Return each visit in order: the waypoint, which of `places` it is made to, and the phrase."""
        stops = []
        for index, waypoint in enumerate(self.waypoints):
            if self.loop_from is not None and self.loop_from < index == self.mission_end:
                repeated = self.waypoints[self.loop_from].visits  # the lap's end is its start
            else:
                repeated = ()
            for phrase in waypoint.visits:
                if phrase not in repeated and (meant := places.get(phrase)):
                    point = shapely.Point(waypoint.x, waypoint.y)
                    nearest = shapely.distance(point, [place.geometry for place in meant]).argmin()
                    stops.append((waypoint, meant[nearest], phrase))
        return stops
