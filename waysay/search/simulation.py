"""Hidden objects, a noisy detector and a vehicle that follows its routes exactly.

The detector's figures are deliberately not those that the search assumes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from waysay.landmarks import Position
from waysay.planner import Route
from waysay.search.camera import Camera, Pose
from waysay.search.lookout import LOOK_S, turning_s
from waysay.search.octree import OBJECT_HEIGHT_M
from waysay.search.records import Detection, Move
from waysay.search.scene import Scene
from waysay.search.search import Search
from waysay.search.viewpoints import bearings_deg

Hidden = Sequence[tuple[str, Position]]
#: Longitude, latitude and metres above the ground.
Point = tuple[float, float, float]

_FRAME_S = 1.5
_LOOKALIKES_PER_KM2, _STRAYS_PER_FRAME = 100, 0.05
# The chance of a detection at close range, and the beta distribution of its confidence.
_OBJECT, _LOOKALIKE = (0.85, (5.0, 2.0)), (0.5, (2.5, 4.0))
_LEAST_CONFIDENCE = 0.2
_HIDDEN_IF_UNSAID = 3


class SimulatedDetector:
    """Misses objects, misplaces them, and reports things that only look like them.

    From the same spot it makes the same mistakes, as a real one does.
    """

    def __init__(self, scene: Scene, camera: Camera, hidden: Hidden, phrases: Sequence[str], seed: int = 0):
        self._scene, self._camera, self._phrases, self._seed = scene, camera, phrases, seed
        rng, tree = np.random.default_rng([seed, 1]), scene.octree
        ground_m2 = tree.areas_m2 * tree.on_ground
        self._things = [(phrase, *_OBJECT) for phrase, _ in hidden]
        xy = [scene.city.projection.to_xy(position) for _, position in hidden]
        for phrase in phrases:
            count = rng.poisson(_LOOKALIKES_PER_KM2 * ground_m2.sum() / 1e6)
            self._things += [(phrase, *_LOOKALIKE)] * count
            xy += _points_on(scene, ground_m2, count, rng).tolist()
        x, y = np.reshape(xy, (-1, 2)).T
        self._points = np.c_[x, y, scene.surface_m(x, y) + OBJECT_HEIGHT_M]

    def look(self, pose: Pose) -> list[Detection]:
        camera, projection = self._camera, self._scene.city.projection
        eye = np.array([*projection.to_xy(pose.position), pose.height_m])
        spot = (eye // (camera.range_m / 8)).astype(int) % 2**32
        distances_m = np.linalg.norm(self._points - eye, axis=1)
        rows = np.flatnonzero(camera.frames(pose, self._points - eye) & (distances_m < camera.range_m))
        boxes = []
        for row in rows[self._scene.clear(eye, self._points[rows])] if len(rows) else ():
            phrase, chance, confidence = self._things[row]
            rng = np.random.default_rng([self._seed, 2, row, *spot])
            if rng.random() < chance / (1 + math.exp(12 * (distances_m[row] / camera.range_m - 0.85))):
                xy = self._points[row, :2] + rng.normal(0, 0.3 + 0.035 * distances_m[row], 2)
                boxes.append((phrase, xy, rng.beta(*confidence)))
        rng = np.random.default_rng([self._seed, 3, int(pose.heading_deg % 360 // 30), *spot])
        for phrase in self._phrases:
            if rng.random() < _STRAYS_PER_FRAME:
                ray = camera.rays(pose, rng.random(), rng.random())
                if -ray[2] * camera.range_m > pose.height_m * np.linalg.norm(ray):
                    boxes.append((phrase, (eye - ray * eye[2] / ray[2])[:2], rng.beta(*_LOOKALIKE[1])))
        return [
            Detection(phrase, projection.to_position(*xy), float(confidence))
            for phrase, xy, confidence in boxes
            if confidence >= _LEAST_CONFIDENCE and phrase in self._phrases
        ]


def hide(search: Search, seed: int = 0) -> list[tuple[str, Position]]:
    """Return objects on open ground where the hints say, for a search that has not begun."""
    rng, tree, hidden = np.random.default_rng([seed, 0]), search.scene.octree, []
    for belief in search.survey.beliefs:
        weights = belief.weights * tree.on_ground
        weights = weights * belief.hinted if weights[belief.hinted].any() else weights
        for x, y in _points_on(search.scene, weights, belief.target.count or _HIDDEN_IF_UNSAID, rng):
            hidden.append((belief.target.phrase, search.scene.city.projection.to_position(x, y)))
    return hidden


def _points_on(scene: Scene, weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return scene.octree.points[rng.choice(len(weights), count, p=weights / weights.sum()), :2].astype(float)


@dataclass(frozen=True)
class Journey:
    """Where the vehicle went, its time in all, and the time at which each find was declared."""

    track: list[Point]
    elapsed_s: float
    found_s: list[float]


def simulate(
    search: Search,
    look: Callable[[Pose], Sequence[Detection]],
    on_move: Callable[[Move, float], None] | None = None,
) -> Journey:
    """Run a search to its end. `on_move` is told each move, and the time at which it begins."""
    camera, start = search.camera, search.start
    pose, elapsed_s = camera.pose(start, 0, 0), 0.0
    track: list[Point] = [(start.lon, start.lat, 0.0)]
    found_s: list[float] = []

    def note_finds(at_s: float) -> None:
        found_s.extend([at_s] * (sum(belief.found for belief in search.survey.beliefs) - len(found_s)))

    while True:
        move = search.next_move(pose, elapsed_s)
        note_finds(elapsed_s)
        if move is None:
            return Journey(track, elapsed_s, found_s)
        if on_move:
            on_move(move, elapsed_s)
        began_s, braking = elapsed_s, False
        for after_s, pose, is_turn in _frames(move, search, pose):  # noqa: B020
            elapsed_s = began_s + after_s
            if is_turn or braking:
                track.append((pose.position.lon, pose.position.lat, pose.height_m - camera.mount_m))
            if move.purpose != "finish":
                search.see(pose, look(pose))
                note_finds(elapsed_s)
            # It takes the way to the next frame to come to rest.
            if braking:
                elapsed_s += move.route.speed_mps / search.profile.acceleration_mps2 / 2
                break
            braking = search.should_stop
        if move.route.lands:
            track.append((*track[-1][:2], 0.0))


def _frames(move: Move, search: Search, pose: Pose) -> Iterator[tuple[float, Pose, bool]]:
    """Yield the time and pose of each frame of a move, and whether it is at a waypoint."""
    route, camera, heading_deg = move.route, search.camera, pose.heading_deg
    first = route.waypoints[0]
    climb_s = max(first.height_m + camera.mount_m - pose.height_m, 0) / search.profile.climb_mps
    duration_s = route.duration_s if route.length_m or route.lands else climb_s
    climb_s = climb_s if route.length_m else duration_s
    yield climb_s, camera.pose(first.position, first.height_m, heading_deg), True
    for share, xy, heading_deg, is_turn in _along(route):
        pose = camera.pose(search.scene.city.projection.to_position(*xy), first.height_m, heading_deg)
        yield climb_s + share * (duration_s - climb_s), pose, is_turn
    if move.heading_deg is not None:
        after_s = duration_s + float(turning_s(heading_deg, move.heading_deg)) + LOOK_S
        yield after_s, camera.pose(route.waypoints[-1].position, first.height_m, move.heading_deg), False


def _along(route: Route) -> Iterator[tuple[float, np.ndarray, float, bool]]:
    """Yield the share of the way done, the point and the heading, for each frame and each waypoint."""
    done_m = 0.0
    for a, b in pairwise(np.array([(point.x, point.y) for point in route.waypoints])):
        length_m, heading_deg = math.dist(a, b), float(bearings_deg(b - a))
        frames = math.ceil(length_m / (route.speed_mps * _FRAME_S))
        for frame in range(1, frames + 1):
            part = frame / frames
            yield (
                (done_m + part * length_m) / route.length_m,
                a + part * (b - a),
                heading_deg,
                frame == frames,
            )
        done_m += length_m
