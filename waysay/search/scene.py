"""The part of a map that a search takes in, as the height of its surface at every square metre."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike
from rasterio import Affine
from rasterio.features import rasterize
from scipy.ndimage import distance_transform_edt
from shapely.geometry.base import BaseGeometry

from waysay.errors import Impossible
from waysay.landmarks import Map
from waysay.planner import Zones
from waysay.planner.world.limits import inside_of
from waysay.planner.world.obstacles import Kind, obstacles_of
from waysay.search.octree import COARSEST_M, Octree
from waysay.search.records import Target

Bounds = tuple[float, float, float, float]

# A battery sweeps about half a square kilometre, so a larger map is cut down to what is round the hints.
_WHOLE_MAP_M2, _MOST_M2 = 2.5e6, 6e6
_USUAL_SIDE_M, _ROUND_HINT_M = 1_500.0, 200.0
# The planner gives churches an infinite height, which is no guide to what they hide.
_CHURCH_M = 30.0
_RAY_STEPS = ((np.arange(16) + 0.5) / 16).astype(np.float32)
_DISTANCE_GRID_M = 4


class Scene:
    """Roofs and open ground inside a box. Heights are above the ground, so hills hide nothing."""

    def __init__(self, city: Map, zones: Zones, bounds: Bounds, flies: bool):
        self.city, self.flies = city, flies
        self.site = inside_of(city, zones)
        self.box = shapely.box(*bounds)
        self.origin = np.floor(bounds[:2])
        self.width_m, self.depth_m = (
            math.ceil(side / COARSEST_M) * COARSEST_M for side in np.subtract(bounds[2:], self.origin)
        )
        obstacles = obstacles_of(city)
        rows = obstacles.near(self.box, 0, obstacles.kind == Kind.BUILDING)
        heights_m = np.nan_to_num(obstacles.height_m[rows], posinf=_CHURCH_M).clip(1, 255)
        order = np.argsort(heights_m)
        self._roofs_m = self.paint(zip(obstacles.shapes(rows[order]), heights_m[order], strict=True), 1)

    @cached_property
    def octree(self) -> Octree:
        """The surfaces on which an object may lie. For a ground robot they are the ground alone."""
        usable = self.paint([(self.site, 1)], 1) > 0
        return Octree.over(
            self._roofs_m, usable if self.flies else usable & (self._roofs_m == 0), self.origin
        )

    def paint(
        self, shapes: Iterable[tuple[BaseGeometry, float]], spacing_m: int, *, touched: bool = False
    ) -> np.ndarray:
        """Return a grid of bytes, row 0 southmost, with each shape's value. Later shapes lie on top."""
        grid = np.zeros((self.depth_m // spacing_m, self.width_m // spacing_m), np.uint8)
        if shapes := [(shape, value) for shape, value in shapes if not shape.is_empty]:
            rasterize(shapes, out=grid, transform=self.transform(spacing_m), all_touched=touched)
        return grid

    def transform(self, spacing_m: float) -> Affine:
        return Affine(spacing_m, 0, self.origin[0], 0, spacing_m, self.origin[1])

    def sample(self, grid: np.ndarray, spacing_m: float, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return a grid's values at some points, and beyond its edge the nearest."""
        west, south = self.origin.tolist()
        rows = ((np.asarray(y) - south) / spacing_m).astype(np.int32).clip(0, grid.shape[0] - 1)
        columns = ((np.asarray(x) - west) / spacing_m).astype(np.int32).clip(0, grid.shape[1] - 1)
        return grid.take(rows * grid.shape[1] + columns)

    def surface_m(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return the height of the roof at each point, which is zero on open ground."""
        return self.sample(self._roofs_m, 1, x, y).astype(float)

    def clear(self, eyes: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Tell for each line of sight, from (x, y, height) to the same, whether no building blocks it."""
        points = points.astype(np.float32)
        spans = eyes.astype(np.float32) - points
        x, y, z = (points[:, axis] + np.outer(_RAY_STEPS, spans[:, axis]) for axis in range(3))
        return (self.sample(self._roofs_m, 1, x, y) <= z).all(axis=0)

    def distance_from(self, shapes: Sequence[BaseGeometry]) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function for points' distances, to a few metres, from what is here of some shapes."""
        empty = self.paint([(shape, 1) for shape in shapes], _DISTANCE_GRID_M, touched=True) == 0
        grid_m = (
            np.full(empty.shape, np.inf) if empty.all() else distance_transform_edt(empty, _DISTANCE_GRID_M)
        )
        return lambda points: self.sample(grid_m, _DISTANCE_GRID_M, points[:, 0], points[:, 1])


def scene_for(targets: Sequence[Target], city: Map, zones: Zones, start: ArrayLike, *, flies: bool) -> Scene:
    """Return the whole site, or on a large map the part round the hints, or failing those the start."""
    site, here = inside_of(city, zones), shapely.points(start)
    if site.envelope.area <= _WHOLE_MAP_M2:
        return _scene(city, zones, site.bounds, flies)
    hints = [places for target in targets for places in (*target.inside.values(), *target.near.values())]
    parts = [_nearest_part([place.geometry for place in places], here) for places in hints]
    if not all(target.inside or target.near for target in targets):
        parts.append(here)
    low, high = shapely.total_bounds(parts).reshape(2, 2)
    half_m = np.maximum((high - low) / 2 + _ROUND_HINT_M, _USUAL_SIDE_M / 2)
    box = shapely.box(*((low + high) / 2 - half_m), *((low + high) / 2 + half_m)).intersection(site)
    if box.is_empty:
        raise Impossible("The places to search lie outside the map or the site's boundary.")
    if box.envelope.area > _MOST_M2:
        raise Impossible("The places to search are too far apart for one search. Take them one at a time.")
    return _scene(city, zones, box.bounds, flies)


_scene = lru_cache(maxsize=2)(Scene)


def _nearest_part(shapes: Sequence[BaseGeometry], here: BaseGeometry) -> BaseGeometry:
    """Return the nearest of some shapes, or of a very large one the nearest stretch."""
    shape = min(shapes, key=here.distance)
    door = shapely.get_point(shapely.shortest_line(shape, here), 0)
    return shape.intersection(door.buffer(_USUAL_SIDE_M / 2))
