"""From a file of any form to the arrays that the cache holds."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely

from waysay.errors import BadInput
from waysay.landmarks.place import Place, Places
from waysay.landmarks.reading.forms import read_survey
from waysay.landmarks.reading.tags import is_place, network_of
from waysay.landmarks.ways import pack_ways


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
    return {
        "features": Places.of(survey.features).arrays,
        "places": Places.of(_places(survey.features)).arrays,
        "ways": pack_ways(survey.ways, survey.barriers),
        "summary": summary,
    }


def _utc(timestamp: str) -> str:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return ""
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def _places(features: Sequence[Place]) -> list[Place]:
    places = []
    streets: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for feature in features:
        network = network_of(feature.tags) if feature.name else None
        if network and shapely.get_dimensions(feature.geometry) == 1:
            streets[network, feature.name].append(feature)
        elif is_place(feature.tags):
            places.append(feature)
    return places + [_street(segments) for segments in streets.values()]


def _street(segments: list[Place]) -> Place:
    """Merge the segments of a street, river or railway. The longest gives it its id and kind."""
    longest = max(segments, key=lambda segment: shapely.length(segment.geometry))
    names = {key: value for segment in segments for key, value in segment.tags.items() if "name" in key}
    lines = shapely.multilinestrings(shapely.get_parts([segment.geometry for segment in segments]))
    return Place(longest.id, longest.name, {**names, **longest.tags}, shapely.line_merge(lines))
