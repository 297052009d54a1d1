"""From a course to a route: heights over the terrain, waits, and how long it all takes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely

from waysay.landmarks import Terrain
from waysay.logic import spot
from waysay.logic.rewriting import always_avoided, destinations
from waysay.planner.notes import notes_on
from waysay.planner.problem import TIGHT_MARGIN_M, Problem
from waysay.planner.route import Route, Waypoint
from waysay.planner.shapes import leg_lengths
from waysay.planner.solver.course import Course, Turn, points_of
from waysay.profile import Profile

#: How far a drone's height above the ground may differ from the planned one, between waypoints.
HEIGHT_TOLERANCE_M = 1.5
# ArduCopter rounds a corner unless it is told to wait there for at least a second.
_FULL_STOP_S = 1.0
# Laps are counted from the time, so it leans high. Autopilots come down the last few metres slowly.
_LEEWAY, _TOUCHDOWN_S = 1.15, 30.0
# The most that both autopilots' jump command can count.
_MOST_LAPS = 32_767


def route_of(problem: Problem, course: Course, height_m: float, speed_mps: float, tight: bool) -> Route:
    """Return the route that follows a course, not yet checked."""
    task, profile = problem.task, problem.profile
    terrain = problem.city.terrain if profile.flies else None
    turns, ends = [course.outward[0]], []
    for part in (course.outward[1:], course.lap, course.homeward):
        turns += _over_terrain([turns[-1], *part], terrain)[1:] if terrain else part
        ends.append(len(turns) - 1)
    if len(turns) == 1:
        turns.append(Turn(turns[0].xy))
    lap_from, mission_end = ends[:2]
    waypoints = _waypoints_of(problem, turns, height_m, mission_end, tight)
    lap_s = _travel_s(waypoints[lap_from : mission_end + 1], speed_mps, profile)
    duration_s = waypoints[0].wait_s + _travel_s(waypoints, speed_mps, profile)
    duration_s += _climbing_s(task.airborne_m or 0, height_m, profile)
    if profile.flies and problem.finish != "hold":
        duration_s += _climbing_s(height_m, 0, profile) + _TOUCHDOWN_S
    notes = list(notes_on(problem, waypoints))
    if tight:
        notes.append(
            "There is little room in or between these places, so the vehicle stops at every waypoint."
        )
    return Route(
        waypoints=tuple(waypoints),
        loop_from=lap_from if course.lap else None,
        home_from=mission_end if course.homeward else None,
        laps=min(1 + int(max(profile.usable_s - duration_s, 0) // lap_s), _MOST_LAPS) if course.lap else 0,
        checked=problem.formula,
        length_m=float(leg_lengths(points_of(turns)).sum()),
        duration_s=duration_s,
        lap_s=lap_s,
        regions=problem.regions,
        notes=tuple(dict.fromkeys(notes)),
        vehicle=profile.vehicle,
        speed_mps=speed_mps,
        acceptance_m=min(profile.acceptance_m, TIGHT_MARGIN_M / 2) if tight else profile.acceptance_m,
        finish=problem.finish,
        home=task.home or waypoints[0].position,
        avoided=always_avoided(problem.formula),
        airborne=task.airborne_m is not None,
        follows_terrain=terrain is not None,
        certified=spot.available(),
    )


def _over_terrain(turns: Sequence[Turn], terrain: Terrain) -> list[Turn]:
    """Add turns along each leg, so that straight climbs and descents between them follow the ground."""
    return [turns[0], *(turn for a, b in pairwise(turns) for turn in (*_bends(a.xy, b.xy, terrain), b))]


def _bends(a: np.ndarray, b: np.ndarray, terrain: Terrain) -> Iterator[Turn]:
    length_m = float(np.hypot(*(b - a)))
    shares = np.linspace(0, 1, int(length_m / min(1.0, terrain.spacing_m / 2)) + 2)
    points = a + np.outer(shares, b - a)
    ground_m = terrain.elevation_m(*points.T)
    # Stretched lengthwise, distance from the simplified line is all but exactly the error in height.
    section = shapely.linestrings(np.arange(len(shares)) * 1000, ground_m)
    kept = shapely.get_coordinates(
        shapely.simplify(section, 0.8 * HEIGHT_TOLERANCE_M, preserve_topology=False)
    )
    return map(Turn, points[np.round(kept[1:-1, 0] / 1000).astype(int)])


def _waypoints_of(
    problem: Problem, turns: Sequence[Turn], height_m: float, mission_end: int, tight: bool
) -> list[Waypoint]:
    city, points = problem.city, points_of(turns)
    rise_m = np.zeros(len(points))
    if city.terrain is not None and problem.profile.flies:
        rise_m = city.terrain.elevation_m(*points.T) - city.terrain.elevation_m(*problem.home)
    # A way out begins in an avoided place, which is no stop.
    avoided = always_avoided(problem.task.formula)
    goals = [goal for goal in destinations(problem.formula) if goal not in avoided]
    waypoints, last = [], frozenset[str]()
    columns = (*city.projection.inverse(*points.T), rise_m, *points.T)
    for i, (turn, lon, lat, up_m, x, y) in enumerate(zip(turns, *(c.tolist() for c in columns), strict=True)):
        visits: tuple[str, ...] = ()
        if turn.letter is not None and i <= mission_end:
            visits, last = tuple(goal for goal in goals if goal in turn.letter - last), turn.letter
        wait_s = max([_FULL_STOP_S * tight, *(problem.task.wait_s.get(phrase, 0.0) for phrase in visits)])
        waypoints.append(Waypoint(lat, lon, height_m, height_m + up_m, x, y, wait_s, visits))
    return waypoints


def _travel_s(waypoints: Sequence[Waypoint], speed_mps: float, profile: Profile) -> float:
    """Estimate the time from the first waypoint to the last, with the waits after the first."""
    if len(waypoints) < 2:
        return 0.0
    points = np.array([(point.x, point.y) for point in waypoints])
    rise_m = np.diff([point.altitude_m for point in waypoints])
    waits_s = np.array([point.wait_s for point in waypoints[1:]])
    legs_s = np.max(
        [leg_lengths(points) / speed_mps, rise_m / profile.climb_mps, -rise_m / profile.descent_mps], axis=0
    )
    # Stopping and starting again costs speed / acceleration. A turn of 60 degrees costs as much.
    turns = np.diff(np.arctan2(*np.diff(points, axis=0).T[::-1]))
    slowing = np.where(waits_s[:-1] > 0, 1, np.minimum(1, 2 * np.abs(np.sin(turns / 2)))).sum() + 1
    return float(_LEEWAY * legs_s.sum() + waits_s.sum() + slowing * speed_mps / profile.acceleration_mps2)


def _climbing_s(from_m: float, to_m: float, profile: Profile) -> float:
    return max((to_m - from_m) / profile.climb_mps, (from_m - to_m) / profile.descent_mps)
