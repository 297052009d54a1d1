"""What a search found and covered, and the forms in which that can be shown or kept."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import shapely
from shapely.geometry.base import BaseGeometry

from waysay._files import check_writable, write_files
from waysay._text import duration
from waysay.errors import BadInput
from waysay.export import geojson
from waysay.landmarks import Map, Position, taught
from waysay.mission.grounding import Grounding
from waysay.search import Coverage, Find, Search

#: Longitude, latitude and metres above the ground.
Point = Sequence[float]


@dataclass(frozen=True, repr=False)
class Findings:
    """A search's result. `complete` tells whether all was found, and `ending` why the search ended."""

    grounding: Grounding
    city: Map
    finds: tuple[Find, ...]
    complete: bool
    ending: str
    coverage: Coverage
    track: tuple[Point, ...]
    elapsed_s: float
    notes: tuple[str, ...] = ()
    #: What may be a missing object, but was not seen well enough to say.
    unconfirmed: tuple[Find, ...] = ()
    #: What there was to find, if the detector was simulated.
    hidden: tuple[tuple[str, Position], ...] | None = None

    @classmethod
    def of(cls, grounding: Grounding, search: Search, track: Sequence[Point], elapsed_s: float) -> Self:
        return cls(
            grounding,
            search.scene.city,
            tuple(search.finds),
            search.complete,
            search.ending or "it was interrupted",
            search.coverage(),
            tuple(track),
            elapsed_s,
            tuple(search.notes),
            tuple(search.unconfirmed),
        )

    def __repr__(self) -> str:
        return f"<Findings: {len(self.finds)} found in {self.elapsed_s:.0f} s>"

    def summary(self) -> list[str]:
        """Return the result as lines of plain English."""
        lines = [
            f"Found “{find.phrase}” at {find.position}, {find.confidence:.0%} sure." for find in self.finds
        ]
        wanted, found = Counter[str](), Counter(find.phrase for find in self.finds)
        for thing in self.grounding.reading.sought:
            wanted[thing.phrase] += thing.count or 1
        for phrase, count in wanted.items():
            if not found[phrase]:
                lines.append(f"Did not find “{phrase}”.")
            elif found[phrase] < count:
                lines.append(f"Found only {found[phrase]} of {count} “{phrase}”.")
        lines += [
            f"Perhaps “{f.phrase}” at {f.position}: only {f.confidence:.0%} sure." for f in self.unconfirmed
        ]
        lines.append(f"The search ended because {self.ending}. Time in all: {duration(self.elapsed_s)}.")
        return lines + self.covered()

    def covered(self) -> list[str]:
        """Say how much of each hint, and of the whole, has been seen."""
        coverage = self.coverage
        shares = {f"of the open ground {hint}": share for hint, share in coverage.hint_shares.items()}
        shares[f"of all {coverage.open_ground_m2 / 1e4:,.1f} ha of open ground"] = coverage.share
        return [f"Seen: {share:.0%} {what}. Not seen: {1 - share:.0%}." for what, share in shares.items()]

    def to_json(self) -> dict[str, Any]:
        """Return what `waysay find --json` prints."""
        coverage = self.coverage
        result = {
            **self.grounding.to_json(),
            "finds": list(map(_find_json, self.finds)),
            "unconfirmed": list(map(_find_json, self.unconfirmed)),
            "complete": self.complete,
            "ending": self.ending,
            "coverage": {
                "open_ground_m2": round(coverage.open_ground_m2),
                "seen": round(coverage.share, 3),
                "hints": {hint: round(share, 3) for hint, share in coverage.hint_shares.items()},
            },
            "elapsed_s": round(self.elapsed_s, 1),
            "track": [
                [round(lon, 7), round(lat, 7), round(height_m, 2)] for lon, lat, height_m in self.track
            ],
            "notes": list(self.notes),
        }
        if self.hidden is not None:
            result["hidden"] = [{"phrase": phrase, "position": _lon_lat(at)} for phrase, at in self.hidden]
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the finds, the track and the ground seen and unseen as GeoJSON, with pictures beside it."""
        path = Path(path).expanduser()
        check_output(path)
        result, features, pictures = self.to_json(), [], {}
        for number, (find, said) in enumerate(zip(self.finds, result["finds"], strict=True), 1):
            picture = f"{path.stem}-{number}.jpg" if find.picture else None
            if picture and find.picture:
                pictures[path.with_name(picture)] = find.picture
            features.append(_find_feature(said, "find", picture=picture))
        features += [_find_feature(said, "unconfirmed") for said in result["unconfirmed"]]
        if len(result["track"]) > 1:
            features.append(
                geojson.feature({"type": "LineString", "coordinates": result["track"]}, kind="track")
            )
        for kind, area in (("seen", self.coverage.seen), ("unseen", self.coverage.unseen)):
            if area.area:
                features.append(geojson.feature(self._outline(area), kind=kind))
        write_files({**pictures, path: json.dumps(geojson.collection(features)) + "\n"})

    def teach(self, name: str | None = None) -> list[str]:
        """Teach each find as a place, by default under its phrase and any number, and return the names."""
        wanted, names = [name or find.phrase for find in self.finds], []
        for number, (find, words) in enumerate(zip(self.finds, wanted, strict=True), 1):
            numbered = f"{words} {wanted[:number].count(words)}" if wanted.count(words) > 1 else words
            names.append(taught.teach(numbered, shapely.Point(_lon_lat(find.position))).name)
        return names

    def _outline(self, area: BaseGeometry) -> dict[str, Any]:
        [outline] = geojson.outlines(self.city, [area.buffer(0)])
        return shapely.geometry.mapping(outline)


def check_output(path: Path) -> None:
    """Refuse a path to which findings could not be saved."""
    if path.suffix.lower() != ".geojson":
        raise BadInput(f"Finds are written as GeoJSON, so end the name {path} with .geojson.")
    check_writable(path)


def _find_feature(said: dict[str, Any], kind: str, **more: Any) -> dict[str, Any]:
    point = {"type": "Point", "coordinates": said["position"]}
    return geojson.feature(point, kind=kind, name=said["phrase"], confidence=said["confidence"], **more)


def _find_json(find: Find) -> dict[str, Any]:
    return {
        "phrase": find.phrase,
        "position": _lon_lat(find.position),
        "confidence": round(find.confidence, 4),
    }


def _lon_lat(position: Position) -> list[float]:
    return [round(position.lon, 7), round(position.lat, 7)]
