"""What an object's tags say about its shape, and whether anyone would refer to it."""

from collections.abc import Mapping
from typing import Any

from waysay._text import well_formed

# https://wiki.openstreetmap.org/wiki/Map_features
KIND_KEYS = frozenset(
    {
        "advertising", "aerialway", "aeroway", "amenity", "attraction", "barrier", "boundary", "bridge",
        "building", "club", "craft", "emergency", "geological", "golf", "healthcare", "highway", "historic",
        "landcover", "landuse", "leisure", "man_made", "military", "natural", "office", "place",
        "playground", "power", "public_transport", "railway", "shop", "sport", "telecom", "tourism",
        "water", "waterway",
    }
)  # fmt: skip
_ADDRESS_KEYS = frozenset({"addr:housenumber", "addr:housename"})
_NAME_KEYS = ("name", "name:en", "official_name", "int_name", "loc_name", "alt_name", "short_name")
_ACCESS_KEYS = frozenset({"barrier", "access", "foot", "vehicle", "locked", "ford"})
#: Values of `highway` on a node at which a way changes level or enters water.
IMPASSABLE_NODES = ("elevator", "steps", "ladder", "ford")

# Keys that make a closed way a line, each with the values that do not.
# https://wiki.openstreetmap.org/wiki/Overpass_turbo/Polygon_Features
_LINE_KEYS: dict[str, set[str]] = {
    "aerialway": {"station"},
    "barrier": set(),
    "highway": {"elevator", "escape", "platform", "rest_area", "services"},
    "railway": {"platform", "roundhouse", "station", "turntable"},
    "waterway": {"boatyard", "dam", "dock", "riverbank"},
}
_LINE_VALUES = {
    "aeroway": {"taxiway"},
    "man_made": {"cutline", "embankment", "pipeline"},
    "natural": {"arete", "cliff", "coastline", "ridge", "tree_row"},
    "power": {"cable", "line", "minor_line"},
}
# Tags that only an area can have, so that a way with one is an area even if it is not closed.
_AREA_VALUES = {
    "aeroway": {"aerodrome", "apron", "helipad", "heliport", "terminal"},
    "amenity": {
        "college", "grave_yard", "hospital", "kindergarten", "marketplace", "parking", "place_of_worship",
        "prison", "school", "university",
    },
    "area": {"yes"},
    "boundary": {"national_park", "protected_area"},
    "leisure": {
        "common", "dog_park", "garden", "golf_course", "marina", "nature_reserve", "park", "pitch",
        "playground", "recreation_ground", "sports_centre", "stadium", "swimming_pool",
    },
    "man_made": {"chimney", "silo", "storage_tank", "tower", "water_tower", "works"},
    "military": {"airfield", "barracks", "base", "danger_area", "range", "training_area"},
    "natural": {"beach", "grassland", "heath", "scrub", "water", "wetland", "wood"},
    "place": {"square"},
    "power": {"plant", "substation"},
    "tourism": {"camp_site", "theme_park", "zoo"},
    "waterway": {"riverbank"},
}  # fmt: skip
_AREA_TAGS = frozenset((key, value) for key, values in _AREA_VALUES.items() for value in values)
_LINE_TAGS = frozenset((key, value) for key, values in _LINE_VALUES.items() for value in values)


def as_tags(properties: Mapping[str, Any]) -> dict[str, str]:
    """Spell JSON or table values as OSM would, leaving out those that are empty or nested."""
    tags = {}
    for key, value in properties.items():
        if isinstance(value, bool):
            tags[key] = "yes" if value else "no"
        elif isinstance(value, int | float) and value == value:  # NaN is a table's empty cell
            tags[key] = str(value).removesuffix(".0")
        elif isinstance(value, str) and value.strip():
            tags[key] = well_formed(value.strip())
    return tags


def name_of(tags: Mapping[str, str]) -> str:
    """Return the name to show, or "" for something that has none."""
    for key in _NAME_KEYS:
        if key in tags:
            return tags[key]
    return ""


def is_building(tags: Mapping[str, str]) -> bool:
    """Tell whether this is a building or a part of one."""
    return tags.get("building", "no") != "no" or tags.get("building:part", "no") != "no"


def is_ground_cover(tags: Mapping[str, str]) -> bool:
    """Tell whether this says what fills a piece of ground, such as a park, a lake or a campus."""
    return not is_building(tags) and "boundary" not in tags and is_area(tags, closed=False)


def is_area(tags: Mapping[str, str], *, closed: bool) -> bool:
    """Tell whether a way is the outline of an area, as against a line."""
    if is_building(tags):
        return True
    if tags.get("area") == "no":
        return False
    if "landuse" in tags or not _AREA_TAGS.isdisjoint(tags.items()):
        return True
    if not closed:
        return False
    if not tags.keys().isdisjoint({"amenity", "leisure", "shop", "tourism"}) and "highway" not in tags:
        return True  # a fence or wall tagged on the outline of what it encloses
    is_line = any(key in tags and tags[key] not in areas for key, areas in _LINE_KEYS.items())
    return not is_line and _LINE_TAGS.isdisjoint(tags.items())


def is_area_relation(tags: Mapping[str, str]) -> bool:
    """Tell whether a relation outlines a piece of ground. Cities, counties and postcodes do not count."""
    if tags.get("type") not in ("multipolygon", "boundary") or len(tags) == 1:
        return False
    return is_area(tags, closed=False) or not ("boundary" in tags or tags["type"] == "boundary")


def is_place(tags: Mapping[str, str]) -> bool:
    """Tell whether a person might refer to this."""
    if tags.get("boundary") == "administrative" and len(KIND_KEYS.intersection(tags)) == 1:
        return False  # a stretch of some district's border
    return not (KIND_KEYS.isdisjoint(tags) and _ADDRESS_KEYS.isdisjoint(tags)) or bool(name_of(tags))


def restricts_passage(tags: Mapping[str, str]) -> bool:
    """Tell whether a node on a way may stop a ground robot."""
    return not _ACCESS_KEYS.isdisjoint(tags) or tags.get("highway") in IMPASSABLE_NODES
