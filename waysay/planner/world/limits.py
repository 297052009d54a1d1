"""Where no route may go: off the map, into the user's zones, or near sensitive sites."""

import re
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Map
from waysay.planner.shapes import segments
from waysay.planner.world.heights import Tags
from waysay.planner.world.keepout import Keepout
from waysay.planner.world.zones import Zones
from waysay.profile import Profile

_CACHE_NAME = "planner-sensitive-v2"
_EDGE_PIECE_M = 200.0
#: The tags of each kind of site that a drone keeps from, by the profile's setting for how far.
_SENSITIVE = {
    "prison_m": {("amenity", "prison"), ("building", "prison")},
    "military_m": {("landuse", "military"), ("military", "airfield"), ("military", "barracks")}
    | {("military", kind) for kind in ("base", "danger_area", "naval_base", "range", "training_area")},
    "aerodrome_m": {("aeroway", "aerodrome"), ("aeroway", "airstrip"), ("aeroway", "runway")},
    "heliport_m": {("aeroway", "heliport")},
    "helipad_m": {("aeroway", "helipad")},
}
_HELIPORT_NAME = re.compile(r"(?!.*\b(air|aero|seaplane)).*\bheliport", re.IGNORECASE)


@lru_cache(maxsize=4)
def inside_of(city: Map, zones: Zones) -> BaseGeometry:
    """Return the area that a route stays in."""
    area = city.area if zones.boundary is None else city.area.intersection(zones.boundary)
    shapely.prepare(area)
    return area


def limits_of(city: Map, profile: Profile, zones: Zones) -> list[Keepout]:
    """Return the keepouts that apply to every route."""
    sensitive_m = tuple(getattr(profile, setting) * profile.flies for setting in _SENSITIVE)
    return list(_limits(city, zones, profile.margin_m, sensitive_m))


@lru_cache(maxsize=4)
def _limits(city: Map, zones: Zones, margin_m: float, sensitive_m: tuple[float, ...]) -> tuple[Keepout, ...]:
    limits = [Keepout("the edge of the map", _edge(city.area), margin_m)]
    if zones.boundary is not None:
        limits.append(Keepout("the site's boundary", _edge(zones.boundary), margin_m))
    if zones.no_fly:
        names, shapes = zip(*zones.no_fly, strict=True)
        limits.append(Keepout("your no-fly zones", shapes, margin_m, describe=names.__getitem__))
    for setting, distance_m in zip(_SENSITIVE, sensitive_m, strict=True):
        if distance_m and len(rows := city.cached(_CACHE_NAME, lambda: _find_sensitive(city))[setting]):
            limits.append(_around(city, rows, setting, distance_m, margin_m))
    return tuple(limits)


def _around(city: Map, rows: np.ndarray, setting: str, distance_m: float, margin_m: float) -> Keepout:
    sites = [city.features[row] for row in rows.tolist()]

    def describe(row: int) -> str:
        name = sites[row].name or sites[row].id
        return f"the {distance_m:,.0f} m kept round {name} (the profile's {setting})"

    name = f"the {distance_m:,.0f} m kept round {setting.removesuffix('_m')} sites (the profile's {setting})"
    shapes = [site.geometry for site in sites]
    return Keepout(name, shapes, distance_m + margin_m, least_m=distance_m, describe=describe)


def _edge(area: BaseGeometry) -> np.ndarray:
    rings = shapely.segmentize(shapely.get_rings(shapely.get_parts(area)), _EDGE_PIECE_M)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return segments(points[:-1], points[1:])[ring[:-1] == ring[1:]]


def _find_sensitive(city: Map) -> dict[str, np.ndarray]:
    rows: dict[str, list[int]] = {setting: [] for setting in _SENSITIVE}
    for row, feature in enumerate(city.features):
        for setting, tags in _SENSITIVE.items():
            if not tags.isdisjoint(feature.tags.items()) and _is_in_use(feature.tags):
                only_helicopters = setting == "aerodrome_m" and _is_heliport(feature.tags)
                rows["heliport_m" if only_helicopters else setting].append(row)
    return {setting: np.array(found, dtype=int) for setting, found in rows.items()}


def _is_in_use(tags: Tags) -> bool:
    return all(tags.get(key, "no") == "no" for key in ("disused", "abandoned"))


def _is_heliport(tags: Tags) -> bool:
    """Tell whether what is tagged as an aerodrome says that it is a heliport, and nothing more."""
    types = (tags.get("aerodrome"), tags.get("aerodrome:type"))
    says_so = "heliport" in types or bool(_HELIPORT_NAME.fullmatch(tags.get("name", "")))
    return tags.get("aeroway") == "aerodrome" and says_so
