"""GPX 1.1: https://www.topografix.com/GPX/1/1/"""

from xml.etree.ElementTree import Element

from waysay.export._xml import add, to_bytes
from waysay.export.sheet import Sheet
from waysay.planner.route import Waypoint


def to_gpx(sheet: Sheet) -> bytes:
    """Return a waypoint for each stop and one route through every point, with one lap of a patrol."""
    root = Element("gpx", version="1.1", creator="Waysay", xmlns="http://www.topografix.com/GPX/1/1")
    metadata = add(root, "metadata")
    add(metadata, "name", sheet.title)
    notice = add(metadata, "copyright", author="OpenStreetMap contributors")
    add(notice, "license", "https://www.openstreetmap.org/copyright")
    for waypoint, place, phrase in sheet.stops():
        add(_point(sheet, root, "wpt", waypoint), "name", place.name or phrase)
    route = add(root, "rte")
    add(route, "name", sheet.title)
    add(route, "desc", sheet.caption)
    for number, waypoint in enumerate(sheet.route.waypoints):
        point = _point(sheet, route, "rtept", waypoint)
        add(point, "name", ", ".join(waypoint.visits) or str(number))
        add(point, "desc", f"{waypoint.height_m:.1f} m above the ground")
    return to_bytes(root)


def _point(sheet: Sheet, parent: Element, tag: str, waypoint: Waypoint) -> Element:
    point = add(parent, tag, lat=f"{waypoint.lat:.7f}", lon=f"{waypoint.lon:.7f}")
    # GPX's elevation is above the sea, so without terrain it is not known.
    if sheet.city.terrain is not None:
        ground_m = float(sheet.city.terrain.elevation_m(waypoint.x, waypoint.y))
        add(point, "ele", f"{ground_m + waypoint.height_m:.1f}")
    return point
