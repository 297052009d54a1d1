"""Which ways and barriers a small wheeled robot may use: those open to a pedestrian in a wheelchair.

See https://wiki.openstreetmap.org/wiki/Key:highway, /wiki/Key:access and /wiki/Key:barrier.
"""

from collections.abc import Mapping

from waysay.landmarks.reading.tags import IMPASSABLE_NODES

_PATHS = {"footway", "path", "pedestrian", "cycleway", "track", "living_street", "service"}
_ROADS = {"residential", "unclassified", "road", "tertiary", "secondary", "primary"}
_ONLY_IF_TAGGED = {"trunk", "bridleway"}
_ALLOWED = {"yes", "designated", "permissive", "destination", "customers", "public", "official"}
_SIDEWALKS = {"both", "left", "right", "yes"}
_TOO_ROUGH = {"very_bad", "horrible", "very_horrible", "impassable"}
_OPEN_BARRIERS = {
    *("no", "entrance", "bollard", "block", "planter", "kerb", "cycle_barrier", "lift_gate"),
    *("height_restrictor", "toll_booth", "bus_trap", "sally_port"),
}
_GATES = {"gate", "swing_gate", "sliding_gate", "wicket_gate", "bump_gate"}


def may_use(tags: Mapping[str, str]) -> bool:
    """Tell whether the robot may travel along a way."""
    highway = tags.get("highway", "").removesuffix("_link")
    for_walkers = tags.get("foot") in _ALLOWED or tags.get("sidewalk") in _SIDEWALKS
    in_road_tunnel = highway in _ROADS and tags.get("tunnel") == "yes"
    return (
        highway in _PATHS | _ROADS | _ONLY_IF_TAGGED
        and (for_walkers or not (highway in _ONLY_IF_TAGGED or in_road_tunnel))
        and _is_permitted(tags)
        and all(tags.get(key, "no") == "no" for key in ("motorroad", "indoor", "conveying", "ford"))
        and tags.get("smoothness") not in _TOO_ROUGH
        and tags.get("sac_scale", "hiking") in ("hiking", "strolling")
    )


def may_pass(tags: Mapping[str, str]) -> bool:
    """Tell whether the robot can get past a node. A gate counts as shut unless it is tagged as open."""
    barrier = tags.get("barrier", "no")
    open_gate = barrier in _GATES and tags.get("foot", tags.get("access")) in _ALLOWED
    return (
        (barrier in _OPEN_BARRIERS or open_gate)
        and _is_permitted(tags)
        and tags.get("locked") != "yes"
        and tags.get("kerb") != "raised"
        and tags.get("ford", "no") == "no"
        and tags.get("highway") not in IMPASSABLE_NODES
    )


def _is_permitted(tags: Mapping[str, str]) -> bool:
    return tags.get("foot", tags.get("access", "yes")) in _ALLOWED and tags.get("wheelchair") != "no"
