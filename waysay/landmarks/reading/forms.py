"""Choosing the reader for a file by its first bytes, since downloads arrive named `map` or `interpreter`."""

import bz2
import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from shapely.errors import ShapelyError

from waysay.errors import BadInput
from waysay.landmarks.place import Place
from waysay.landmarks.reading import MOST_TEXT_BYTES, too_large
from waysay.landmarks.reading.assemble import assemble
from waysay.landmarks.reading.gis import read_geojson, read_geopackage
from waysay.landmarks.reading.osm_xml import read_xml
from waysay.landmarks.reading.overpass import read_overpass
from waysay.landmarks.reading.pbf import read_pbf
from waysay.landmarks.reading.survey import Survey
from waysay.landmarks.reading.tags import as_tags

_FORMS = "OSM PBF or XML (also .gz or .bz2), Overpass JSON, GeoJSON, GeoPackage or a JSON list of landmarks"
_BLANKS_AND_MARKS = b"\xef\xbb\xbf\xfe\xff\x00 \t\r\n"


def read_survey(path: Path) -> Survey:
    """Read a map of any form, or say in one line why not."""
    try:
        with np.errstate(invalid="ignore"):  # a NaN coordinate is refused or skipped, not warned about
            return _read(path)
    except RecursionError as error:
        raise BadInput(f"Cannot read the map {path}: it is nested too deeply.") from error
    except (EOFError, OSError, RuntimeError, zlib.error) as error:  # libosmium and GDAL raise RuntimeError
        raise BadInput(f"Cannot read the map {path}: it is damaged or cut short ({error}).") from error
    except (OverflowError, ValueError, ShapelyError) as error:
        raise BadInput(f"Cannot read the map {path}: {error}.") from error


def _read(path: Path) -> Survey:
    with path.open("rb") as file:
        magic = file.read(32)
    if b"OSMHeader" in magic:
        return assemble(read_pbf(path))
    if magic.startswith(b"SQLite format 3"):
        return read_geopackage(path)
    opener: Any = gzip.open if magic.startswith(b"\x1f\x8b") else bz2.open if magic[:3] == b"BZh" else open
    with opener(path, "rb") as stream:
        chunks = _chunks(stream)
        head = next(chunks, b"")
        first = head.lstrip(_BLANKS_AND_MARKS)[:1]
        if first == b"<":
            return assemble(read_xml(chain([head], chunks)))
        if first == b"{":
            return _read_json(b"".join([head, *chunks]))
    raise ValueError(f"it is not {_FORMS}")


def _chunks(stream: BufferedIOBase) -> Iterator[bytes]:
    while chunk := stream.read(1 << 20):
        if stream.tell() > MOST_TEXT_BYTES:
            raise too_large(f"{MOST_TEXT_BYTES // 1_000_000} MB unpacked")
        yield chunk


def _read_json(content: bytes) -> Survey:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise ValueError(f"its JSON is damaged or cut short ({error})") from error
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from error
    try:
        if isinstance(document.get("elements"), list):
            return assemble(read_overpass(document))
        if document.get("type") in ("Feature", "FeatureCollection"):
            return read_geojson(document)
    except KeyError as error:
        raise ValueError(f"one of its objects lacks {error}") from error
    except (AttributeError, TypeError) as error:
        raise ValueError(f"one of its values is of the wrong type ({error})") from error
    return _read_landmarks(document)


def _read_landmarks(document: Mapping[str, Any]) -> Survey:
    """Read {name: tags}, which has no coordinates."""
    if not all(isinstance(tags, dict) for tags in document.values()):
        raise ValueError("it is JSON, but not Overpass JSON, GeoJSON features or {name: tags} landmarks")
    return Survey(
        [Place(f"landmark/{name}", name, {"name": name} | as_tags(tags)) for name, tags in document.items()]
    )
