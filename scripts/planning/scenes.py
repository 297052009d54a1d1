"""Small maps drawn in metres, written as OpenStreetMap files."""

import random
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import shapely

from waysay.landmarks import Map, Place, Position, Projection, load_map

_PLANE = Projection(Position(47.0, 8.0))
Point = tuple[float, float]


class Scene:
    """A square map about the origin. Ways that pass through the same point share a node."""

    def __init__(self, half_width_m: float = 300):
        self._half_width_m = half_width_m
        self._nodes: dict[Point, dict[str, str]] = {}
        self._ways: list[tuple[list[Point], dict[str, str]]] = []

    def node(self, x: float, y: float, **tags: str) -> "Scene":
        """Add a node. In the name of a tag, "__" stands for a colon."""
        self._nodes.setdefault((x, y), {}).update(tags)
        return self

    def shop(self, name: str, x: float, y: float) -> "Scene":
        return self.node(x, y, name=name, shop="books")

    def way(self, *points: Point, **tags: str) -> "Scene":
        for point in points:
            self.node(*point)
        self._ways.append((list(points), tags))
        return self

    def box(self, west: float, south: float, east: float, north: float, **tags: str) -> "Scene":
        return self.way((west, south), (east, south), (east, north), (west, north), (west, south), **tags)

    def load(self, path: Path, terrain: Path | None = None) -> Map:
        root = Element("osm", version="0.6")
        north_east = (
            _PLANE.to_position(0, self._half_width_m).lat,
            _PLANE.to_position(self._half_width_m, 0).lon,
        )
        for axis, centre, most in zip(
            ("lat", "lon"), (_PLANE.origin.lat, _PLANE.origin.lon), north_east, strict=True
        ):
            bounds = root.find("bounds") if len(root) else SubElement(root, "bounds")
            bounds.attrib |= {f"min{axis}": f"{2 * centre - most:.7f}", f"max{axis}": f"{most:.7f}"}
        ids = {point: str(number) for number, point in enumerate(self._nodes, 1)}
        for point, tags in self._nodes.items():
            where = position(*point)
            _tag(
                SubElement(root, "node", id=ids[point], lat=f"{where.lat:.7f}", lon=f"{where.lon:.7f}"), tags
            )
        for number, (points, tags) in enumerate(self._ways, 1):
            way = SubElement(root, "way", id=str(number))
            way.extend(Element("nd", ref=ids[point]) for point in points)
            _tag(way, tags)
        ElementTree(root).write(path)
        return load_map(path, terrain=terrain)


def _tag(element: Element, tags: dict[str, str]) -> None:
    element.extend(Element("tag", k=key.replace("__", ":"), v=value) for key, value in tags.items())


def position(x: float, y: float) -> Position:
    """Return the position of a point of any scene."""
    return _PLANE.to_position(x, y)


def by_name(city: Map) -> dict[str, tuple[Place, ...]]:
    names = {place.name for place in city.places} - {""}
    return {name: tuple(place for place in city.places if place.name == name) for name in names}


def random_scene(rng: random.Random) -> Scene:
    """Return a few tall buildings, a broken grid of paths, and places named a to e. The origin is clear."""
    scene = Scene(200)

    def corners(size_m: float) -> list[Point]:
        x, y = rng.uniform(-130, 130), rng.uniform(-130, 130)
        box = shapely.box(x, y, x + rng.uniform(8, size_m), y + rng.uniform(8, size_m))
        shape = shapely.affinity.rotate(box, rng.uniform(0, 90))
        return list(shape.exterior.coords) if shape.distance(shapely.Point(0, 0)) > 18 else corners(size_m)

    for _ in range(rng.randint(2, 7)):
        scene.way(*corners(70), building="yes", height="200")
    for name in [*"abcde", *rng.sample("abcde", 2)]:
        if rng.random() < 0.3:
            scene.way(*corners(45), name=name, leisure="park")
        else:
            scene.shop(name, *corners(10)[0])
    grid = {
        (i, j): (50 * i + rng.uniform(-15, 15), 50 * j + rng.uniform(-15, 15)) if i or j else (0.0, 0.0)
        for i in range(-3, 4)
        for j in range(-3, 4)
    }
    for (i, j), point in grid.items():
        for other in ((i + 1, j), (i, j + 1)):
            if other in grid and (rng.random() < 0.8 or 0 in (i, j)):
                scene.way(point, grid[other], highway="footway")
    return scene
