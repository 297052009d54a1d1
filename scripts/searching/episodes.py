"""Seeded searches on real maps: a site, objects hidden near named places, and hints that may be wrong."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Map, Place, Position, load_map
from waysay.logic import TRUE
from waysay.planner import Task, Zones, default_start
from waysay.planner.world.limits import inside_of
from waysay.planner.world.obstacles import Kind, obstacles_of
from waysay.profile import Profile
from waysay.search import Detection, Move, Search, Target
from waysay.search.simulation import SimulatedDetector, simulate

SITE_M, NEAR_M, RIGHT_WITHIN_M = 500.0, 100.0, 10.0
_LARGEST_PLACE_M, _APART_M = 150.0, 200.0
#: No object is out of bounds for lying near a helipad or the like.
DRONE = Profile(prison_m=0, military_m=0, aerodrome_m=0, heliport_m=0, helipad_m=0)


@dataclass(frozen=True)
class Hiding:
    """An object, the place that it is near, and a place that it is far from."""

    phrase: str
    position: Position
    place: Place
    wrong_place: Place


@dataclass(frozen=True)
class Outcome:
    """The share of the objects found, and the time of the last find. A miss counts as the whole battery."""

    found: float
    wrong: int
    time_s: float
    decisions_ms: list[float]


@dataclass(frozen=True)
class Episode:
    city: Map
    zones: Zones
    start: Position
    profile: Profile
    seed: int
    hidings: list[Hiding]

    @property
    def hinted_area(self) -> BaseGeometry:
        return self.hidings[0].place.geometry.buffer(NEAR_M).intersection(inside_of(self.city, self.zones))

    def search(self, hint: str = "true") -> Search:
        """`hint` is "true", "either", "none", "false", or "answer" for the very spot."""
        targets = []
        for hiding in self.hidings:
            right, wrong = {"a": (hiding.place,)}, {"b": (hiding.wrong_place,)}
            near = {"true": right, "either": right | wrong, "false": wrong}.get(hint, {})
            spot = Place("answer", "", {}, shapely.Point(self.city.projection.to_xy(hiding.position)))
            targets.append(
                Target(hiding.phrase, near=near, inside={"it": (spot,)} if hint == "answer" else {})
            )
        task = Task(TRUE, {}, finish="hold")
        return Search(
            targets, task, self.city, start=self.start, profile=self.profile, zones=self.zones, seed=self.seed
        )

    def run(self, search: Search, rewrite: Callable[[list[Detection]], list[Detection]] = list) -> Outcome:
        """Search until the end. `rewrite` stands between the detector and the search."""
        hidden = {hiding.phrase: hiding.position for hiding in self.hidings}
        detector = SimulatedDetector(
            search.scene, search.camera, [*hidden.items()], search.phrases, self.seed
        )
        decisions_ms, next_move = [], search.next_move

        def timed(*arguments: object) -> Move | None:
            began = time.process_time()
            if move := next_move(*arguments):
                decisions_ms.append(1000 * (time.process_time() - began))
            return move

        search.next_move = timed
        journey = simulate(search, lambda pose: rewrite(detector.look(pose)))
        to_xy = self.city.projection.to_xy
        right = sum(
            math.dist(to_xy(f.position), to_xy(hidden[f.phrase])) < RIGHT_WITHIN_M for f in search.finds
        )
        time_s = journey.found_s[-1] if right == len(hidden) else self.profile.usable_s
        return Outcome(right / len(hidden), len(search.finds) - right, time_s, decisions_ms)


def episodes(
    maps: Sequence[tuple[Path, Position]], seeds: range, profile: Profile, objects: Callable[[int], int]
) -> Iterator[Episode]:
    """Yield an episode for each seed, with so many objects, sharing the seeds out among the maps."""
    for (path, centre), share in zip(maps, np.array_split(seeds, len(maps)), strict=True):
        city = load_map(path)
        square = shapely.Point(city.projection.to_xy(centre)).buffer(SITE_M / 2, cap_style="square")
        zones = replace(Zones(), boundary=square)
        site, start = inside_of(city, zones), default_start(city, profile, zones)
        obstacles = obstacles_of(city)
        buildings = obstacles.shapes(obstacles.near(site, 0, obstacles.kind == Kind.BUILDING))
        open_ground = site.difference(shapely.union_all(shapely.buffer(buildings, 1, 1)))
        shapely.prepare(open_ground)
        places = [
            place
            for place in map(city.places.__getitem__, city.places.rows_in(site.bounds))
            if place.name and site.contains(place.geometry)
            if 2 * shapely.minimum_bounding_radius(place.geometry) < _LARGEST_PLACE_M
        ]
        for seed in share.tolist():
            rng = np.random.default_rng(seed)
            hidings = [_hide(f"thing {n}", city, places, open_ground, rng) for n in range(objects(seed))]
            yield Episode(city, zones, start, profile, seed, hidings)


def _hide(
    phrase: str, city: Map, places: Sequence[Place], open_ground: BaseGeometry, rng: np.random.Generator
) -> Hiding:
    """Hide an object anywhere on open ground near a place, evenly, which is not what the prior assumes."""
    while True:
        place, wrong = (places[row] for row in rng.choice(len(places), 2))
        if place.geometry.distance(wrong.geometry) > _APART_M:
            break
    while True:
        point = shapely.Point(rng.uniform(*np.reshape(open_ground.bounds, (2, 2))))
        if point.distance(place.geometry) < NEAR_M and open_ground.contains(point):
            return Hiding(phrase, city.projection.to_position(point.x, point.y), place, wrong)
