"""Everything that can be said of a table of places, as flat arrays that load in milliseconds.

Name keys follow https://wiki.openstreetmap.org/wiki/Names, and address keys the wiki's Key:addr page.
"""

import functools
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain, compress
from pathlib import Path

import jellyfish
import numpy as np

from waysay.landmarks.cache import Arrays
from waysay.landmarks.place import Place
from waysay.landmarks.resolver.encoder import Encoder
from waysay.landmarks.resolver.kinds import CERTAIN, KIND_KEYS, STAND_IN, Kind, all_kinds
from waysay.landmarks.resolver.words import COMMON, LINKING, VAGUE, fold, stem, stems

LINKING_WEIGHT, VAGUE_WEIGHT, COMMON_WEIGHT = 0.04, 0.15, 0.4
MINOR_STANDING = 0.3


class Role(IntEnum):
    """The part that a text plays. Roles up to INITIALS name a place. The rest only describe it."""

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
_SHORTENED = {Role.NAME, Role.ALIAS, Role.BRAND, Role.OPERATOR}


class _Lists:
    """A list of lists, in two arrays."""

    def __init__(self, arrays: Mapping[str, np.ndarray], name: str):
        self.items, self.starts = arrays[name], arrays[f"{name}_starts"]

    def __getitem__(self, row: int) -> np.ndarray:
        return self.items[self.starts[row] : self.starts[row + 1]]


class Index:
    """Words lead to the distinct texts that hold them, and texts and kinds to rows of places."""

    def __init__(self, arrays: Arrays):
        self.words = _unpack(arrays["words"])
        self.word_ids = {word: number for number, word in enumerate(self.words)}
        self.sounds = _unpack(arrays["sounds"])
        self.weights = arrays["weights"]
        self.texts = _unpack(arrays["texts"])
        self.text_weights, self.is_name = arrays["text_weights"], arrays["is_name"]
        self.text_words, self.word_texts = _Lists(arrays, "text_words"), _Lists(arrays, "word_texts")
        self.text_uses = _Lists(arrays, "text_uses")
        self.is_detail = arrays["is_detail"]
        self.main_kinds, self.standing = arrays["main_kinds"], arrays["standing"]
        self._members = _Lists(arrays, "members")
        self._kinds = list(all_kinds().by_label.values())
        self._kind_ids = {kind: number for number, kind in enumerate(self._kinds)}
        self._family_rows: dict[str, np.ndarray] = {}

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """Every name, folded."""
        return frozenset(compress(self.texts, self.is_name.tolist()))

    def members(self, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of a kind's places, in order, and how sure each is."""
        rows, percent = self._members[self._kind_ids[kind]].T
        return rows, percent / 100

    def family(self, row: int) -> str:
        """Return the family of a place's first kind, or "" if it has none."""
        return self._kinds[self.main_kinds[row]].family if self.main_kinds[row] >= 0 else ""

    def has_kind(self, row: int) -> bool:
        """Whether the table knows a place as more than a building."""
        return self.main_kinds[row] >= 0 and self._kinds[self.main_kinds[row]].label != "building"

    def family_rows(self, family: str) -> np.ndarray:
        """Return the rows of every place of a family's kinds, in order."""
        if family not in self._family_rows:
            parts = [self.members(kind) for kind in self._kinds if kind.family == family]
            self._family_rows[family] = self.union(rows[sureness > STAND_IN] for rows, sureness in parts)
        return self._family_rows[family]

    def union(self, lists: Iterable[np.ndarray]) -> np.ndarray:
        """Return the rows that are in any of some lists, in order."""
        is_listed = np.zeros(len(self.standing), dtype=bool)
        for rows in lists:
            is_listed[rows] = True
        return np.flatnonzero(is_listed)

    def weight(self, word: str) -> float:
        """Return how much a stem tells, from nearly 0 for "of" to 1 for a word that one name has."""
        return float(self.weights[self.word_ids[word]]) if word in self.word_ids else _weight(word, 1)


@functools.cache
def index_version() -> str:
    """Digest the code and table that an index is built with, so that a stale one is never read."""
    files = ("index.py", "kinds.py", "kinds.txt", "words.py")
    return hashlib.sha256(b"".join(Path(__file__).with_name(f).read_bytes() for f in files)).hexdigest()[:12]


def build_index(places: Iterable[Place]) -> Arrays:
    """Index places by their texts and kinds."""
    kinds = all_kinds()
    kind_ids = {kind: number for number, kind in enumerate(kinds.by_label.values())}
    # Rows alternate with their roles in `uses`, and with their sureness in `members`.
    uses: dict[tuple[str, ...], list[int]] = defaultdict(list)
    members: dict[Kind, list[int]] = {kind: [] for kind in kind_ids}
    main_kinds, standing = [], []
    for row, place in enumerate(places):
        found = kinds.tagged(place.tags)
        main = next((kind for kind, sureness in found.items() if sureness == CERTAIN), None)
        family = main.family if main else ""
        main_kinds.append(kind_ids[main] if main else -1)
        standing.append(_standing(place, family))
        texts = list(texts_of(place))
        names = {text for role, text in texts if role <= Role.ALIAS}
        for kind, sureness in [each for name in names for each in kinds.named(stems(name), found)]:
            found[kind] = max(sureness, found.get(kind, 0))
        for kind, sureness in found.items():
            members[kind] += row, round(100 * sureness)
        texts += [(max(r, Role.INITIALS), _initials(r, text, family)) for r, text in texts if r in _SHORTENED]
        seen = set()
        for role, text in sorted(texts):
            key = (fold(text), role if role > Role.INITIALS else Role.NAME)
            if key[0] and key not in seen:
                seen.add(key)
                uses[key[0]] += row, role

    word_ids: dict[str, int] = {}
    text_words = [[word_ids.setdefault(stem(word), len(word_ids)) for word in text] for text in uses]
    word_texts: list[list[int]] = [[] for _ in word_ids]
    for text_id, ids in enumerate(text_words):
        for word_id in set(ids):
            word_texts[word_id].append(text_id)
    roles = [set(each[1::2]) for each in uses.values()]
    weights = [
        _weight(word, sum(Role.NAME in roles[text] for text in texts))
        for word, texts in zip(word_ids, word_texts, strict=True)
    ]
    return {
        "words": _pack(word_ids),
        "sounds": _pack(jellyfish.metaphone(word) for word in word_ids),
        "weights": np.array(weights),
        "texts": _pack(" ".join(text) for text in uses),
        "text_weights": np.array([sum(weights[word] for word in ids) for ids in text_words]),
        "is_name": np.array([min(each) <= Role.INITIALS for each in roles], dtype=bool),
        "is_detail": np.array([max(each) > Role.INITIALS for each in roles], dtype=bool),
        "main_kinds": np.array(main_kinds, dtype=np.int16),
        "standing": np.array(standing),
        **_pack_lists("text_words", text_words),
        **_pack_lists("word_texts", word_texts),
        **_pack_lists("text_uses", list(uses.values()), width=2),
        **_pack_lists("members", list(members.values()), width=2),
    }


def build_vectors(places: Iterable[Place], encoder: Encoder) -> Arrays:
    """Embed each distinct text that the named places read as."""
    texts = {
        row: f"{place.tags.get('name:en', place.name)}, {all_kinds().label(place)}".strip(", ")
        for row, place in enumerate(places)
        if place.name
    }
    distinct, text_ids = np.unique([*texts.values()] or [""], return_inverse=True)
    vectors = encoder.embed(distinct.tolist()).astype(np.float16)
    return {"rows": np.array([*texts], dtype=int), "text_ids": text_ids[: len(texts)], "vectors": vectors}


def texts_of(place: Place) -> Iterator[tuple[Role, str]]:
    """Yield what might be said of a place, apart from the kinds that the table gives it."""
    if place.name:
        yield Role.NAME, place.name
    for key, value in place.tags.items():
        yield from _read_tag(key, value)
        if place.name:
            yield from _read_key(key, value)


def _initials(role: Role, text: str, family: str) -> str:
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


def _weight(word: str, names_with_it: int) -> float:
    if word in LINKING:
        return LINKING_WEIGHT
    if word in VAGUE:
        return VAGUE_WEIGHT
    if word in COMMON or (word,) in all_kinds().by_wording or (len(word) == 1 and word.isalpha()):
        return COMMON_WEIGHT
    return max(0.5, 1 - 0.15 * float(np.log(max(names_with_it, 1))))


def _standing(place: Place, family: str) -> float:
    """Rank places of one name: the square or the museum before the bus stop that is named after it."""
    is_part = "entrance" in place.tags or ("building:part" in place.tags and "building" not in place.tags)
    if family in ("stop", "fixture") or is_part:
        return 0.0
    if family in ("", "parking"):
        return MINOR_STANDING
    return (0.6 if family in ("broad", "area") else 0.8) + 0.2 * ("wikidata" in place.tags)


def _pack(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), dtype=np.uint8)


def _unpack(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def _pack_lists(name: str, lists: Sequence[list[int]], *, width: int = 1) -> Arrays:
    items = np.fromiter(chain.from_iterable(lists), dtype=np.int32)
    starts = np.cumsum([0, *map(len, lists)]) // width
    return {name: items.reshape(-1, width) if width > 1 else items, f"{name}_starts": starts}
