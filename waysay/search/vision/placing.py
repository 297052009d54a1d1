"""Putting a box on the ground by the camera's pose, and marking it down if what it shows cannot be."""

import io
import math
from dataclasses import replace

import numpy as np
import shapely
from PIL import Image, ImageDraw

from waysay.landmarks import Map
from waysay.planner.world.obstacles import Kind as Obstacle
from waysay.planner.world.obstacles import obstacles_of
from waysay.search.camera import Camera, Pose
from waysay.search.records import Detection
from waysay.search.scene import Scene
from waysay.search.vision.detector import Box
from waysay.search.vision.kinds import Kind, describe

_STEP_M = 0.25
#: Seen from flatter than this, a thing stands at the bottom of its box, and from steeper at the middle.
_SHALLOW_DEG = 30
#: The spread of the logarithm of a size that is out of bounds. Twice too large keeps a seventh of its score.
_SIZE_SPREAD = 0.35
#: Not nothing, because maps are wrong at times.
_OUT_OF_PLACE = 0.2
#: Nearer than this to a roof's or a lake's edge, it may be the map or the pose that is out.
_EDGE_M = 3.0
_BRIDGE_M = 8.0
_FIX_ERROR_M, _AIM_ERROR = 1.5, math.radians(2)
#: How far a vehicle goes while a frame is on its way.
_LAG_ERROR_M = 2.5
_PICTURE_PX = 320


class Placer:
    """Turns boxes into detections on one map."""

    def __init__(self, city: Map, scene: Scene, camera: Camera):
        self._city, self._scene, self._camera = city, scene, camera
        self._obstacles = obstacles_of(city)

    def place(
        self, image: Image.Image, box: Box, phrase: str, pose: Pose, *, at_rest: bool = True
    ) -> Detection | None:
        """Return where a box is. None if it is in the sky, or too far off to be placed."""
        camera = replace(self._camera, aspect=image.width / image.height)
        left, top, right, bottom = np.divide(box.corners, np.tile(image.size, 2))
        middle, foot = camera.rays(pose, (left + right) / 2, [(top + bottom) / 2, bottom])
        ray = middle if _steepness(middle) > math.sin(math.radians(_SHALLOW_DEG)) else foot
        lens = np.array([*self._city.projection.to_xy(pose.position), pose.height_m])
        if (depth_m := self._depth_m(lens, ray)) is None:
            return None
        x, y, _ = lens + depth_m * ray
        confidence = box.confidence
        if kind := describe(phrase).kind:
            length_m = 2 * depth_m * max(np.multiply((right - left, bottom - top), camera.half_size))
            is_cut = min(left, top, 1 - right, 1 - bottom) < 0.01
            confidence *= _size_fit(kind, length_m, is_cut) * self._place_fit(kind, shapely.Point(x, y))
        aim_m = _AIM_ERROR * depth_m / max(_steepness(ray), 0.1)
        error_m = math.hypot(_FIX_ERROR_M, aim_m, 0 if at_rest else _LAG_ERROR_M)
        position = self._city.projection.to_position(x, y)
        return Detection(phrase, position, float(confidence), _picture(image, box), error_m)

    def _depth_m(self, lens: np.ndarray, ray: np.ndarray) -> float | None:
        """Return how far along the line of sight a ray meets the ground, a roof or a wall."""
        depths_m = np.arange(_STEP_M, 1.5 * self._camera.range_m, _STEP_M)
        x, y, z = (lens + np.outer(depths_m, ray)).T
        surface_m = self._scene.surface_m(x, y)
        if (terrain := self._city.terrain) is not None:
            on_map = shapely.intersects_xy(self._city.area, x, y)
            surface_m = np.where(on_map, surface_m, -np.inf)
            surface_m[on_map] += terrain.elevation_m(x[on_map], y[on_map]) - terrain.elevation_m(*lens[:2])
        below = np.flatnonzero(z <= surface_m)
        return float(depths_m[below[0]] - _STEP_M / 2) if len(below) else None

    def _place_fit(self, kind: Kind, point: shapely.Point) -> float:
        obstacles = self._obstacles

        def well_inside(obstacle: Obstacle) -> list[int]:
            rows = obstacles.near(point, 0, obstacles.kind == obstacle)
            shapes = obstacles.shapes(rows)
            return rows[shapely.distance(shapely.boundary(shapes), point) > _EDGE_M].tolist()

        roofs = [obstacles.feature(row).tags for row in well_inside(Obstacle.BUILDING)]
        # The top deck of a car park is a roof.
        if not kind.roofs and roofs and not any("parking" in (*tags, *tags.values()) for tags in roofs):
            return _OUT_OF_PLACE
        if not kind.water and well_inside(Obstacle.WATER):
            decks = obstacles.near(point, _BRIDGE_M, obstacles.of_kind([Obstacle.ROAD, Obstacle.STRUCTURE]))
            return 1.0 if len(decks) else _OUT_OF_PLACE
        return 1.0


def _steepness(ray: np.ndarray) -> float:
    return float(-ray[2] / np.linalg.norm(ray))


def _size_fit(kind: Kind, length_m: float, is_cut: bool) -> float:
    """Return 1 for a size within a kind's bounds. A box that the frame cuts off cannot be too small."""
    excess = max(length_m / kind.most_m, 1 if is_cut else kind.least_m / length_m, 1)
    return math.exp(-((math.log(excess) / _SIZE_SPREAD) ** 2) / 2)


def _picture(image: Image.Image, box: Box) -> bytes:
    """Return a JPEG of a box, outlined, with what is round it."""
    low, high = np.reshape(box.corners, (2, 2))
    margin = max(0.4 * max(high - low), 24)
    near, far = np.maximum(low - margin, 0), np.minimum(high + margin, image.size)
    scale = _PICTURE_PX / max(far - near)
    width, height = np.maximum((far - near) * scale, 1).astype(int).tolist()
    picture, file = image.resize((width, height), box=(*near, *far)), io.BytesIO()
    ImageDraw.Draw(picture).rectangle([*(low - near) * scale, *(high - near) * scale], outline="yellow")
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()
