"""The JSON of Overpass and of the OpenStreetMap API: https://wiki.openstreetmap.org/wiki/OSM_JSON"""

from collections.abc import Mapping, Sequence
from typing import Any

from waysay.landmarks.reading.extract import Extract, Member, check_remark
from waysay.landmarks.reading.tags import as_tags


def read_overpass(document: Mapping[str, Any]) -> Extract:
    """Read a parsed response."""
    check_remark(document.get("remark", ""))
    extract = Extract()
    if box := document.get("bounds"):
        west, south, east, north = (float(box[key]) for key in ("minlon", "minlat", "maxlon", "maxlat"))
        extract.add_box(west, south, east, north)
    for element in document["elements"]:
        _add(extract, element)
    newest_edit = max((element.get("timestamp", "") for element in document["elements"]), default="")
    extract.timestamp = document.get("osm3s", {}).get("timestamp_osm_base", newest_edit)
    return extract


def _add(extract: Extract, element: Mapping[str, Any]) -> None:
    id_, tags = int(element["id"]), as_tags(element.get("tags") or {})
    if element["type"] == "node":
        extract.add_node(id_, float(element["lon"]), float(element["lat"]))
        if tags:
            extract.node_tags[id_] = tags
    elif element["type"] == "way":
        extract.add_way(id_, _nodes(extract, element), tags)
    elif element["type"] == "relation":
        members = element.get("members") or []
        for member in members:
            if member.get("geometry"):
                extract.way_nodes.setdefault(int(member["ref"]), _nodes(extract, member))
        extract.add_relation(
            id_, [Member(m["type"], int(m["ref"]), m.get("role", "")) for m in members], tags
        )
    elif element["type"] not in ("area", "count"):
        raise ValueError(f"element {id_} is of the unknown type {element['type']!r}")


def _nodes(extract: Extract, way: Mapping[str, Any]) -> list[int]:
    """Return a way's node ids, first adding the nodes that `out geom` writes inside it."""
    refs = [int(ref) for ref in way.get("nodes") or []]
    if not (points := way.get("geometry")):
        return refs
    known: Sequence[int | None] = refs or [None] * len(points)
    return [
        extract.add_inline_node(ref, point) if point else ref or 0
        for ref, point in zip(known, points, strict=True)
    ]
