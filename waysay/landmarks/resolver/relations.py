"""A whole phrase from its pieces: each a position, a taught place or the map's, and how they relate."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import Ambiguous, BadInput, NotFound
from waysay.landmarks.map import Map
from waysay.landmarks.place import Place
from waysay.landmarks.position import Position
from waysay.landmarks.resolver import geometry
from waysay.landmarks.resolver.grammar import (
    Relation,
    alternatives,
    aside,
    is_open_ground,
    purpose,
    relations,
    whole_of,
    without_article,
)
from waysay.landmarks.resolver.rules.finder import Finder
from waysay.landmarks.resolver.selection import Selection, ambiguous
from waysay.landmarks.resolver.words import ARTICLES, COMMANDING, STREET_TYPES, fold, stems

_DEEPEST, _MOST_READINGS, _MOST_ANCHORS = 3, 5, 2000
_PLACING = {"on", "in", "at", "by", "along", "inside", "within", "near", "of"}
# "The cafe near the bank" may be near any bank. Other relations need to settle on one.
_OF_ANY_ANCHOR = {"near", "next to", "opposite", "within", "on", "in"}
_NAME_AS_SAID = 0.95


@dataclass(frozen=True)
class Lookup:
    """`generous` keeps every place that could be meant, and `every` all those that a relation fits.

    `chosen` are the ids that the user has picked from among rivals.
    """

    city: Map
    finder: Finder
    taught: Finder | None
    origin: Position | None = None
    generous: bool = False
    every: bool = False
    chosen: tuple[str, ...] = ()
    depth: int = 0

    def select(self, text: str) -> Selection | None:
        """Return what a text means, or None. Raises a refusal if it names real places that do not relate."""
        found = self._select(text)
        if found and found.rivals:
            picked = found.keep(np.array([place.id in self.chosen for place in found.places]))
            return replace(picked, rivals=False) if picked else found
        return found

    def _select(self, text: str) -> Selection | None:
        plain = self.plain(text)
        if not (plain and plain.scores[0] > _NAME_AS_SAID) and (either := self._any_of_kinds(text)):
            return either
        if plain and plain.is_named and self._is_all_name(text, plain):
            return plain
        text = without_article(text)
        if (whole := whole_of(text)) and (found := self.select(whole)):
            return replace(found, remark=f"(any part of it) {found.remark}")
        refusal = None
        # With no coordinates, tags are all that can place a thing.
        if self.depth < _DEEPEST and (self.city.has_coordinates or not plain):
            for relation in islice(relations(text), _MOST_READINGS):
                try:
                    if related := self._relate(relation, text, plain):
                        return related
                except (NotFound, Ambiguous) as error:
                    refusal = refusal or error
        if plain and not (refusal and plain.remark):
            return plain
        if refusal:
            raise refusal
        if (wanted := purpose(text)) and wanted != text:
            listed = self.plain(wanted)
            if listed and not listed.is_named:
                return listed
            return self.finder.guess(wanted, generous=self.generous, is_wanted=True)
        return (
            self._run_together(text)
            or self._unrated(text)
            or self._with_aside(text)
            or self.finder.guess(text, generous=self.generous, is_wanted=False)
        )

    def plain(self, text: str) -> Selection | None:
        """Return what a text means if it is read as holding no relation."""
        if self.city.has_coordinates and (position := _position(text)):
            return self._spot(shapely.Point(self.city.projection.to_xy(position)), str(position), 1.0)
        bare = without_article(text)
        if not fold(bare):
            return None
        is_name = bare != text and fold(text)[0] not in ARTICLES
        is_name = is_name and any(
            each.sound and each.name.said.all() for each in self.finder.read(text).named
        )
        found = self.finder.find(text if is_name else bare, generous=self.generous)  # as "My Thai" is
        taught = self.taught.find_name(bare, generous=self.generous) if self.taught else None
        if not (taught and found):
            return taught or found
        to_beat = min(found.scores[0], _NAME_AS_SAID) if found.is_named else _NAME_AS_SAID
        best, other = (taught, found) if taught.scores[0] >= to_beat else (found, taught)
        if self.generous and not found.is_loose:
            # Teaching a "school" must not take the map's schools out of "avoid the schools".
            return replace(best.joined(other), noun=found.noun, is_named=found.is_named)
        return best

    def _is_all_name(self, text: str, plain: Selection) -> bool:
        """Whether any "on" or "by" in a text belongs to the name, as in "Players by the Sea"."""
        if plain.table is not self.finder.places:
            return plain.scores[0] >= _NAME_AS_SAID
        for readings in map(self.finder.read, (text, without_article(text))):
            for each in readings.named:
                if each.row == plain.rows[0] and not each.loose:
                    rest = readings.phrase.stems_at(each.name.said == 0)
                    if _PLACING.isdisjoint(rest):
                        return True
        return False

    def _relate(self, relation: Relation, text: str, by_tags: Selection | None) -> Selection | None:
        if is_open_ground(relation.subject):
            raise NotFound(f'"{text}" has no clear edge. Name the place itself, and any distance to keep.')
        inner = replace(self, depth=self.depth + 1)
        subject = inner.select(relation.subject) if relation.subject else None
        if relation.subject and not subject:
            return None
        if subject and relation.anchors and not self.city.has_coordinates:
            # A stop "near the hospital" may well have the hospital in its name.
            worded = self.plain(" ".join([relation.subject, "at", *relation.anchors]))
            if worded and worded.table is subject.table and worded.rows[0] in subject.rows:
                return worded
        anchors = [inner._anchor(anchor, relation) for anchor in relation.anchors]
        found = [anchor for anchor in anchors if anchor]
        if not self.city.has_coordinates:
            return _unplaced(subject, relation, len(found) == len(anchors), text)
        if len(found) < len(anchors):
            missing = next(said for said, anchor in zip(relation.anchors, anchors, strict=True) if not anchor)
            raise NotFound(f'"{without_article(missing)}" is not on this map, so "{text}" cannot be placed.')
        if subject is None:
            return self._bare_spot(relation, self._single(found, relation.anchors), text)
        if narrowed := self._narrow(subject, relation, found, by_tags):
            return replace(narrowed, rivals=narrowed.rivals and len(narrowed) > 1)
        alone = f'"{relation.subject}" alone would be {subject.describe()}'
        raise NotFound(f'Nothing on this map fits "{text}", though {alone}.')

    def _bare_spot(self, relation: Relation, anchors: Sequence[Selection], text: str) -> Selection:
        # Naming the anchors in full lets the readback show which bank "north of the bank" was taken from.
        for said, anchor in zip(relation.anchors, anchors, strict=True):
            text = text.replace(said, anchor.describe())
        score = min((float(anchor.scores[0]) for anchor in anchors), default=1.0)
        return self._spot(geometry.spot(relation, self._shapes(anchors), whole=self.generous), text, score)

    def _narrow(
        self, subject: Selection, relation: Relation, anchors: Sequence[Selection], by_tags: Selection | None
    ) -> Selection:
        for anchor in anchors:
            if anchor.table is subject.table and len(anchor) < len(subject):
                subject = subject.keep(~np.isin(subject.rows, anchor.rows))
        if not subject:
            return subject
        if relation.word not in _OF_ANY_ANCHOR:
            anchors = self._single(anchors, relation.anchors)
        if any(len(anchor) > _MOST_ANCHORS for anchor in anchors):
            raise NotFound(f'"{relation.anchors[0]}" is too many places to find another by. Name one.')
        shapes, every = self._shapes(anchors), self.every or self.generous
        narrowed = geometry.narrow(subject, relation, shapes, every=every)
        if relation.word == "opposite" and not self.generous and (streets := self.finder.find("street")):
            across = geometry.across_a_street(subject, shapes[0], streets)
            return geometry.narrow(across, relation, shapes, every=every) or narrowed
        if relation.word in ("on", "in") and by_tags and by_tags.table is subject.table:
            addressed = by_tags.keep(np.isin(by_tags.rows, subject.rows))
            return self._with_addresses(narrowed, addressed) if addressed else narrowed
        return narrowed

    def _with_addresses(self, near: Selection, by_tags: Selection) -> Selection:
        """Trust addresses, and add the places by the street that have none."""
        extra = near.keep(near.lacking("addr:street") | self.generous)
        return replace(by_tags.joined(extra), noun=near.noun)

    def _anchor(self, text: str, relation: Relation) -> Selection | None:
        is_street = relation.word in ("on", "at the corner of")
        street = self.finder.street(without_article(text)) if is_street else None
        return street or replace(self, generous=False, every=False).select(text)

    def _single(self, anchors: Sequence[Selection], said: Sequence[str]) -> list[Selection]:
        """Make each anchor one place: of several banks, the one nearest the other anchor or the vehicle."""
        single = list(anchors)
        for at, anchor in enumerate(anchors):
            if anchor.rivals:
                raise ambiguous(without_article(said[at]), anchor)
            if len(anchor) > 1 and not anchor.is_one_street:
                other = next((each for each in single if len(each) == 1), None)
                single[at] = geometry.nearest_one(anchor, geometry.shape_of(other) if other else self._here())
        return single

    def _shapes(self, anchors: Sequence[Selection]) -> list[BaseGeometry]:
        return [geometry.shape_of(anchor) for anchor in anchors] or [self._here()]

    def _here(self) -> BaseGeometry:
        if self.origin is None:
            return self.city.area.centroid
        return shapely.Point(self.city.projection.to_xy(self.origin))

    def _spot(self, shape: BaseGeometry, text: str, score: float) -> Selection:
        if shape.is_empty:
            raise NotFound(f'There is no such spot as "{text}".')
        shape = shape.intersection(self.city.area)
        if shape.is_empty:
            raise NotFound(f'"{text}" is not within this map.')
        point = shape.representative_point()
        kind = "point" if shape.geom_type == "Point" else "area"
        place = Place(f"{kind}/{self.city.projection.to_position(point.x, point.y)}", text, {}, shape)
        return Selection.of(place, score)

    def _any_of_kinds(self, text: str) -> Selection | None:
        """Read "pub or bar" as either and, when they are to be avoided, "pubs and bars" as both."""
        items = [without_article(item) for item in alternatives(text)]
        if len(items) < 2 or not (self.generous or " or " in text):
            return None
        if not all(fold(item) and self.finder.read(item).phrase.kind for item in items):
            return None
        found = [each for item in items if (each := self.plain(item))]
        return replace(functools.reduce(Selection.joined, found), noun="") if found else None

    def _unrated(self, text: str) -> Selection | None:
        """Few hotels have their stars mapped, so "4-star hotel" may be any that has none."""
        rated = re.fullmatch(r"(?:[1-7]|one|two|three|four|five)[ -]stars? (.+)", text, re.I)
        if not rated or not (found := self.plain(rated[1])):
            return None
        found = found.keep(found.lacking("stars"))
        return replace(found, remark="(its stars are not mapped)") if found else None

    def _with_aside(self, text: str) -> Selection | None:
        """Read "Aspire, a famous work in steel" as its name, if the rest is neither a place nor an order."""
        parts = aside(text)
        found = self.select(parts[0]) if parts and COMMANDING.isdisjoint(stems(parts[1])) else None
        if not parts or not found or not found.is_named or found.remark:
            return None
        if other := self.plain(parts[1]):
            return found if other.table is found.table and found.rows[0] in other.rows else None
        return replace(found, remark=f'(ignoring "{parts[1]}")')

    def _run_together(self, text: str) -> Selection | None:
        """Read "Starbucks Thayer Street" as if it had its "on"."""
        for subject, street in _street_cuts(text) if self.depth == 0 else ():
            is_street = not self.city.has_coordinates or self.finder.street(street)
            if is_street and (found := self._relate(Relation("on", subject, (street,)), text, None)):
                return found
        return None


def _unplaced(subject: Selection | None, relation: Relation, anchored: bool, text: str) -> Selection | None:
    """On a map with no coordinates, keep the subject, and say that the relation went unchecked."""
    if subject is None:
        raise NotFound(f'This map has no coordinates, so "{text}" cannot be placed.')
    if not anchored and not subject.is_named:
        return None
    if relation.word == "on":
        unaddressed = subject.keep(subject.lacking("addr:street"))
        subject = unaddressed if unaddressed or not subject.is_named else subject
    return replace(subject, remark="(the map has no coordinates to check where)") if subject else None


def _position(text: str) -> Position | None:
    try:
        return Position.parse(text) if "." in text else None  # "7 11" is a shop
    except BadInput as error:
        raise NotFound(str(error)) from error


def _street_cuts(text: str) -> Iterator[tuple[str, str]]:
    words = text.split()
    for cut in range(1, len(words)):
        before, after = " ".join(words[:cut]), " ".join(words[cut:])
        for subject, street in ((before, after), (after, before)):
            if len(stems(street)) > 1 and stems(street)[-1] in STREET_TYPES:
                yield subject, street
