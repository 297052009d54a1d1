"""Places that the user has named, kept in one GeoJSON file for all maps."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay._files import make_folder, write_text
from waysay.errors import BadInput
from waysay.landmarks.folders import data_folder
from waysay.landmarks.place import TAUGHT, Place
from waysay.landmarks.position import Position

if TYPE_CHECKING:
    from waysay.landmarks.map import Map

VERSION = 1
_LONGEST_NAME = 100
_MOST_OUTLINE_BYTES = 5_000_000
_MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError, shapely.errors.ShapelyError)
# A place a little beyond the edge still counts: the vehicle may have to keep its distance from it.
_BEYOND_EDGE_M = 1_000.0


@dataclass(frozen=True)
class Lesson:
    """A name, and what it means in longitude and latitude.

    Another name for a mapped place also has that place's id. A map that has the place then gives its
    tags and current outline, and any other map of the site falls back on the outline kept here.
    """

    name: str
    geometry: BaseGeometry | None
    same_as: str | None = None


def taught_file() -> Path:
    """Return the path of the user's file, which need not exist."""
    return data_folder() / "taught.geojson"


def read_outline(text: str) -> BaseGeometry | None:
    """Read LAT,LON, the corners of a polygon, or the name of a GeoJSON file. Other text gives None."""
    if text.lower().endswith((".geojson", ".json")):
        return _read_geojson(Path(text).expanduser())
    numbers = re.split(r"[\s,;]+", text.strip(" ()"))
    corners = [Position.parse(",".join(numbers[at : at + 2])) for at in range(0, len(numbers), 2)]
    points = [(corner.lon, corner.lat) for corner in corners if corner]
    if not points:
        return None
    if len(corners) == 1:
        return shapely.Point(points[0])
    if len(points) < max(3, len(corners)) or not (polygon := shapely.Polygon(points)).is_valid:
        raise BadInput(
            "Give one LAT,LON, or three or more in order round an area, with a point for decimals."
        )
    return polygon


def teach(name: str, outline: BaseGeometry) -> Lesson:
    """Name a point, a line or an area that is given in longitude and latitude."""
    if outline.is_empty or not _in_degrees(outline):
        raise BadInput("A taught place needs an outline in longitude and latitude (WGS 84).")
    return _remember(Lesson(name, shapely.make_valid(shapely.force_2d(outline))))


def teach_alias(name: str, place: Place, city: "Map") -> Lesson:
    """Give a place another name."""
    geometry = None if place.geometry is None else city.projection.to_degrees(place.geometry)
    return _remember(Lesson(name, geometry, place.id))


@contextmanager
def _alone() -> Iterator[None]:
    """Keep other processes from changing the file between this one's reading and its writing."""
    from filelock import FileLock

    make_folder(data_folder())
    try:
        with FileLock(data_folder() / "taught.lock"):
            yield
    except OSError as error:
        raise BadInput(f"Cannot write {taught_file()}: {error.strerror}.") from error


@_alone()
def forget(name: str) -> Lesson:
    """Remove a taught place and return it."""
    known = {_key(lesson.name): lesson for lesson in lessons()}
    if _key(name) not in known:
        names = ", ".join(f'"{lesson.name}"' for lesson in known.values()) or "none"
        raise BadInput(f'No place called "{name}" has been taught. Taught places: {names}.')
    forgotten = known.pop(_key(name))
    _write(list(known.values()))
    return forgotten


def lessons() -> list[Lesson]:
    """Read all that has been taught. A damaged file is an error, since it may name a place to avoid."""
    path = taught_file()
    try:
        document = json.loads(path.read_bytes())
        if document.get("version", VERSION) != VERSION:
            raise BadInput(
                f"{path} is from another version of Waysay. Upgrade Waysay, or move the file away."
            )
        return [_lesson(feature) for feature in document["features"]]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadInput(f"Cannot read your taught places in {path}: {error.strerror}.") from error
    except _MALFORMED as error:
        raise BadInput(
            f"Your taught places in {path} are damaged ({error}). Mend or delete the file."
        ) from error


def taught_places(city: "Map") -> tuple[Place, ...]:
    """Return the lessons that belong on a map, as places in its metres."""
    places = []
    for lesson in lessons():
        original = city.places.get(lesson.same_as) if lesson.same_as else None
        geometry = None
        if city.has_coordinates:
            if lesson.geometry is None or not lies_on(lesson.geometry, city):
                continue
            geometry = shapely.make_valid(city.projection.to_metres(lesson.geometry))
            # Ids that an editor or a GIS made up recur from file to file, so the place must be there too.
            if original and not shapely.dwithin(geometry, original.geometry, 10):
                original = None
        elif original is None:
            continue
        tags = {**(original.tags if original else {}), "name": lesson.name}
        places.append(
            Place(TAUGHT + lesson.name, lesson.name, tags, original.geometry if original else geometry)
        )
    return tuple(places)


def lies_on(outline: BaseGeometry, city: "Map") -> bool:
    """Tell whether an outline in longitude and latitude is on a map, or near enough to matter."""
    return bool(shapely.dwithin(city.projection.to_metres(outline), city.area, _BEYOND_EDGE_M))


def _read_geojson(path: Path) -> BaseGeometry:
    try:
        if path.stat().st_size > _MOST_OUTLINE_BYTES:
            raise BadInput(f"{path} is over {_MOST_OUTLINE_BYTES:,} bytes. Save just the one outline.")
        document = json.loads(path.read_bytes())
        shapes = [shapely.geometry.shape(feature) for feature in document.get("features", [document])]
        return shapely.union_all(shapely.make_valid(shapes))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except _MALFORMED as error:
        raise BadInput(f"{path} is not valid GeoJSON ({error}).") from error


def _in_degrees(geometry: BaseGeometry | None) -> bool:
    return bool((np.abs(shapely.get_coordinates(geometry)) <= [180, 90]).all())


def _key(name: str) -> str:
    """Return what two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removeprefix("the ")


@_alone()
def _remember(lesson: Lesson) -> Lesson:
    name = " ".join(lesson.name.split())
    if not any(map(str.isalnum, name)) or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise BadInput(f"A name needs a letter or a digit, and at most {_LONGEST_NAME} printable characters.")
    lesson = Lesson(name, lesson.geometry, lesson.same_as)
    _write([*(other for other in lessons() if _key(other.name) != _key(name)), lesson])
    return lesson


def _lesson(feature: dict) -> Lesson:
    properties = feature["properties"]
    geometry = shapely.geometry.shape(feature["geometry"]) if feature["geometry"] else None
    if not isinstance(properties["name"], str):
        raise ValueError("a place has no name")
    if not _in_degrees(geometry):
        raise ValueError(f"{properties['name']} is not in longitude and latitude")
    return Lesson(properties["name"], geometry, properties.get("same_as"))


def _write(all_lessons: Sequence[Lesson]) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {"name": lesson.name, "same_as": lesson.same_as},
            "geometry": lesson.geometry and shapely.geometry.mapping(lesson.geometry),
        }
        for lesson in all_lessons
    ]
    document = {"type": "FeatureCollection", "version": VERSION, "features": features}
    write_text(taught_file(), json.dumps(document, indent=1, ensure_ascii=False) + "\n")
