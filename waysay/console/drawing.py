"""Geometry as the page takes it: the map's metres with y downwards, and shapes as SVG path data."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from waysay.export.shapes import parts


def on_page(xy: ArrayLike) -> Any:
    """Return a point, or a list of points, to the nearest 10 cm."""
    return (np.asarray(xy, dtype=float) * (1, -1)).round(1).tolist()


def box_on_page(geometries: Any) -> list[float]:
    """Return the left, top, right and bottom of some geometries."""
    west, south, east, north = shapely.total_bounds(geometries)
    return [*on_page((west, north)), *on_page((east, south))]


def areas(geometries: Any) -> str:
    """Return the polygons among some geometries. Holes wind the other way, so overlaps stay filled."""
    rings = shapely.get_rings(shapely.orient_polygons(parts(geometries, dimensions=2)))
    return "".join(f"M{ring}Z" for ring in _numbers(rings))


def lines(geometries: Any) -> str:
    """Return the lines among some geometries."""
    return "".join(f"M{line}" for line in _numbers(parts(geometries, dimensions=1)))


def _numbers(chains: np.ndarray) -> Iterator[str]:
    numbers = [f"{x} {y}" for x, y in on_page(shapely.get_coordinates(chains))]
    ends = np.cumsum(shapely.get_num_points(chains)).tolist()
    return (" ".join(numbers[start:end]) for start, end in pairwise([0, *ends]))
