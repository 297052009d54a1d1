"""GeoJSON (RFC 7946): the route, its waypoints and the places that the command names."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.export.sheet import CREDIT, Sheet
from waysay.landmarks import Map
from waysay.planner.route import Waypoint

VERSION = 1
_DECIMALS = 7  # a centimetre


def to_geojson(sheet: Sheet) -> bytes:
    """Return a FeatureCollection. A route's third coordinate is its height above the ground."""
    return json.dumps(collection(features(sheet))).encode() + b"\n"


def collection(members: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "FeatureCollection", "version": VERSION, "attribution": CREDIT, "features": members}


def features(sheet: Sheet) -> list[dict[str, Any]]:
    """Return the features, told apart by `kind`: one "route", then each "waypoint", then each "place"."""
    route = sheet.route
    points = [_coordinates(waypoint) for waypoint in route.waypoints]
    line = feature(
        {"type": "LineString", "coordinates": points if len(points) > 1 else points * 2},
        kind="route",
        name=sheet.title,
        description=sheet.caption,
        vehicle=route.vehicle,
        length_m=round(route.length_m, 1),
        duration_s=round(route.duration_s, 1),
        loop_from=route.loop_from,
        home_from=route.home_from,
        laps=route.laps,
        checked_ltl=str(route.checked),
    )
    waypoints = [
        feature(
            {"type": "Point", "coordinates": point},
            kind="waypoint",
            name=", ".join(waypoint.visits),
            number=number,
            height_m=point[2],
            wait_s=waypoint.wait_s,
        )
        for number, (waypoint, point) in enumerate(zip(route.waypoints, points, strict=True))
    ]
    places = [
        feature(
            shapely.geometry.mapping(outline),
            kind="place",
            name=place.name,
            id=place.id,
            phrase=phrase,
            role=role,
        )
        for phrase, group in sheet.places.items()
        for role in [sheet.role(phrase)]
        for place, outline in zip(
            group, outlines(sheet.city, [place.geometry for place in group]), strict=True
        )
    ]
    return [line, *waypoints, *places]


def outlines(city: Map, geometries: Sequence[BaseGeometry | None]) -> np.ndarray:
    """Return geometries in longitude and latitude, wound anticlockwise as GeoJSON and KML ask."""
    degrees = city.projection.to_degrees(np.array(geometries, dtype=object))
    return shapely.orient_polygons(shapely.transform(degrees, lambda points: points.round(_DECIMALS)))


def _coordinates(waypoint: Waypoint) -> list[float]:
    return [round(waypoint.lon, _DECIMALS), round(waypoint.lat, _DECIMALS), round(waypoint.height_m, 2)]


def feature(geometry: dict[str, Any], **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}
