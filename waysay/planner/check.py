"""The check of a finished route. It knows the map, the regions and the profile, and nothing of the search."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Map
from waysay.logic import Formula, holds, spot
from waysay.logic.progression import safety_part
from waysay.planner.route import Route
from waysay.planner.world.limits import inside_of, limits_of
from waysay.planner.world.network import LONGEST_ENTRANCE_M, network_of
from waysay.planner.world.obstacles import obstacles_of
from waysay.planner.world.zones import Zones
from waysay.profile import Profile

_ROUNDING_M = 0.03
_HEIGHT_ERROR_M = 2.0

Word = list[frozenset[str]]


def faults(
    route: Route, city: Map, profile: Profile, zones: Zones, history: Sequence[frozenset[str]] = ()
) -> Iterator[str]:
    """Yield what is wrong with a route. It is judged by its degrees, which are what a vehicle is sent."""
    lon, lat = np.array([(point.lon, point.lat) for point in route.waypoints]).T
    points = np.column_stack(city.projection.forward(lon, lat))
    for part, formula, prefix, loop in _claims(route, points):
        prefix = [*history, *prefix]
        if not holds(formula, prefix, loop) or (
            route.certified and not spot.certifies(formula, prefix, loop)
        ):
            yield f"its {part} breaks {formula}"
    # A start may be nearer to things than the route otherwise goes, so the legs there are judged apart.
    fixed = np.array([points[0], city.projection.to_xy(route.home)])
    at_fixed = np.hypot(*(points[:, None] - fixed).T).min(axis=0) < _ROUNDING_M
    legs = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    whole, rest = _line(legs), _line(legs[~(at_fixed[:-1] | at_fixed[1:])])

    def too_near(shapes: np.ndarray, distance_m: float, least_m: float) -> np.ndarray:
        starts_m = shapely.distance(shapely.multipoints(fixed), shapes)
        entrance_m = np.where(starts_m < distance_m, np.minimum(least_m, starts_m), distance_m)
        near = shapely.dwithin(rest, shapes, distance_m - _ROUNDING_M)
        return near | shapely.dwithin(whole, shapes, np.maximum(entrance_m - _ROUNDING_M, 0))

    if not inside_of(city, zones).covers(whole):
        yield "it leaves the mapped area or the site"
    for limit in limits_of(city, profile, zones):
        rows = limit.near(whole, limit.distance_m)
        for row in rows[too_near(limit.shapes[rows], limit.distance_m, limit.least_m)]:
            yield f"it comes too near {limit.describe(row)}"
    for phrase in route.avoided:
        reach_m = route.regions.reach_m[phrase]
        shapes = route.regions.footprints(phrase)[route.regions.rows_near(phrase, whole, profile.margin_m)]
        if too_near(shapes, reach_m + profile.margin_m, reach_m).any():
            yield f'it comes too near "{phrase}"'
    if not profile.flies:
        if not _keeps_to_ways(points, at_fixed, city):
            yield "it leaves the ways that a ground robot may use"
        return
    obstacles, height_m = obstacles_of(city), min(point.height_m for point in route.waypoints)
    rows = obstacles.near(
        whole, profile.clearance_m, obstacles.taller_than(height_m - profile.vertical_clearance_m)
    )
    for row in rows[too_near(obstacles.shapes(rows), profile.clearance_m, profile.open_ground_m)]:
        yield f"it comes too near {obstacles.describe(row)}"
    if city.terrain is not None and _height_error_m(route, points, city) > _HEIGHT_ERROR_M:
        yield "it does not hold its height above the ground"


def _line(legs: np.ndarray) -> BaseGeometry:
    # A leg of no length is no valid line, but the vehicle is still there.
    line = shapely.multilinestrings(legs[shapely.length(legs) > 0]) if shapely.length(legs).any() else None
    line = line or (shapely.get_point(legs[0], 0) if len(legs) else shapely.Point())
    shapely.prepare(line)
    return line


def _claims(route: Route, points: np.ndarray) -> Iterator[tuple[str, Formula, Word, Word]]:
    """Yield each part of the route with a formula that it must satisfy, and its trace as a lasso."""
    end, trace = route.mission_end, route.regions.trace
    if route.loop_from is None:
        outward = trace(points[: end + 1])
        yield "mission", route.checked, outward, outward[-1:]
        formula, flown = route.checked, outward
    else:
        outward, lap = trace(points[: route.loop_from + 1]), trace(points[route.loop_from : end + 1])
        yield "patrol", route.checked, outward, lap
        formula, flown = safety_part(route.checked), outward + lap * min(route.laps, 3)
    if route.home_from is not None:
        homeward = trace(points[end:])
        yield "way home", formula, flown + homeward, homeward[-1:]


def _keeps_to_ways(points: np.ndarray, at_fixed: np.ndarray, city: Map) -> bool:
    short = np.hypot(*np.diff(points, axis=0).T) <= LONGEST_ENTRANCE_M + _ROUNDING_M
    on_ways = ~((at_fixed[:-1] | at_fixed[1:]) & short)
    starts, ends = points[:-1][on_ways], points[1:][on_ways]
    samples = shapely.points(np.linspace(starts, ends, 5).reshape(-1, 2))
    found = network_of(city).tree.query(samples, "dwithin", distance=_ROUNDING_M)[0]
    return len(np.unique(found)) == len(samples)


def _height_error_m(route: Route, points: np.ndarray, city: Map) -> float:
    assert city.terrain is not None
    along_m = np.cumsum([0, *np.hypot(*np.diff(points, axis=0).T)])
    at_m = np.linspace(0, along_m[-1], int(along_m[-1]) + 2)
    heights_m = np.array([(point.altitude_m, point.height_m) for point in route.waypoints])
    x, y, altitude_m, height_m = (np.interp(at_m, along_m, column) for column in (*points.T, *heights_m.T))
    rise_m = city.terrain.elevation_m(x, y) - city.terrain.elevation_m(*city.projection.to_xy(route.home))
    return float(np.abs(altitude_m - rise_m - height_m).max())
