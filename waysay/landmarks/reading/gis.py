"""GeoJSON and GeoPackage, whose features come with their geometry and use OSM tags as properties."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks.place import Place
from waysay.landmarks.reading import MOST_NODES, too_large
from waysay.landmarks.reading.area import choose_projection, mapped_area
from waysay.landmarks.reading.extract import Box, Tags
from waysay.landmarks.reading.rings import Edge, repair
from waysay.landmarks.reading.survey import Survey
from waysay.landmarks.reading.tags import KIND_KEYS, as_tags, is_area, is_building, name_of, restricts_passage
from waysay.landmarks.ways import Way

_OSM_ID = re.compile(r"(node|way|relation)/-?\d+")
# GDAL, and so QGIS, packs the tags that have no column into other_tags as "key"=>"value",...
_OTHER_TAG = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_BOOKKEEPING = {
    "id",
    "fid",
    "element",
    "element_type",
    "osmid",
    "osm_id",
    "osm_way_id",
    "osm_type",
    "full_id",
}


def read_geojson(document: Mapping[str, Any]) -> Survey:
    """Read a parsed Feature or FeatureCollection."""
    rows = []
    for number, feature in enumerate(document.get("features", [document]), start=1):
        try:
            if feature["geometry"] is not None:
                properties = {"id": feature.get("id"), **(feature.get("properties") or {})}
                rows.append((properties, shapely.geometry.shape(feature["geometry"])))
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise ValueError(f"feature {number} is not valid GeoJSON ({error})") from error
    shapes = np.array([shape for _, shape in rows], dtype=object)
    boxes: list[Box] = []
    if crs := document.get("crs"):  # no longer in the standard, but QGIS still writes it
        shapes = _to_degrees(shapes, crs["properties"]["name"])
    if corners := document.get("bbox"):
        box = shapely.MultiPoint(np.reshape(corners, (2, -1))[:, :2])
        # Most tools write the extent of the features here, which says nothing of what is mapped.
        if not np.allclose(box.bounds, shapely.total_bounds([shape for _, shape in rows]), rtol=0, atol=1e-6):
            boxes.append((_to_degrees(box, crs["properties"]["name"]) if crs else box).bounds)
    survey = _survey([properties for properties, _ in rows], shapes, boxes)
    return replace(survey, timestamp=str(document.get("timestamp", "")))


def read_geopackage(path: Path) -> Survey:
    """Read every layer that has geometry."""
    import pyogrio

    properties: list[dict[str, Any]] = []
    shapes: list[BaseGeometry] = []
    with warnings.catch_warnings(action="ignore"):
        for layer, geometry_type in pyogrio.list_layers(path.absolute()):
            if geometry_type is None:
                continue
            meta, _, wkb, columns = pyogrio.raw.read(path.absolute(), layer=layer, datetime_as_string=True)
            layer_shapes = _to_degrees(shapely.from_wkb(wkb, on_invalid="fix"), meta["crs"] or "EPSG:4326")
            implied = {"building": "yes"} if "building" in layer.lower() else {}
            fields = dict(zip(meta["fields"], (column.tolist() for column in columns), strict=True))
            for row in np.flatnonzero(~shapely.is_missing(layer_shapes)).tolist():
                properties.append(implied | as_tags({key: values[row] for key, values in fields.items()}))
                shapes.append(layer_shapes[row])
    return _survey(properties, np.array(shapes, dtype=object), [])


def _to_degrees(shapes: Any, crs: str) -> Any:
    import pyproj

    transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    return shapely.transform(shapes, transformer.transform, interleaved=False)


def _survey(properties: Sequence[Mapping[str, Any]], shapes: np.ndarray, boxes: Sequence[Box]) -> Survey:
    lons, lats = shapely.get_coordinates(shapes).T
    if len(lons) > MOST_NODES:
        raise too_large(f"{MOST_NODES:,} points")
    if len(lons) == 0:
        raise ValueError("it has no features with geometry")
    if not ((np.abs(lons) <= 180) & (np.abs(lats) <= 90)).all():
        raise ValueError("its coordinates are not longitude and latitude; save it as WGS 84 (EPSG:4326)")
    projection = choose_projection(boxes, lons, lats)
    features = list(_features(properties, projection.to_metres(shapes)))
    if not any(KIND_KEYS & each.tags.keys() for each in features) and not all(each.name for each in features):
        raise ValueError("its features do not say what they are; give them OSM tags, such as building=yes")
    area = mapped_area(boxes, features, projection)
    edge = Edge(area)
    ways, barriers = _network(features)
    return Survey([_closed(feature, edge) for feature in features], projection, area, ways, barriers)


def _features(properties: Sequence[Mapping[str, Any]], shapes: np.ndarray) -> Iterator[Place]:
    seen: Counter[str] = Counter()
    for number, (given, shape) in enumerate(zip(properties, shapes, strict=True), start=1):
        fields = _fields(given)
        id_ = _osm_id(fields) or f"feature/{number}"
        tags = {key: value for key, value in fields.items() if key not in _BOOKKEEPING and key[:1] != "@"}
        for part in _simple_parts(shape):
            if shapely.get_dimensions(part) == 2 and "height" in tags and KIND_KEYS.isdisjoint(tags):
                tags = tags if is_building(tags) else tags | {"building": "yes"}  # a bare footprint
            seen[id_] += 1
            yield Place(id_ if seen[id_] == 1 else f"{id_}#{seen[id_]}", name_of(tags), tags, part)


def _simple_parts(shape: BaseGeometry) -> Iterator[BaseGeometry]:
    """Yield valid geometries that are all points, all lines or all polygons."""
    if shape.geom_type == "GeometryCollection":
        for part in shape.geoms:
            yield from _simple_parts(part)
    elif not shape.is_empty:
        yield shape if shape.is_valid else repair(shape)


def _fields(properties: Mapping[str, Any]) -> Tags:
    nested = properties.get("tags")
    fields = as_tags({**properties, **(nested if isinstance(nested, Mapping) else {})})
    for key, value in _OTHER_TAG.findall(fields.pop("other_tags", "")):
        fields.setdefault(key, re.sub(r"\\(.)", r"\1", value))
    # People type Name, HEIGHT or "Place of worship". A key with a colon is OSM's own, as in name:zh-Hant.
    fields = {key if ":" in key else key.lower(): value for key, value in fields.items()}
    return fields | {key: fields[key].lower().replace(" ", "_") for key in KIND_KEYS & fields.keys()}


def _osm_id(fields: Tags) -> str | None:
    """Return the OSM id as Overpass Turbo, osmnx, QuickOSM or GDAL records it."""
    kind = fields.get("element") or fields.get("element_type") or fields.get("osm_type")
    number = fields.get("osmid") or fields.get("osm_id") or fields.get("id")
    candidates = [fields.get("@id"), fields.get("id"), f"{kind}/{number}", f"way/{fields.get('osm_way_id')}"]
    return next((each for each in candidates if each and _OSM_ID.fullmatch(each)), None)


def _closed(feature: Place, edge: Edge) -> Place:
    """Fill an area that was saved as its outline, as converters do with those that are cut."""
    line = feature.geometry
    if not isinstance(line, shapely.LineString | shapely.MultiLineString):
        return feature
    if not is_area(feature.tags, closed=line.is_closed):
        return feature
    runs = [shapely.get_coordinates(part) for part in shapely.get_parts(line)]
    return replace(feature, geometry=edge.multipolygon(runs, [], building=is_building(feature.tags)))


def _network(features: Sequence[Place]) -> tuple[list[Way], dict[int, Tags]]:
    """Make up node ids: lines are joined where they share a vertex, as ways are where they share a node."""
    ids: dict[tuple[float, ...], int] = {}

    def node_ids(xy: np.ndarray) -> list[int]:
        return [ids.setdefault(tuple(point), len(ids) + 1) for point in xy.round(3).tolist()]

    ways, barriers = [], {}
    for feature in features:
        shape, tags = feature.geometry, dict(feature.tags)
        dimensions = shapely.get_dimensions(shape)
        if dimensions == 0 and restricts_passage(tags):
            barriers.update(dict.fromkeys(node_ids(shapely.get_coordinates(shape)), tags))
        elif dimensions > 0 and "highway" in tags:
            for line in shapely.get_parts(shapely.boundary(shape) if dimensions == 2 else shape):
                xy = shapely.get_coordinates(line)
                ways.append(Way(feature.id, tags, np.array(node_ids(xy), dtype=np.int64), xy))
    return ways, barriers
