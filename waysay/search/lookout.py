"""From beliefs to a decision: draw particles, pick the viewpoints worth weighing, and run POMCP on them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from waysay.landmarks import Position
from waysay.profile import Profile
from waysay.search import pomcp
from waysay.search.belief import Belief, Spot
from waysay.search.camera import Camera
from waysay.search.sensing import detection_chance
from waysay.search.survey import Survey
from waysay.search.viewpoints import NOWHERE, Viewpoints, bearings_deg

#: How fast a vehicle turns on the spot, and how long it then stands for a frame.
TURN_DEG_PER_S, LOOK_S = 60.0, 1.0
HEADINGS = 8
SIMULATIONS = 100
_PARTICLES, _FEWER_PARTICLES = 1024, 512
_MOST_OBJECTS = 8
_SHORTLIST, _FIRST_MOVES, _VIEWPOINTS = 160, 8, 28
# The planning horizon, as the time taken to travel so many times the camera's range.
_HORIZON_RANGES = 12.0
# The search is over when no viewpoint is left for more than this share of any object's belief.
_WORTH_LOOKING = 0.03
_ANYWHERE = Position(0, 0)


@dataclass(frozen=True)
class Look:
    """A viewpoint and the way to face there."""

    xy: np.ndarray
    heading_deg: float


@dataclass(frozen=True)
class Declaration:
    belief: Belief
    spot: Spot
    confidence: float


def turning_s(from_deg: np.ndarray | float, to_deg: np.ndarray | float) -> np.ndarray:
    return np.abs((np.subtract(to_deg, from_deg) + 180) % 360 - 180) / TURN_DEG_PER_S


def ground_reach_m(camera: Camera, height_m: float) -> float:
    """Return how far over level ground the camera sees from a vehicle at a height. It may be nothing."""
    height_m += camera.mount_m
    farthest_m = math.sqrt(max(camera.range_m**2 - height_m**2, 0))
    across, down = np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 33))
    pose = camera.pose(_ANYWHERE, 0, 0)
    east, north, up = camera.rays(pose, across.ravel(), down.ravel()).T
    out_m = height_m * np.hypot(east, north)[up < 0] / -up[up < 0]
    return min(out_m.max(), farthest_m) if (out_m < farthest_m).any() else 0.0


class Lookout:
    """Chooses what to do next. A *look* is a viewpoint and a heading, numbered viewpoint × 8 + heading."""

    def __init__(
        self,
        survey: Survey,
        viewpoints: Viewpoints,
        profile: Profile,
        speed_mps: float,
        height_m: float,
        seed: int,
    ):
        self.survey, self.viewpoints, self._camera = survey, viewpoints, survey.camera
        self._profile, self._speed_mps, self._height_m = profile, speed_mps, height_m
        self._reach_m = ground_reach_m(self._camera, height_m)
        self._index = KDTree(viewpoints.points)
        self._spent = np.zeros((len(viewpoints.points), HEADINGS), bool)
        self._rng, self._tree_rng = np.random.default_rng(seed), random.Random(seed)

    def spend(self, xy: np.ndarray, heading_deg: float | None, within_m: float) -> None:
        """Note that there is nothing more to see from round a point, facing one way or any."""
        headings = slice(None) if heading_deg is None else _nearest_heading(np.array(heading_deg))
        self._spent[self._index.query_ball_point(xy, within_m), headings] = True

    def decide(self, xy: np.ndarray, heading_deg: float, allowed: np.ndarray) -> Look | Declaration | None:
        """Return the next action of a vehicle at a point, or None if no look is worth taking."""
        choices, looks, candidates = self.choices(xy, heading_deg, allowed)
        match pomcp.decide(choices, self._tree_rng, range(SIMULATIONS)):
            case pomcp.Go(viewpoint):
                return looks[viewpoint]
            case pomcp.Declare(number):
                return candidates[number]
        return None

    def choices(
        self, xy: np.ndarray, heading_deg: float, allowed: np.ndarray
    ) -> tuple[pomcp.Choices, list[Look], list[Declaration | None]]:
        """Return the problem for POMCP, with what each of its viewpoints and declarations stands for."""
        probabilities, candidates = self._objects()
        each = _PARTICLES if len(probabilities) <= 2 else _FEWER_PARTICLES
        leaves = np.concatenate([self._draw(one, each) for one in probabilities])
        sights = self._sights(leaves, allowed)
        in_sight = np.bitwise_count(np.bitwise_or.reduce(sights)).reshape(len(probabilities), -1).sum(axis=1)
        looks = np.empty(0, int)
        if in_sight.max() > _WORTH_LOOKING * each:
            looks = self._shortlist(sights, xy, heading_deg, allowed)
        points, headings_deg = self.viewpoints.points[looks // HEADINGS], looks % HEADINGS * 360 / HEADINGS
        seconds, seen = self._moves(
            sights, np.r_[points, [xy]], np.r_[headings_deg, heading_deg], looks, allowed
        )
        choices = pomcp.Choices(
            seconds.tolist(),
            [[int.from_bytes(bits, "little") for bits in row] for row in seen],
            [(2**each - 1) << (each * number) for number in range(len(probabilities))],
            [candidate.confidence if candidate else 0.0 for candidate in candidates],
            _HORIZON_RANGES * self._camera.range_m / self._speed_mps,
        )
        return choices, list(map(Look, points, headings_deg.tolist())), candidates

    def _objects(self) -> tuple[list[np.ndarray], list[Declaration | None]]:
        beliefs = [belief for belief in self.survey.beliefs if belief.missing]
        probabilities: list[np.ndarray] = []
        candidates: list[Declaration | None] = []
        for belief in beliefs:
            count = min(belief.missing, max(_MOST_OBJECTS // len(beliefs), 1))
            probabilities += belief.probabilities(count)
            best = [Declaration(belief, spot, chance) for chance, spot in belief.candidates()]
            candidates += [*best, *[None] * count][:count]
        return probabilities, candidates

    def _draw(self, probabilities: np.ndarray, count: int) -> np.ndarray:
        """Return leaves at even steps through the octree's order, which spreads them evenly in space.

        A row past the last stands for elsewhere.
        """
        return np.searchsorted(np.cumsum(probabilities), (np.arange(count) + self._rng.random()) / count)

    def _sights(self, leaves: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Return, as a row of bits for each look and a blank one, the particles that it would detect."""
        tree, camera = self.survey.tree, self._camera
        on_map = np.flatnonzero(leaves < len(tree))
        points = tree.points[leaves[on_map]]
        pairs = KDTree(points[:, :2]).sparse_distance_matrix(
            self._index, self._reach_m, output_type="ndarray"
        )
        point, viewpoint = pairs["i"], pairs["j"]
        eye_m = self._height_m + camera.mount_m
        chances = detection_chance(np.hypot(pairs["v"], eye_m - points[point, 2]), camera)
        kept = allowed[viewpoint] & (self._rng.random(len(pairs)) < chances)
        point, viewpoint = point[kept], viewpoint[kept]
        eyes = np.c_[self.viewpoints.points[viewpoint], np.full(len(point), eye_m)]
        clear = self.survey.scene.clear(eyes, points[point])
        particle, viewpoint, offsets_m = on_map[point[clear]], viewpoint[clear], (points[point] - eyes)[clear]
        bits = np.zeros((self._spent.size + 1, len(leaves) // 64), "<u8")
        for heading in range(HEADINGS):
            pose = camera.pose(_ANYWHERE, 0, heading * 360 / HEADINGS)
            framed = camera.frames(pose, offsets_m) & ~self._spent[viewpoint, heading]
            word, bit = np.divmod(particle[framed], 64)
            cells = (viewpoint[framed] * HEADINGS + heading) * bits.shape[1] + word
            np.add.at(bits.reshape(-1), cells, np.uint64(1) << bit.astype(np.uint64))
        return bits

    def _shortlist(
        self, sights: np.ndarray, xy: np.ndarray, heading_deg: float, allowed: np.ndarray
    ) -> np.ndarray:
        """Return looks that see much for their time: some as a first move, and some to go on to."""
        gains = np.bitwise_count(sights[:-1]).sum(axis=1).reshape(-1, HEADINGS)
        useful = np.flatnonzero(gains.any(axis=1))
        lengths_m = self.viewpoints.ways(xy[None], useful, allowed).lengths_m[0]
        scores = gains[useful].max(axis=1) / (lengths_m + 3 * self._reach_m)
        best = useful[np.argsort(-scores)[: min(_SHORTLIST, np.count_nonzero(scores))]]
        onwards = _nearest_heading(bearings_deg(self.viewpoints.points[best] - xy))
        looks = np.unique([best * HEADINGS + gains[best].argmax(axis=1), best * HEADINGS + onwards])
        looks = looks[~self._spent.flat[looks]]
        [seconds], [seen] = self._moves(sights, xy[None], np.array([heading_deg]), looks, allowed)
        first = _covering(seen, seconds, _FIRST_MOVES, [])
        later_s = seconds + 3 * self._reach_m / self._speed_mps
        return looks[_covering(sights[looks], later_s, _VIEWPOINTS, first)]

    def _moves(
        self,
        sights: np.ndarray,
        points: np.ndarray,
        headings_deg: np.ndarray,
        looks: np.ndarray,
        allowed: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the time from each of some poses to each look, and the particles detected meanwhile."""
        if not len(looks):
            return np.empty((len(points), 0)), np.empty((len(points), 0, 0))
        ways = self.viewpoints.ways(points, looks // HEADINGS, allowed)
        passed = np.where(
            ways.passed == NOWHERE, -1, ways.passed * HEADINGS + _nearest_heading(ways.headings_deg)
        )
        seen = np.bitwise_or.reduce(sights[passed], axis=2) | sights[looks]
        travels = ways.lengths_m > self._profile.acceptance_m
        arrival_deg = np.where(travels, ways.headings_deg[..., 0], headings_deg[:, None])
        seconds = ways.lengths_m / self._speed_mps + self._speed_mps / self._profile.acceleration_mps2
        return seconds + turning_s(arrival_deg, looks % HEADINGS * 360 / HEADINGS) + LOOK_S, seen


def _nearest_heading(headings_deg: np.ndarray) -> np.ndarray:
    return np.rint(headings_deg * HEADINGS / 360).astype(int) % HEADINGS


def _covering(sights: np.ndarray, seconds: np.ndarray, count: int, chosen: Sequence[int]) -> list[int]:
    """Add to some rows, up to a count, those that see most of what no other does for their time.

    When all is covered it begins again, which gives each particle a second way of being seen.
    """
    chosen = list(chosen)
    unseen = everything = np.bitwise_or.reduce(sights)
    while len(chosen) < min(count, len(sights)):
        scores = np.bitwise_count(sights & unseen).sum(axis=1) / seconds
        scores[chosen] = 0
        if scores.any():
            chosen.append(int(scores.argmax()))
            unseen = unseen & ~sights[chosen[-1]]
        elif unseen is everything:
            break
        else:
            unseen = everything
    return chosen
