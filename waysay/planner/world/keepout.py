"""Things to keep a distance from: obstacles, zones and avoided places alike."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import grown, segments

_MOST_SLACK_M = 0.6
# Leaving a start that lies between two things may have to bring a route a little nearer to one.
_SQUEEZE_M = 1.0


def slack_m(distance_m: float) -> float:
    """Return how much farther than its distance a keepout's outline may reach."""
    return min(_MOST_SLACK_M, distance_m / 10)


class Keepout:
    """Shapes that a route keeps `distance_m` from. Only on leaving its start may it be as near as `least_m`.

    `name` says what they all are, and `describe` what one of them is.
    """

    def __init__(
        self,
        name: str,
        shapes: Sequence[BaseGeometry] | np.ndarray,
        distance_m: float,
        *,
        least_m: float = 0.0,
        describe: Callable[[int], str] | None = None,
    ):
        self.name = name
        self.distance_m = distance_m
        self.least_m = least_m
        self.describe = describe or (lambda row: name)
        self.tree = shapely.STRtree(shapes)
        self.shapes = self.tree.geometries
        self._outlines = np.full(len(self.shapes), None, dtype=object)

    @property
    def extent_m(self) -> float:
        """How far from its shape an outline can reach."""
        return self.distance_m + slack_m(self.distance_m)

    def near(self, shape: BaseGeometry, distance_m: float) -> np.ndarray:
        """Return the rows of the shapes within a distance of another."""
        return self.tree.query(shape, "dwithin", distance=distance_m)

    def outlines(self, rows: np.ndarray) -> np.ndarray:
        """Return polygons of few corners that hold all that is too near these shapes."""
        new = rows[shapely.is_missing(self._outlines[rows])]
        if len(new):
            quarter_m = slack_m(self.distance_m) / 4
            exact = grown(self.shapes[new], self.distance_m + quarter_m, 2 * quarter_m)
            self._outlines[new] = shapely.simplify(exact, quarter_m * 0.99)
        return self._outlines[rows]


def outlines_near(shape: BaseGeometry, keepouts: Sequence[Keepout]) -> np.ndarray:
    """Return every outline that may meet a shape."""
    found = [keepout.outlines(keepout.near(shape, keepout.extent_m)) for keepout in keepouts]
    return np.concatenate([np.empty(0, dtype=object), *found])


def too_near(shapes: np.ndarray, keepouts: Sequence[Keepout], *, extra_m: float = 0.0) -> np.ndarray:
    """Tell for each of many small shapes whether it is within any keepout's distance."""
    near = np.zeros(len(shapes), dtype=bool)
    for keepout in keepouts:
        near[keepout.tree.query(shapes, "dwithin", distance=keepout.distance_m + extra_m)[0]] = True
    return near


def can_leave(start: np.ndarray, ends: np.ndarray, keepouts: Sequence[Keepout]) -> np.ndarray:
    """Tell for each end whether going straight there from a start, which may be too near something,
    keeps every distance that the start does."""
    point, lines = shapely.points(start), segments(start, ends)
    allowed = np.ones(len(ends), dtype=bool)
    for keepout in keepouts:
        line, row = keepout.tree.query(lines, "dwithin", distance=keepout.distance_m)
        now_m = shapely.distance(point, keepout.shapes[row])
        least_m = np.where(
            now_m < keepout.distance_m,
            np.maximum(np.minimum(now_m, keepout.least_m), np.maximum(now_m - _SQUEEZE_M, now_m / 2)),
            keepout.distance_m,
        )
        gap_m = shapely.distance(lines[line], keepout.shapes[row])
        allowed[line[(gap_m < least_m - 1e-9) | (gap_m == 0)]] = False
    return allowed
