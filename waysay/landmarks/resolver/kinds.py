"""Kinds of place: which tags make one, and which words ask for one. The table is kinds.txt."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from waysay.landmarks.place import Place
from waysay.landmarks.resolver.words import stems

TABLE = Path(__file__).with_name("kinds.txt")

# How surely a place is of a kind.
CERTAIN, LIKELY, STAND_IN = 1.0, 0.93, 0.85

# Keys whose value says what a thing is, even where the table has no row for it.
KIND_KEYS = (
    *("amenity", "shop", "tourism", "leisure", "craft", "office", "healthcare", "historic", "man_made"),
    *("natural", "railway", "highway", "waterway", "aeroway", "power", "place", "landuse", "building"),
)
_ADJECTIVES = {"residential", "commercial", "retail", "industrial"}
_LANDSCAPE = {"green", "water"}
_HEAD_ENDS = {"of", "at", "for", "on", "in", "by", "de", "di"}


@dataclass(frozen=True, eq=False)
class Kind:
    """One row of the table. `wordings` begin with the label."""

    label: str
    family: str
    wordings: tuple[str, ...]
    stand_ins: tuple[str, ...]
    settled_by_name: bool
    has_tags: bool


@dataclass(frozen=True)
class Mention:
    """Words `start` to `end` of a phrase or a name, which ask for any of some kinds."""

    start: int
    end: int
    kinds: tuple[Kind, ...]
    similarity: float = 1.0


@dataclass(frozen=True)
class _Rule:
    kind: Kind
    sureness: float
    conditions: tuple[str, ...]


class Kinds:
    """The table, indexed by tag and by wording."""

    def __init__(self) -> None:
        self.by_label: dict[str, Kind] = {}
        self.by_wording: dict[tuple[str, ...], tuple[Kind, ...]] = {}
        self._rules: dict[tuple[str, str], list[_Rule]] = defaultdict(list)
        self._keys: set[str] = set()
        family = ""
        for line in TABLE.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                family = line.strip("[]")
            elif line and not line.startswith("#"):
                self._add(family, *(column.strip() for column in line.split("|")))
        self.words = frozenset(word for wording in self.by_wording for word in wording)
        self._order = {kind: position for position, kind in enumerate(self.by_label.values())}
        self._tagged = functools.lru_cache(maxsize=4096)(self._apply_rules)

    def mentions(self, words: Sequence[str]) -> list[Mention]:
        """Return every run of stems that is a wording of a kind."""
        return [
            Mention(start, end, kinds)
            for start in range(len(words))
            for end in range(start + 1, min(start + 4, len(words)) + 1)
            if (kinds := self.by_wording.get(tuple(words[start:end])))
        ]

    def tagged(self, tags: Mapping[str, str]) -> dict[Kind, float]:
        """Return the kinds that tags give a place, each with its sureness, in the table's order."""
        return dict(self._tagged(frozenset((key, tags[key]) for key in self._keys.intersection(tags))))

    def named(self, name: Sequence[str], tagged: Mapping[Kind, float]) -> Iterator[tuple[Kind, float]]:
        """Yield the kinds that a name's stems suggest, given those that the place's tags give."""
        families = {kind.family for kind in tagged} - {"broad"}
        if "stop" in families:
            return
        head_end = next((i for i, word in enumerate(name) if i and word in _HEAD_ENDS), len(name))
        for mention in longest(self.mentions(name)):
            is_head = mention.end == head_end
            broader = [self.by_label[kind.stand_ins[0]] for kind in mention.kinds if not kind.has_tags]
            for kind in (*mention.kinds, *broader):
                if kind.family == "cuisine":
                    if "food" in families:
                        yield kind, CERTAIN
                elif kind.family in families and (is_head or mention.start == 0 or kind.family == "food"):
                    yield kind, CERTAIN if kind.settled_by_name and is_head else STAND_IN
                elif kind.family in _LANDSCAPE and tagged:
                    continue  # a block of flats called "Riverside Park" is no park
                elif is_head and not families & {"way", "area"}:
                    yield kind, STAND_IN if families else LIKELY

    def label(self, place: Place) -> str:
        """Say in a word or two what a place is, or return "" if its tags do not."""
        tags = place.tags
        found = self.tagged(tags)
        found |= {kind: CERTAIN for kind, sure in self.named(stems(place.name), found) if sure == CERTAIN}
        kinds = sorted((k for k in found if found[k] == CERTAIN and k.has_tags), key=self._order.__getitem__)
        if specific := [kind.label for kind in kinds if kind.family != "broad"]:
            return specific[0]
        for key in KIND_KEYS:
            value = tags.get(key, "yes").replace("_", " ")
            if value not in ("yes", "no"):
                noun = "area" if key == "landuse" else key
                return f"{value} {noun}" if key == "shop" or value in _ADJECTIVES else value
        return kinds[0].label if kinds else ""

    def _apply_rules(self, pairs: frozenset[tuple[str, str]]) -> list[tuple[Kind, float]]:
        tags, found = dict(pairs), dict[Kind, float]()
        for key in tags:
            for value in _values(tags, key):
                for rule in (*self._rules.get((key, value), ()), *self._rules.get((key, "*"), ())):
                    if all(_holds(condition, tags) for condition in rule.conditions):
                        found[rule.kind] = max(rule.sureness, found.get(rule.kind, 0))
        return sorted(found.items(), key=lambda item: self._order[item[0]])

    def _add(self, family: str, label: str, tags: str, words: str = "", stand_ins: str = "") -> None:
        wordings = [label, *(word for word in _items(words) if not word.startswith("*"))]
        if family == "cuisine":
            wordings += [f"{word} restaurant" for word in _items(words) if " " not in word]
        kind = Kind(label, family, tuple(wordings), _items(stand_ins), "named" in tags.split(), "=" in tags)
        self.by_label[label] = kind
        for wording in set(map(stems, wordings)):
            self.by_wording[wording] = (*self.by_wording.get(wording, ()), kind)
        for word in _items(words):
            if word.startswith("*"):
                self._add(family, word[1:], "named", stand_ins=", ".join([label, *kind.stand_ins[:1]]))
        for rule in set(tags.split()) - {"named"}:
            first, *conditions = rule.lstrip("?").split("+")
            key, values = first.split("=")
            self._keys.update([key], (each.lstrip("!").partition("=")[0] for each in conditions))
            for value in values.split("/"):
                sureness = LIKELY if rule.startswith("?") else CERTAIN
                self._rules[key, value].append(_Rule(kind, sureness, tuple(conditions)))


@functools.cache
def all_kinds() -> Kinds:
    """Return the table, read once."""
    return Kinds()


def longest(mentions: Sequence[Mention]) -> list[Mention]:
    """Drop each mention that lies inside a longer one: a car park is not a park."""
    return [
        mention
        for mention in mentions
        if not any(
            other.start <= mention.start
            and mention.end <= other.end
            and other.end - other.start > mention.end - mention.start
            for other in mentions
        )
    ]


def _items(column: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in column.split(",") if item.strip())


def _values(tags: Mapping[str, str], key: str) -> list[str]:
    return [value.strip() for value in tags.get(key, "no").lower().split(";") if value != "no"]


def _holds(condition: str, tags: Mapping[str, str]) -> bool:
    if condition.startswith("!"):
        return condition[1:] not in tags
    key, wanted = condition.split("=")
    return any(wanted in ("*", value) for value in _values(tags, key))
