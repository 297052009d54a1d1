"""KML 2.2, for Google Earth: https://developers.google.com/kml/documentation/kmlreference"""

import html
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

import shapely
from shapely.geometry.base import BaseGeometry

from waysay.export._xml import add, to_bytes
from waysay.export.colours import COLOURS
from waysay.export.geojson import outlines
from waysay.export.sheet import CREDIT, Sheet

_STYLES = ("route", "lap", "way home", "visit", "avoid", "other")


def to_kml(sheet: Sheet) -> bytes:
    """Return the route at its height above the ground, with its stops and a folder for each phrase."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add(root, "Document")
    add(document, "name", sheet.title)
    add(document, "description", html.escape(f"{sheet.caption} {CREDIT}."))  # viewers show it as HTML
    for name in _STYLES:
        _add_style(document, name)
    mode = "relativeToGround" if sheet.route.vehicle == "drone" else "clampToGround"
    for name, leg in sheet.legs().items():
        line = add(_placemark(document, name.capitalize(), name), "LineString")
        add(line, "tessellate", "1")
        add(line, "altitudeMode", mode)
        add(line, "coordinates", _coordinates((each.lon, each.lat, each.height_m) for each in leg))
    for number, (waypoint, place, phrase) in enumerate(sheet.stops(), start=1):
        point = add(_placemark(document, f"{number}. {place.name or phrase}", "visit"), "Point")
        add(point, "altitudeMode", mode)
        add(point, "coordinates", _coordinates([(waypoint.lon, waypoint.lat, waypoint.height_m)]))
    for phrase, places in sheet.places.items():
        folder, role = add(document, "Folder"), sheet.role(phrase)
        add(folder, "name", f"{phrase} ({role})")
        for place, outline in zip(
            places, outlines(sheet.city, [place.geometry for place in places]), strict=True
        ):
            _add_geometry(_placemark(folder, place.name or phrase, role), outline)
    return to_bytes(root)


def _add_style(document: Element, name: str) -> None:
    style = add(document, "Style", id=name.replace(" ", "-"))
    blue_green_red = bytes.fromhex(COLOURS[name].removeprefix("#"))[::-1].hex()
    line = add(style, "LineStyle")
    add(line, "color", f"ff{blue_green_red}")
    add(line, "width", "3")
    add(style, "PolyStyle/color", f"55{blue_green_red}")


def _placemark(parent: Element, name: str, style: str) -> Element:
    placemark = add(parent, "Placemark")
    add(placemark, "name", name)
    add(placemark, "styleUrl", f"#{style.replace(' ', '-')}")
    return placemark


def _add_geometry(parent: Element, geometry: BaseGeometry) -> None:
    if isinstance(geometry, shapely.Polygon):
        polygon = add(parent, "Polygon")
        add(polygon, "outerBoundaryIs/LinearRing/coordinates", _coordinates(geometry.exterior.coords))
        for hole in geometry.interiors:
            add(polygon, "innerBoundaryIs/LinearRing/coordinates", _coordinates(hole.coords))
    elif isinstance(geometry, shapely.Point | shapely.LineString):
        add(parent, f"{geometry.geom_type}/coordinates", _coordinates(geometry.coords))
    else:
        parts = add(parent, "MultiGeometry")
        for part in geometry.geoms:
            _add_geometry(parts, part)


def _coordinates(points: Iterable[Sequence[float]]) -> str:
    return " ".join(",".join(f"{value:.7f}".rstrip("0").rstrip(".") for value in point) for point in points)
