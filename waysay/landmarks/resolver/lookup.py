"""One phrase on one map: taught places first, then the map's, then relations between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import Ambiguous, NotFound
from waysay.landmarks.map import Map
from waysay.landmarks.place import Place
from waysay.landmarks.position import Position
from waysay.landmarks.resolver import spatial
from waysay.landmarks.resolver.finder import Finder
from waysay.landmarks.resolver.grammar import Relation, aside, purpose, relations, whole_of, without_article
from waysay.landmarks.resolver.selection import Selection, describe_place
from waysay.landmarks.resolver.words import COMMANDING, STREET_TYPES, fold, stems

_DEEPEST = 3
_PLACING = {"on", "in", "at", "by", "along", "inside", "within", "near", "of"}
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
            picked = found.keep(np.array([match.place.id in self.chosen for match in found.matches()]))
            return replace(picked, rivals=False) if picked else found
        return found

    def _select(self, text: str) -> Selection | None:
        plain = self.plain(text)
        if plain and plain.is_named and self._is_all_name(text, plain):
            return plain
        text = without_article(text)
        if (whole := whole_of(text)) and (found := self.select(whole)):
            return replace(found, remark="(any part of it)")
        refusal = None
        # With no coordinates, tags are all that can place a thing.
        if self.depth < _DEEPEST and (self.city.has_coordinates or not plain):
            for relation in relations(text):
                try:
                    if related := self._relate(relation, text, plain):
                        return related
                except (NotFound, Ambiguous) as error:
                    refusal = refusal or error
        if plain and not (refusal and self._is_loose(text)):
            return plain
        if refusal:
            raise refusal
        if (wanted := purpose(text)) and wanted != text:
            return self.plain(wanted) or self.finder.guess(wanted, generous=self.generous, is_wanted=True)
        return (
            self._run_together(text)
            or self._unrated(text)
            or self._with_aside(text)
            or self.finder.guess(text, generous=self.generous, is_wanted=False)
        )

    def plain(self, text: str) -> Selection | None:
        """Return what a text means if it is read as holding no relation."""
        if position := Position.parse(text):
            if not self.city.has_coordinates:
                return None
            return self._spot(shapely.Point(self.city.projection.to_xy(position)), str(position), 1.0)
        bare = without_article(text)
        found = self.finder.find(bare, generous=self.generous)
        if not fold(bare):
            return None
        if bare != text and any(each.exact for each in self.finder.read(text).named):
            found = self.finder.find(text, generous=self.generous)  # "My Thai", "Any Lab Test"
        taught = self.taught.find_name(bare, generous=self.generous) if self.taught else None
        if taught and found:
            to_beat = min(found.scores[0], _NAME_AS_SAID) if found.is_named else _NAME_AS_SAID
            return taught if taught.scores[0] >= to_beat else found
        return taught or found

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

    def _is_loose(self, text: str) -> bool:
        return any(bool(each.loose) for each in [e for e in self.finder.read(text).named if e.sound][:1])

    def _relate(self, relation: Relation, text: str, by_tags: Selection | None) -> Selection | None:
        inner = replace(self, depth=self.depth + 1)
        subject = inner.select(relation.subject) if relation.subject else None
        if relation.subject and not subject:
            return None
        anchors = [inner._anchor(anchor, relation) for anchor in relation.anchors]
        found = [anchor for anchor in anchors if anchor]
        if not self.city.has_coordinates:
            return _unplaced(subject, relation, len(found) == len(anchors), text)
        if len(found) < len(anchors):
            missing = next(said for said, anchor in zip(relation.anchors, anchors, strict=True) if not anchor)
            raise NotFound(f'"{without_article(missing)}" is not on this map, so "{text}" cannot be placed.')
        if subject is None:
            found = self._single(found, relation.anchors)
            for said, anchor in zip(relation.anchors, found, strict=True):
                text = text.replace(said, anchor.describe())
            score = min((float(anchor.scores[0]) for anchor in found), default=1.0)
            return self._spot(spatial.spot(relation, self._shapes(found), whole=self.generous), text, score)

        for anchor in found:
            if anchor.table is subject.table and len(anchor) < len(subject):
                subject = subject.keep(~np.isin(subject.rows, anchor.rows))
        shapes = self._shapes(
            found
            if relation.word in ("near", "next to", "on", "in")
            else self._single(found, relation.anchors)
        )
        every = self.every or self.generous
        narrowed = spatial.narrow(subject, relation, shapes, every=every)
        if relation.word == "opposite" and not self.generous and (streets := self.finder.find("street")):
            across = spatial.across_a_street(subject, shapes[0], streets)
            narrowed = spatial.narrow(across, relation, shapes, every=every) or narrowed
        if relation.word in ("on", "in") and by_tags and by_tags.table is subject.table:
            addressed = by_tags.keep(np.isin(by_tags.rows, subject.rows))
            narrowed = self._with_addresses(narrowed, addressed) if addressed else narrowed
        if not narrowed:
            raise NotFound(
                f'Nothing on this map fits "{text}", though "{relation.subject}" alone would be {subject.describe()}.'
            )
        return replace(narrowed, rivals=narrowed.rivals and len(narrowed) > 1)

    def _with_addresses(self, near: Selection, by_tags: Selection) -> Selection:
        """Trust addresses, and add the places by the street that have none."""
        unaddressed = ["addr:street" not in match.place.tags for match in near.matches()]
        extra = near.keep(np.array(unaddressed, dtype=bool) | self.generous)
        return replace(by_tags.joined(extra), noun=near.noun)

    def _anchor(self, text: str, relation: Relation) -> Selection | None:
        if relation.word in ("on", "at the corner of") and (
            street := self.finder.street(without_article(text))
        ):
            return street
        return replace(self, generous=False, every=False).select(text)

    def _single(self, anchors: Sequence[Selection], said: Sequence[str]) -> list[Selection]:
        """Make each anchor one place: of several banks, the one nearest the other anchor or the vehicle."""
        single = list(anchors)
        for at, anchor in enumerate(anchors):
            if anchor.rivals:
                raise ambiguity(anchor, said[at])
            if len(anchor) > 1 and not anchor.is_one_street:
                other = next((each for each in single if len(each) == 1), None)
                single[at] = spatial.nearest_one(anchor, spatial.shape_of(other) if other else self._here())
        return single

    def _shapes(self, anchors: Sequence[Selection]) -> list[BaseGeometry]:
        return [spatial.shape_of(anchor) for anchor in anchors] or [self._here()]

    def _here(self) -> BaseGeometry:
        if self.origin is None:
            return self.city.area.centroid
        return shapely.Point(self.city.projection.to_xy(self.origin))

    def _spot(self, shape: BaseGeometry, text: str, score: float) -> Selection:
        shape = shape.intersection(self.city.area)
        if shape.is_empty:
            raise NotFound(f'"{text}" is not within this map.')
        point = shape.representative_point()
        kind = "point" if shape.geom_type == "Point" else "area"
        place = Place(f"{kind}/{self.city.projection.to_position(point.x, point.y)}", text, {}, shape)
        return Selection.of(place, score)

    def _unrated(self, text: str) -> Selection | None:
        """Few hotels have their stars mapped, so "4-star hotel" may be any that has none."""
        rated = re.fullmatch(r"(?:[1-7]|one|two|three|four|five)[ -]stars? (.+)", text, re.I)
        if not rated or not (found := self.plain(rated[1])):
            return None
        found = found.keep(np.array(["stars" not in match.place.tags for match in found.matches()]))
        return replace(found, remark="(its stars are not mapped)") if found else None

    def _with_aside(self, text: str) -> Selection | None:
        """Read "Aspire, a famous work in steel" as its name, if the rest is neither a place nor an order."""
        parts = aside(text)
        if not parts or COMMANDING.intersection(stems(parts[1])) or self.plain(parts[1]):
            return None
        found = self.select(parts[0])
        if not found or not found.is_named or found.remark:
            return None
        return replace(found, remark=f'(ignoring "{parts[1]}")')

    def _run_together(self, text: str) -> Selection | None:
        """Read "Starbucks Thayer Street" as if it had its "on"."""
        for subject, street in _street_cuts(text) if self.depth == 0 else ():
            if self.finder.street(street) or not self.city.has_coordinates:
                if found := self._relate(Relation("on", subject, (street,)), text, None):
                    return found
        return None


def ambiguity(rivals: Selection, phrase: str) -> Ambiguous:
    """Return the question to ask about distinct places that a phrase fits equally well."""
    candidates = candidates_of(rivals, 8)
    options = "; ".join(candidate["description"] for candidate in candidates[:4])
    more = f"; or {len(rivals) - 4} more" if len(rivals) > 4 else ""
    return Ambiguous(
        f'"{phrase}" could be: {options}{more}. Say which.', phrase=phrase, candidates=candidates
    )


def candidates_of(selection: Selection, limit: int) -> list[dict[str, Any]]:
    """Return the first places of a selection, ready for JSON."""
    candidates = []
    for match in selection.matches(limit):
        place = match.place
        street = f" on {place.tags['addr:street']}" if place.name and "addr:street" in place.tags else ""
        description = describe_place(place) + street
        candidates.append(
            {"id": place.id, "name": place.name, "score": match.score, "description": description}
        )
    return candidates


def _unplaced(subject: Selection | None, relation: Relation, anchored: bool, text: str) -> Selection | None:
    """On a map with no coordinates, keep the subject, and say that the relation went unchecked."""
    if subject is None:
        raise NotFound(f'This map has no coordinates, so "{text}" cannot be placed.')
    if not anchored and not subject.is_named:
        return None
    if relation.word == "on":
        subject = subject.keep(np.array(["addr:street" not in m.place.tags for m in subject.matches()])) or (
            subject if subject.is_named else subject.keep(slice(0))
        )
    return replace(subject, remark="(the map has no coordinates to check where)") if subject else None


def _street_cuts(text: str) -> Iterator[tuple[str, str]]:
    words = text.split()
    for cut in range(1, len(words)):
        before, after = " ".join(words[:cut]), " ".join(words[cut:])
        for subject, street in ((before, after), (after, before)):
            if len(stems(street)) > 1 and stems(street)[-1] in STREET_TYPES:
                yield subject, street
