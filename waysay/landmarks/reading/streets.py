"""From features to places. The many segments of a named street, river or railway become one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from waysay.landmarks.place import Place
from waysay.landmarks.reading.tags import is_place

_NETWORK_KEYS = ("highway", "waterway", "railway")


def sort_out(features: Sequence[Place]) -> tuple[list[int], list[Place]]:
    """Return the rows of the features that are places as they stand, and the places that others make up."""
    rows = []
    streets: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for row, feature in enumerate(features):
        network = next((key for key in _NETWORK_KEYS if key in feature.tags), None) if feature.name else None
        if network and isinstance(feature.geometry, shapely.LineString | shapely.MultiLineString):
            streets[network, feature.name].append(feature)
        elif is_place(feature.tags):
            rows.append(row)
    return rows, [place for (network, _), segments in streets.items() for place in _merged(segments, network)]


def _merged(segments: Sequence[Place], network: str) -> Iterator[Place]:
    """Yield the whole street, as the kind that most of its length is.

    Its stretches of any other kind follow, with no name, so that "avoid the bridges" still finds them.
    """
    if len(segments) == 1:
        yield segments[0]
        return
    by_kind: dict[tuple[tuple[str, str], ...], list[Place]] = defaultdict(list)
    for segment in segments:
        keys = [network, *(key for key in ("bridge", "tunnel") if segment.tags.get(key, "no") != "no")]
        by_kind[tuple((key, segment.tags[key]) for key in keys)].append(segment)
    usual = by_kind.pop(max(by_kind, key=lambda kind: shapely.length(_shapes(by_kind[kind])).sum()))
    longest = usual[shapely.length(_shapes(usual)).argmax()]
    names = {key: value for segment in segments for key, value in segment.tags.items() if "name" in key}
    line = shapely.line_merge(shapely.multilinestrings(shapely.get_parts(_shapes(segments))))
    yield Place(longest.id, longest.name, {**names, **longest.tags}, line)
    for kind, stretches in by_kind.items():
        yield from (Place(stretch.id, "", dict(kind), stretch.geometry) for stretch in stretches)


def _shapes(segments: Sequence[Place]) -> np.ndarray:
    return np.array([segment.geometry for segment in segments], dtype=object)
