"""The mapped area: where a file can be trusted to hold whatever is on the ground."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks.place import Place
from waysay.landmarks.position import Position, Projection
from waysay.landmarks.reading.extract import Box

MOST_SPAN_M = 100_000


def choose_projection(boxes: Sequence[Box], lons: np.ndarray, lats: np.ndarray) -> Projection:
    if len(boxes) == 1:
        west, south, east, north = boxes[0]
        return Projection(Position((south + north) / 2, (west + east) / 2))
    return Projection(Position(float(np.median(lats)), float(np.median(lons))))


def mapped_area(boxes: Sequence[Box], features: Sequence[Place], projection: Projection) -> BaseGeometry:
    if boxes:
        return shapely.union_all([projection.to_metres(shapely.box(*box)) for box in boxes])
    return shapely.GeometryCollection([each.geometry for each in features]).convex_hull.buffer(20)
