"""The height of the ground, from a GeoTIFF or an SRTM .hgt tile."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from waysay.errors import BadInput
from waysay.landmarks.cache import Arrays
from waysay.landmarks.position import Projection

_CACHE_NAME = "terrain-v1"
_MOST_CELLS = 4_000_000
_FINEST_SPACING_M = 2.0
_COARSEST_SPACING_M = 15.0
# No ground lies outside these, so anything that does is an undeclared "no data" value.
_LOWEST_M, _HIGHEST_M = -11_000, 9_000
_UNITS_M = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 1200 / 3937}


@dataclass(frozen=True, eq=False)
class Terrain:
    """Ground elevations on a square grid in the map's metres: `grid_m[row, column]`, row 0 southmost."""

    grid_m: np.ndarray
    west_m: float
    south_m: float
    spacing_m: float

    def elevation_m(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return the ground's elevation at each point, interpolated. Raise BadInput where it is unknown."""
        column = (np.asarray(x, dtype=float) - self.west_m) / self.spacing_m
        row = (np.asarray(y, dtype=float) - self.south_m) / self.spacing_m
        rows, columns = self.grid_m.shape
        i, j = np.clip(row, 0, rows - 2).astype(int), np.clip(column, 0, columns - 2).astype(int)
        up, across = row - i, column - j
        below = self.grid_m[i, j] * (1 - across) + self.grid_m[i, j + 1] * across
        above = self.grid_m[i + 1, j] * (1 - across) + self.grid_m[i + 1, j + 1] * across
        elevation = below * (1 - up) + above * up
        outside = (row < 0) | (row > rows - 1) | (column < 0) | (column > columns - 1)
        if outside.any() or np.isnan(elevation).any():
            raise BadInput("The terrain file has no elevation for part of the route. Use one that covers it.")
        return elevation


def read_terrain(
    path: Path,
    projection: Projection,
    area: BaseGeometry,
    cached: Callable[[str, Callable[[], Arrays]], Arrays],
) -> Terrain:
    """Read the elevations under an area, through a map's cache."""
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise BadInput(f"Cannot read the terrain file {path}: {error.strerror}.") from error
    digest.update(path.name.encode())  # an .hgt tile's name is all that says where it lies
    arrays = cached(f"{_CACHE_NAME}-{digest.hexdigest()[:32]}", lambda: _resample(path, projection, area))
    return Terrain(arrays["grid_m"], *arrays["frame"].tolist())


def _resample(path: Path, projection: Projection, area: BaseGeometry) -> Arrays:
    raise NotImplementedError
