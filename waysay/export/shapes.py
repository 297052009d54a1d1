"""Drawing thousands of shapely geometries as one matplotlib artist, which is what keeps a city quick."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

_MOST_VECTOR_POINTS = 60_000


def fill(axes: Axes, geometries: Any, **style: Any) -> None:
    """Draw the polygons among some geometries, with their holes."""
    polygons = shapely.orient_polygons(parts(geometries, dimensions=2))
    _draw(axes, shapely.get_rings(polygons), closed=True, style={"linewidth": 0, **style})


def stroke(axes: Axes, geometries: Any, **style: Any) -> None:
    """Draw the lines among some geometries."""
    _draw(
        axes,
        parts(geometries, dimensions=1),
        closed=False,
        style={"fill": False, "capstyle": "round", **style},
    )


def parts(geometries: Any, *, dimensions: int) -> np.ndarray:
    """Return the single points (0), lines (1) or polygons (2) among some geometries."""
    shapes = np.atleast_1d(np.asarray(geometries, dtype=object))
    while (several := shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes = np.concatenate([shapes[~several], shapely.get_parts(shapes[several])])
    return shapes[(shapely.get_dimensions(shapes) == dimensions) & ~shapely.is_empty(shapes)]


def _draw(axes: Axes, lines: np.ndarray, *, closed: bool, style: dict[str, Any]) -> None:
    if len(lines) == 0:
        return
    points = shapely.get_coordinates(lines)
    ends = np.cumsum(shapely.get_num_points(lines))
    codes = np.full(len(points), Path.LINETO, dtype=Path.code_type)
    codes[[0, *ends[:-1]]] = Path.MOVETO
    if closed:
        codes[ends - 1] = Path.CLOSEPOLY
    patch = PathPatch(Path(points, codes), joinstyle="round", snap=False, **style)
    patch.set_rasterized(len(points) > _MOST_VECTOR_POINTS)  # or an SVG would run to many megabytes
    axes.add_artist(patch)  # add_patch would walk every segment in Python to find its limits
