"""Choosing landmarks on a map that a worker can see and name, and joining them into a graph."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import shapely

from waysay.errors import BadInput
from waysay.export.labels import label_of
from waysay.landmarks import Map, Place
from waysay.landmarks.reading.tags import KIND_KEYS, is_building
from waysay.planner.shapes import distances
from waysay.trainer.corpora import name_key
from waysay.trainer.trajectories.dataset import Landmark
from waysay.trainer.trajectories.mentions import Names

FEWEST_LANDMARKS = 6
_LONGEST_NAME = 28
_LARGEST_M = 150.0
#: How far apart landmarks are kept, so that their labels cannot be mixed up. Each is tried in turn.
_SPACINGS_M = (90.0, 60.0, 40.0, 25.0)
_CENTRES_TRIED = 5
# A hop that passes another landmark at a wider angle than this looks as if it stops there.
_WIDEST_COSINE = np.cos(np.radians(110))


def choose_landmarks(city: Map, count: int, rng: random.Random) -> list[Landmark]:
    """Return up to `count` well-spaced landmarks of one neighbourhood, with names that are not alike."""
    area = city.area
    uses = Counter(name_key(place.name) for place in city.places)
    named = [(label_of(p, ""), p) for p in city.places if p.name and uses[name_key(p.name)] == 1]
    named = [(name, place) for name, place in named if _is_landmark(name, place)]
    spots = shapely.point_on_surface(np.array([place.geometry for _, place in named], dtype=object))
    inside = np.flatnonzero(shapely.contains(area, spots))
    names, points = [named[i][0] for i in inside], shapely.get_coordinates(spots[inside])
    centres = rng.sample(range(len(names)), min(_CENTRES_TRIED, len(names)))
    chosen: list[int] = []
    for spacing_m in _SPACINGS_M:
        if len(chosen) < count and centres:
            groups = [_around(centre, names, points, count, spacing_m) for centre in centres]
            chosen = min(groups, key=lambda group: (-len(group), np.ptp(points[group], axis=0).max()))
    if len(chosen) < FEWEST_LANDMARKS:
        raise BadInput(
            f"{city.path} has {len(chosen)} landmarks with short, distinct names at least "
            f"{_SPACINGS_M[-1]:g} m apart, and tasks need {FEWEST_LANDMARKS}. Use a map of a busier area."
        )
    positions = [city.projection.to_position(*points[i]) for i in chosen]
    return [
        Landmark(name=names[i], lat=round(at.lat, 7), lon=round(at.lon, 7))
        for i, at in zip(chosen, positions, strict=True)
    ]


def join(points: np.ndarray) -> list[tuple[int, int]]:
    """Return the hops that pass clear of other landmarks. They hold the Gabriel graph, so all are joined."""
    apart = distances(points, points)
    return [
        (a, b)
        for a, b in combinations(range(len(points)), 2)
        if not (
            apart[a] ** 2 + apart[b] ** 2 - apart[a, b] ** 2 < 2 * _WIDEST_COSINE * apart[a] * apart[b]
        ).any()
    ]


def _is_landmark(name: str, place: Place) -> bool:
    west, south, east, north = shapely.bounds(place.geometry)
    has_kind = is_building(place.tags) or not KIND_KEYS.isdisjoint(place.tags)
    is_compact = max(east - west, north - south) <= _LARGEST_M and "highway" not in place.tags
    # A label is cut short, or is a question mark, where the name is long or the font lacks its script.
    is_legible = not name.endswith(("…", "?"))
    return has_kind and is_compact and is_legible and len(name) <= _LONGEST_NAME and len(name_key(name)) > 3


def _around(centre: int, names: list[str], points: np.ndarray, count: int, spacing_m: float) -> list[int]:
    chosen: list[int] = []
    for i in np.argsort(distances(points[[centre]], points)[0], kind="stable").tolist():
        if len(chosen) == count:
            break
        if distances(points[[i]], points[chosen]).min(initial=np.inf) >= spacing_m:
            trial = [names[j] for j in (*chosen, i)]
            if _are_distinct(trial):
                chosen.append(i)
    return chosen


def _are_distinct(names: list[str]) -> bool:
    """Tell whether the last name would be found in a description, and neither it nor any other mistaken."""
    *others, last = names
    alone = [Names([last]).fit(others), Names(others).fit([last])] if others else []
    return bool(Names([last]).find(last)) and all(fit < 0.6 for fits in alone for fit in fits)
