"""From a file of any form to the arrays that the cache holds."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import shapely

from waysay.errors import BadInput
from waysay.landmarks.place import Places
from waysay.landmarks.reading.forms import read_survey
from waysay.landmarks.reading.streets import sort_out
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
    rows, streets = sort_out(survey.features)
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
