"""From beliefs to a decision: draw particles, pick the looks worth weighing, and run POMCP on them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from waysay.profile import Profile
from waysay.search import pomcp
from waysay.search.belief import Belief, Spot
from waysay.search.sights import HEADING_DEG, HEADINGS, Bits, Sights, nearest_heading
from waysay.search.survey import Survey
from waysay.search.viewpoints import NOWHERE, Viewpoints, bearings_deg

#: How fast a vehicle turns on the spot, and how long it then stands for a frame.
TURN_DEG_PER_S, LOOK_S = 60.0, 1.0
# Giving a real vehicle a move takes time, so of two plans that are as quick the one with fewer is better.
_SETTING_OFF_S = 4.0
_SIMULATIONS = 60
_PARTICLES, _FEWER_PARTICLES = 1024, 512
_MOST_OBJECTS = 8
_NEAREST_VIEWPOINTS, _FIRST_MOVES, _WEIGHED = 160, 8, 24
# The planning horizon, as the time taken to travel so many times the camera's range.
_HORIZON_RANGES = 12.0
# The search is over when no look is left for more than this share of any object's belief.
_WORTH_LOOKING = 0.03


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


class Lookout:
    """Chooses what to do next."""

    def __init__(
        self,
        survey: Survey,
        viewpoints: Viewpoints,
        profile: Profile,
        speed_mps: float,
        height_m: float,
        seed: int,
    ):
        self.viewpoints = viewpoints
        self.sights = Sights(survey.scene, survey.camera, viewpoints.points, height_m)
        self._survey, self._profile, self._speed_mps = survey, profile, speed_mps
        self._rng, self._tree_rng = np.random.default_rng(seed), random.Random(seed)

    def decide(self, xy: np.ndarray, heading_deg: float, allowed: np.ndarray) -> Look | Declaration | None:
        """Return the next action of a vehicle at a point, or None if no look is worth taking."""
        choices, looks, candidates = self.choices(xy, heading_deg, allowed)
        match pomcp.decide(choices, self._tree_rng, range(_SIMULATIONS)):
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
        in_reach = self.sights.within_reach(self._survey.tree.points, allowed)
        particles = np.concatenate([self._draw(one, in_reach, each) for one in probabilities])
        bits = self.sights.of(particles, allowed, self._rng)
        in_sight = (
            np.bitwise_count(np.bitwise_or.reduce(bits.standing)).reshape(len(probabilities), -1).sum(axis=1)
        )
        looks = np.empty(0, int)
        if in_sight.max() > _WORTH_LOOKING * each:
            looks = self._shortlist(bits, xy, heading_deg, allowed)
        points, facing_deg = self.viewpoints.points[looks // HEADINGS], looks % HEADINGS * HEADING_DEG
        seconds, seen = self._moves(bits, np.r_[points, [xy]], np.r_[facing_deg, heading_deg], looks, allowed)
        choices = pomcp.Choices(
            seconds.tolist(),
            [[int.from_bytes(sight, "little") for sight in row] for row in seen],
            [(2**each - 1) << (each * number) for number in range(len(probabilities))],
            [candidate.confidence if candidate else 0.0 for candidate in candidates],
            _HORIZON_RANGES * self._survey.camera.range_m / self._speed_mps,
        )
        return choices, list(map(Look, points, facing_deg.tolist())), candidates

    def _objects(self) -> tuple[list[np.ndarray], list[Declaration | None]]:
        beliefs = [belief for belief in self._survey.beliefs if belief.missing]
        probabilities: list[np.ndarray] = []
        candidates: list[Declaration | None] = []
        for belief in beliefs:
            count = min(belief.missing, max(_MOST_OBJECTS // len(beliefs), 1))
            probabilities += belief.probabilities(count)
            best = [Declaration(belief, spot, chance) for chance, spot in belief.candidates()]
            candidates += [*best, *[None] * count][:count]
        return probabilities, candidates

    def _draw(self, probabilities: np.ndarray, in_reach: np.ndarray, count: int) -> np.ndarray:
        """Return points at even steps through the octree's order, which spreads them evenly in space.

        None is wasted on what the vehicle may not go near. Those that stand for elsewhere are NaN.
        """
        total = 1 - probabilities @ ~in_reach
        steps = (np.arange(count) + self._rng.random()) * (total / count)
        leaves = np.searchsorted(np.cumsum(probabilities * in_reach), steps, "right")
        points = self._survey.tree.points.take(leaves, axis=0, mode="clip")
        return np.where(leaves[:, None] < len(probabilities), points, np.nan)

    def _shortlist(self, bits: Bits, xy: np.ndarray, heading_deg: float, allowed: np.ndarray) -> np.ndarray:
        """Return looks that see much for their time: some as a first move, and some to go on to."""
        gains = np.bitwise_count(bits.standing[:-1]).sum(axis=1).reshape(-1, HEADINGS)
        useful = np.flatnonzero(gains.any(axis=1))
        lengths_m = self.viewpoints.ways(xy[None], useful, allowed).lengths_m[0]
        nearby_m = 3 * self.sights.reach_m
        scores = gains[useful].max(axis=1) / (lengths_m + nearby_m)
        best = useful[np.argsort(-scores)[: min(_NEAREST_VIEWPOINTS, np.count_nonzero(scores))]]
        onwards = nearest_heading(bearings_deg(self.viewpoints.points[best] - xy))
        looks = np.unique(best * HEADINGS + [gains[best].argmax(axis=1), onwards])
        looks = looks[~self.sights.spent.flat[looks]]
        [seconds], [seen] = self._moves(bits, xy[None], np.array([heading_deg]), looks, allowed)
        first = _covering(seen, seconds, _FIRST_MOVES, [])
        return looks[_covering(bits.standing[looks], seconds + nearby_m / self._speed_mps, _WEIGHED, first)]

    def _moves(
        self, bits: Bits, points: np.ndarray, headings_deg: np.ndarray, looks: np.ndarray, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the time from each of some poses to each look, and the particles detected meanwhile."""
        if not len(looks):
            return np.empty((len(points), 0)), np.empty((len(points), 0, 0))
        ways = self.viewpoints.ways(points, looks // HEADINGS, allowed)
        passed = np.where(
            ways.passed == NOWHERE, -1, ways.passed * HEADINGS + nearest_heading(ways.headings_deg)
        )
        seen = np.bitwise_or.reduce(bits.passing[passed], axis=2)
        if not self._survey.camera.in_motion:
            # Its one frame is taken facing the way that it came, unless it then turns.
            seen = np.zeros_like(seen) if self._survey.camera.pans else bits.standing[passed[..., 0]]
        stopping_s = self._speed_mps / self._profile.acceleration_mps2
        seconds = ways.lengths_m / self._speed_mps + stopping_s + LOOK_S + _SETTING_OFF_S
        if not self._survey.camera.pans:
            return seconds, seen
        travels = ways.lengths_m > self._profile.acceptance_m
        arrival_deg = np.where(travels, ways.headings_deg[..., 0], headings_deg[:, None])
        return seconds + turning_s(arrival_deg, looks % HEADINGS * HEADING_DEG), seen | bits.standing[looks]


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
