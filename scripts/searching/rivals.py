"""Other ways to choose the next look. They keep Waysay's belief, camera, routes and rule for declaring."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from waysay.search import Detection, Search
from waysay.search.lookout import Declaration, Look
from waysay.search.simulation import simulate
from waysay.search.viewpoints import bearings_deg

_OVERLAP = 0.2
# The best of three settings that were tried on the development maps.
_THRESHOLD, _FACE_VALUE = 0.5, 0.75
_WORTH_CHECKING, _SURE = 0.3, 0.98


def greedy(search: Search) -> Search:
    """Take the move that sees most of the belief for its time, with no thought of the next."""
    search.lookout.decide = lambda *situation: _best_now(search, *situation)
    return search


def at_random(search: Search, area: BaseGeometry, seed: int) -> Search:
    """Fly from one random point of an area to another."""
    points = search.lookout.viewpoints.points
    points = points[shapely.contains_xy(area, *points.T)]
    return _following(search, cycle(np.random.default_rng(seed).choice(points, 1000)))


def lawnmower(search: Search, area: BaseGeometry) -> Search:
    """Sweep an area in lanes, and then again crosswise."""
    first = _lanes(search, area, np.array(search.scene.city.projection.to_xy(search.start)))
    return _following(search, cycle([*first, *_lanes(search, area, first[-1], crosswise=True)]))


def one_sweep_s(search: Search, area: BaseGeometry) -> float:
    """Return the time to take off and sweep an area once, stopping for nothing."""
    lanes = _lanes(search, area, np.array(search.scene.city.projection.to_xy(search.start)))
    return simulate(_following(search, iter(lanes)), lambda pose: []).elapsed_s


def at_face_value(detections: list[Detection]) -> list[Detection]:
    """The fixed observation model: every box that passes a threshold counts the same."""
    return [replace(one, confidence=_FACE_VALUE) for one in detections if one.confidence >= _THRESHOLD]


def _best_now(
    search: Search, xy: np.ndarray, heading_deg: float, allowed: np.ndarray
) -> Look | Declaration | None:
    choices, looks, candidates = search.lookout.choices(xy, heading_deg, allowed)
    if sure := [one for one in candidates if one and one.confidence >= _SURE]:
        return sure[0]
    rates = [seen.bit_count() / s for seen, s in zip(choices.sights[-1], choices.seconds[-1], strict=True)]
    return looks[int(np.argmax(rates))] if looks else None


def _following(search: Search, points: Iterator[np.ndarray]) -> Search:
    """Go to each point in turn, breaking off to check whatever is likely enough."""
    index, goal = KDTree(search.lookout.viewpoints.points), None

    def decide(xy: np.ndarray, heading_deg: float, allowed: np.ndarray) -> Look | Declaration | None:
        nonlocal goal
        if any(chance >= _WORTH_CHECKING for chance, _ in search.survey.beliefs[0].candidates()):
            return _best_now(search, xy, heading_deg, allowed)
        while goal is None or math.dist(goal, xy) < search.profile.reach_m:
            if (point := next(points, None)) is None:
                return None
            nearest = index.query(point, k=min(64, index.n))[1]
            goal = index.data[nearest[allowed[nearest].argmax()]]
        return Look(goal, float(bearings_deg(goal - xy)))

    search.lookout.decide = decide
    return search


def _lanes(search: Search, area: BaseGeometry, start: np.ndarray, *, crosswise: bool = False) -> np.ndarray:
    """Return the ends of lanes along an area's length, beginning at the corner nearest a start."""
    camera = search.camera
    swath_m = 2 * camera.half_size[0] * search.height_m / math.sin(math.radians(-camera.pitch_deg))
    corner, *others = shapely.get_coordinates(shapely.oriented_envelope(area))
    along, across = sorted(
        [others[0] - corner, others[2] - corner], key=np.linalg.norm, reverse=not crosswise
    )
    count = math.ceil(np.linalg.norm(across) / (swath_m * (1 - _OVERLAP)))
    origins = corner + np.outer((np.arange(count) + 0.5) / count, across)
    lanes = shapely.intersection(shapely.linestrings(np.stack([origins, origins + along], axis=1)), area)
    ends = np.array([sorted(shapely.get_coordinates(lane), key=along.dot) for lane in lanes], dtype=object)
    pairs = np.array([[lane[0], lane[-1]] for lane in ends], dtype=float)
    tours = [
        np.concatenate([lane[:: way * (-1) ** number] for number, lane in enumerate(pairs[::order])])
        for order in (1, -1)
        for way in (1, -1)
    ]
    return min(tours, key=lambda tour: math.dist(tour[0], start))
