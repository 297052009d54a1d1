"""Which particles of a belief each look would detect, as rows of bits.

A *look* is a viewpoint and one of eight headings, numbered viewpoint × HEADINGS + heading.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from waysay.landmarks import Position
from waysay.search.camera import Camera
from waysay.search.scene import Scene
from waysay.search.sensing import detection_chance

HEADINGS = 8
HEADING_DEG = 360 / HEADINGS
# A moving camera gets about so many new views between one viewpoint and the next.
_FRAMES_IN_PASSING = 2
_ANYWHERE = Position(0, 0)


@dataclass(frozen=True, eq=False)
class Bits:
    """A row for each look, and a blank one after them: from a vehicle at rest, and from one going by."""

    standing: np.ndarray
    passing: np.ndarray


def nearest_heading(headings_deg: np.ndarray | float) -> np.ndarray:
    return np.rint(np.divide(headings_deg, HEADING_DEG)).astype(int) % HEADINGS


def ground_reach_m(camera: Camera, height_m: float) -> float:
    """Return how far over level ground the camera sees from a vehicle at a height. It may be nothing."""
    pose = camera.pose(_ANYWHERE, height_m, 0)
    farthest_m = math.sqrt(max(camera.range_m**2 - pose.height_m**2, 0))
    across, down = np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 33))
    east, north, up = camera.rays(pose, across.ravel(), down.ravel()).T
    out_m = np.where(up < 0, pose.height_m * np.hypot(east, north) / np.maximum(-up, 1e-9), np.inf)
    return min(float(out_m.max()), farthest_m) if out_m.min() < farthest_m else 0.0


class Sights:
    """What a camera sees from some viewpoints at one height, less the looks that are spent."""

    def __init__(self, scene: Scene, camera: Camera, viewpoints: np.ndarray, height_m: float):
        self.reach_m = ground_reach_m(camera, height_m)
        self.spent = np.zeros((len(viewpoints), HEADINGS), bool)
        self._scene, self._camera, self._index = scene, camera, KDTree(viewpoints)
        self._distance_from: dict[bytes, Callable[[np.ndarray], np.ndarray]] = {}
        self._eye_m = height_m + camera.mount_m
        self._poses = [camera.pose(_ANYWHERE, height_m, number * HEADING_DEG) for number in range(HEADINGS)]

    def spend(self, xy: np.ndarray, within_m: float, heading_deg: float | None = None) -> None:
        """Note that there is nothing more to see from round a point, facing one way or any."""
        headings = slice(None) if heading_deg is None else nearest_heading(heading_deg)
        self.spent[self._index.query_ball_point(xy, within_m), headings] = True

    def within_reach(self, points: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """Tell which points lie near enough to an allowed viewpoint to be seen, if nothing is in the way."""
        if (key := allowed.tobytes()) not in self._distance_from:
            viewpoints = shapely.multipoints(self._index.data[allowed])
            self._distance_from[key] = self._scene.distance_from([viewpoints])
        return self._distance_from[key](points) < self.reach_m

    def of(self, particles: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> Bits:
        """Return what each look detects of some particles. One that is NaN is never seen.

        Whether a viewpoint detects a particle is drawn once, so that looking twice gains nothing.
        """
        on_map = np.flatnonzero(~np.isnan(particles[:, 0]))
        index = KDTree(particles[on_map, :2])
        pairs = index.sparse_distance_matrix(self._index, self.reach_m, output_type="ndarray")
        particle, viewpoint = on_map[pairs["i"]], pairs["j"]
        misses = 1 - detection_chance(
            np.hypot(pairs["v"], self._eye_m - particles[particle, 2]), self._camera
        )
        luck = rng.random(len(pairs))
        rows = np.flatnonzero(allowed[viewpoint] & (luck > misses**_FRAMES_IN_PASSING))
        eyes = np.c_[self._index.data[viewpoint[rows]], np.full(len(rows), self._eye_m)]
        points = particles[particle[rows]]
        clear = self._scene.clear(eyes, points)
        rows, offsets_m = rows[clear], (points - eyes)[clear]
        particle, viewpoint, in_one_frame = particle[rows], viewpoint[rows], (luck > misses)[rows]
        words = len(particles) // 64
        cells = viewpoint * HEADINGS * words + particle // 64
        masks = np.uint64(1) << (particle % 64).astype(np.uint64)
        standing, passing = np.zeros((2, (self.spent.size + 1) * words), "<u8")
        framed = np.array([self._camera.frames(pose, offsets_m) for pose in self._poses])
        # Turning a little gives no new view of what has been in the picture from the same point.
        framed &= ~(framed & self.spent[viewpoint].T).any(axis=0)
        for heading, in_picture in enumerate(framed):
            for bits, seen in ((standing, in_picture & in_one_frame), (passing, in_picture)):
                np.add.at(bits, cells[seen] + heading * words, masks[seen])
        return Bits(standing.reshape(-1, words), passing.reshape(-1, words))
