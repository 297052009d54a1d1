"""Where an object may be: a weight for each leaf of the octree, and the spots at which it has been seen."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from waysay.search.octree import Octree
from waysay.search.prior import ELSEWHERE
from waysay.search.records import Detection, Target
from waysay.search.sensing import FALSE_PER_FRAME, MISTAKEN_AGAIN, density, odds_of

#: How many standard deviations from its object a box can land.
GATE = 3.0
_EXPECTED_IF_UNSAID = 3
_NO_SPOT = -1


@dataclass(frozen=True, eq=False)
class Box:
    """A detection in the map's metres."""

    detection: Detection
    xy: np.ndarray
    error_m: float


@dataclass(frozen=True, eq=False)
class View:
    """The leaves in one frame, with the chance of a detection in each and how much that counts."""

    rows: np.ndarray
    chances: np.ndarray
    novelty: np.ndarray
    area_m2: float


@dataclass(eq=False)
class Spot:
    """A place where something has been detected, which may be the object or only look like it."""

    xy: np.ndarray
    error_m: float
    best: Detection
    #: How many confident boxes it had in each frame.
    crowds: list[int] = field(default_factory=list)
    declared: int = 0
    #: The belief in it when it was declared.
    confidence: float = 0.0

    @property
    def number(self) -> int:
        """How many objects stand here, too close to place apart: the most seen together, twice."""
        return max([1, *sorted(self.crowds)[-2:-1]])

    def add(self, box: Box) -> None:
        gain = self.error_m**2 / (self.error_m**2 + box.error_m**2)
        self.xy, self.error_m = self.xy + gain * (box.xy - self.xy), math.sqrt(gain) * box.error_m
        self.best = max(self.best, box.detection, key=lambda detection: detection.confidence)


class Belief:
    """The belief about one object. Objects that answer to the same words share it, as they do the evidence.

    `weights` are the prior times the likelihood of all that has been seen, and are never normalised.
    """

    def __init__(self, target: Target, prior: np.ndarray, hinted: np.ndarray):
        self.target, self.weights, self.found = target, prior, 0
        self.spots: list[Spot] = []
        self.hinted, self._hinted_prior = hinted, prior[hinted].sum()
        self._spot_of = np.full(len(prior), _NO_SPOT, np.int32)

    @property
    def missing(self) -> int:
        """How many are still looked for. Of as many as there are, it is always the next one."""
        return 1 if self.target.count is None else self.target.count - self.found

    @property
    def is_mopping_up(self) -> bool:
        """Whether as many as there are is asked for, and the hint has proved right."""
        return self.target.count is None and self.found > 0

    def follow_split(self, old: np.ndarray, shares: np.ndarray) -> None:
        """Carry the belief over to a finer tree, whose leaves are these shares of the old rows."""
        self.weights = self.weights[old] * shares
        self.hinted, self._spot_of = self.hinted[old], self._spot_of[old]

    def update(self, tree: Octree, view: View, boxes: Sequence[Box]) -> None:
        """Apply Bayes' rule for one frame, in which each box is the object, a lookalike or a stray."""
        likelihood, novelty = 1 - view.chances, view.novelty.copy()
        crowds: Counter[Spot] = Counter()
        for box in boxes:
            gaps_m = np.hypot(*(tree.points[view.rows, :2] - box.xy).T)
            around = gaps_m < GATE * box.error_m
            otherwise = FALSE_PER_FRAME / view.area_m2
            if spot := self._spot_at(box):
                # Being detected again proves little, as a lookalike would be too. The confidence decides.
                spread_m = math.hypot(box.error_m, spot.error_m)
                otherwise += MISTAKEN_AGAIN * float(density(math.dist(box.xy, spot.xy), spread_m))
                spot.add(box)
            else:
                spot = Spot(box.xy, box.error_m, box.detection)
                self.spots.append(spot)
                novelty[around] = 1
            rows = view.rows[around]
            self._spot_of[rows[self._spot_of[rows] == _NO_SPOT]] = self.spots.index(spot)
            crowds[spot] += box.detection.confidence > 0.5
            if not spot.declared:
                odds = odds_of(box.detection.confidence)
                likelihood += view.chances * odds * density(gaps_m, box.error_m) / otherwise
        for spot, crowd in crowds.items():
            spot.crowds.append(crowd)
        self.weights[view.rows] *= likelihood**novelty

    def candidates(self) -> list[tuple[float, Spot]]:
        """Return the spots that are not yet declared, likeliest first, with the chance that each is real.

        Each is weighed against the unseen ground and not against the others, since a street may well hold
        more red cars than were asked for.
        """
        if not self.spots:
            return []
        at_spots = self._spot_of != _NO_SPOT
        masses = np.bincount(self._spot_of[at_spots], self.weights[at_spots], len(self.spots)).tolist()
        unseen = float(self.weights.sum(where=~at_spots))
        scale = _EXPECTED_IF_UNSAID if self.target.count is None else self.missing / (unseen + ELSEWHERE)
        chances = (scale * mass / (1 + scale * mass) for mass in masses)
        pairs = [pair for pair in zip(chances, self.spots, strict=True) if not pair[1].declared]
        return sorted(pairs, key=lambda pair: -pair[0])

    def rule_out(self, tree: Octree, xy: np.ndarray, error_m: float) -> None:
        """Note that what stands at a point has been found, so no other object is there."""
        for number, spot in enumerate(self.spots):
            if math.dist(spot.xy, xy) < GATE * error_m:
                self.weights[self._spot_of == number] = 0
        self.weights[tree.near(xy, GATE * error_m)] = 0

    def probabilities(self, objects: int) -> list[np.ndarray]:
        """Return, for some of the missing objects, the probability of each leaf. The rest is elsewhere.

        The first is taken to be the one at the likeliest spot, if that is real, and so on down.
        """
        best = self.candidates()[:objects]
        own = [self._spot_of == self.spots.index(spot) for _, spot in best]
        rest = self.weights * ~np.any(own, axis=0)
        if self.is_mopping_up:
            rest = rest * self.hinted / max(self._hinted_prior, rest @ self.hinted)
        else:
            rest = rest / (rest.sum() + ELSEWHERE)
        result = [rest] * objects
        for number, ((chance, _), rows) in enumerate(zip(best, own, strict=True)):
            if chance > 0:
                result[number] = (1 - chance) * rest
                result[number][rows] = self.weights[rows] * (chance / self.weights[rows].sum())
        return result

    def _spot_at(self, box: Box) -> Spot | None:
        def deviations(spot: Spot) -> float:
            return math.dist(spot.xy, box.xy) / math.hypot(spot.error_m, box.error_m)

        nearest = min(self.spots, key=deviations, default=None)
        return nearest if nearest and deviations(nearest) < GATE else None
