"""From a file of any form to the arrays that the cache holds."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely

from waysay.errors import BadInput
from waysay.landmarks.place import Place, Places
from waysay.landmarks.reading.forms import read_survey
from waysay.landmarks.reading.tags import is_place, network_of
from waysay.landmarks.ways import pack_ways


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A map is millions of small objects with no cycles, which the collector would scan again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def prepare(path: Path) -> dict[str, dict[str, np.ndarray]]:
    """Read a map and return each part of it, the summary last."""
    survey = read_survey(path)
    if not survey.features:
        raise BadInput(f"The map {path} holds no tagged objects.")
    summary = {
        "timestamp": np.array(_utc(survey.timestamp)),
        "aerodromes_within_m": np.array(survey.aerodromes_within_m),
    }
    if survey.projection is not None:
        summary["origin"] = np.array([survey.projection.origin.lat, survey.projection.origin.lon])
        summary["area"] = np.frombuffer(shapely.to_wkb(survey.area), dtype=np.uint8)
    rows, streets = _sort_out(survey.features)
    everything, count = Places.of([*survey.features, *streets]), len(survey.features)
    return {
        "features": everything.take(range(count)).arrays,
        "places": everything.take([*rows, *range(count, len(everything))]).arrays,
        "ways": pack_ways(survey.ways, survey.barriers),
        "summary": summary,
    }


def _utc(timestamp: str) -> str:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return ""
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def _sort_out(features: Sequence[Place]) -> tuple[list[int], list[Place]]:
    """Return the rows of the features that are places as they stand, and the streets that others make up."""
    rows = []
    streets: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for row, feature in enumerate(features):
        network = network_of(feature.tags) if feature.name else None
        if network and isinstance(feature.geometry, shapely.LineString | shapely.MultiLineString):
            streets[network, feature.name].append(feature)
        elif is_place(feature.tags):
            rows.append(row)
    return rows, [_street(segments) for segments in streets.values()]


def _street(segments: list[Place]) -> Place:
    """Merge the segments of a street, river or railway. The longest gives it its id and kind."""
    if len(segments) == 1:
        return segments[0]
    shapes = np.array([segment.geometry for segment in segments], dtype=object)
    longest = segments[shapely.length(shapes).argmax()]
    names = {key: value for segment in segments for key, value in segment.tags.items() if "name" in key}
    lines = shapely.multilinestrings(shapely.get_parts(shapes))
    return Place(longest.id, longest.name, {**names, **longest.tags}, shapely.line_merge(lines))
