"""From a task to a checked route: the height to fly at, the search, the vehicle's limits and the check."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from waysay.errors import Impossible
from waysay.landmarks import Map, Position
from waysay.logic import all_of, always, prop, spot, until
from waysay.logic.progression import safety_part
from waysay.logic.rewriting import always_avoided, as_planned, has_destination
from waysay.planner.check import faults
from waysay.planner.course import Course, Turn, points_of
from waysay.planner.explain import check_start, why_impossible
from waysay.planner.notes import notes_on
from waysay.planner.open_ground import default_start
from waysay.planner.problem import TIGHT_MARGIN_M, Problem
from waysay.planner.route import Route
from waysay.planner.schedule import HEIGHT_TOLERANCE_M, climbing_s, over_terrain, travel_s, waypoints_of
from waysay.planner.shapes import distances, leg_lengths
from waysay.planner.task import Task
from waysay.planner.zones import NO_ZONES, Zones
from waysay.profile import Profile

MAX_PHRASES = 100
_HEIGHT_STEP_M = 5.0
# The most that both autopilots' jump command can count.
_MOST_LAPS = 32_767


def plan_route(
    task: Task, city: Map, *, start: Position | None = None, profile: Profile, zones: Zones = NO_ZONES
) -> Route:
    """Return the shortest route that obeys a task, or raise Impossible with the reason."""
    if len(task.formula.propositions) > MAX_PHRASES:
        raise Impossible(
            f"A route can take in at most {MAX_PHRASES} separate places. Ask for fewer at a time."
        )
    formula = as_planned(task.formula)
    if not has_destination(formula):
        raise Impossible(
            "This is a rule with no destination, so there is nothing to plan. Add a place to go to."
        )
    if start is not None:
        return _plan(Problem(task, formula, city, start, profile, zones))
    start = default_start(city, profile, zones)
    route = _plan(Problem(task, formula, city, start, profile, zones))
    note = f"No start was given, so the route starts on open ground near the map's centre, at {start}."
    return replace(route, notes=(note, *route.notes))


def plan_way_home(
    task: Task, city: Map, *, start: Position, profile: Profile, zones: Zones = NO_ZONES
) -> Route:
    """Return the shortest route to `task.home` that does nothing which the task forbids."""
    rules = safety_part(as_planned(task.formula))
    route = _plan(Problem(replace(task, finish="home", wait_s={}), rules, city, start, profile, zones))
    return replace(route, home_from=0)


def plan_way_out(
    task: Task, city: Map, *, start: Position, profile: Profile, zones: Zones = NO_ZONES
) -> Route:
    """Return the shortest route out of the avoided places that the start is in, which enters no other."""
    task, avoided = replace(task, finish="hold", wait_s={}, history=()), always_avoided(task.formula)
    problem = Problem(task, all_of([]), city, start, profile, zones)
    inside = problem.regions.letter_at(*problem.start)
    problem.formula = all_of(
        until(prop(phrase), always(~prop(phrase))) if phrase in inside else always(~prop(phrase))
        for phrase in avoided
    )
    return _plan(problem)


def _plan(problem: Problem) -> Route:
    speed_mps, heights_m = _speed_mps(problem), _heights_m(problem)
    check_start(problem)
    for tight in (False, True):
        if found := _lowest(problem, heights_m, tight):
            route = _route(problem, *found, speed_mps, tight)
            if found[1] != heights_m[0]:
                note = f"There is no route at {heights_m[0]:g} m, so this one flies at {found[1]:g} m."
                route = replace(route, notes=(*route.notes, note))
            history = [letter.difference(route.avoided) for letter in problem.task.history]
            if fault := next(faults(route, problem.city, problem.profile, problem.zones, history), None):
                raise Impossible(
                    f"The best route found failed its check, because {fault}. Try another start or height."
                )
            return route
    above_m = _ladder_m(heights_m[-1], problem.profile.ceiling_m)[1:] if problem.profile.flies else []
    higher = _lowest(problem, above_m, tight=True) if above_m else None
    raise why_impossible(problem, heights_m, higher and higher[1])


def _lowest(problem: Problem, heights_m: Sequence[float], tight: bool) -> tuple[Course, float] | None:
    """Return the course at the lowest height that has one. Whatever works at one height works above it."""
    solve = cache(lambda obstacles: problem.solve([*problem.limits, *obstacles], tight=tight))

    def at(height_m: float) -> Course | None:
        return solve((problem.obstacles_at(height_m),) if problem.profile.flies else ())

    # The first height nearly always works, unless it is so late that tight margins are being tried.
    if not any(map(at, heights_m[-1:] if tight else (heights_m[0], heights_m[-1]))):
        return None
    lowest = (
        0 if at(heights_m[0]) else bisect_left(heights_m, True, 1, key=lambda height_m: bool(at(height_m)))
    )
    course = at(heights_m[lowest])
    return course and (course, heights_m[lowest])


def _speed_mps(problem: Problem) -> float:
    speed_mps, most_mps = problem.task.speed_mps, problem.profile.max_speed_mps
    if speed_mps is not None and not 0 < speed_mps <= most_mps:
        raise Impossible(
            f"The speed must be above 0 and at most {most_mps:g} m/s, the profile's max_speed_mps."
        )
    return speed_mps or problem.profile.speed_mps


def _heights_m(problem: Problem) -> list[float]:
    """Return the heights to try, lowest first."""
    task, profile = problem.task, problem.profile
    if not profile.flies:
        if task.height_m or task.floor_m:
            raise Impossible(
                "A ground robot cannot keep a height. Leave the height out, or plan for a drone."
            )
        return [0.0]
    floor_m = max(profile.floor_m, task.floor_m or 0)
    ceiling_m = min(profile.ceiling_m, np.inf if task.ceiling_m is None else task.ceiling_m)
    limits = f"between {floor_m:g} and {ceiling_m:g} m, the limits set by the command and the profile"
    if task.height_m is not None and not floor_m <= task.height_m <= ceiling_m:
        raise Impossible(f"The height of {task.height_m:g} m is not {limits}.")
    if task.height_m is not None:
        return [task.height_m]
    if problem.city.terrain is not None:
        floor_m, ceiling_m = floor_m + HEIGHT_TOLERANCE_M, ceiling_m - HEIGHT_TOLERANCE_M
    if floor_m > ceiling_m:
        raise Impossible(f"No height can be held {limits}.")
    return _ladder_m(min(max(profile.height_m, floor_m), ceiling_m), ceiling_m)


def _ladder_m(lowest_m: float, highest_m: float) -> list[float]:
    steps_m = np.arange(lowest_m // _HEIGHT_STEP_M + 1, highest_m / _HEIGHT_STEP_M) * _HEIGHT_STEP_M
    return list(dict.fromkeys(map(float, [lowest_m, *steps_m, highest_m])))


def _route(problem: Problem, course: Course, height_m: float, speed_mps: float, tight: bool) -> Route:
    task, profile, terrain = (
        problem.task,
        problem.profile,
        problem.city.terrain if problem.profile.flies else None,
    )
    turns, ends = [course.outward[0]], []
    for part in (course.outward[1:], course.lap, course.homeward):
        turns += over_terrain([turns[-1], *part], terrain)[1:] if terrain else part
        ends.append(len(turns) - 1)
    if len(turns) == 1:
        turns.append(Turn(turns[0].xy))
    lap_from, mission_end = ends[:2]
    waypoints = waypoints_of(problem, turns, height_m, mission_end, tight)
    lap_s = travel_s(waypoints[lap_from : mission_end + 1], speed_mps, profile)
    duration_s = waypoints[0].wait_s + travel_s(waypoints, speed_mps, profile)
    duration_s += climbing_s(task.airborne_m or 0, height_m, profile)
    duration_s += climbing_s(height_m, 0, profile) * (problem.finish != "hold")
    _require_within_limits(problem, points_of(turns), duration_s)
    notes = list(notes_on(problem, waypoints))
    if tight:
        notes.append(
            "There is little room in or between these places, so the vehicle stops at every waypoint."
        )
    return Route(
        waypoints=tuple(waypoints),
        loop_from=lap_from if course.lap else None,
        home_from=mission_end if course.homeward else None,
        laps=min(1 + int((profile.usable_s - duration_s) // lap_s), _MOST_LAPS) if course.lap else 0,
        checked=problem.formula,
        length_m=float(leg_lengths(points_of(turns)).sum()),
        duration_s=duration_s,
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


def _require_within_limits(problem: Problem, points: np.ndarray, duration_s: float) -> None:
    profile = problem.profile
    from_home_m = distances(problem.home[None], points)[0]
    if from_home_m.max() > max(profile.range_m, from_home_m[0] + _HEIGHT_STEP_M):
        raise Impossible(
            f"The shortest route goes {from_home_m.max():,.0f} m from the pilot, past the profile's range_m of "
            f"{profile.range_m:,.0f} m. Start nearer, or choose a nearer place."
        )
    if duration_s > profile.usable_s:
        raise Impossible(
            f"The shortest route takes {duration_s / 60:.1f} minutes, and the profile's endurance_s allows "
            f"{profile.usable_s / 60:.1f} with {profile.reserve:.0%} in reserve. Ask for less, or start nearer."
        )
