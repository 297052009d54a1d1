"""The texts that a place goes by, each with the part that it plays.

Name keys follow https://wiki.openstreetmap.org/wiki/Names, and address keys the wiki's Key:addr page.
"""

import functools
import re
from collections.abc import Iterator
from enum import IntEnum

from waysay.landmarks.place import Place
from waysay.landmarks.resolver.kinds import KIND_KEYS, all_kinds
from waysay.landmarks.resolver.words import LINKING, fold, stem, stems


class Role(IntEnum):
    """Roles up to INITIALS name a place. The rest only describe it."""

    NAME = 0
    ALIAS = 1
    BRAND = 2
    RARE_NAME = 3
    INITIALS = 4
    TYPE = 5
    DETAIL = 6
    STREET = 7
    NUMBER = 8
    LOCALITY = 9
    OPERATOR = 10
    KEY = 11


_ROLES = {
    r"(name|(alt|short|official|loc|int|nat|reg|full)_name|nickname)(:en|_\d)?": Role.ALIAS,
    r"brand(:en)?": Role.BRAND,
    r"(\w+_)?name(:[\w-]{2,7})?|(bridge|building|tunnel):name|addr:housename|brand:\w\w": Role.RARE_NAME,
    r"operator|network|owner": Role.OPERATOR,
    r"addr:(street|place)": Role.STREET,
    r"addr:(housenumber|unit)": Role.NUMBER,
    r"addr:(city|state|province|country|county|suburb|district|postcode|zip)|gnis:county_name": Role.LOCALITY,
}
_UNSPOKEN = re.compile(
    r".*(wikidata|wikimedia|source|url|website|email|phone|fax|image|etymology|check_date|:id|_id|uuid).*"
    r"|(gnis|tiger|nycdoitt|contact|ref|name|lanes|turn|parking|maxspeed|seamark|survey|was):.*"
    r"|fixme|ele|height|roof:(?!shape|material).*|min_height|building:(height|part|min_level)|layer|area|type|created_by|attribution"
    r"|oneway|lanes|maxspeed|width|lit",
    re.IGNORECASE,
)
# How the value of a key, or a key whose value is "yes", is said.
_VALUE_WORDINGS = {
    "stars": ("{} star",),
    "building:levels": ("{} storey", "{} floor", "{} level"),
    "roof:shape": ("{} roof",),
    "roof:material": ("{} roof",),
    "addr:floor": ("{} floor",),
    "voltage": ("{} volt",),
    "delivery": ("delivery", "delivers"),
    "wheelchair": ("wheelchair accessible", "wheelchair access"),
    "takeaway": ("takeaway", "takeout"),
    "drive_through": ("drive through", "drive thru"),
    "internet_access": ("internet access", "wifi"),
    "fee": ("paid", "fee"),
}
_ALWAYS_OPEN = ("24/7", "open 24/7", "24 hour", "open 24 hours")
_LONGEST_VALUE = 120
_KNOWN_BY_INITIALS = {"learning", "culture", "health", "civic"}


def texts_of(place: Place) -> Iterator[tuple[Role, str]]:
    """Yield what might be said of a place, apart from the kinds that the table gives it."""
    if place.name:
        yield Role.NAME, place.name
    for key, value in place.tags.items():
        yield from _read_tag(key, value)
        if place.name:
            yield from _read_key(key, value)


def initials(role: Role, text: str, family: str) -> str:
    """Return "nypl" for the New York Public Library. Few places go by their initials."""
    words = fold(text)
    if role <= Role.BRAND and len(words) == 3 and words[1] == "and":
        return f"{words[0][0]} and {words[2][0]}"
    if role != Role.OPERATOR and not (role <= Role.ALIAS and family in _KNOWN_BY_INITIALS):
        return ""
    if len(words) == 3 and words[2].isdigit():
        return f"{words[0][0]}{words[1][0]} {words[2]}"  # PS 33
    letters = "".join(word[0] for word in words if stem(word) not in LINKING)
    return letters if len(letters) >= 3 and letters.isalpha() else ""


@functools.lru_cache(maxsize=1 << 14)
def _read_tag(key: str, value: str) -> tuple[tuple[Role, str], ...]:
    role = _role(key)
    if role is None or len(value) > _LONGEST_VALUE:
        return ()
    if key.endswith("wikipedia"):
        return ((Role.RARE_NAME if key == "wikipedia" else role, re.sub(r"^\w+:|[(#,].*", "", value)),)
    if key == "opening_hours":
        return tuple((role, text) for text in _ALWAYS_OPEN) if value == "24/7" else ()
    if role == Role.DETAIL and value in ("yes", "no"):
        sayings = _VALUE_WORDINGS.get(key, (key.rpartition(":")[2],))
        return tuple((role, saying if value == "yes" else f"no {saying}") for saying in sayings)
    if key in KIND_KEYS and stems(value) not in all_kinds().by_wording and stem(value) not in LINKING:
        role = Role.TYPE
    sayings = _VALUE_WORDINGS.get(key, ("{}",))
    return tuple((role, saying.format(part)) for part in value.split(";") for saying in sayings)


def _read_key(key: str, value: str) -> Iterator[tuple[Role, str]]:
    """Yield what backs a name up but picks out nothing by itself: "amenity", "48 m tall"."""
    if key in ("height", "building:height"):
        yield from ((Role.KEY, f"{value.removesuffix(' m')} {unit}") for unit in ("m", "meters", "metres"))
        yield from ((Role.KEY, word) for word in ("height", "tall", "high"))
    elif value not in ("yes", "no") and _role(key) in (Role.DETAIL, Role.LOCALITY):
        yield Role.KEY, key.rpartition(":")[2]


@functools.cache
def _role(key: str) -> Role | None:
    role = next((role for pattern, role in _ROLES.items() if re.fullmatch(pattern, key)), None)
    return Role.DETAIL if role is None and not _UNSPOKEN.fullmatch(key) else role
