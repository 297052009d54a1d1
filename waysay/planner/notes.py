"""What a pilot should know about a route that its waypoints do not show."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from waysay.logic import START, all_of
from waysay.planner.problem import Problem
from waysay.planner.route import Waypoint
from waysay.planner.shapes import polyline
from waysay.planner.solver.ordering import crowded_groups
from waysay.planner.world.obstacles import Kind

_NEAR_ROUTE_M = 30.0
_OFF_WAY_M = 5.0


def notes_on(problem: Problem, waypoints: Sequence[Waypoint]) -> Iterator[str]:
    if already := [f'"{phrase}"' for phrase in waypoints[0].visits if phrase != START]:
        yield f"The start is already at {' and '.join(already)}."
    patrolled = all_of(c.args[0] for c in problem.formula.clauses if c.op == "G")
    if crowded_groups(problem.formula) or crowded_groups(patrolled):
        yield "With so many places, their order is a good one but may not be the very shortest."
    yield from (_drone_notes if problem.profile.flies else _ground_notes)(problem, waypoints)


def _drone_notes(problem: Problem, waypoints: Sequence[Waypoint]) -> Iterator[str]:
    points = np.array([(point.x, point.y) for point in waypoints])
    obstacles, profile = problem.obstacles, problem.profile
    near, estimated = obstacles.count_near(polyline(points), _NEAR_ROUTE_M, obstacles.kind == Kind.BUILDING)
    if estimated:
        yield f"The heights of {estimated} of the {near} buildings near the route are estimates."
    overhead = obstacles.of_kind([Kind.TREE, Kind.STRUCTURE, Kind.WATER])
    rows = obstacles.near(shapely.points(problem.home), profile.open_ground_m, overhead)
    if len(rows) and problem.task.airborne_m is None:
        yield f"The map shows {obstacles.describe(rows[0])} at the start: see that there is room."
    visited = [phrase for point in waypoints for phrase in point.visits]
    if problem.finish == "land" and visited and visited[-1] != START:
        gap_m = shapely.distance(shapely.points(points[-1]), problem.regions.footprints(visited[-1])).min()
        if gap_m >= 1:
            yield f'It lands {gap_m:.0f} m from "{visited[-1]}", on open ground by the map.'


def _ground_notes(problem: Problem, waypoints: Sequence[Waypoint]) -> Iterator[str]:
    if (gap_m := problem.way_from(shapely.points(problem.start)).length) > _OFF_WAY_M:
        yield f"The start is {gap_m:.0f} m from the nearest way, and the route goes straight to it."
    for point in waypoints:
        for phrase in point.visits:
            gap_m = shapely.distance(
                shapely.Point(point.x, point.y), problem.regions.footprints(phrase)
            ).min()
            if gap_m > 2 * problem.profile.reach_m and phrase != START:
                yield f'The robot stops {gap_m:.0f} m from "{phrase}", as near as its ways go.'
