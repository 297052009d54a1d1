"""What an OpenStreetMap file holds, whatever its encoding."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from waysay.landmarks.reading import MOST_NODES, too_large

Tags = dict[str, str]
Box = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""

# The relations that have a shape on the ground. Bus routes and turn restrictions are of no use here.
RELATION_TYPES = ("multipolygon", "boundary", "site", "building")


class Member(NamedTuple):
    type: str
    ref: int
    role: str


@dataclass
class Extract:
    """Nodes, ways and relations in any order. Ids may be negative, repeated or refer to nothing."""

    node_ids: array = field(default_factory=lambda: array("q"))
    lons: array = field(default_factory=lambda: array("d"))
    lats: array = field(default_factory=lambda: array("d"))
    node_tags: dict[int, Tags] = field(default_factory=dict)
    way_nodes: dict[int, list[int]] = field(default_factory=dict)
    way_tags: dict[int, Tags] = field(default_factory=dict)
    relations: dict[int, tuple[list[Member], Tags]] = field(default_factory=dict)
    boxes: list[Box] = field(default_factory=list)
    timestamp: str = ""
    generator: str = ""

    def add_box(self, west: float, south: float, east: float, north: float) -> None:
        if not math.isfinite(west + south + east + north):
            raise ValueError("its bounds are not numbers")
        self.boxes.append((west, south, east, north))

    def add_node(self, id_: int, lon: float, lat: float) -> None:
        if len(self.node_ids) >= MOST_NODES:
            raise too_large(f"{MOST_NODES:,} nodes")
        self.node_ids.append(id_)
        self.lons.append(lon)
        self.lats.append(lat)

    def add_inline_node(self, id_: int | None, point: Mapping[str, Any]) -> int:
        """Add a node that Overpass wrote inside its way. One with no id is numbered by its position."""
        lon, lat = float(point["lon"]), float(point["lat"])
        if id_ is None:
            id_ = -(round((lat + 91) * 1e7) << 32 | round((lon + 180) * 1e7))
        self.add_node(id_, lon, lat)
        return id_

    def add_way(self, id_: int, nodes: list[int], tags: Tags) -> None:
        # Overpass's usual `out body; >; out skel;` repeats objects without their tags.
        if nodes:
            self.way_nodes[id_] = nodes
        if tags:
            self.way_tags[id_] = tags

    def add_relation(self, id_: int, members: list[Member], tags: Tags) -> None:
        if tags.get("type") in RELATION_TYPES:
            self.relations[id_] = members, tags


def check_remark(remark: str) -> None:
    """Refuse an Overpass answer that ran out of time or memory: it looks whole, with buildings missing."""
    if "error" in remark:
        raise ValueError(f"Overpass did not finish the query ({remark.strip()}); ask for a smaller area")
