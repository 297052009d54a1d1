"""Mission files: QGroundControl's .plan, and the .waypoints of Mission Planner and MAVProxy."""

import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from waysay._files import write_text
from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.planner import Route
from waysay.profile import Profile
from waysay.vehicle.missions.fence import exclusion_fence
from waysay.vehicle.missions.items import Frame, Item, shift_jumps, with_home
from waysay.vehicle.missions.itinerary import mission_items, require_ground_height

SUFFIXES = (".plan", ".waypoints")
_ANY_FIRMWARE = 0
_QUADROTOR, _GROUND_ROVER = 2, 10
#: QGroundControl's AltitudeMode for each frame.
_ALTITUDE_MODES: dict[int, int] = {Frame.ABOVE_HOME: 1, Frame.ABOVE_TERRAIN: 4}
_NO_TERRAIN = (
    "The map has no terrain, so the mission's heights are above the terrain that the autopilot knows. "
    "ArduPilot needs its own terrain data for that, and PX4 refuses it. If the site is level, pass "
    "flat_ground=True; otherwise load the map with terrain=."
)


def save(route: Route, path: Path, city: Map, profile: Profile, *, flat_ground: bool | None = False) -> None:
    """Write a route in the format that the path's suffix names.

    A drone's route on a map with no terrain needs `flat_ground=True`, the user's word that the site is level.
    With False it is refused. With None its heights are left to the autopilot's own terrain data.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise BadInput(f"A mission file must end in .plan or .waypoints, unlike {path}.")
    items = mission_items(route, profile)
    if flat_ground is not None:
        require_ground_height(flies=profile.flies, has_terrain=route.follows_terrain, flat_ground=flat_ground)
    elif profile.flies and not route.follows_terrain:
        warnings.warn(_NO_TERRAIN, stacklevel=3)
        items = [replace(item, frame=Frame.ABOVE_TERRAIN) if item.moves else item for item in items]
    elevation_m = (
        round(float(city.terrain.elevation_m(*city.projection.to_xy(route.home))), 2) if city.terrain else 0.0
    )
    if suffix == ".plan":
        write_text(path, json.dumps(_plan(items, route, city, elevation_m), indent=2, allow_nan=False) + "\n")
    else:
        write_text(path, waypoints_text(with_home(items, route.home, elevation_m)))


def waypoints_text(rows: Sequence[Item]) -> str:
    """Return items, of which the first is home, in the format "QGC WPL 110"."""
    lines = ["QGC WPL 110"]
    for seq, item in enumerate(rows):
        # Of the ways to spell it, "NaN" is the one that .NET reads as well as C and Python.
        params = ["NaN" if math.isnan(value) else f"{value:.9g}" for value in item.params]
        place = [f"{item.lat:.7f}", f"{item.lon:.7f}", f"{item.alt_m:.2f}"]
        fields = [
            seq,
            int(seq == 0),
            int(item.frame),
            int(item.command),
            *params,
            *place,
            int(item.autocontinue),
        ]
        lines.append("\t".join(map(str, fields)))
    return "\n".join(lines) + "\n"


def _plan(items: Sequence[Item], route: Route, city: Map, elevation_m: float) -> dict[str, Any]:
    fence = exclusion_fence(route, city.projection)
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Waysay",
        "mission": {
            "version": 2,
            "firmwareType": _ANY_FIRMWARE,
            "vehicleType": _QUADROTOR if route.vehicle == "drone" else _GROUND_ROVER,
            "cruiseSpeed": route.speed_mps,
            "hoverSpeed": route.speed_mps,
            "globalPlanAltitudeMode": next(_ALTITUDE_MODES[item.frame] for item in items if item.moves),
            "plannedHomePosition": [round(route.home.lat, 7), round(route.home.lon, 7), elevation_m],
            # A jump names its target's doJumpId, and those count from 1.
            "items": [_plan_item(item, number) for number, item in enumerate(shift_jumps(items, 1), 1)],
        },
        "geoFence": {
            "version": 2,
            "circles": [],
            "polygons": [{"version": 1, "inclusion": False, "polygon": ring} for ring in fence.polygons],
        },
        "rallyPoints": {"version": 2, "points": []},
    }


def _plan_item(item: Item, number: int) -> dict[str, Any]:
    params = [*item.params, item.lat, item.lon, item.alt_m]
    height = {
        "Altitude": item.alt_m,
        "AltitudeMode": _ALTITUDE_MODES.get(item.frame),
        "AMSLAltAboveTerrain": None,
    }
    return {
        "type": "SimpleItem",
        "doJumpId": number,
        "command": item.command,
        "frame": item.frame,
        "autoContinue": item.autocontinue,
        "params": [None if math.isnan(value) else value for value in params],
    } | (height if item.moves else {})
