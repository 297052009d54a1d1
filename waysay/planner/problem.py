"""A task set on a map: its regions, its keepouts, and the search for a course at one height."""

from collections.abc import Collection, Hashable, Sequence
from functools import cached_property, partial

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Map, Place, Position
from waysay.logic import START, TRUE, Formula, all_of, always, prop
from waysay.logic.progression import normal_form
from waysay.logic.rewriting import always_avoided, as_planned, destinations, followed, is_patrol, wanted
from waysay.planner.shapes import SLACK_M
from waysay.planner.solver.air import Air
from waysay.planner.solver.board import Board
from waysay.planner.solver.cells import Cells
from waysay.planner.solver.course import Course, points_of
from waysay.planner.solver.ground import Ground
from waysay.planner.solver.selection import FEW_PLACES, Selection
from waysay.planner.solver.space import Space
from waysay.planner.solver.tours import Tours
from waysay.planner.task import Task
from waysay.planner.world.keepout import Keepout, too_near
from waysay.planner.world.limits import inside_of, limits_of
from waysay.planner.world.network import network_of
from waysay.planner.world.obstacles import Kind, obstacles_of
from waysay.planner.world.open_ground import is_own_spot, open_spots
from waysay.planner.world.regions import Regions, Stretch
from waysay.planner.world.zones import Zones
from waysay.profile import Profile

#: The margin of a route that comes to rest at every waypoint, and so cuts no corner.
TIGHT_MARGIN_M = 0.75
_MOST_PLACES = 100
_FARTHEST_LANDING_M, _LANDINGS_TRIED = 240.0, 12


class Problem:
    """`formula` is what is to be planned. Regions depend only on the task, so every replan has the same.

    `goal` is a point at which the route must end, for one stage of a longer mission.
    """

    def __init__(
        self,
        task: Task,
        formula: Formula,
        city: Map,
        start: Position,
        profile: Profile,
        zones: Zones,
        goal: Position | None = None,
    ):
        self.task, self.formula, self.city, self.profile, self.zones = task, formula, city, profile, zones
        self.start = np.array(city.projection.to_xy(start))
        self.home = np.array(city.projection.to_xy(task.home or start))
        self.goal = None if goal is None else np.array(city.projection.to_xy(goal))
        self.inside = inside_of(city, zones)
        self.limits = limits_of(city, profile, zones)
        self.obstacles = obstacles_of(city)
        self.finish = task.finish or ("home" if profile.flies else "hold")
        if not profile.flies and self.finish == "land":
            self.finish = "hold"
        # Having strayed into an avoided place does not stop a vehicle from keeping out of it from now on.
        self.history = [letter.difference(always_avoided(formula)) for letter in task.history]
        self._avoidances: dict[str, Keepout] = {}
        self._cells: dict[Hashable, Cells] = {}
        self._spaces: dict[tuple[Keepout, ...], Space] = {}
        self._boards: dict[tuple[Cells, Space], Board] = {}

    @cached_property
    def regions(self) -> Regions:
        task, profile = self.task, self.profile
        footprints = {
            phrase: [shapely.points(self.home)] if phrase == START else self._footprints(phrase)
            for phrase in task.formula.propositions
        }
        reach_m = {phrase: max(profile.reach_m, task.keep_away_m.get(phrase, 0)) for phrase in footprints}
        planned = as_planned(task.formula)
        visited = set(destinations(planned)).difference(task.keep_away_m, always_avoided(planned))
        stretch = None if profile.flies else Stretch(visited, 2 * profile.margin_m + 1, self.way_from)
        return Regions(footprints, reach_m, visited - set(followed(task.formula)), stretch)

    def way_from(self, shape: BaseGeometry) -> BaseGeometry:
        """Return the shortest line from a shape to a way that the ground robot can reach."""
        return network_of(self.city).nearest(shape, self._joinable)

    @cached_property
    def _piece(self) -> int:
        return network_of(self.city).piece_at(self.home)

    @cached_property
    def _joinable(self) -> np.ndarray:
        return network_of(self.city).joinable(self._piece)

    def obstacles_at(self, height_m: float) -> Keepout:
        profile = self.profile
        return self.obstacles.keepout(
            height_m - profile.vertical_clearance_m,
            profile.clearance_m,
            min(profile.open_ground_m, profile.clearance_m),
        )

    def keepouts_at(self, height_m: float) -> list[Keepout]:
        """Return the limits and a drone's obstacles. Heights with the same obstacles give equal lists."""
        return [*self.limits, self.obstacles_at(height_m)] if self.profile.flies else self.limits

    def avoidance(self, phrase: str) -> Keepout:
        """Return a phrase's places as a keepout, which spares building the regions of them all."""
        if phrase not in self._avoidances:
            edge_m = self.regions.reach_m[phrase] + SLACK_M
            shapes = self.regions.footprints(phrase)
            self._avoidances[phrase] = Keepout(phrase, shapes, edge_m + self.profile.margin_m, least_m=edge_m)
        return self._avoidances[phrase]

    def solve(
        self,
        keepouts: Sequence[Keepout],
        *,
        formula: Formula | None = None,
        finish: str | None = None,
        tight: bool = False,
    ) -> Course | None:
        """Return the shortest course that keeps out of `keepouts`, by default for this formula and finish."""
        formula = formula or self.formula
        keepouts = (*keepouts, *map(self.avoidance, always_avoided(formula)))
        formula = _without_avoidances(formula, destinations(self.task.formula))
        margin_m = TIGHT_MARGIN_M if tight else self.profile.margin_m

        landings = partial(self._landings, keepouts)

        def shortest(formula: Formula, nearest: int) -> Course | None:
            history = [letter.intersection(formula.propositions) for letter in self.history]
            centres = {phrase: self._centre(phrase) for phrase in formula.propositions}
            chosen = Selection(self.regions, formula, self.start, nearest, followed(self.task.formula))
            while True:
                board = self._board(chosen, keepouts, margin_m, history)
                end = self.home if self.goal is None else self.goal
                tours = Tours(board, formula, self.start, end, history, centres)
                if self.goal is None:
                    course = tours.shortest(finish or self.finish, landings)
                elif course := tours.shortest("home", landings):
                    course = Course(course.turns)
                if course is None or not chosen.take_in(points_of(course.turns), margin_m):
                    return course

        course = shortest(formula, 0)
        kinds = [p for p in destinations(formula) if len(self.regions.footprints(p)) > FEW_PLACES]
        if course or not kinds:
            return course
        # A longer list of places can help only if the rest of the command is possible without them.
        rest = all_of(clause for clause in formula.clauses if set(kinds).isdisjoint(clause.propositions))
        if not set(kinds) & set(wanted(formula, true=False)):
            rest = formula.substitute(lambda phrase: TRUE if phrase in kinds else prop(phrase))
        return shortest(formula, _MOST_PLACES) if is_patrol(rest) or shortest(rest, 0) else None

    def _landings(self, keepouts: Sequence[Keepout], point: np.ndarray) -> np.ndarray:
        """Return where to land near a point: on the taught spot that it is at, or else on open ground."""
        here = shapely.points(point)
        for phrase in self.regions.letter_at(*point).intersection(self.task.places):
            for place in self.task.places[phrase]:
                is_here = place.is_taught and shapely.dwithin(here, place.geometry, self.profile.reach_m)
                is_free = is_here and not too_near(np.array([place.geometry]), keepouts, extra_m=1.0).any()
                if is_free and is_own_spot(place, self.city, self.profile):
                    return shapely.get_coordinates(place.geometry)
        spots = open_spots(self.city, self.profile, self.zones, here, _FARTHEST_LANDING_M, keepouts)
        return spots[:_LANDINGS_TRIED]

    def _board(
        self,
        chosen: Selection,
        keepouts: tuple[Keepout, ...],
        margin_m: float,
        history: Sequence[frozenset[str]],
    ) -> Board:
        if (key := (tuple(chosen.rows.items()), margin_m)) not in self._cells:
            frame = self.city.area.envelope.buffer(100, join_style="mitre")
            self._cells[key] = Cells(chosen.shapes(), frame, margin_m, history)
        if keepouts not in self._spaces:
            self._spaces[keepouts] = (
                Air(keepouts)
                if self.profile.flies
                else Ground(network_of(self.city), self._piece, keepouts, self.obstacles)
            )
        cells, space = self._cells[key], self._spaces[keepouts]
        return self._boards.setdefault((cells, space), Board(cells, space, self.inside))

    def _centre(self, phrase: str) -> np.ndarray:
        shapes, here = self.regions.footprints(phrase), shapely.points(self.start)
        return shapely.get_coordinates(shapes[shapely.distance(here, shapes).argmin()].centroid)[0]

    def _footprints(self, phrase: str) -> list[BaseGeometry]:
        return [self._footprint(place) for place in self.task.places[phrase]]

    def _footprint(self, place: Place) -> BaseGeometry:
        """A church that is mapped as a point inside its building is that building, which is never crossed."""
        assert place.geometry is not None
        if self.profile.flies and place.tags.get("amenity") == "place_of_worship" and not place.geometry.area:
            spired = (self.obstacles.kind == Kind.BUILDING) & np.isinf(self.obstacles.height_m)
            around = self.obstacles.shapes(self.obstacles.near(place.geometry, 0, spired))
            return shapely.union_all([place.geometry, *around])
        return place.geometry


def _without_avoidances(formula: Formula, visited: Collection[str]) -> Formula:
    """Return the formula without the places that it only ever forbids throughout. Keepouts see to those."""
    clauses: list[Formula] = []
    for clause in normal_form(formula).clauses:
        clauses += map(always, clause.args[0].clauses) if clause.op == "G" else [clause]
    bans = {always(~prop(phrase)): phrase for phrase in always_avoided(formula) if phrase not in visited}
    others = all_of(clause for clause in clauses if clause not in bans).propositions
    bans = {clause: phrase for clause, phrase in bans.items() if phrase not in others}
    return all_of(clause for clause in clauses if clause not in bans)
