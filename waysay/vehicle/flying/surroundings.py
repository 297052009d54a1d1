"""Tracing the short lines that a flight is made of, without cutting each against the regions."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from waysay.planner import Regions

_WIDEST_M = 100.0
_NARROWEST_M = 4.0


class Surroundings:
    """Remembers a disc that no region's edge crosses. A line inside it has the letter of its centre."""

    def __init__(self, regions: Regions):
        self._regions = regions
        self._centre, self._radius_m = np.full(2, math.inf), 0.0
        self._letter: frozenset[str] = frozenset()

    def trace(self, points: Sequence[np.ndarray]) -> list[frozenset[str]]:
        """Return what `Regions.trace` does, for points that may also have a height."""
        line = [point[:2] for point in points]
        if all(math.dist(point, self._centre) < self._radius_m for point in line):
            return [self._letter]
        letters = self._regions.trace(line)
        if len(letters) == 1 and math.dist(line[-1], self._centre) > max(self._radius_m, _NARROWEST_M):
            self._centre, self._letter = line[-1], letters[0]
            self._radius_m = self._room_m(shapely.Point(self._centre))
        return letters

    def _room_m(self, centre: shapely.Point) -> float:
        regions = self._regions
        near = [
            part
            for name in regions
            for part in regions.parts(name, regions.rows_near(name, centre, _WIDEST_M))
        ]
        return float(min([_WIDEST_M, *shapely.distance(centre, shapely.boundary(near))]))
