"""Rows of a table of places: what a phrase has been narrowed down to so far."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from waysay.landmarks.place import Place, Places
from waysay.landmarks.resolver.kinds import all_kinds
from waysay.landmarks.resolver.words import plural


@dataclass(frozen=True)
class Match:
    """A place, and how well a phrase fits it, from 0 to 1."""

    place: Place
    score: float


@dataclass(frozen=True, eq=False)
class Selection:
    """Places, best first.

    `noun` is the kind asked for, if one was. `rivals` are distinct places of which only one is meant.
    `is_loose` says that some words of the phrase were passed over.
    """

    table: Places
    rows: np.ndarray
    scores: np.ndarray
    noun: str = ""
    rivals: bool = False
    is_named: bool = False
    is_loose: bool = False
    remark: str = ""

    @classmethod
    def of(cls, place: Place, score: float) -> Self:
        """Select one place that is in no table."""
        return cls(Places.of([place]), np.array([0]), np.array([score]), is_named=True)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_one_street(self) -> bool:
        """Whether these are named stretches of road, which the map holds apart where they do not join."""
        return self.is_named and all(
            "highway" in place.tags and getattr(place.geometry, "length", 0) > 0
            for place in (self.table[row] for row in self.rows.tolist())
        )

    def keep(self, which: Any) -> Self:
        """Keep some of the places, by mask or by positions."""
        return replace(self, rows=self.rows[which], scores=self.scores[which])

    def joined(self, other: "Selection") -> Self:
        """Add the places of another selection from the same table."""
        other = other.keep(~np.isin(other.rows, self.rows))
        return replace(
            self, rows=np.append(self.rows, other.rows), scores=np.append(self.scores, other.scores)
        )

    def matches(self, limit: int | None = None) -> list[Match]:
        """Build the places."""
        pairs = zip(self.rows[:limit].tolist(), self.scores[:limit].tolist(), strict=True)
        return [Match(self.table[row], round(score, 3)) for row, score in pairs]

    def describe(self, *, each: bool = False) -> str:
        """Say what is selected: "Kluuvin Apteekki (pharmacy)", "any of 12 parks"."""
        places = [match.place for match in self.matches(200)]
        name, count = Counter(place.tags.get("name:en", place.name) for place in places).most_common(1)[0]
        labels = {self.noun} if self.noun else {all_kinds().label(place) for place in places}
        label = labels.pop() if len(labels) == 1 else ""
        some = f"{'each' if each else 'any'} of {len(self):,}"
        if len(self) == 1 or (self.is_one_street and count == len(self)):
            text = describe_place(places[0], self.noun)
        elif self.is_named and name and count > len(places) / 2:
            text = f"{some} {plural(label or 'place')} named {name}"
        elif self.is_named and len(self) <= 3:
            text = (" and " if each else " or ").join(map(describe_place, places))
        else:
            text = f"{some} {plural(label or 'place')}"
        return f"{text} {self.remark}".strip()


def describe_place(place: Place, noun: str = "") -> str:
    """Name a place for a person: by its name and kind, or else its address."""
    label = all_kinds().label(place)
    english = place.tags.get("name:en")
    address = " ".join(place.tags.get(f"addr:{key}", "") for key in ("housenumber", "street")).strip()
    name = english or place.name or (address if "addr:housenumber" in place.tags else "")
    if not name:
        return f"the unnamed {noun or label or 'place'}"
    return f"{name} ({label})" if label else name
