"""The stages of a search as checked routes: the places to visit first, each look, and the ending.

Every stage continues the trace of those before it, so the whole track obeys the command and the rules.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import Any

import numpy as np
import shapely
from shapely.ops import substring

from waysay.errors import Impossible
from waysay.landmarks import Map, Position
from waysay.logic import FALSE, START, TRUE, Formula, all_of, always, eventually, prop
from waysay.logic.formula import combine
from waysay.logic.progression import normal_form, progress, safety_part
from waysay.logic.rewriting import always_avoided, as_planned, destinations, has_destination, is_patrol
from waysay.planner import Route, Task, Zones, plan_stage
from waysay.planner.problem import Problem
from waysay.planner.shapes import polyline
from waysay.profile import Profile
from waysay.search.records import Move

_SPARE_M = 1.0


class Mover:
    """Plans from wherever the vehicle was last said to be."""

    def __init__(self, task: Task, city: Map, start: Position, profile: Profile, zones: Zones):
        self.city, self.profile, self.zones = city, profile, zones
        self.position, self.airborne_m = start, task.airborne_m
        self._home, self._history = task.home or start, task.history
        self._allowed: dict[Formula, np.ndarray] = {}
        self.obey(task)

    def obey(self, task: Task) -> None:
        if is_patrol(task.formula):
            raise Impossible("A patrol never ends, so no search can follow it. Ask for one or the other.")
        self.task, self._formula = task, as_planned(task.formula)
        self._rules = safety_part(self._formula)
        self._allowed.clear()

    @property
    def can_always_turn_back(self) -> bool:
        """Whether the way that the vehicle came is always open, as it is if places are only avoided."""
        bans = {always(~prop(phrase)) for phrase in always_avoided(self._formula)}
        return set(normal_form(_without_return(self._formula)).clauses) <= bans | {TRUE}

    def arrive(
        self,
        move: Move | None,
        position: Position,
        airborne_m: float | None,
        history: Sequence[frozenset[str]] | None,
    ) -> None:
        """Note where the vehicle is, having followed some or all of a move."""
        if history is not None:
            self._history = tuple(history)
        elif move is not None:
            self._history = self._trace(move.route, position)
        self.position, self.airborne_m = position, airborne_m

    def errand(self) -> Move | None:
        """Return the move that visits the command's places, or None if none is left."""
        formula = _without_return(self._formula)
        if not has_destination(reduce(progress, self._lived(), formula)):
            return None
        move = self._plan("errand", self._now(finish="hold", wait_s=self.task.wait_s), formula, self.position)
        return move if move.route.length_m or not self._history else None

    def look(self, goal: Position, heading_deg: float | None) -> Move:
        move = self._plan("look", self._now(finish="hold"), self._rules, self.position, goal)
        return replace(move, heading_deg=heading_deg)

    def finish(self, after: Move | None = None) -> Move:
        """Return the move that ends the command, from here or from the end of another."""
        task, start, goal = self._now(), self.position, None
        if after is not None:
            last = after.route.waypoints[-1]
            airborne_m = last.height_m if self.profile.flies else None
            start = last.position
            task = replace(task, history=self._trace(after.route, start), airborne_m=airborne_m)
        # Passing over the start while searching is not what is meant by coming back.
        if START in destinations(self._formula):
            task, goal = (task, self._home) if task.finish == "hold" else (replace(task, finish="home"), None)
        return self._plan("finish", task, self._formula, start, goal)

    def allowed(self, points: np.ndarray) -> np.ndarray:
        """Tell at which of the viewpoints the vehicle could stand now."""
        rules = reduce(progress, self._lived(), self._rules)
        if rules not in self._allowed:
            problem = Problem(self._now(), rules, self.city, self.position, self.profile, self.zones)
            regions = problem.regions
            result = np.hypot(*(points - problem.home).T) < self.profile.range_m
            phrases, tree = rules.propositions, shapely.STRtree(shapely.points(points))
            # A point must be fit whether it is taken to be in or out of a region whose edge is near.
            for margin_m in (self.profile.margin_m + _SPARE_M, -self.profile.margin_m - _SPARE_M):
                within = np.zeros((len(points), len(phrases) + 1), bool)
                for column, phrase in enumerate(phrases):
                    shapes, reach_m = regions.footprints(phrase), regions.reach_m[phrase]
                    within[tree.query(shapes, "dwithin", distance=max(reach_m + margin_m, 0))[1], column] = (
                        True
                    )
                letters, which = np.unique(within, axis=0, return_inverse=True)
                for number, letter in enumerate(letters):
                    if progress(rules, frozenset(phrases[i] for i in np.flatnonzero(letter))) == FALSE:
                        result[which == number] = False
            self._allowed[rules] = result
        return self._allowed[rules]

    def _lived(self) -> list[frozenset[str]]:
        """As for the planner, having strayed into an avoided place does not end the search."""
        return [letter.difference(always_avoided(self._formula)) for letter in self._history]

    def _now(self, **changes: Any) -> Task:
        changes = {"wait_s": {}, **changes}
        return replace(
            self.task, home=self._home, airborne_m=self.airborne_m, history=self._history, **changes
        )

    def _plan(
        self, purpose: str, task: Task, formula: Formula, start: Position, goal: Position | None = None
    ) -> Move:
        route = plan_stage(
            task,
            formula,
            self.city,
            start=start,
            profile=self.profile,
            zones=self.zones,
            goal=goal,
            come_what_may=purpose == "finish",
        )
        return Move(purpose, route, task)

    def _trace(self, route: Route, position: Position) -> tuple[frozenset[str], ...]:
        """Return the history, continued along a route as far as a position."""
        here = np.array(self.city.projection.to_xy(position))
        points = np.array([(point.x, point.y) for point in route.waypoints])
        if math.dist(here, points[-1]) > self.profile.margin_m and (line := polyline(points)).length:
            points = shapely.get_coordinates(substring(line, 0, line.project(shapely.points(here))))
        letters = [*self._history, *route.regions.trace([*points, here])]
        return tuple(letter for letter, _ in groupby(letters))


def _without_return(formula: Formula) -> Formula:
    """Return a formula less its coming back to the start, which waits until after the search."""
    if formula == eventually(prop(START)):
        return TRUE
    if formula.op not in ("&", "F"):
        return formula
    parts = [_without_return(part) for part in formula.args]
    return all_of(parts) if formula.op == "&" or parts == [TRUE] else combine("F", parts)
