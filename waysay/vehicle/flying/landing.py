"""What a drone would come down on, if it were told to land now."""

import numpy as np
import shapely

from waysay.landmarks import Map, Position
from waysay.planner import NO_ZONES
from waysay.planner.world.obstacles import Kind, obstacles_of
from waysay.planner.world.open_ground import open_spots
from waysay.profile import Profile
from waysay.vehicle.mavlink.telemetry import Fix
from waysay.vehicle.missions.stopping import stopping_distance_m

_HAZARDS = (Kind.BUILDING, Kind.WATER, Kind.STRUCTURE, Kind.TREE, Kind.ROAD)
_NEAREST_OPEN_GROUND_M = 15.0


def hazard_below(city: Map, profile: Profile, fix: Fix, home: Position | None) -> str | None:
    """Name what the map shows between a drone and where it could stop. None if that is open ground."""
    here = np.array(city.projection.to_xy(fix.position))
    heading = np.array(fix.velocity_mps) / (fix.speed_mps or 1)
    stop = shapely.Point(here + heading * stopping_distance_m(fix.speed_mps, profile))
    # Where it took off, the pilot knows better than the map.
    if home and stop.distance(shapely.Point(city.projection.to_xy(home))) <= profile.margin_m:
        return None
    obstacles, way = obstacles_of(city), shapely.multipoints([here, stop.coords[0]]).convex_hull
    for kind in _HAZARDS:
        if len(rows := obstacles.near(way, profile.open_ground_m, obstacles.kind == kind)):
            return obstacles.describe(rows[0])
    # The sea is mapped only by its shore.
    is_open = len(open_spots(city, profile, NO_ZONES, stop, _NEAREST_OPEN_GROUND_M, []))
    return None if is_open else "no open ground"
