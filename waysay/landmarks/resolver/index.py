"""Everything that can be said of a table of places, as flat arrays that load in milliseconds."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from waysay.landmarks.cache import Arrays
from waysay.landmarks.place import Place
from waysay.landmarks.resolver.kinds import CERTAIN, STAND_IN, Kind, all_kinds
from waysay.landmarks.resolver.wording import Role, initials, texts_of
from waysay.landmarks.resolver.words import COMMON, LINKING, VAGUE, fold, stem, stems

LINKING_WEIGHT, VAGUE_WEIGHT, COMMON_WEIGHT = 0.04, 0.15, 0.4
MINOR_STANDING = 0.3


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
            rows = [rows[sureness > STAND_IN] for rows, sureness in parts]
            self._family_rows[family] = np.unique(np.concatenate(rows))
        return self._family_rows[family]

    def weight(self, word: str) -> float:
        """Return how much a stem tells, from nearly 0 for "of" to 1 for a word that one name has."""
        return float(self.weights[self.word_ids[word]]) if word in self.word_ids else _weight(word, 1)


@functools.cache
def index_version() -> str:
    """Digest the code and table that an index is built with, so that a stale one is never read."""
    files = ("index.py", "kinds.py", "kinds.txt", "wording.py", "words.py")
    return hashlib.sha256(b"".join(Path(__file__).with_name(f).read_bytes() for f in files)).hexdigest()[:12]


def build_index(places: Iterable[Place]) -> Arrays:
    """Index places by their texts and kinds."""
    import jellyfish

    kinds = all_kinds()
    kind_ids = {kind: number for number, kind in enumerate(kinds.by_label.values())}
    folded = functools.cache(fold)
    uses: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    members: dict[Kind, list[tuple[int, int]]] = {kind: [] for kind in kind_ids}
    main_kinds, standing = [], []
    for row, place in enumerate(places):
        found = kinds.tagged(place.tags)
        main = next((kind for kind, sureness in found.items() if sureness == CERTAIN), None)
        family = main.family if main else ""
        main_kinds.append(kind_ids[main] if main else -1)
        standing.append(_standing(place, family))
        texts = list(texts_of(place))
        names = [text for role, text in texts if role <= Role.ALIAS]
        for kind, sureness in [each for name in set(names) for each in kinds.named(stems(name), found)]:
            found[kind] = max(sureness, found.get(kind, 0))
        for kind, sureness in found.items():
            members[kind].append((row, round(100 * sureness)))
        texts += [(max(role, Role.INITIALS), initials(role, text, family)) for role, text in texts]
        seen = set()
        for role, text in sorted(texts):
            key = (folded(text), role if role > Role.INITIALS else Role.NAME)
            if key[0] and key not in seen:
                seen.add(key)
                uses[key[0]].append((row, int(role)))

    word_ids: dict[str, int] = {}
    text_words = [[word_ids.setdefault(stem(word), len(word_ids)) for word in text] for text in uses]
    word_texts: list[list[int]] = [[] for _ in word_ids]
    for text_id, ids in enumerate(text_words):
        for word_id in set(ids):
            word_texts[word_id].append(text_id)
    roles = [{role for _, role in each} for each in uses.values()]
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


def _pack_lists(name: str, lists: Sequence[Sequence], *, width: int = 1) -> Arrays:
    items = np.array([item for each in lists for item in each], dtype=np.int32)
    starts = np.cumsum([0, *map(len, lists)])
    return {name: items.reshape(-1, width) if width > 1 else items, f"{name}_starts": starts}
