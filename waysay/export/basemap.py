"""The quiet map under a route: water, greenery, streets and buildings."""

from collections.abc import Mapping

import numpy as np
import shapely
from matplotlib.axes import Axes
from shapely.geometry.base import BaseGeometry

from waysay.export.colours import COLOURS
from waysay.export.shapes import fill, parts, stroke
from waysay.landmarks import Map
from waysay.landmarks.reading.tags import is_building

_CACHE_NAME = "basemap-v1"
_LAYERS: dict[str, dict[str, set[str]]] = {
    "water": {"natural": {"water"}, "waterway": {"riverbank", "dock"}, "landuse": {"basin", "reservoir"}},
    "coast": {"natural": {"coastline"}},
    "stream": {"waterway": {"canal", "river", "stream"}},
    "green": {
        "leisure": {"garden", "golf_course", "nature_reserve", "park", "pitch", "playground"},
        "landuse": {"cemetery", "forest", "grass", "meadow", "recreation_ground", "village_green"},
        "natural": {"grassland", "heath", "scrub", "wood"},
    },
    "main road": {"highway": {"motorway", "primary", "secondary", "tertiary", "trunk"}},
    "road": {
        "highway": {
            "living_street", "motorway_link", "pedestrian", "primary_link", "residential", "secondary_link",
            "tertiary_link", "trunk_link", "unclassified",
        }
    },
    "lane": {"highway": {"service", "track"}},
    "path": {"highway": {"bridleway", "cycleway", "footway", "path", "steps"}},
    "rail": {"railway": {"light_rail", "rail", "subway"}},
}  # fmt: skip
ROAD_WIDTHS_M = {"lane": 4, "road": 8, "main road": 12}
_LONGEST_LOST_COAST_M = 200.0


def layers_in(city: Map, view: BaseGeometry) -> dict[str, np.ndarray]:
    """Return the geometries whose boxes meet a rectangle, by layer, such as "sea" or "building"."""
    stored = city.cached(
        _CACHE_NAME, lambda: {"layers": np.array([_layer(each.tags) for each in city.features])}
    )
    rows = city.features.rows_in(view.bounds)
    shapes, names = city.features.geometries_at(rows), stored["layers"][rows]
    layers = {name: shapes[names == name] for name in (*_LAYERS, "building")}
    return {"sea": _sea(layers.pop("coast"), city.area, view), **layers}


def draw_basemap(axes: Axes, city: Map, view: BaseGeometry, points_per_m: float) -> None:
    """Draw what lies in a rectangle, and grey out what is not mapped."""
    layers = layers_in(city, view)
    detail = min(1.0, points_per_m * 1.5)

    axes.set_facecolor(COLOURS["land"])
    fill(axes, layers["sea"], facecolor=COLOURS["water"])
    fill(axes, layers["green"], facecolor=COLOURS["green"])
    fill(axes, layers["water"], facecolor=COLOURS["water"])
    stroke(axes, layers["stream"], edgecolor=COLOURS["water"], linewidth=max(0.6, 4 * points_per_m))
    stroke(axes, layers["rail"], edgecolor=COLOURS["rail"], linewidth=0.6 * detail)
    if detail > 0.2:
        for layer, width_m in ROAD_WIDTHS_M.items():
            width = width_m * points_per_m + 0.8 * detail
            stroke(axes, layers[layer], edgecolor=COLOURS["road edge"], linewidth=width)
        stroke(axes, layers["path"], edgecolor=COLOURS["path"], linewidth=0.45 * detail)
    for layer, width_m in ROAD_WIDTHS_M.items():
        width = max(width_m * points_per_m, width_m / 12)
        stroke(axes, layers[layer], edgecolor=COLOURS["road"], linewidth=width)
    outline = {"edgecolor": COLOURS["building edge"], "linewidth": 0.45 * detail} if detail > 0.4 else {}
    fill(axes, layers["building"], facecolor=COLOURS["building"], **outline)
    fill(axes, view.difference(city.area), facecolor=COLOURS["unmapped"], alpha=0.8)


def _layer(tags: Mapping[str, str]) -> str:
    if tags.get("tunnel", "no") not in ("no", "building_passage") or tags.get("location") == "underground":
        return ""
    if is_building(tags):
        return "building"
    for layer, table in _LAYERS.items():
        if any(tags.get(key) in values for key, values in table.items()):
            return layer
    return ""


def _sea(coasts: np.ndarray, area: BaseGeometry, view: BaseGeometry) -> np.ndarray:
    """Return the pieces of a view that lie to the right of the coastline, as OSM draws the sea."""
    lines, within = parts(coasts, dimensions=1), view.intersection(area)
    if len(lines) == 0 or within.is_empty:
        return lines
    cuts = shapely.union_all([*lines, *_lost_coast(lines, area), within.boundary])
    faces = shapely.get_parts(shapely.polygonize([cuts]))
    points, owners = shapely.get_coordinates(lines, return_index=True)
    steps, middles = np.diff(points, axis=0), (points[1:] + points[:-1]) / 2
    joined = owners[1:] == owners[:-1]
    rightward = steps[joined, ::-1] * [0.01, -0.01]
    wet, dry = (
        np.bincount(
            shapely.STRtree(shapely.points(middles[joined] + side)).query(faces, "contains")[0],
            minlength=len(faces),
        )
        for side in (rightward, -rightward)
    )
    # A coast with a gap in it has the same face on both sides, and that face is left as land.
    return faces[wet > 4 * dry]


def _lost_coast(lines: np.ndarray, area: BaseGeometry) -> np.ndarray:
    """Return lines that carry a coast on past the map's edge, where the extract dropped its next nodes."""
    ends = shapely.get_parts(shapely.multilinestrings(lines).boundary)
    ends = ends[shapely.contains(area, ends) & shapely.dwithin(area.boundary, ends, _LONGEST_LOST_COAST_M)]
    return shapely.shortest_line(ends, area.buffer(1, join_style="mitre").boundary)
