"""The .osm.pbf format, through pyosmium."""

from datetime import UTC, datetime
from pathlib import Path

import osmium

from waysay.landmarks.reading.extract import Extract, Member

_NEVER = datetime.fromtimestamp(0, UTC)
_MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}


def read_pbf(path: Path) -> Extract:
    """Read a file's objects as they are: libosmium's own assembly drops every area that the edge cuts."""
    collector = _Collector()
    extract = collector.extract
    with osmium.io.Reader(osmium.io.File(str(path.absolute()), "pbf")) as reader:
        header = reader.header()
        if header.has_multiple_object_versions:
            raise ValueError("it is a history file; take one moment of it with `osmium time-filter`")
        osmium.apply(reader, _Locations(extract), osmium.filter.EmptyTagFilter(), collector)
    if (box := header.box()).valid():
        extract.boxes.append((box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat))
    extract.generator = header.get("generator")
    edited = collector.newest_edit.isoformat() if collector.newest_edit > _NEVER else ""
    extract.timestamp = header.get("osmosis_replication_timestamp") or edited
    return extract


class _Locations:
    """Sees every object. Most nodes have no tags, and asking each for them would double the time."""

    def __init__(self, extract: Extract):
        self.extract = extract

    def node(self, node: osmium.osm.Node) -> None:
        location = node.location
        self.extract.add_node(node.id, location.lon_without_check(), location.lat_without_check())

    def way(self, way: osmium.osm.Way) -> None:
        self.extract.add_way(way.id, [node.ref for node in way.nodes], {})


class _Collector:
    """Sees the objects that have tags."""

    def __init__(self) -> None:
        self.extract = Extract()
        self.newest_edit = _NEVER

    def node(self, node: osmium.osm.Node) -> None:
        self.extract.node_tags[node.id] = self._tags(node)

    def way(self, way: osmium.osm.Way) -> None:
        self.extract.way_tags[way.id] = self._tags(way)

    def relation(self, relation: osmium.osm.Relation) -> None:
        members = [Member(_MEMBER_TYPES[each.type], each.ref, each.role) for each in relation.members]
        self.extract.add_relation(relation.id, members, self._tags(relation))

    def _tags(self, item: osmium.osm.OSMObject) -> dict[str, str]:
        edited = item.timestamp
        if edited > self.newest_edit:
            self.newest_edit = edited
        return dict(iter(item.tags))
