"""The places that a phrase has been narrowed down to, and how they read in a readback or a refusal."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from waysay.errors import Ambiguous, NotFound
from waysay.landmarks.place import Place, Places
from waysay.landmarks.resolver.kinds import all_kinds
from waysay.landmarks.resolver.words import plural

_WORTH_SUGGESTING = 0.5
_SUGGESTED, _ASKED_ABOUT, _SPELT_OUT = 3, 9, 4
_MOST_DESCRIBED = 200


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

    @cached_property
    def places(self) -> list[Place]:
        """The places themselves, which are built when first asked for."""
        return [self.table[row] for row in self.rows.tolist()]

    @property
    def is_one_street(self) -> bool:
        """Whether these are named stretches of road, which the map holds apart where they do not join."""
        return self.is_named and all(
            "highway" in place.tags and getattr(place.geometry, "length", 0) > 0 for place in self.places
        )

    def keep(self, which: Any) -> Self:
        """Keep some of the places, by mask or by positions."""
        return replace(self, rows=self.rows[which], scores=self.scores[which])

    def joined(self, other: "Selection") -> Self:
        """Add the places of another selection."""
        if other.table is not self.table:
            scores = dict(zip(self.places + other.places, [*self.scores, *other.scores], strict=True))
            rows = np.arange(len(scores))
            return replace(self, table=Places.of(scores), rows=rows, scores=np.array([*scores.values()]))
        other = other.keep(~np.isin(other.rows, self.rows))
        return replace(
            self, rows=np.append(self.rows, other.rows), scores=np.append(self.scores, other.scores)
        )

    def first(self, count: int) -> Self:
        """Keep no more than the best few."""
        return self if len(self) <= count else self.keep(slice(count))

    def lacking(self, key: str) -> np.ndarray:
        """Mark the places that have no such tag."""
        return np.array([key not in place.tags for place in self.places], dtype=bool)

    def matches(self) -> list[Match]:
        """Pair each place with its score."""
        return [Match(p, round(score, 3)) for p, score in zip(self.places, self.scores.tolist(), strict=True)]

    def describe(self, *, each: bool = False) -> str:
        """Say what is selected: "Kluuvin Apteekki (pharmacy)", "any of 12 parks"."""
        places = self.first(_MOST_DESCRIBED).places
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


def not_found(phrase: str, alike: Selection) -> NotFound:
    """Return the refusal for a phrase that fits nothing, given the places that are most like it."""
    candidates = _candidates(alike.keep(alike.scores >= _WORTH_SUGGESTING), _SUGGESTED)
    advice = "Check the name, or use a map that covers it."
    if candidates:
        advice = f"The closest is {candidates[0]['description']}. If you mean that, say its name."
    return NotFound(f'Nothing on this map fits "{phrase}". {advice}', phrase=phrase, candidates=candidates)


def ambiguous(phrase: str, rivals: Selection) -> Ambiguous:
    """Return the question to ask about distinct places that a phrase fits equally well."""
    candidates = _candidates(rivals, _ASKED_ABOUT)
    options = "; ".join(candidate["description"] for candidate in candidates[:_SPELT_OUT])
    more = f"; or {len(rivals) - _SPELT_OUT} more" if len(rivals) > _SPELT_OUT else ""
    message = f'"{phrase}" could be: {options}{more}. Say which.'
    return Ambiguous(message, phrase=phrase, candidates=candidates)


def _candidates(selection: Selection, limit: int) -> list[dict[str, Any]]:
    candidates = []
    for match in selection.first(limit).matches():
        place = match.place
        description = describe_place(place)
        if place.name and "addr:street" in place.tags:
            description += f" on {place.tags['addr:street']}"
        candidates.append(
            {"id": place.id, "name": place.name, "score": match.score, "description": description}
        )
    return candidates
