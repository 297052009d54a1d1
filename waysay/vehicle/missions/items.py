"""Mission items: the one form in which missions and fences go to a vehicle or a file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from waysay.landmarks import Position


# These repeat a few of MAVLink's numbers so that writing a file need not import pymavlink.
class Firmware(IntEnum):
    """MAV_AUTOPILOT."""

    ARDUPILOT = 3
    PX4 = 12


class Frame(IntEnum):
    """MAV_FRAME."""

    GLOBAL = 0
    MISSION = 2
    ABOVE_HOME = 3
    ABOVE_TERRAIN = 10


class Command(IntEnum):
    """MAV_CMD."""

    WAYPOINT = 16
    LAND = 21
    TAKEOFF = 22
    YAW = 115
    JUMP = 177
    CHANGE_SPEED = 178
    FENCE_INCLUSION_VERTEX = 5001
    FENCE_EXCLUSION_VERTEX = 5002
    FENCE_INCLUSION_CIRCLE = 5003
    FENCE_EXCLUSION_CIRCLE = 5004


#: The frames with integer coordinates are synonyms of these, and ArduPilot reads back the plain ones.
_PLAIN_FRAMES = {5: 0, 6: 3, 11: 10}
#: The parameters that change what the vehicle does and that every firmware stores. Others count the first.
_STORED_PARAMS = {Command.LAND: (), Command.TAKEOFF: (), Command.JUMP: (0, 1), Command.CHANGE_SPEED: (1,)}
_MOVES = (Command.WAYPOINT, Command.LAND, Command.TAKEOFF)


@dataclass(frozen=True)
class Item:
    """One step of a mission or point of a fence. A jump's first parameter is an index into its list."""

    command: int
    frame: int
    params: tuple[float, float, float, float] = (0, 0, 0, 0)
    lat: float = 0
    lon: float = 0
    alt_m: float = 0
    autocontinue: bool = True

    @property
    def moves(self) -> bool:
        """Whether this is a place to go to."""
        return self.command in _MOVES

    @property
    def position(self) -> Position:
        return Position(lat=self.lat, lon=self.lon)

    def matches(self, other: "Item") -> bool:
        """Tell whether a copy read back from a vehicle, which rounds and drops fields, means the same."""
        if self.command != other.command:
            return False
        stored = _STORED_PARAMS.get(self.command, (0,))  # type: ignore[call-overload]
        if not all(_is_close(self.params[i], other.params[i]) for i in stored):
            return False
        if self.frame == Frame.MISSION:
            return True
        same_spot = abs(self.lat - other.lat) < 2e-7 and abs(self.lon - other.lon) < 2e-7
        if not self.moves:
            return same_spot
        frames = {_PLAIN_FRAMES.get(item.frame, item.frame) for item in (self, other)}
        return same_spot and len(frames) == 1 and _is_close(self.alt_m, other.alt_m)


def _is_close(first: float, second: float) -> bool:
    return abs(first - second) < 0.02 or (math.isnan(first) and math.isnan(second))


def shift_jumps(items: Sequence[Item], by: int) -> list[Item]:
    """Renumber the targets of jumps for a list whose first item is numbered `by`."""
    return [
        replace(item, params=(item.params[0] + by, *item.params[1:]))
        if item.command == Command.JUMP
        else item
        for item in items
    ]


def with_home(items: Sequence[Item], home: Position, elevation_m: float = 0) -> list[Item]:
    """Put home first, as ArduPilot and .waypoints files have it. ArduPilot overwrites whatever is there."""
    first = Item(Command.WAYPOINT, Frame.GLOBAL, lat=home.lat, lon=home.lon, alt_m=elevation_m)
    return [first, *shift_jumps(items, 1)]
