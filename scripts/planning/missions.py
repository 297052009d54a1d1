"""Random missions, made of the patterns that commands are."""

import random
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from waysay.landmarks import Map, Place, Position
from waysay.logic import START, Formula, all_of, prop
from waysay.logic.patterns import Term, expand
from waysay.planner import Task

_KIND_KEYS = ("amenity", "shop", "leisure", "tourism")


def random_formula(rng: random.Random) -> Formula:
    """Return a mission over the places a to d, which half the time also avoids e."""
    a, b, c, d, e = map(prop, "abcde")
    some = (a, b, c)[: rng.randint(2, 3)]
    visit_a, visit_both = Term("visit", (a,)), Term("visit", (a, b))
    missions = [
        *[[visit_a], [Term("visit", some)], [Term("sequence", some)]] * 3,
        [Term("visit", (a | b,))],
        [Term("sequence", (a, b | c, d))],
        [Term("sequence", (a, prop(START)))],
        [Term("ordered", some)],
        [Term("strict", some)],
        [Term("patrol", some)],
        [Term("patrol", (a,))],
        [Term("avoid_until", (b, a))],
        [visit_both, Term("avoid_after", (a, c))],
        [visit_both, Term("later", (a, c))],
        [visit_both, Term("next", (a, c))],
        [visit_both, Term("pair", (a, c))],
        [Term(rng.choice(["at_least", "exactly"]), (a,), rng.randint(2, 3)), Term("visit", (b,))],
        [visit_both, Term("at_most", (a,), 1)],
        [Term("follow", (a, b))],
    ]
    terms = rng.choice(missions) + [Term("avoid", (e,))] * (rng.random() < 0.5)
    return all_of(map(expand, terms))


class Missions:
    """Draws tasks among the places within a distance of a start on a real map."""

    def __init__(self, city: Map, start: Position, within_m: float = 1500):
        here = shapely.Point(city.projection.to_xy(start))
        shapes = city.places.geometries
        near = shapely.dwithin(here, shapes, within_m) & shapely.intersects(city.area, shapes)
        self.named = [place for row in np.flatnonzero(near).tolist() if (place := city.places[row]).name]
        self._streets = [place for place in self.named if "highway" in place.tags] or self.named
        self._tree = shapely.STRtree([place.geometry for place in self.named])
        self._here = here
        self._kinds: dict[tuple[str, str], list[Place]] = {}
        for place in city.places:
            for key in set(_KIND_KEYS) & set(place.tags):
                self._kinds.setdefault((key, place.tags[key]), []).append(place)

    def draw(self, rng: random.Random, flies: bool) -> Task:
        formula = random_formula(rng)
        places = {name: self._places(rng, rng.choice(self.named)) for name in "abcd"}
        if (first := formula.clauses[0]).op == "U" and first.args[0] == prop("a"):
            street = rng.choice(self._streets)
            places["a"], places["b"] = (street,), (self._beside(rng, street.geometry, 10),)
        # Something that lies on the straight way is what makes an avoidance matter.
        direct = shapely.shortest_line(self._here, places["a"][0].geometry)
        places["e"] = self._places(
            rng, self._beside(rng, direct.interpolate(rng.uniform(0.3, 0.7), normalized=True), 40)
        )
        return with_modifiers(rng, formula, places, flies)

    def _beside(self, rng: random.Random, shape: shapely.Geometry, distance_m: float) -> Place:
        rows = self._tree.query(shape, "dwithin", distance=distance_m).tolist()
        return self.named[rng.choice(sorted(rows))] if rows else rng.choice(self.named)

    def _places(self, rng: random.Random, place: Place) -> tuple[Place, ...]:
        """Return the place, or for one in three that have a kind, all the places of that kind."""
        kinds = [(key, place.tags[key]) for key in _KIND_KEYS if key in place.tags]
        return tuple(self._kinds[kinds[0]]) if kinds and rng.random() < 1 / 3 else (place,)


def with_modifiers(
    rng: random.Random, formula: Formula, places: Mapping[str, tuple[Place, ...]], flies: bool
) -> Task:
    task = Task(formula, places, finish=rng.choice([None, None, None, "hold", "land" if flies else "home"]))
    if "e" in formula.propositions and rng.random() < 0.2:
        task = replace(task, keep_away_m={"e": rng.choice([20, 30, 50])})
    if flies and rng.random() < 0.2:
        task = replace(task, height_m=rng.choice([30, 50, 80]))
    return replace(task, wait_s={"a": 10}) if rng.random() < 0.1 else task
