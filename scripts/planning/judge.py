"""Judging a route by dense sampling and Spot, with none of the planner's polygons or its check.

The route is judged twice: as planned, and with every corner cut by the acceptance radius.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, permutations

import numpy as np
import shapely

from waysay.landmarks import Map
from waysay.logic import spot
from waysay.logic.progression import safety_part
from waysay.logic.rewriting import as_planned, destinations, followed
from waysay.planner import Route, Task
from waysay.planner.world.access import may_use
from waysay.planner.world.obstacles import obstacles_of
from waysay.profile import Profile

STEP_M = 0.5


def verdicts(route: Route, task: Task, city: Map, profile: Profile) -> Iterator[str]:
    """Yield each way in which a route breaks its formula or its clearance."""
    xy = np.array([city.projection.to_xy(point.position) for point in route.waypoints])
    end, formula = route.mission_end, as_planned(task.formula)
    for manner, cut_m in (("planned", 0.0), ("flown", route.acceptance_m)):
        parts = (
            [xy[: end + 1]]
            if route.loop_from is None
            else [xy[: route.loop_from + 1], xy[route.loop_from : end + 1]]
        )
        words = [_word(_samples(part, cut_m), route, task, profile) for part in parts]
        if not spot.certifies(formula, words[0], words[1] if route.laps else words[0][-1:]):
            yield f"formula, as {manner}"
        if route.home_from is not None:
            word = _word(
                _samples(np.concatenate([*parts, *parts[1:], xy[end:]]), cut_m), route, task, profile
            )
            if not spot.certifies(safety_part(formula) if route.laps else formula, word, word[-1:]):
                yield f"way home, as {manner}"
    points = shapely.points(_samples(xy, 0))
    if not shapely.contains(city.area, points).all():
        yield "mapped area"
    # Between the start and the second waypoint, a route may still be making its way to free space.
    away = shapely.distance(points[0], points) > 0.01 + np.hypot(*(xy[1] - xy[0]))
    if profile.flies:
        tall = _taller_than(city, route.waypoints[0].height_m - profile.vertical_clearance_m)
        point, row = tall.query(points, "dwithin", distance=profile.clearance_m - 0.01)
        by_start = ~away[point] & shapely.dwithin(points[0], tall.geometries[row], profile.clearance_m)
        if not by_start.all() or tall.query(points, "dwithin", distance=profile.open_ground_m - 0.01).size:
            yield "clearance"
    elif len(set(_ways(city).query(points[away], "dwithin", distance=0.05)[0])) < away.sum():
        yield "ways"


def _samples(xy: np.ndarray, cut_m: float) -> np.ndarray:
    """Sample a line on which the vehicle turns for the next point as soon as it is within `cut_m` of one."""
    track = [xy[0]]
    for point in xy[1:-1]:
        gap_m = np.hypot(*(point - track[-1]))
        if gap_m > cut_m:
            track.append(point + (track[-1] - point) * cut_m / gap_m)
    line = shapely.linestrings([*track, xy[-1]])
    return shapely.get_coordinates(shapely.segmentize(line, STEP_M)) if line.length else xy[:1]


def _word(xy: np.ndarray, route: Route, task: Task, profile: Profile) -> list[frozenset[str]]:
    points = shapely.points(xy)
    visited = set(destinations(as_planned(task.formula))) - set(task.keep_away_m)
    gaps_m, nearest, true = {}, {}, {}
    for phrase in task.formula.propositions:
        shapes, reach_m = (
            route.regions.footprints(phrase),
            max(profile.reach_m, task.keep_away_m.get(phrase, 0)),
        )
        (rows, which), found_m = shapely.STRtree(shapes).query_nearest(
            points, reach_m, True, all_matches=False
        )
        gaps_m[phrase], nearest[phrase] = np.full(len(xy), np.inf), np.full(len(xy), None)
        gaps_m[phrase][rows], nearest[phrase][rows] = found_m, shapes[which]
        true[phrase] = gaps_m[phrase] <= reach_m
        if phrase in visited and not profile.flies:
            # How a region stretches to a way is the planner's choice, so its own polygon has to serve.
            parts = route.regions.parts(phrase, route.regions.rows_near(phrase, shapely.multipoints(xy)))
            true[phrase] = shapely.intersects_xy(shapely.union_all(parts), xy)
    for phrase, rival in permutations(visited - set(followed(task.formula)), 2) if profile.flies else ():
        lost = np.flatnonzero(true[phrase] & (gaps_m[rival] < gaps_m[phrase]))
        true[phrase][lost[_are_rivals(nearest[phrase][lost], nearest[rival][lost])]] = False
    return [
        frozenset(phrase for phrase, value in zip(true, row, strict=True) if value)
        for row, _ in groupby(zip(*(column.tolist() for column in true.values()), strict=True))
    ]


def _are_rivals(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low, high = np.sort([shapely.get_dimensions(first), shapely.get_dimensions(second)], axis=0)
    return (
        ~shapely.intersects(first, second)
        | ((low == 1) & (high == 1))
        | ((low == 2) & shapely.touches(first, second))
    )


@lru_cache(maxsize=8)
def _taller_than(city: Map, height_m: float) -> shapely.STRtree:
    obstacles = obstacles_of(city)
    return shapely.STRtree(obstacles.shapes(np.flatnonzero(obstacles.height_m > height_m)))


@lru_cache(maxsize=1)
def _ways(city: Map) -> shapely.STRtree:
    return shapely.STRtree([shapely.linestrings(way.xy) for way in city.ways if may_use(way.tags)])
