"""The user's own no-fly areas and site boundary, from GeoJSON, KML or the fence of a .plan file."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely
from shapely.geometry import shape as from_geojson
from shapely.geometry.base import BaseGeometry

from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.planner.shapes import grown, polygons

MAX_BYTES = 20_000_000
_BOUNDARY_NAMES = ("boundary", "site", "site boundary")
_EDGE_PIECE_DEG, _MOST_PIECES = 0.005, 2_000


@dataclass(frozen=True)
class Zones:
    """Named areas to keep out of, and the area to keep in, if any. Geometry is in the map's metres."""

    no_fly: tuple[tuple[str, BaseGeometry], ...] = ()
    boundary: BaseGeometry | None = None


NO_ZONES = Zones()


class _Drawn(NamedTuple):
    name: str
    shape: BaseGeometry
    radius_m: float = 0.0
    inclusion: bool | None = None


def read_zones(paths: Iterable[str | os.PathLike[str]], city: Map) -> Zones:
    """Read zone files. An area is no-fly unless it is an inclusion fence, or is named "boundary" or "site".

    With several boundaries, a route stays inside all of them.
    """
    no_fly, boundaries = [], []
    for path in (Path(each).expanduser() for each in paths):
        for number, drawn in enumerate(_read(path), 1):
            name = f'"{drawn.name}"' if drawn.name else f"number {number}"
            inclusion = drawn.inclusion
            if inclusion is None:
                inclusion = " ".join(drawn.name.casefold().split()) in _BOUNDARY_NAMES
            area = _area(drawn, city, inclusion, f"Zone {name} in {path}")
            if inclusion:
                boundaries.append(area)
            else:
                no_fly.append((f"the no-fly zone {name} of {path.name}", area))
    return Zones(tuple(no_fly), shapely.intersection_all(boundaries) if boundaries else None)


def _area(drawn: _Drawn, city: Map, inclusion: bool, which: str) -> BaseGeometry:
    degrees = shapely.get_coordinates(drawn.shape)
    if not len(degrees) or not (np.abs(degrees) <= (180, 90)).all():
        raise BadInput(f"{which} is not in degrees of longitude and latitude.")
    # An edge is straight in degrees, so on the map's plane a long one bends by many metres.
    piece_deg = max(_EDGE_PIECE_DEG, drawn.shape.length / _MOST_PIECES)
    shape = city.projection.to_metres(shapely.segmentize(drawn.shape, piece_deg))
    swapped = city.projection.to_metres(shapely.transform(drawn.shape, lambda xy: xy[:, ::-1]))
    if not shape.envelope.intersects(city.area) and swapped.envelope.intersects(city.area):
        raise BadInput(f"{which} seems to have its latitudes and longitudes the wrong way round.")
    # A ring that crosses itself still encloses everything that it goes round.
    shape = shapely.make_valid(shape, method="structure")
    if 0 < drawn.radius_m < 1e6:
        shape = shape.buffer(drawn.radius_m, 32) if inclusion else grown(shape, drawn.radius_m)
    if not len(polygons(shape)) or (shapely.area(shapely.get_parts(shape)) == 0).any():
        raise BadInput(f'{which} has no area. Draw a polygon, or give a point or line a "radius" in metres.')
    return shapely.union_all(polygons(shape))


def _read(path: Path) -> list[_Drawn]:
    readers = {".geojson": _geojson, ".json": _geojson, ".kml": _kml, ".plan": _plan}
    if path.suffix.lower() not in readers:
        raise BadInput(f"Zones are read from .geojson, .kml and .plan files, not from {path}.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"The zones file {path} is over {MAX_BYTES // 1_000_000} MB.")
        drawn = list(readers[path.suffix.lower()](path.read_bytes()))
    except OSError as error:
        raise BadInput(f"Cannot read the zones file {path}: {error.strerror}.") from error
    except KeyError as error:
        raise BadInput(f"The zones file {path} lacks the field {error}.") from error
    except (
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        OverflowError,
        SyntaxError,
        RecursionError,
        shapely.errors.ShapelyError,
    ) as error:
        raise BadInput(f"The zones file {path} is not valid {path.suffix[1:]}: {error}.") from error
    if not drawn:
        raise BadInput(f"The zones file {path} has no zones in it.")
    return drawn


def _geojson(data: bytes) -> Iterator[_Drawn]:
    document = json.loads(data)
    for feature in document["features"] if document["type"] == "FeatureCollection" else [document]:
        properties = {key.lower(): value for key, value in (feature.get("properties") or {}).items()}
        shape = from_geojson(feature["geometry"] if feature["type"] == "Feature" else feature)
        inclusion = None if properties.get("inclusion") is None else _flag(properties["inclusion"])
        yield _Drawn(
            str(properties.get("name") or ""), shape, float(properties.get("radius") or 0), inclusion
        )


def _plan(data: bytes) -> Iterator[_Drawn]:
    fence = json.loads(data)["geoFence"]
    for zone in fence["polygons"]:
        yield _Drawn(
            "", shapely.Polygon([corner[1::-1] for corner in zone["polygon"]]), 0, _flag(zone["inclusion"])
        )
    for zone in fence["circles"]:
        centre = shapely.Point(zone["circle"]["center"][1::-1])
        yield _Drawn("", centre, float(zone["circle"]["radius"]), _flag(zone["inclusion"]))


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f'"inclusion" must be true or false, not {json.dumps(value)}')
    return value


def _kml(data: bytes) -> Iterator[_Drawn]:
    def ring(element: ElementTree.Element) -> list[list[float]]:
        corners = element.findtext(".//{*}coordinates", "").replace(", ", ",").split()
        return [[float(number) for number in corner.split(",")[:2]] for corner in corners]

    root = ElementTree.fromstring(data)
    if root.find(".//{*}NetworkLink") is not None:
        raise ValueError("it links to another file, whose zones would be missed")
    for placemark in root.iterfind(".//{*}Placemark"):
        name = placemark.findtext("{*}name", "").strip()
        shapes = [
            shapely.Polygon(
                ring(polygon.findall("{*}outerBoundaryIs")[0]),
                [ring(hole) for hole in polygon.iterfind("{*}innerBoundaryIs/{*}LinearRing")],
            )
            for polygon in placemark.iterfind(".//{*}Polygon")
        ]
        if not shapes or placemark.find(".//{*}LineString") is not None:
            raise ValueError(f'the placemark "{name}" is not a polygon')
        yield _Drawn(name, shapely.MultiPolygon(shapes))
