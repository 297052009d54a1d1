"""One phrase on one map: taught places first, then the map's, then relations between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import Ambiguous, NotFound
from waysay.landmarks.map import Map
from waysay.landmarks.place import Place
from waysay.landmarks.position import Position
from waysay.landmarks.resolver import spatial
from waysay.landmarks.resolver.finder import Finder
from waysay.landmarks.resolver.grammar import Relation, purpose, relations, without_article
from waysay.landmarks.resolver.selection import Selection, describe_place
from waysay.landmarks.resolver.words import STREET_TYPES, stems

_DEEPEST = 3
_NAME_AS_SAID = 0.95


@dataclass(frozen=True)
class Lookup:
    """`generous` keeps every place that could be meant, and `every` all those that a relation fits."""

    city: Map
    finder: Finder
    taught: Finder | None
    origin: Position | None = None
    generous: bool = False
    every: bool = False
    depth: int = 0

    def select(self, text: str) -> Selection | None:
        """Return what a text means, or None. Raises a refusal if it names real places that do not relate."""
        plain = self.plain(text)
        if plain and plain.is_named and plain.scores[0] >= _NAME_AS_SAID:
            if not (self.city.has_coordinates and len(plain) > 1 and self._is_related(text, plain)):
                return plain
        text = without_article(text)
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
            return self.select(wanted)
        return self._run_together(text) or self.finder.guess(text, generous=self.generous)

    def plain(self, text: str) -> Selection | None:
        """Return what a text means if it is read as holding no relation."""
        if position := Position.parse(text):
            if not self.city.has_coordinates:
                return None
            return self._spot(shapely.Point(self.city.projection.to_xy(position)), str(position), 1.0)
        found = self._find(self.finder, text)
        taught = self._find(self.taught, text) if self.taught else None
        if taught and taught.is_named and (not found or taught.scores[0] >= self._to_beat(found)):
            return taught
        return found

    def _to_beat(self, found: Selection) -> float:
        return min(found.scores[0], _NAME_AS_SAID) if found.is_named else _NAME_AS_SAID

    def _find(self, finder: Finder, text: str) -> Selection | None:
        found = finder.find(text, generous=self.generous)
        bare = without_article(text)
        if bare == text or (found and found.is_named and found.scores[0] > 0.985):
            return found
        return finder.find(bare, generous=self.generous)

    def _is_related(self, text: str, plain: Selection) -> bool:
        return plain.table is self.finder.places and not any(e.exact for e in self.finder.read(text).named)

    def _is_loose(self, text: str) -> bool:
        return any(each.loose for each in [e for e in self.finder.read(text).named if e.sound][:1])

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
            shapes = self._shapes(self._single(found))
            score = min((float(anchor.scores[0]) for anchor in found), default=1.0)
            return self._spot(spatial.spot(relation, shapes, whole=self.generous), text, score)

        for anchor in found:
            if anchor.table is subject.table and len(anchor) < len(subject):
                subject = subject.keep(~np.isin(subject.rows, anchor.rows))
        shapes = self._shapes(
            found if relation.word in ("near", "next to", "on", "in") else self._single(found)
        )
        every = self.every or self.generous
        narrowed = spatial.narrow(subject, relation, shapes, every=every)
        if relation.word == "opposite" and not self.generous and (streets := self.finder.find("street")):
            across = spatial.across_a_street(subject, shapes[0], streets)
            narrowed = spatial.narrow(across, relation, shapes, every=every) or narrowed
        if relation.word in ("on", "in") and by_tags and by_tags.table is subject.table:
            narrowed = self._with_addresses(narrowed, by_tags)
        if not narrowed:
            raise NotFound(f'This map has {subject.describe()}, but none that fits "{text}".')
        return replace(narrowed, rivals=narrowed.rivals and len(narrowed) > 1)

    def _with_addresses(self, near: Selection, by_tags: Selection) -> Selection:
        """Trust addresses, and add the places by the street that have none."""
        unaddressed = ["addr:street" not in match.place.tags for match in near.matches()]
        extra = near.keep(
            (np.array(unaddressed, dtype=bool) | self.generous) & ~np.isin(near.rows, by_tags.rows)
        )
        rows, scores = np.append(by_tags.rows, extra.rows), np.append(by_tags.scores, extra.scores)
        return replace(by_tags, rows=rows, scores=scores, noun=near.noun)

    def _anchor(self, text: str, relation: Relation) -> Selection | None:
        if relation.word in ("on", "at the corner of") and (
            street := self.finder.street(without_article(text))
        ):
            return street
        return replace(self, generous=False, every=False).select(text)

    def _single(self, anchors: Sequence[Selection]) -> list[Selection]:
        """Make each anchor one place: of several banks, the one nearest the other anchor or the vehicle."""
        single = []
        for anchor in anchors:
            if anchor.rivals:
                raise ambiguity(anchor, "")
            other = next((each for each in anchors if each is not anchor and len(each) == 1), None)
            if len(anchor) > 1:
                anchor = spatial.nearest_one(anchor, spatial.shape_of(other) if other else self._here())
            single.append(anchor)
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
    subject = f'"{phrase}"' if phrase else "That"
    return Ambiguous(f"{subject} could be: {options}{more}. Say which.", phrase=phrase, candidates=candidates)


def candidates_of(selection: Selection, limit: int) -> list[dict]:
    """Return the first places of a selection, ready for JSON."""
    return [
        {"id": m.place.id, "name": m.place.name, "score": m.score, "description": describe_place(m.place)}
        for m in selection.matches(limit)
    ]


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
