"""Relations between places, settled by geometry."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks.resolver.grammar import BEARINGS_DEG, Relation
from waysay.landmarks.resolver.selection import Selection

# How far from its anchor a place may be, and how much farther than the closest that fits.
_REACH_M = {
    "next to": (100.0, 10.0),
    "near": (400.0, 30.0),
    "opposite": (100.0, 10.0),
    "at the corner of": (70.0, 15.0),
    "on": (45.0, 25.0),
    "in": (40.0, 0.0),
}
_ASIDE_M = 30.0  # "north of the church" is this far past its edge
_COMPASS_REACH_M = 500.0
_SAME_M = 1.0


def narrow(
    subject: Selection, relation: Relation, anchors: Sequence[BaseGeometry], *, every: bool
) -> Selection:
    """Keep the places that stand in a relation to some anchors: the best of them, or `every` one."""
    word, anchor = relation.word, anchors[0]
    if word in ("nearest", "farthest"):
        distances_m = shapely.distance(_shapes(subject), anchor)
        order = np.argsort(distances_m if word == "nearest" else -distances_m, kind="stable")
        return subject.keep(order[relation.nth - 1 : relation.nth])
    if word.endswith("most"):
        progress_m = _centres(_shapes(subject)) @ _heading(word.removesuffix("most"))
        return subject.keep([int(progress_m.argmax())])
    if word == "between":
        return _between(subject, anchor, anchors[1])
    if word.removesuffix(" side") in BEARINGS_DEG:
        return _towards(subject, relation, anchor, every)
    if word == "at the corner of":
        anchor = _crossing(anchor, anchors[1], every)
    reach_m, slack_m = (relation.length_m, math.inf) if relation.length_m else _REACH_M[word]
    subject, distances_m = _within(subject, anchor, reach_m)
    if not len(subject):
        return subject
    least_m = distances_m.min()
    if word == "in":
        limit_m = _SAME_M if least_m <= _SAME_M else reach_m if every else least_m + _SAME_M
    elif every:
        limit_m = max(reach_m / 2 if word in ("near", "next to") else reach_m, least_m + slack_m)
    else:
        limit_m = least_m + slack_m
    order = np.argsort(distances_m, kind="stable")
    return subject.keep(order[distances_m[order] <= limit_m])


def across_a_street(subject: Selection, anchor: BaseGeometry, streets: Selection) -> Selection:
    """Keep the places that a street parts from the anchor."""
    reach_m = _REACH_M["opposite"][0]
    subject, _ = _within(subject, anchor, reach_m)
    lines = shapely.union_all(_shapes(_within(streets, anchor, reach_m)[0]))
    return subject.keep(shapely.intersects(shapely.shortest_line(_shapes(subject), anchor), lines))


def spot(relation: Relation, anchors: Sequence[BaseGeometry], *, whole: bool) -> BaseGeometry:
    """Return the point that a relation with no subject means or, if `whole`, all the ground that it could."""
    anchor = anchors[0]
    if relation.word == "between":
        if whole:
            return shapely.convex_hull(shapely.union(anchor, anchors[1])).difference(shapely.union(*anchors))
        return shapely.shortest_line(anchor, anchors[1]).centroid
    if relation.word == "at the corner of":
        return _crossing(anchor, anchors[1], whole)
    heading = _heading(relation.word.removesuffix(" side"))
    centre = _centres(anchor)[0]
    ray = shapely.LineString([centre, centre + 1e5 * heading])
    crossed = shapely.get_coordinates(shapely.intersection(ray, anchor))
    outline = (
        crossed if len(crossed) and shapely.get_dimensions(anchor) == 2 else shapely.get_coordinates(anchor)
    )
    edge = outline[(outline @ heading).argmax()]
    if relation.word.endswith(" side"):
        return anchor.intersection(_half_plane(centre, heading)) if whole else shapely.Point(edge)
    if whole and not relation.length_m:
        return _half_plane(edge, heading)
    return shapely.Point(edge + (relation.length_m or _ASIDE_M) * heading)


def shape_of(selection: Selection) -> BaseGeometry:
    """Return the ground that some places cover."""
    shapes = _shapes(selection)
    if len(shapes) == 1:
        return shapes[0]
    # Of anything but a street, only distances are asked, and they need no costly union.
    return shapely.union_all(shapes) if selection.is_one_street else shapely.geometrycollections(shapes)


def nearest_one(selection: Selection, point: BaseGeometry) -> Selection:
    """Keep the place that is closest to a point."""
    return replace(narrow(selection, Relation("nearest"), [point], every=False), rivals=False)


def _between(subject: Selection, first: BaseGeometry, second: BaseGeometry) -> Selection:
    line = shapely.shortest_line(first, second)
    corridor = line.buffer(max(25.0, line.length / 4), cap_style="flat") if line.length else line.buffer(25)
    subject, _ = _within(subject, corridor, 0.0)
    return subject.keep(np.argsort(shapely.distance(_shapes(subject), line.centroid), kind="stable"))


def _towards(subject: Selection, relation: Relation, anchor: BaseGeometry, every: bool) -> Selection:
    heading = _heading(relation.word.removesuffix(" side"))
    if relation.length_m:
        target = spot(relation, [anchor], whole=False)
        subject, distances_m = _within(subject, target, max(50.0, relation.length_m / 2))
        return subject.keep(np.argsort(distances_m, kind="stable")[: None if every else 1])
    subject, distances_m = _within(subject, anchor, 1e7 if every else 4 * _COMPASS_REACH_M)
    if not len(subject):
        return subject
    centres = _centres(_shapes(subject))
    # From a street, "north" is judged from the nearest part of it; from anything else, from its middle.
    is_line = shapely.get_dimensions(anchor) == 1
    feet = shapely.get_point(shapely.shortest_line(anchor, shapely.points(centres)), 0) if is_line else anchor
    offsets = centres - _centres(feet)
    cosines = offsets @ heading / np.maximum(np.hypot(*offsets.T), 1e-9)
    ahead = cosines > (0.0 if every else math.cos(math.radians(55)))
    if not every and ahead.any():
        ahead &= distances_m <= 1.25 * distances_m[ahead].min() + _REACH_M["near"][1]
    order = np.argsort(distances_m, kind="stable")
    return subject.keep(order[ahead[order]])


def _within(subject: Selection, anchor: BaseGeometry, reach_m: float) -> tuple[Selection, np.ndarray]:
    if anchor.is_empty:
        return subject.keep(slice(0)), np.empty(0)
    box, boxes = shapely.bounds(anchor), subject.table.bounds[subject.rows]
    is_close = (boxes[:, :2] <= box[2:] + reach_m) & (boxes[:, 2:] >= box[:2] - reach_m)
    subject = subject.keep(is_close.all(axis=1))
    tree, distances_m = shapely.STRtree(shapely.get_parts(anchor)), np.full(len(subject), np.inf)
    if len(subject):
        (found, _), nearest_m = tree.query_nearest(_shapes(subject), reach_m + _SAME_M, return_distance=True)
        distances_m[found] = nearest_m
    return subject.keep(distances_m <= reach_m), distances_m[distances_m <= reach_m]


def _crossing(first: BaseGeometry, second: BaseGeometry, every: bool) -> BaseGeometry:
    if every and first.intersects(second):
        return first.intersection(second)  # a crescent meets its street twice
    gap = shapely.shortest_line(first, second)
    return gap.centroid if gap.length < 20 else shapely.Point()


def _half_plane(start: np.ndarray, heading: np.ndarray) -> BaseGeometry:
    return shapely.LineString([start, start + 1e5 * heading]).buffer(1e5, cap_style="flat")


def _shapes(selection: Selection) -> np.ndarray:
    return selection.table.geometries_at(selection.rows)


def _centres(shapes: BaseGeometry | np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.centroid(shapes))


def _heading(direction: str) -> np.ndarray:
    bearing = math.radians(BEARINGS_DEG[direction])
    return np.array([math.sin(bearing), math.cos(bearing)])
