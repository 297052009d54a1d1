"""How tall a mapped thing is, erring high.

See https://wiki.openstreetmap.org/wiki/Simple_3D_Buildings and https://wiki.openstreetmap.org/wiki/Key:height.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from waysay.landmarks.reading.tags import is_building

Tags = Mapping[str, str]

_FOOT_M = 0.3048
_LENGTH = re.compile(
    r"""(?P<number>\d+(?:[.,]\d+)?|\.\d+) \s*
    (?: (?P<feet>'|′|’|ft|feet|foot) \s* (?: (?P<inches>\d+(?:\.\d+)?) \s* (?:"|″|''|in) )?
    | (?P<km>km) )?""",
    re.VERBOSE | re.IGNORECASE,
)
# Nothing but feet comes in thousands, so any other comma is a decimal one.
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\s*(?:['′’]|ft|feet|foot))", re.IGNORECASE)
_IN_STOREYS = re.compile(r"\D*\d+[\s-]*(?:floors?|levels?|stor(?:eys?|y|ies))\W*", re.IGNORECASE)
_STOREY_M, _TALL_STOREY_M, _LOWEST_STOREY_M, _ROOF_M = 3.5, 4.2, 2.7, 3.0
_TALL_STOREYED = {"office", "commercial", "hospital", "industrial", "warehouse", "retail"}
_HIGH_RISE_LEVELS = 12

#: Things whose tags leave out the spire, aerial or jib, and which are therefore never crossed.
_SPIRED_BUILDINGS = {
    *("church", "cathedral", "basilica", "chapel", "mosque", "minaret", "temple", "pagoda"),
    *("tower", "bell_tower", "clock_tower", "water_tower", "lighthouse"),
}
#: Height where none is tagged, and the radius of one that is mapped as a point or a line.
_STRUCTURES = {
    ("man_made", "tower"): (math.inf, 5),
    ("man_made", "communications_tower"): (math.inf, 15),
    ("man_made", "water_tower"): (math.inf, 8),
    ("man_made", "lighthouse"): (math.inf, 5),
    ("man_made", "mast"): (math.inf, 10),
    ("man_made", "chimney"): (math.inf, 4),
    ("man_made", "cooling_tower"): (math.inf, 40),
    ("man_made", "flare"): (math.inf, 15),
    ("man_made", "crane"): (math.inf, 40),
    ("generator:source", "wind"): (math.inf, 60),
    ("bridge:support", "pylon"): (math.inf, 5),
    ("attraction", "big_wheel"): (120, 30),
    ("attraction", "roller_coaster"): (60, 10),
    ("roller_coaster", "track"): (60, 3),
    ("man_made", "antenna"): (40, 2),
    ("man_made", "silo"): (40, 6),
    ("man_made", "gasometer"): (60, 25),
    ("man_made", "storage_tank"): (25, 8),
    ("man_made", "windmill"): (35, 12),
    ("man_made", "obelisk"): (40, 2),
    ("man_made", "flagpole"): (20, 1),
    ("man_made", "utility_pole"): (15, 0),
    ("highway", "street_lamp"): (12, 0),
    ("historic", "monument"): (30, 3),
    ("power", "tower"): (60, 10),
    ("power", "portal"): (30, 8),
    ("power", "pole"): (15, 1),
    ("power", "line"): (60, 10),
    ("power", "minor_line"): (15, 1),
    ("aerialway", "cable_car"): (120, 5),
    ("aerialway", "gondola"): (80, 5),
    ("aerialway", "mixed_lift"): (80, 5),
    ("aerialway", "goods"): (80, 3),
    ("aerialway", "chair_lift"): (40, 4),
    ("aerialway", "zip_line"): (60, 1),
    ("bridge:structure", "suspension"): (120, 15),
    ("bridge:structure", "cable-stayed"): (120, 15),
    ("man_made", "bridge"): (20, 0),
    **{("bridge", kind): (15, 5) for kind in ("yes", "covered")},
    **{("bridge", kind): (25, 5) for kind in ("viaduct", "aqueduct", "cantilever", "movable", "trestle")},
    ("natural", "tree"): (25, 3),
    ("natural", "tree_row"): (25, 3),
    ("natural", "wood"): (30, 0),
    ("landuse", "forest"): (30, 0),
}
_LOW_BUILDINGS_M = {
    **dict.fromkeys(("garage", "garages", "carport", "shed", "hut", "kiosk", "toilets", "greenhouse"), 7),
    **dict.fromkeys(("house", "detached", "semidetached_house", "bungalow", "cabin", "farm", "roof"), 13),
    **dict.fromkeys(("terrace", "barn", "service", "kindergarten"), 16),
}
_OTHER_BUILDINGS_M = {
    **dict.fromkeys(("apartments", "dormitory", "commercial", "university", "residential"), 28),
    **dict.fromkeys(("office", "hotel", "hospital", "stadium", "construction"), 45),
}
_ANY_BUILDING_M, _SMALL_BUILDING_M, _SMALL_M2 = 24, 15, 200
_NEIGHBOURS, _NEIGHBOURHOOD_M = 8, 200
# Anything else counts from this height, which leaves out benches, walls and a road's headroom.
_LEAST_OTHER_M, _OTHER_RADIUS_M = 5.0, 2.0


@dataclass(frozen=True)
class Height:
    """`estimated` is False only where the map gives a height or a number of levels."""

    metres: float
    estimated: bool
    radius_m: float = 0.0
    #: Whether tall neighbours should raise the estimate.
    like_neighbours: bool = False


@lru_cache(maxsize=4096)
def parse_length(text: str) -> float | None:
    """Read "12", "12 m", "12,5" or "40'" as metres. Of a list or a range, take the greatest."""
    if text.lstrip().startswith("-"):
        return None
    lengths = [
        (float(found["number"].replace(",", ".")) + float(found["inches"] or 0) / 12)
        * (_FOOT_M if found["feet"] else 1000 if found["km"] else 1)
        for found in _LENGTH.finditer(_THOUSANDS.sub("", text))
    ]
    return max(lengths, default=None) or None


def is_spired(tags: Tags) -> bool:
    """Tell whether a building is a church, a tower or the like."""
    named = not _SPIRED_BUILDINGS.isdisjoint((tags.get("building"), tags.get("building:part")))
    return named or (
        is_building(tags) and (tags.get("amenity") == "place_of_worship" or "tower:type" in tags)
    )


def height_of(tags: Tags, area_m2: float) -> Height | None:
    """Return how far a thing rises above the ground, or None if it is no obstacle."""
    if tags.get("location") in ("underground", "underwater", "indoor"):
        return None
    usual_m, radius_m = max((_STRUCTURES[tag] for tag in tags.items() if tag in _STRUCTURES), default=(0, 0))
    radius_m = 0 if area_m2 and tags.get("man_made") != "crane" else radius_m
    if is_spired(tags) or usual_m == math.inf:
        return Height(math.inf, False, radius_m)
    if not usual_m and not is_building(tags):
        other_m = parse_length(tags.get("height", "")) or 0
        return (
            Height(other_m, False, 0 if area_m2 else _OTHER_RADIUS_M) if other_m >= _LEAST_OTHER_M else None
        )
    if given_m := tagged_m(tags):
        return Height(given_m, False, radius_m)
    if not is_building(tags):
        return Height(usual_m, True, radius_m)
    kind = tags.get("building", "")
    if kind in _LOW_BUILDINGS_M:
        return Height(max(usual_m, _LOW_BUILDINGS_M[kind]), True, radius_m)
    small = 0 < area_m2 < _SMALL_M2 and "building:part" not in tags
    by_kind_m = _OTHER_BUILDINGS_M.get(kind, _SMALL_BUILDING_M if small else _ANY_BUILDING_M)
    return Height(max(usual_m, by_kind_m), True, radius_m, like_neighbours=not small)


def tagged_m(tags: Tags) -> float:
    """Return the height that the tags give, outright or as levels, or 0."""

    def number(key: str) -> float:
        return parse_length(tags.get(key, "")) or 0.0

    height_m = max(number("height"), number("building:height"), number("est_height"))
    levels = max(number("building:levels"), number("levels"))
    if _IN_STOREYS.fullmatch(tags.get("height", "")):
        levels = max(levels, number("height"))
        height_m = max(number("building:height"), number("est_height"))
    if height_m or not levels:
        # A height too low for the number of levels is a slip, such as the levels typed twice.
        return max(height_m, levels * _LOWEST_STOREY_M)
    tall = levels > _HIGH_RISE_LEVELS or tags.get("building") in _TALL_STOREYED
    roof_m = max(_ROOF_M, number("roof:height"), number("roof:levels") * _STOREY_M)
    return levels * (_TALL_STOREY_M if tall else _STOREY_M) + roof_m


def from_neighbours(points: np.ndarray, known_points: np.ndarray, known_m: np.ndarray) -> np.ndarray:
    """Return for each point the second tallest of the nearest buildings of known height, or 0.

    The tallest alone would let one tower raise a whole district, unless it is all that is known.
    """
    from scipy.spatial import KDTree

    if not len(points) or not len(known_points):
        return np.zeros(len(points))
    _, rows = KDTree(known_points).query(points, _NEIGHBOURS, distance_upper_bound=_NEIGHBOURHOOD_M)
    nearby_m = np.sort(np.append(known_m, 0)[rows], axis=1)
    return np.where((nearby_m > 0).sum(axis=1) > 3, nearby_m[:, -2], nearby_m[:, -1])
