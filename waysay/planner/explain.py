"""Why there is no route: the fewest clauses and keepouts that conflict, and what would help."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import shapely

from waysay.errors import Impossible
from waysay.logic import FALSE, START, Formula, all_of
from waysay.logic.english import listing, readback
from waysay.logic.progression import progress
from waysay.logic.rewriting import always_avoided, destinations, followed, rewritings
from waysay.planner.problem import Problem
from waysay.planner.world.keepout import Keepout
from waysay.planner.world.network import LONGEST_ENTRANCE_M
from waysay.planner.world.obstacles import OBSTACLES
from waysay.planner.world.open_ground import open_spots, what_is_in_the_way

# Finding the conflict takes one search for each clause.
_MOST_CLAUSES_TRIED = 16


def check_start(problem: Problem) -> None:
    """Refuse a start that is off the map, in a zone, not on open ground, or already against the command."""
    here, city, profile = shapely.points(problem.start), problem.city, problem.profile
    for name, point in (("The start", here), ("Home", shapely.points(problem.home))):
        if not city.area.contains(point):
            raise Impossible(
                f"{name} is {_metres(city.area.distance(point))} outside the mapped area. "
                "Check that it is given as LAT,LON, or use a map that covers it."
            )
        if not problem.inside.contains(point):
            raise Impossible(f"{name} is outside the site's boundary.")
    for limit in problem.limits:
        if len(rows := limit.near(here, limit.least_m)):
            raise Impossible(f"The start is inside {limit.describe(rows[0])}. Start somewhere else.")
    if (
        profile.flies
        and problem.task.airborne_m is None
        and (thing := what_is_in_the_way(city, profile, problem.start))
    ):
        raise Impossible(
            f"Taking off needs {profile.open_ground_m:g} m of open ground all round, "
            f"and the start is at {thing}.{_better_start(problem)}"
        )
    letter = problem.regions.letter_at(*problem.start)
    for clause, said in _as_said(problem).items():
        if reduce(progress, [*problem.history, letter], clause) == FALSE:
            inside = [_where(problem, phrase) for phrase in clause.propositions if phrase in letter]
            where = f"it is in {listing(inside)}" if inside else f"it is not in {_any(clause.propositions)}"
            raise Impossible(
                f"The start already breaks the rule {_quote(said)}: {where}. Start somewhere else."
            )


def why_impossible(problem: Problem, heights_m: Sequence[float], higher_m: float | None) -> Impossible:
    """Explain a problem that has no course at any of these heights. `higher_m` is one that has, if any."""
    height_m = heights_m[-1]
    keepouts, finish = problem.keepouts_at(height_m), problem.finish
    said = _as_said(problem)
    clauses = list(said)

    def fails(clauses: Sequence[Formula], keepouts: Sequence[Keepout], finish: str) -> bool:
        return problem.solve(keepouts, formula=all_of(clauses), finish=finish, tight=True) is None

    if fails([], keepouts, "hold"):
        if problem.profile.flies:
            return Impossible(
                f"There is no room to fly from the start at {height_m:g} m.{_better_start(problem)}"
            )
        return Impossible(
            f"The robot cannot go straight to a way that it may use within {LONGEST_ENTRANCE_M:.0f} m of "
            f"the start.{_better_start(problem)}"
        )
    if finish != "hold" and not fails(clauses, keepouts, "hold"):
        ending = "way home" if finish == "home" else "landing on open ground near the end"
        return Impossible(
            f"The command can be done, but no {ending} obeys it. It is possible with --finish hold."
        )
    while len(clauses) > _MOST_CLAUSES_TRIED:
        halves = [half for half in (clauses[::2], clauses[1::2]) if fails(half, keepouts, "hold")]
        if not halves:
            return Impossible("No route obeys every part of this command. Try fewer parts at a time.")
        clauses = halves[0]
    for clause in clauses[::-1]:
        if fails(fewer := [other for other in clauses if other != clause], keepouts, "hold"):
            clauses = fewer
    # The edge of the map, which comes first, is never waived: nothing is known beyond it.
    for keepout in keepouts[:0:-1]:
        if fails(clauses, others := [other for other in keepouts if other is not keepout], "hold"):
            keepouts = others
    blame = [_blame(keepout, height_m) for keepout in keepouts[1:]]
    rules = [*(_quote(said[clause]) for clause in clauses), *blame]
    message = _cause(problem, all_of(clauses), keepouts[1:], height_m) if len(rules) <= 2 else None
    message = message or f"No route can keep to {listing(rules)}{' together' * (len(rules) > 1)}."
    if higher_m is not None:
        message += f" It is possible at {higher_m:g} m."
    elif len(clauses) > 1:
        message += " Drop or change one of these."
    elif blame:
        message += " Choose another place or start."
    return Impossible(message)


def _as_said(problem: Problem) -> dict[Formula, Formula]:
    """Return each clause that is planned, with the clause of the command that it comes from."""
    said = {planned: clause for clause, planned in rewritings(problem.task.formula).items()}
    return said if all_of(said) == problem.formula else {clause: clause for clause in problem.formula.clauses}


def _cause(problem: Problem, conflict: Formula, keepouts: Sequence[Keepout], height_m: float) -> str | None:
    """Put the commonest conflicts in plain words."""
    regions, avoided = problem.regions, always_avoided(conflict)
    stays = [p for p in followed(problem.task.formula) if p in conflict.propositions]
    for goal in destinations(conflict):
        shapes, name = regions.footprints(goal), _name(problem, goal)
        if goal in avoided:
            return f'The command both goes to "{goal}" and never enters it.'
        if not shapely.dwithin(problem.city.area, shapes, regions.reach_m[goal] / 2).any():
            return f"{name} is outside the mapped area. Use a map that covers it."
        for phrase in avoided:
            if len(set(problem.avoidance(phrase).tree.query(shapes, "intersects")[0])) == len(shapes):
                return f'{name} is inside "{phrase}", which you avoid.'
            if _all_near(shapes, problem.avoidance(phrase)):
                return (
                    f'{name} cannot be reached while keeping {regions.reach_m[phrase]:g} m from "{phrase}".'
                )
        for keepout in keepouts:
            if _all_near(shapes, keepout):
                thing = keepout.describe(keepout.tree.nearest(shapes[0]))
                if keepout.name == OBSTACLES:
                    return f"At {height_m:g} m, {name[0].lower()}{name[1:]} is too near {thing}."
                return f"{name} is inside {thing}."
        if problem.zones.boundary is not None and not shapely.intersects(problem.inside, shapes).any():
            return f"{name} is outside the site's boundary."
        for stay in stays:
            if stay != goal and (gap_m := regions[stay].distance(regions[goal])) > 0:
                gap_m += regions.reach_m[stay] + regions.reach_m[goal]
                return (
                    f'{name} is about {_metres(gap_m)} from "{stay}", so staying on that does not reach it.'
                )
    return None


def _all_near(shapes: np.ndarray, keepout: Keepout) -> bool:
    return len(set(keepout.tree.query(shapes, "dwithin", distance=keepout.distance_m)[0])) == len(shapes)


def _blame(keepout: Keepout, height_m: float) -> str:
    return f"its clearance from obstacles at {height_m:g} m" if keepout.name == OBSTACLES else keepout.name


def _better_start(problem: Problem) -> str:
    here = shapely.points(problem.start)
    spots = open_spots(problem.city, problem.profile, problem.zones, here, 240, problem.limits)
    return f" Try starting at {problem.city.projection.to_position(*spots[0])}." if len(spots) else ""


def _name(problem: Problem, phrase: str) -> str:
    places = () if phrase == START else problem.task.places[phrase]
    if len(places) > 1:
        return f'Each of the {len(places)} places for "{phrase}"'
    return f'The place "{phrase}"' + "".join(f" ({p.name})" for p in places if p.name not in ("", phrase))


def _where(problem: Problem, phrase: str) -> str:
    if phrase == START:
        return f'"{phrase}"'
    gaps_m = shapely.distance(shapely.points(problem.start), problem.regions.footprints(phrase))
    place = problem.task.places[phrase][gaps_m.argmin()]
    margin = f"the {problem.regions.reach_m[phrase]:g} m round " if gaps_m.min() > 0 else ""
    return f"{margin}{place.name or phrase}"


def _any(phrases: Sequence[str]) -> str:
    return listing([f'"{phrase}"' for phrase in phrases], "or")


def _quote(clause: Formula) -> str:
    words = readback(clause).removesuffix(".")
    return f'"{words[:1].lower()}{words[1:]}"'


def _metres(distance_m: float) -> str:
    return f"{distance_m:.0f} m" if distance_m < 10_000 else f"{distance_m / 1000:,.0f} km"
