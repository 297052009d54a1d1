"""Rows of a table of places: what a phrase has been narrowed down to so far."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from waysay.landmarks.place import Place, Places
from waysay.landmarks.resolver.kinds import all_kinds


@dataclass(frozen=True)
class Match:
    """A place, and how well a phrase fits it, from 0 to 1."""

    place: Place
    score: float


@dataclass(frozen=True, eq=False)
class Selection:
    """Places, best first.

    `noun` is the kind asked for, if one was. `rivals` are distinct places of which only one is meant.
    """

    table: Places
    rows: np.ndarray
    scores: np.ndarray
    noun: str = ""
    rivals: bool = False
    is_named: bool = False
    remark: str = ""

    @classmethod
    def of(cls, place: Place, score: float) -> Self:
        """Select one place that is in no table."""
        return cls(Places.of([place]), np.array([0]), np.array([score]), is_named=True)

    def __len__(self) -> int:
        return len(self.rows)

    def keep(self, which: Any) -> Self:
        """Keep some of the places, by mask or by positions."""
        return replace(self, rows=self.rows[which], scores=self.scores[which])

    def matches(self, limit: int | None = None) -> list[Match]:
        """Build the places."""
        pairs = zip(self.rows[:limit].tolist(), self.scores[:limit].tolist(), strict=True)
        return [Match(self.table[row], round(score, 3)) for row, score in pairs]

    def describe(self, *, each: bool = False) -> str:
        """Say what is selected: "Kluuvin Apteekki (pharmacy)", "any of 12 parks"."""
        places = [match.place for match in self.matches(200)]
        names = {place.name for place in places}
        if len(self) == 1:
            text = describe_place(places[0], self.noun)
        else:
            label = self.noun or Counter(all_kinds().label(p.tags) for p in places).most_common(1)[0][0]
            if self.is_named and len(names) == 1:
                things = f"places named {names.pop()}"
            elif self.is_named and len(self) <= 3:
                things = f"places ({', '.join(describe_place(place) for place in places)})"
            else:
                things = _plural(label or "place")
            text = f"{'each' if each else 'any'} of {len(self):,} {things}"
        return f"{text} {self.remark}".strip()


def describe_place(place: Place, noun: str = "") -> str:
    """Name a place for a person: by its name and kind, or else its address."""
    label = all_kinds().label(place.tags)
    english = place.tags.get("name:en")
    address = " ".join(place.tags.get(f"addr:{key}", "") for key in ("housenumber", "street")).strip()
    name = english or place.name or (address if "addr:housenumber" in place.tags else "")
    if not name:
        return f"the unnamed {noun or label or 'place'}"
    return f"{name} ({label})" if label else name


def _plural(noun: str) -> str:
    head, *rest = noun.replace(" of ", "| of ").replace(" to ", "| to ").split("|")
    if head.endswith(("ch", "sh", "ss", "x")):
        head += "es"
    elif head.endswith("y") and head[-2:-1] not in "aeiou":
        head = f"{head[:-1]}ies"
    elif not head.endswith("s"):
        head += "s"
    return "".join([head, *rest])
