"""Growing and shrinking shapes so that rounding always errs on the safe side."""

import math
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

#: How much farther than asked a grown shape may reach, because its arcs are polygons.
SLACK_M = 0.3
#: A piece of a line that is shorter than this is rounding error.
SHORTEST_PIECE_M = 1e-5
_SMALLEST_M2 = 1e-4
_SHARP_RAD = math.radians(25)


def grown(shapes: Any, distance_m: float, slack_m: float = SLACK_M) -> Any:
    """Return polygons that hold every point within the distance, and none beyond distance plus slack."""
    return shapely.buffer(shapes, distance_m + slack_m, quad_segs=_quad_segs(distance_m, slack_m))


def shrunk(shape: BaseGeometry, depth_m: float) -> BaseGeometry:
    """Return the part of a polygon that lies at least so deep."""
    slack_m = depth_m / 30
    return shapely.buffer(shape, -depth_m - slack_m, quad_segs=_quad_segs(depth_m, slack_m))


def _quad_segs(distance_m: float, slack_m: float) -> int:
    # GEOS rounds the number of chords in an arc, so one chord can span 1.5 times the nominal angle.
    return math.ceil(0.75 * (math.pi / 2) / math.acos(distance_m / (distance_m + slack_m)))


def polygons(shape: BaseGeometry) -> np.ndarray:
    """Return the polygons in a shape, without the lines and slivers that an overlay leaves."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return parts[shapely.area(parts) > _SMALLEST_M2]


def polyline(points: np.ndarray) -> BaseGeometry:
    """Return the line through some points, which is a point if they are all the same."""
    return shapely.linestrings(points) if (points != points[0]).any() else shapely.points(points[0])


def segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return shapely.linestrings(np.stack(np.broadcast_arrays(starts, ends), axis=1))


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the straight distance from each of some points to each of others."""
    return np.hypot(first[:, None, 0] - second[None, :, 0], first[:, None, 1] - second[None, :, 1])


def leg_lengths(points: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(points, axis=0).T)


def ring_points(ring: BaseGeometry, spacing_m: float) -> np.ndarray:
    """Return points along a ring, about so far apart, with all its sharp corners."""
    points = shapely.get_coordinates(shapely.segmentize(ring, spacing_m))
    steps = np.diff(points, axis=0)
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    turns = np.abs((headings - np.roll(headings, 1) + math.pi) % math.tau - math.pi)
    stretch = np.cumsum([0, *leg_lengths(points)[:-1]]) // spacing_m
    return points[:-1][(turns > _SHARP_RAD) | (np.diff(stretch, prepend=-1) > 0)]
