"""What stands or lies on the ground: obstacles to fly round, and what a vehicle cannot stand on."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Map, Place, Terrain
from waysay.landmarks.reading.tags import is_building
from waysay.planner.world.heights import Height, Tags, from_neighbours, height_of
from waysay.planner.world.keepout import Keepout

_CACHE_NAME = "planner-obstacles-v3"
#: The name of the keepout that holds the obstacles.
OBSTACLES = "obstacles"
_FLAT = Height(0.0, False)
_MOTOR_ROADS = {"motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential"}
_TRACKS = {"rail", "light_rail", "narrow_gauge", "tram"}
_GREENS = {"park", "garden", "playground", "pitch", "nature_reserve", "dog_park"}
_WATERS = {
    *(("natural", "water"), ("natural", "wetland"), ("landuse", "reservoir"), ("landuse", "basin")),
    *(("leisure", "swimming_pool"), ("amenity", "swimming_pool"), ("amenity", "fountain")),
}
_NOUN_KEYS = ("man_made", "power", "aerialway", "natural", "landuse", "barrier", "building", "highway")


class Kind(IntEnum):
    BUILDING = 1
    STRUCTURE = 2
    TREE = 3
    WATER = 4
    SHORE = 5
    ROAD = 6
    BARRIER = 7
    GREEN = 8


class Obstacles:
    """A table of a map's features. Those that lie flat have a height of zero."""

    def __init__(self, city: Map, terrain: Terrain | None):
        self._features = city.features
        table = city.cached(_CACHE_NAME, lambda: _survey(city))
        self._feature_rows, self._radius_m = table["rows"], table["radius_m"]
        self.kind, self.estimated, self.height_m = table["kind"], table["estimated"], table["height_m"]
        #: What a ground robot cannot drive through or under.
        self.solid = self.of_kind([Kind.BUILDING, Kind.WATER, Kind.SHORE, Kind.BARRIER])
        self.solid |= (self.kind == Kind.STRUCTURE) & table["has_area"] & ~table["bridge"]
        bounds = city.features.bounds[self._feature_rows] + np.outer(self._radius_m, [-1, -1, 1, 1])
        self._sides = np.ascontiguousarray(bounds.T)
        self._shapes = np.full(len(self.kind), None, dtype=object)
        self._keepouts: dict[tuple[float, ...], Keepout] = {}
        if terrain is not None:
            level = (self.kind == Kind.BUILDING) | table["bridge"]
            self.height_m = self.height_m + np.where(level, _relief_m(bounds, terrain), 0)

    def feature(self, row: int) -> Place:
        return self._features[int(self._feature_rows[row])]

    def describe(self, row: int) -> str:
        """Name an obstacle, with its height if it has one."""
        feature, height_m = self.feature(row), self.height_m[row]
        noun = next((feature.tags[key] for key in _NOUN_KEYS if key in feature.tags), "yes")
        if noun == "yes" or self.kind[row] == Kind.BUILDING:
            noun = Kind(self.kind[row]).name.lower()
        name = feature.name or f"the {noun.replace('_', ' ')} {feature.id}"
        if height_m == np.inf:
            return f"{name} (never flown over)"
        return f"{name} ({'estimated ' * bool(self.estimated[row])}{height_m:.0f} m)" if height_m else name

    def shapes(self, rows: np.ndarray) -> np.ndarray:
        """Return footprints. A tree or a mast that is mapped as a point has its usual spread."""
        new = rows[shapely.is_missing(self._shapes[rows])]
        self._shapes[new] = self._features.geometries_at(self._feature_rows[new])
        wide = new[self._radius_m[new] > 0]
        self._shapes[wide] = shapely.buffer(self._shapes[wide], self._radius_m[wide], quad_segs=3)
        return self._shapes[rows]

    def near(self, shape: BaseGeometry, distance_m: float, among: np.ndarray) -> np.ndarray:
        """Return the rows within a distance of a shape, of those for which `among` is true."""
        rows = self._roughly_near(shape, distance_m, among)
        return rows[shapely.dwithin(shape, self.shapes(rows), distance_m)]

    def count_near(self, shape: BaseGeometry, distance_m: float, among: np.ndarray) -> tuple[int, int]:
        """Return about how many are within a distance of a shape, and how many have estimated heights."""
        rows = self._roughly_near(shape, distance_m, among)
        return len(rows), int(self.estimated[rows].sum())

    def _roughly_near(self, shape: BaseGeometry, distance_m: float, among: np.ndarray) -> np.ndarray:
        """Judge by the circles round the boxes, which spares unpacking the shapes."""
        west, south, east, north = np.add(shape.bounds, [-distance_m, -distance_m, distance_m, distance_m])
        left, bottom, right, top = self._sides
        rows = np.flatnonzero(among & (left <= east) & (right >= west) & (bottom <= north) & (top >= south))
        box = self._sides[:, rows]
        shapely.prepare(shape)
        centres, radius_m = shapely.points(((box[:2] + box[2:]) / 2).T), np.hypot(*(box[2:] - box[:2])) / 2
        return rows[shapely.dwithin(shape, centres, radius_m + distance_m)]

    def of_kind(self, kinds: Iterable[Kind]) -> np.ndarray:
        return np.isin(self.kind, list(kinds), kind="table")

    def taller_than(self, height_m: float) -> np.ndarray:
        return self.height_m > max(height_m, 0)

    def keepout(self, height_m: float, distance_m: float, least_m: float) -> Keepout:
        """Return the obstacles that rise above a height."""
        rows = np.flatnonzero(self.taller_than(height_m))
        key = (len(rows), distance_m, least_m)
        if key not in self._keepouts:
            self._keepouts[key] = Keepout(
                OBSTACLES,
                self.shapes(rows),
                distance_m,
                least_m=least_m,
                describe=lambda row: self.describe(rows[row]),
            )
        return self._keepouts[key]


def obstacles_of(city: Map) -> Obstacles:
    return _obstacles(city, city.terrain)


_obstacles = lru_cache(maxsize=2)(Obstacles)


def _relief_m(bounds: np.ndarray, terrain: Terrain) -> np.ndarray:
    """Return how much the ground varies under each box. A roof or a deck stays level as it falls away."""
    shape = np.array(terrain.grid_m.shape[::-1])
    corners = (bounds.reshape(-1, 2, 2) - [terrain.west_m, terrain.south_m]) / terrain.spacing_m
    low = np.clip(np.floor(corners[:, 0]), 0, shape - 1).astype(int)
    high = np.clip(np.ceil(corners[:, 1]), 0, shape - 1).astype(int)
    columns, rows = np.linspace(low, high, 3).astype(int).transpose(2, 0, 1)
    ground_m = terrain.grid_m[rows[:, None], columns[None]].reshape(9, -1)
    return np.nan_to_num(np.fmax.reduce(ground_m) - np.fmin.reduce(ground_m))


def _kind(tags: Tags, height: Height | None, has_area: bool) -> Kind | None:
    if height is not None and is_building(tags):
        return Kind.BUILDING
    if tags.get("natural") in ("tree", "tree_row", "wood") or tags.get("landuse") == "forest":
        return Kind.TREE
    flat = _flat_kind(tags, has_area)
    return flat if height is None or flat in (Kind.WATER, Kind.BARRIER) else Kind.STRUCTURE


def _flat_kind(tags: Tags, has_area: bool) -> Kind | None:
    if tags.get("tunnel", "no") != "no":
        return None
    if "waterway" in tags or not _WATERS.isdisjoint(tags.items()):
        return Kind.WATER
    if tags.get("natural") == "coastline":
        return Kind.SHORE
    if tags.get("highway", "").removesuffix("_link") in _MOTOR_ROADS or tags.get("railway") in _TRACKS:
        return Kind.ROAD
    if tags.get("barrier", "kerb") != "kerb" or tags.get("natural") == "cliff":
        return Kind.BARRIER
    green = tags.get("leisure") in _GREENS or tags.get("amenity") in ("school", "kindergarten")
    return Kind.GREEN if green and has_area else None


def _is_bridge(tags: Tags) -> bool:
    return tags.get("bridge", "no") != "no" or tags.get("man_made") == "bridge"


def _survey(city: Map) -> dict[str, np.ndarray]:
    areas_m2 = shapely.area(city.features.geometries).tolist()
    rows, kinds, heights, bridges, parts = [], [], [], [], []
    for row, (feature, area_m2) in enumerate(zip(city.features, areas_m2, strict=True)):
        height = height_of(feature.tags, area_m2)
        if kind := _kind(feature.tags, height, area_m2 > 0):
            rows.append(row)
            kinds.append(kind)
            heights.append(height or _FLAT)
            bridges.append(height is not None and _is_bridge(feature.tags))
            parts.append("building:part" in feature.tags)
    table = {
        "rows": np.array(rows, dtype=int),
        "kind": np.array(kinds, dtype=np.int8),
        "height_m": np.array([height.metres for height in heights], dtype=float),
        "radius_m": np.array([height.radius_m for height in heights], dtype=float),
        "estimated": np.array([height.estimated for height in heights], dtype=bool),
        "bridge": np.array(bridges, dtype=bool),
        "has_area": np.array(areas_m2)[rows] > 0,
    }
    height_m, shapes = table["height_m"], city.features.geometries[table["rows"]]
    bounds = city.features.bounds[table["rows"]]
    centres = (bounds[:, :2] + bounds[:, 2:]) / 2
    built = table["kind"] == Kind.BUILDING
    known = built & ~table["estimated"] & np.isfinite(height_m)
    unknown = np.array([height.like_neighbours for height in heights], dtype=bool)
    nearby_m = from_neighbours(centres[unknown], centres[known], height_m[known])
    height_m[unknown] = np.maximum(height_m[unknown], nearby_m)
    # An outline with no height of its own is as tall as its tallest part, which may not be all mapped.
    outlines = np.flatnonzero(built & table["estimated"])
    pieces = np.flatnonzero(known & np.array(parts, bool))
    piece, outline = shapely.STRtree(shapes[outlines]).query(
        shapely.point_on_surface(shapes[pieces]), "within"
    )
    np.maximum.at(height_m, outlines[outline], height_m[pieces[piece]])
    return table
