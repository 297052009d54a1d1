"""Small maps laid out in metres, as Overpass elements that can be saved in any form."""

import json
from xml.etree import ElementTree

import osmium
import pyproj

LAT, LON = 48.0, 11.0
_PLANE = pyproj.Proj(proj="ortho", lat_0=LAT, lon_0=LON, datum="WGS84")


def lon_lat(x, y):
    return tuple(round(degrees, 7) for degrees in _PLANE(x, y, inverse=True))


def square(x, y, half):
    return [
        (x - half, y - half),
        (x + half, y - half),
        (x + half, y + half),
        (x - half, y + half),
        (x - half, y - half),
    ]


class Scene:
    def __init__(self, half_m=300):
        self.box = (
            *lon_lat(-half_m, 0)[:1],
            lon_lat(0, -half_m)[1],
            *lon_lat(half_m, 0)[:1],
            lon_lat(0, half_m)[1],
        )
        self.nodes, self.ways, self.relations = {}, [], []

    def node(self, x, y, **tags):
        lon, lat = lon_lat(x, y)
        node = self.nodes.setdefault(
            (x, y), {"type": "node", "id": len(self.nodes) + 1, "lon": lon, "lat": lat, "tags": {}}
        )
        node["tags"].update(tags)
        return node["id"]

    def way(self, points, **tags):
        self.ways.append(
            {
                "type": "way",
                "id": len(self.ways) + 1,
                "nodes": [self.node(*point) for point in points],
                "tags": tags,
            }
        )
        return len(self.ways)

    def multipolygon(self, outer, inner=(), **tags):
        members = [
            {"type": "way", "ref": ref, "role": role}
            for role, refs in (("outer", outer), ("inner", inner))
            for ref in refs
        ]
        self.relations.append(
            {
                "type": "relation",
                "id": len(self.relations) + 1,
                "members": members,
                "tags": {"type": "multipolygon", **tags},
            }
        )

    def clip(self):
        """Drop the nodes outside the box, as an extract does."""
        west, south, east, north = self.box
        self.nodes = {
            xy: n for xy, n in self.nodes.items() if west <= n["lon"] <= east and south <= n["lat"] <= north
        }
        return self

    @property
    def elements(self):
        return [*self.nodes.values(), *self.ways, *self.relations]

    @property
    def bounds(self):
        return dict(zip(("minlon", "minlat", "maxlon", "maxlat"), self.box, strict=True))

    def json(self):
        return json.dumps({"bounds": self.bounds, "elements": self.elements}).encode()

    def xml(self, *, backwards=False, bounds=True):
        root = ElementTree.Element("osm", version="0.6")

        def add(parent, tag, attributes):
            return ElementTree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})

        if bounds:
            add(root, "bounds", self.bounds)
        for element in self.elements[:: -1 if backwards else 1]:
            item = add(
                root,
                element["type"],
                {key: element[key] for key in ("id", "lat", "lon", "action") if key in element},
            )
            for ref in element.get("nodes", ()):
                add(item, "nd", {"ref": ref})
            for member in element.get("members", ()):
                add(item, "member", member)
            for key, value in element["tags"].items():
                add(item, "tag", {"k": key, "v": value})
        return ElementTree.tostring(root, encoding="utf-8")

    def save(self, path, **options):
        if path.suffix != ".pbf":
            path.write_bytes(self.xml(**options))
            return path
        source = osmium.FileProcessor(osmium.io.FileBuffer(self.xml(**options), "osm"))
        with osmium.SimpleWriter(path, header=source.header) as writer:
            for item in source:
                writer.add(item)
        return path


def village():
    scene = Scene()
    scene.node(50, 60, amenity="cafe", name="Café Müller")
    scene.way(square(-100, 100, 10), building="church", name="St Anne", height="31")
    scene.multipolygon([scene.way(square(100, -100, 30))], [scene.way(square(100, -100, 10))], building="yes")
    scene.way([(-200, 0), (0, 0)], highway="residential", name="High Street")
    scene.way([(0, 0), (100, 0), (150, 0)], highway="residential", name="High Street")
    scene.way([(0, 0), (0, 80)], highway="footway")
    scene.node(100, 0, barrier="gate")
    return scene
