"""A route as mission items: the one list that serves the link, .plan and .waypoints."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from waysay.errors import BadInput
from waysay.logic import FALSE
from waysay.planner import Route, Waypoint
from waysay.profile import Profile
from waysay.vehicle.missions.items import Command, Firmware, Frame, Item
from waysay.vehicle.missions.stopping import after, first_breach, forbids_nothing, stopping_distance_m

#: PX4 rejects "for ever", and ArduPilot counts in 16 signed bits.
MOST_REPEATS = 32767
_GROUND_SPEED, _THROTTLE_UNCHANGED = 1, -1
#: A vehicle runs a little over the speed that it is given.
_OVERSPEED = 1.05
#: PX4 reads a yaw of 0 as north. ArduPilot accepts NaN here and nowhere else.
_ANY_YAW = math.nan
#: ArduCopter reads a waypoint's height of 0 cm as "the same as before", which in a valley can be far too low.
_NOT_ZERO_M = 0.05
#: Below both firmwares' usual limit in a mission.
_TURN_DEG_PER_S = 40


def require_ground_height(*, flies: bool, has_terrain: bool, flat_ground: bool) -> None:
    """Refuse to send a drone over ground of unknown height, unless the user vouches that it is level."""
    if flies and not (has_terrain or flat_ground):
        raise BadInput(
            "The map has no terrain, and an autopilot holds its height above the take-off point, not above "
            "the ground. Give --terrain FILE, or --flat-ground if you know that the site is level."
        )


def speed_item(speed_mps: float) -> Item:
    return Item(Command.CHANGE_SPEED, Frame.MISSION, (_GROUND_SPEED, speed_mps, _THROTTLE_UNCHANGED, 0))


def mission_items(route: Route, profile: Profile, history: Iterable[frozenset[str]] = ()) -> list[Item]:
    """Return the take-off, speed, waypoints, patrol's jump and landing. Home is not among them."""
    first, last = route.waypoints[0], route.waypoints[-1]
    items = []
    if profile.flies and not route.airborne:
        items.append(_at(first, Command.TAKEOFF, first.altitude_m))
    items.append(speed_item(route.speed_mps))
    lap_seq = 0
    stops = _stops(route, profile, history)
    for index, waypoint in enumerate(route.waypoints):
        # ArduPilot stores whole seconds, and cuts the corner unless there is at least one.
        wait_s = max(math.ceil(waypoint.wait_s), int(index in stops))
        items.append(_at(waypoint, Command.WAYPOINT, waypoint.altitude_m, wait_s, route.acceptance_m))
        if index == route.loop_from and _repeats(route):
            # MAVSDK takes a .plan's jump target for a sequence number, which on PX4 is one item too far.
            # With the middle of a leg as the target, the lap is the same either way. It must be a waypoint:
            # ArduCopter looks ahead wrongly through a jump to anything else, and flies the wrong leg.
            lap_seq = len(items)
            middle = _midway(waypoint, route.waypoints[index + 1])
            items.append(_at(middle, Command.WAYPOINT, middle.altitude_m, 0, route.acceptance_m))
        elif index == route.mission_end and _repeats(route):
            items.append(Item(Command.JUMP, Frame.MISSION, (lap_seq, _repeats(route), 0, 0)))
    if route.lands:
        items.append(_at(last, Command.LAND, last.altitude_m - last.height_m))
    return items


def turning_items(route: Route, heading_deg: float, from_deg: float, firmware: Firmware) -> list[Item]:
    """Return what turns a copter on the spot at a route's end. It faces `from_deg` until it moves.

    PX4 takes a waypoint's own yaw. ArduPilot ignores that, and has a command that PX4 rejects.
    """
    before, last = route.waypoints[-2:]
    if math.dist((before.x, before.y), (last.x, last.y)) > route.acceptance_m:
        from_deg = math.degrees(math.atan2(last.x - before.x, last.y - before.y))
    wait_s = 1 + math.ceil(abs(math.remainder(heading_deg - from_deg, 360)) / _TURN_DEG_PER_S)
    stay = _at(last, Command.WAYPOINT, last.altitude_m, wait_s, route.acceptance_m)
    if firmware == Firmware.PX4:
        return [replace(stay, params=(*stay.params[:3], heading_deg))]
    return [Item(Command.YAW, Frame.MISSION, (round(heading_deg) % 360, 0, 0, 0)), stay]


def travelled(route: Route) -> list[Waypoint]:
    """Return the waypoints in the order in which they are passed, with every lap of a patrol."""
    end = route.mission_end + 1
    lap = () if route.loop_from is None else route.waypoints[route.loop_from + 1 : end]
    return [*route.waypoints[:end], *lap * _repeats(route), *route.waypoints[end:]]


def _repeats(route: Route) -> int:
    if route.loop_from in (None, route.mission_end):
        return 0
    return min(max(route.laps - 1, 0), MOST_REPEATS)


def _midway(start: Waypoint, end: Waypoint) -> Waypoint:
    # The remainder takes the short way across the 180th meridian.
    lon = math.remainder(start.lon + math.remainder(end.lon - start.lon, 360) / 2, 360)
    return replace(
        start, lat=(start.lat + end.lat) / 2, lon=lon, altitude_m=(start.altitude_m + end.altitude_m) / 2
    )


def _at(waypoint: Waypoint, command: Command, alt_m: float, wait_s: float = 0, radius_m: float = 0) -> Item:
    if command == Command.WAYPOINT and waypoint.height_m and abs(alt_m) < _NOT_ZERO_M:
        alt_m = _NOT_ZERO_M
    lat, lon = round(waypoint.lat, 7), round(waypoint.lon, 7)
    return Item(command, Frame.ABOVE_HOME, (wait_s, radius_m, 0, _ANY_YAW), lat, lon, round(alt_m, 2))


def _stops(route: Route, profile: Profile, history: Iterable[frozenset[str]]) -> set[int]:
    """Find the corners to take from rest.

    A vehicle that is told to hold brakes in a straight line. Where that line would run past a corner and
    break the command, the vehicle must be slowing for the corner already, so that a hold is always safe.
    """
    points = np.array([(waypoint.x, waypoint.y) for waypoint in route.waypoints])
    reach_m = stopping_distance_m(_OVERSPEED * route.speed_mps, profile)
    sway_m = profile.acceptance_m
    # A drone that is already flying reaches its new height before it sets off.
    stops = {0} if route.airborne else set()
    rest = reduce(after, history, route.checked)
    for index in range(1, len(points)):
        corner = points[index]
        rest = reduce(after, route.regions.trace([points[index - 1], corner]), rest)
        onward = [index + 1] if index + 1 < len(points) else []
        if index == route.mission_end and route.loop_from is not None and _repeats(route):
            onward.append(route.loop_from + 1)
        incoming = _unit(corner - points[index - 1])
        # The heading swings from one leg to the next through the turn.
        headings = [
            _unit(incoming + share * (_unit(points[to] - corner) - incoming))
            for to in onward
            for share in (0, 0.25, 0.5, 0.75)
        ]
        tips = [corner + h * reach_m + side * _left(h) for h in headings for side in (-sway_m, sway_m)]
        if rest == FALSE or forbids_nothing(rest):
            continue
        # One look at the whole fan settles most corners.
        is_plain = len(route.regions.trace([corner, *(p for tip in tips for p in (tip, corner))])) == 1
        if not is_plain and any(first_breach(rest, route.regions, corner, tip) is not None for tip in tips):
            stops.add(index)
    return stops


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def _left(heading: np.ndarray) -> np.ndarray:
    return np.array([-heading[1], heading[0]])
