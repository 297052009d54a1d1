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

    def build() -> Arrays:
        from waysay.landmarks.reading.elevation import resample

        return resample(path, projection, area)

    arrays = cached(f"terrain-{digest.hexdigest()[:32]}", build)
    return Terrain(arrays["grid_m"], *arrays["frame"].tolist())
