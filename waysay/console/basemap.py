"""The whole map for the page to draw, cut into cells so that it draws only what is in view."""

import json
import math
import textwrap

import numpy as np
import shapely

from waysay._text import printable
from waysay.console import drawing
from waysay.console.board import Json
from waysay.export.basemap import ROAD_WIDTHS_M, layers_in
from waysay.export.sheet import CREDIT
from waysay.landmarks import Map, Place

_CACHE_NAME = "console-basemap-v1"
_CELL_M = 400.0
_FILLED = ("sea", "green", "water", "building")
_STROKED = ("stream", "rail", "path", *ROAD_WIDTHS_M)
_LONGEST_LABEL = 32
#: The size that a shop or a monument counts as, when names compete for room.
_POINT_SIZE_M = 12.0
_LANDMARK_KEYS = {"amenity", "building", "historic", "leisure", "natural", "place", "shop", "tourism"}


def basemap_json(city: Map) -> bytes:
    """Return the map's layers, its edge and its names, as JSON."""

    def build() -> dict[str, np.ndarray]:
        return {"json": np.frombuffer(json.dumps(_basemap(city)).encode(), dtype=np.uint8)}

    return city.cached(_CACHE_NAME, build)["json"].tobytes()


def _basemap(city: Map) -> Json:
    layers = layers_in(city, city.area.envelope)
    labels = [label for place in city.places if place.name and (label := _label(place))]
    return {
        "box": drawing.box_on_page(city.area),
        "area": drawing.areas(city.area),
        "layers": {name: _cells(layers[name], filled=name in _FILLED) for name in (*_FILLED, *_STROKED)},
        "road_widths_m": ROAD_WIDTHS_M,
        "labels": sorted(labels, key=lambda label: -label["size_m"]),
        "credit": CREDIT,
    }


def _cells(shapes: np.ndarray, *, filled: bool) -> list[Json]:
    corners = shapely.bounds(shapes)[:, :2]
    cells = np.floor(corners / _CELL_M) @ [1, 1j]
    draw = drawing.areas if filled else drawing.lines
    groups = (shapes[cells == cell] for cell in np.unique(cells))
    return [{"box": drawing.box_on_page(group), "path": path} for group in groups if (path := draw(group))]


def _label(place: Place) -> Json | None:
    """Return where a place's name goes, which for a street is along it."""
    name = printable(place.tags.get("name:en") or place.name)
    shape = place.geometry
    if not name or shape is None or shape.is_empty:
        return None
    label = {"text": textwrap.wrap(name, _LONGEST_LABEL, max_lines=1, placeholder="…")[0]}
    if "highway" in place.tags and shapely.get_dimensions(shape) == 1:
        line = max(shapely.get_parts(shapely.line_merge(shape)), key=shapely.length, default=shape)
        behind, ahead = shapely.get_coordinates(line.interpolate([0.45, 0.55], normalized=True))
        east, north = ahead - behind
        # Turned by at most a right angle, so that it is never upside down.
        angle = (math.pi / 2 - math.atan2(north, east)) % math.pi - math.pi / 2
        at = drawing.on_page((behind + ahead) / 2)
        return label | {"at": at, "size_m": round(line.length / 5), "angle": round(angle, 2)}
    if _LANDMARK_KEYS.isdisjoint(place.tags):
        return None
    at = drawing.on_page(shape.point_on_surface().coords[0])
    return label | {"at": at, "size_m": round(max(math.sqrt(shape.area), _POINT_SIZE_M))}
