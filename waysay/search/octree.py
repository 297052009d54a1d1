"""An octree that holds only the cubes through which a surface passes, since nothing lies in mid-air."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

COARSEST_M, AT_WALLS_M = 8, 4
#: How far above its surface an object is looked for.
OBJECT_HEIGHT_M = 0.75
_COLUMNS = ("corners", "sides_m", "areas_m2", "points")
_BITS = 16
# Each number with two zero bits put between its bits, so that three of them interleave.
_SPREAD = np.sum([((np.arange(1 << _BITS) >> bit) & 1) << (3 * bit) for bit in range(_BITS)], axis=0)


@dataclass(frozen=True, eq=False)
class _Surface:
    """The height at each square metre, row 0 southmost, and whether an object may lie there."""

    heights_m: np.ndarray
    usable: np.ndarray
    origin: np.ndarray


@dataclass(frozen=True, eq=False)
class Octree:
    """The leaves of an octree in Morton order, in which every node is a run of rows.

    A leaf is 8 m wide on open ground, 4 m beside a wall, and 1 m where it has been split. Whatever is
    known about the leaves, such as a belief, is an array with the same rows.
    """

    surface: _Surface
    #: Each cube's lowest corner in metres from the origin, and its side.
    corners: np.ndarray
    sides_m: np.ndarray
    #: How much surface each cube holds, and the middle of it as (x, y, height) on the map.
    areas_m2: np.ndarray
    points: np.ndarray

    @classmethod
    def over(cls, heights_m: np.ndarray, usable: np.ndarray, origin: np.ndarray) -> Self:
        """Return the tree of a surface, whose sides are multiples of 8 m."""
        surface, left, parts = _Surface(heights_m, usable, origin), usable.copy(), []
        # Most cubes are crossed from side to side, which shows without sorting their square metres.
        for side_m in (COARSEST_M, AT_WALLS_M):
            heights, free = _in_blocks(heights_m, side_m), _in_blocks(left, side_m)
            levels = heights // side_m
            is_full = free.all(axis=(0, 1)) & (levels == levels[0, 0]).all(axis=(0, 1))
            y, x = np.nonzero(is_full)
            offset_m, mean_m = (side_m - 1) / 2, heights.mean(axis=(0, 1))[is_full]
            middles = np.c_[side_m * x + offset_m, side_m * y + offset_m, mean_m]
            parts.append(cls._cubes(surface, middles, np.full(len(x), side_m**2), side_m))
            left &= ~is_full.repeat(side_m, axis=0).repeat(side_m, axis=1)
        y, x = np.nonzero(left)
        parts.append(cls._gather(surface, x, y, AT_WALLS_M))
        columns = [np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS]
        order = np.argsort(_morton(columns[0]))
        return cls(surface, *(column[order] for column in columns))

    def __len__(self) -> int:
        return len(self.sides_m)

    @property
    def on_ground(self) -> np.ndarray:
        return self.points[:, 2] < 2 * OBJECT_HEIGHT_M

    def near(self, xy: Sequence[float] | np.ndarray, distance_m: float) -> np.ndarray:
        """Return the rows whose middles lie within a distance of a point, whatever their height."""
        x, y = xy
        xs, ys = self._xs_ys
        rows = np.flatnonzero(np.abs(ys - np.float32(y)) <= distance_m)
        return rows[np.hypot(xs[rows] - x, ys[rows] - y) <= distance_m]

    def split(self, rows: np.ndarray, side_m: int) -> tuple[Self, np.ndarray]:
        """Return the tree with some leaves cut into smaller cubes, and the old row of each new one."""
        rows = rows[self.sides_m[rows] > side_m]
        north, east = np.indices((COARSEST_M, COARSEST_M)).reshape(2, -1)
        leaf, square = np.nonzero(np.maximum(north, east) < self.sides_m[rows, None])
        corners, sides_m = self.corners[rows[leaf]], self.sides_m[rows[leaf]]
        x, y = corners[:, 0] + east[square], corners[:, 1] + north[square]
        above_m = self.surface.heights_m[y, x] - corners[:, 2]
        held = self.surface.usable[y, x] & (above_m >= 0) & (above_m < sides_m)
        new = self._gather(self.surface, x[held], y[held], side_m)
        # Children follow one another in the order of their parents, each run starting at its parent's code.
        parent = np.searchsorted(_morton(self.corners[rows]), _morton(new.corners), "right") - 1
        counts, is_split = np.ones(len(self), int), np.zeros(len(self), bool)
        counts[rows], is_split[rows] = np.bincount(parent, minlength=len(rows)), True
        old = np.repeat(np.arange(len(self)), counts)
        children = np.flatnonzero(is_split[old])
        columns = []
        for name in _COLUMNS:
            columns.append(getattr(self, name).take(old, axis=0))
            columns[-1][children] = getattr(new, name)
        return type(self)(self.surface, *columns), old

    def summed(self, values: np.ndarray, side_m: int) -> np.ndarray:
        """Return the total in each column of cubes so wide, as a grid with row 0 southmost."""
        rows, columns = (-(-size // side_m) for size in self.surface.usable.shape)
        cells = self.corners[:, 1] // side_m * columns + self.corners[:, 0] // side_m
        return np.bincount(cells, values, rows * columns).reshape(rows, columns)

    @cached_property
    def _xs_ys(self) -> np.ndarray:
        return np.ascontiguousarray(self.points[:, :2].T)

    @classmethod
    def _gather(cls, surface: _Surface, x: np.ndarray, y: np.ndarray, side_m: int) -> Self:
        """Return the cubes of one size that hold some square metres of the surface."""
        squares = np.column_stack([x, y, surface.heights_m[y, x]]).astype(np.int32)
        _, cube, areas_m2 = np.unique(_morton(squares // side_m), return_inverse=True, return_counts=True)
        middles = np.column_stack([np.bincount(cube, axis) / areas_m2 for axis in squares.T])
        return cls._cubes(surface, middles, areas_m2, side_m)

    @classmethod
    def _cubes(cls, surface: _Surface, middles: np.ndarray, areas_m2: np.ndarray, side_m: int) -> Self:
        corners = middles.astype(np.int32) // side_m * side_m
        points = (middles + [*(surface.origin + 0.5), OBJECT_HEIGHT_M]).astype(np.float32)
        return cls(surface, corners, np.full(len(corners), side_m, np.int8), areas_m2, points)


def _in_blocks(grid: np.ndarray, side: int) -> np.ndarray:
    """Return a grid cut into squares, indexed by the row and column within one, and then those of it."""
    return np.ascontiguousarray(grid.reshape(len(grid) // side, side, -1, side).transpose(1, 3, 0, 2))


def _morton(corners: np.ndarray) -> np.ndarray:
    x, y, z = corners.T
    return _SPREAD[x] | _SPREAD[y] << 1 | _SPREAD[z] << 2
