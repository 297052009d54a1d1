"""From a task to a checked route: the height to fly at, the search, the vehicle's limits and the check."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce

import numpy as np

from waysay.errors import Impossible
from waysay.landmarks import Map, Position
from waysay.logic import FALSE, Formula, all_of, always, prop, until
from waysay.logic.progression import progress, safety_part
from waysay.logic.rewriting import always_avoided, as_planned, has_destination
from waysay.planner.check import faults
from waysay.planner.explain import check_start, why_impossible
from waysay.planner.problem import Problem
from waysay.planner.route import Route
from waysay.planner.schedule import HEIGHT_TOLERANCE_M, route_of
from waysay.planner.solver.course import Course
from waysay.planner.task import Task
from waysay.planner.world.open_ground import default_start
from waysay.planner.world.zones import NO_ZONES, Zones
from waysay.profile import Profile

MAX_PHRASES = 100
_HEIGHT_STEP_M = 5.0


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
    problem = Problem(replace(task, finish="home", wait_s={}), rules, city, start, profile, zones)
    route = _plan(problem, come_what_may=True)
    return replace(route, home_from=0)


def plan_stage(
    task: Task,
    formula: Formula,
    city: Map,
    *,
    start: Position,
    profile: Profile,
    zones: Zones = NO_ZONES,
    goal: Position | None = None,
    come_what_may: bool = False,
) -> Route:
    """Return the shortest route for one stage of a task, which obeys `formula` and ends at any `goal`.

    The regions are the whole task's, so the stages' traces join up.
    """
    return _plan(Problem(task, formula, city, start, profile, zones, goal), come_what_may=come_what_may)


def plan_way_out(
    task: Task, city: Map, *, start: Position, profile: Profile, zones: Zones = NO_ZONES
) -> Route:
    """Return the shortest route out of the avoided places that the start is in, which breaks no other rule.

    Its formula begins at the start, so its trace continues no history.
    """
    rules = safety_part(as_planned(task.formula))
    so_far = Problem(task, rules, city, start, profile, zones)
    here = so_far.regions.letter_at(*so_far.start)
    strayed = [phrase for phrase in always_avoided(rules) if phrase in here]
    rules = rules.substitute(lambda phrase: FALSE if phrase in strayed else prop(phrase))
    in_force = [reduce(progress, so_far.history, clause) for clause in rules.clauses]
    formula = all_of(
        [
            *(until(prop(phrase), always(~prop(phrase))) for phrase in strayed),
            *(rule for rule in in_force if progress(rule, here) != FALSE),
        ]
    )
    task = replace(task, finish="hold", wait_s={}, history=())
    return _plan(Problem(task, formula, city, start, profile, zones), come_what_may=True)


def _plan(problem: Problem, *, come_what_may: bool = False) -> Route:
    """With `come_what_may`, too little range or endurance is a note: the vehicle has to go somewhere."""
    speed_mps, heights_m = _speed_mps(problem), _heights_m(problem)
    check_start(problem)
    for tight in (False, True):
        if not (found := _lowest(problem, heights_m, tight)):
            continue
        course, height_m = found
        route = route_of(problem, course, height_m, speed_mps, tight)
        notes = list(_beyond_limits(problem, route))
        if notes and not come_what_may:
            raise Impossible(f"{notes[0]} Ask for less, or start nearer.")
        if height_m != heights_m[0]:
            notes.append(f"There is no route at {heights_m[0]:g} m, so this one flies at {height_m:g} m.")
        if fault := next(faults(route, problem.city, problem.profile, problem.zones, problem.history), None):
            raise Impossible(f"The best route found failed its check: {fault}. Try another start or height.")
        return replace(route, notes=(*route.notes, *notes))
    above_m = _ladder_m(heights_m[-1], problem.profile.ceiling_m)[1:] if problem.profile.flies else []
    higher = _lowest(problem, above_m, tight=True) if above_m else None
    raise why_impossible(problem, heights_m, higher[1] if higher else None)


def _lowest(problem: Problem, heights_m: Sequence[float], tight: bool) -> tuple[Course, float] | None:
    """Return the course at the lowest height that has one. Whatever works at one height works above it."""
    solve = cache(lambda keepouts: problem.solve(keepouts, tight=tight))

    def at(height_m: float) -> Course | None:
        return solve(tuple(problem.keepouts_at(height_m)))

    # The first height nearly always works, unless it is so late that tight margins are being tried.
    if not any(map(at, heights_m[-1:] if tight else (heights_m[0], heights_m[-1]))):
        return None
    # Finding a course takes far longer than finding that a place is covered, so the steps start small.
    low = high = 0
    while not at(heights_m[high]):
        low, high = high + 1, min(high + 1 + high // 4, len(heights_m) - 1)
    height_m = heights_m[bisect_left(heights_m, True, low, high, key=lambda height_m: bool(at(height_m)))]
    course = at(height_m)
    return None if course is None else (course, height_m)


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


def _beyond_limits(problem: Problem, route: Route) -> Iterator[str]:
    profile = problem.profile
    from_home_m = [math.dist(problem.home, (point.x, point.y)) for point in route.waypoints]
    if max(from_home_m) > profile.range_m:
        yield (
            f"The shortest route goes {max(from_home_m):,.0f} m from the pilot, "
            f"past the profile's range_m of {profile.range_m:,.0f} m."
        )
    if route.duration_s > profile.usable_s:
        yield (
            f"The shortest route takes {route.duration_s / 60:.1f} minutes, and the profile's endurance_s "
            f"allows {profile.usable_s / 60:.1f} with {profile.reserve:.0%} in reserve."
        )
