"""Which places of a kind, such as a city's 400 cafes, the search need look at."""

from collections.abc import Collection, Mapping

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.logic import Formula
from waysay.logic.rewriting import destinations, wanted
from waysay.planner.shapes import polyline
from waysay.planner.world.regions import Regions

FEW_PLACES = 12
_SHORTLIST, _SHORTLIST_AMONG_MANY = 8, 2
_ALONGSIDE_M = 60.0


class Selection:
    """The rows of each phrase's places that are in the search.

    Of places to go to, it starts with a shortlist and the `nearest` so many. Places that could do harm
    are taken in when a route comes near them.
    """

    def __init__(
        self, regions: Regions, formula: Formula, start: np.ndarray, nearest: int, kept_whole: Collection[str]
    ):
        self._regions, here = regions, shapely.points(start)
        goals = {phrase: regions.footprints(phrase) for phrase in destinations(formula)}
        whole = {*kept_whole, *wanted(formula)}.difference(goals.keys() - set(kept_whole))
        self.rows = {p: frozenset(range(len(regions.footprints(p)))) for p in formula.propositions}
        kinds = [
            phrase for phrase, rows in self.rows.items() if len(rows) > FEW_PLACES and phrase not in whole
        ]
        self._harmful = [phrase for phrase in wanted(formula, true=False) if phrase in kinds]
        if not kinds:
            return
        by_distance = {phrase: np.argsort(shapely.distance(here, shapes)) for phrase, shapes in goals.items()}
        near = {
            p: shapely.geometrycollections(goals[p][rows[:_SHORTLIST]]) for p, rows in by_distance.items()
        }
        for phrase in kinds:
            rows = (
                [*_shortlist(phrase, goals[phrase], here, near), *by_distance[phrase][:nearest]]
                if phrase in goals
                else []
            )
            self.rows[phrase] = frozenset(map(int, rows))
        ends = [start, *shapely.get_coordinates(shapely.shortest_line(here, list(near.values())))]
        self._add_near(polyline(np.array(ends)), _ALONGSIDE_M / 3)

    def shapes(self) -> dict[str, BaseGeometry]:
        return {p: shapely.union_all(self._regions.parts(p, sorted(rows))) for p, rows in self.rows.items()}

    def take_in(self, points: np.ndarray, margin_m: float) -> bool:
        """If a route comes near a harmful place that was left out, add those along it, and return True."""
        line = polyline(points)
        for phrase in self._harmful:
            rows = set(self._regions.rows_near(phrase, line, margin_m, stretched=True)) - self.rows[phrase]
            if shapely.dwithin(line, self._regions.parts(phrase, rows), margin_m).any():
                self.rows[phrase] |= rows
                self._add_near(line, _ALONGSIDE_M)
                return True
        return False

    def _add_near(self, shape: BaseGeometry, distance_m: float) -> None:
        for phrase in self._harmful:
            self.rows[phrase] |= set(self._regions.rows_near(phrase, shape, distance_m))


def _shortlist(
    phrase: str, shapes: np.ndarray, start: BaseGeometry, near: Mapping[str, BaseGeometry]
) -> np.ndarray:
    """Return the places nearest the start, nearest each other goal, and least out of the way between two."""
    others = np.array([start, *(shape for other, shape in near.items() if other != phrase)])
    gaps_m = shapely.distance(others[:, None], shapes)
    first, second = np.triu_indices(len(others))
    ranks = np.argsort(gaps_m[first] + gaps_m[second], axis=1)
    return np.unique(ranks[:, : _SHORTLIST if len(others) < 4 else _SHORTLIST_AMONG_MANY])
