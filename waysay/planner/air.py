"""Where a drone can fly at one height: anywhere that is clear of every keepout."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.keepout import Keepout, can_leave, outlines_near, too_near
from waysay.planner.shapes import distances, polygons, ring_points, segments
from waysay.planner.space import Legs, Site, Walls
from waysay.planner.visibility import shortest_paths

_SPACING_M = 4.0
_MOST_PER_RING = 250
_SITE_SIZE = 20
_OFF_OUTLINE_M = 0.02
_LONGEST_ENTRANCE_M = 30.0
_FIRST_PAD_M = 10.0
_HOPS_PER_POINT = 2


class Air:
    """Any-angle flight. A leg is planned round only the obstacles that turn out to be in its way."""

    gate_margins = 5.0
    any_angle = True

    def __init__(self, keepouts: Sequence[Keepout]):
        self.keepouts = keepouts

    def entrance(self, point: np.ndarray, walls: Walls) -> np.ndarray | None:
        keepouts, here = [*self.keepouts, *walls], shapely.points(point)
        if not shapely.dwithin(outlines_near(here, keepouts), here, _OFF_OUTLINE_M).any():
            return point
        around = here.buffer(_LONGEST_ENTRANCE_M)
        ends = shapely.get_coordinates(shapely.segmentize(self._free(around, keepouts), 1.0))
        ends = ends[can_leave(point, ends, keepouts)]
        return ends[distances(point[None], ends).argmin()] if len(ends) else None

    def stops(self, core: BaseGeometry) -> list[np.ndarray]:
        groups = []
        for ring in shapely.get_rings(polygons(self._free(core, self.keepouts))):
            points = ring_points(ring, max(_SPACING_M, ring.length / _MOST_PER_RING))
            groups += np.array_split(points, math.ceil(len(points) / _SITE_SIZE))
        return groups

    def legs(self, first: Site, second: Site, walls: Walls) -> Legs:
        sources, targets = first.points, second.points
        keepouts = [*self.keepouts, *walls]
        legs = Legs(distances(sources, targets), lambda i, j: np.array([sources[i], targets[j]]))
        used = np.concatenate([sources, targets])
        swept = shapely.multipoints(used).convex_hull
        known = [np.zeros(len(keepout.shapes), dtype=bool) for keepout in keepouts]
        solid, pad_m = shapely.Polygon(), _FIRST_PAD_M
        while len(used):
            hull = shapely.multipoints(used.reshape(-1, 2)).convex_hull
            shapely.prepare(swept)
            in_the_way, found = False, []
            for keepout, seen in zip(keepouts, known, strict=True):
                rows = keepout.tree.query(hull.buffer(1.1 * keepout.extent_m + pad_m, 2), "intersects")
                rows = rows[~seen[rows]]
                seen[rows] = True
                found.append(rows)
                in_the_way = (
                    in_the_way or shapely.dwithin(swept, keepout.shapes[rows], keepout.distance_m).any()
                )
            if not in_the_way:
                break
            new = [keepout.outlines(rows) for keepout, rows in zip(keepouts, found, strict=True)]
            solid = shapely.union_all(np.concatenate([[solid], *new]))
            legs, used = shortest_paths(sources, targets, solid)
            swept = shapely.multilinestrings(used) if len(used) else swept
            # In a maze, look farther each time, rather than find the obstacles one by one.
            pad_m *= 1.7
        return legs

    def hops(self, first: Site, second: Site, longest_m: float) -> list[tuple[int, int, np.ndarray]]:
        lengths_m = distances(first.points, second.points)
        rank_in_row, rank_in_column = (lengths_m.argsort(axis).argsort(axis) for axis in (1, 0))
        nearest = np.minimum(rank_in_row, rank_in_column) < _HOPS_PER_POINT
        i, j = np.nonzero(nearest & (lengths_m <= longest_m))
        clear = ~too_near(segments(first.points[i], second.points[j]), self.keepouts)
        return [
            (a, b, np.array([first.points[a], second.points[b]]))
            for a, b in zip(i[clear], j[clear], strict=True)
        ]

    @staticmethod
    def _free(area: BaseGeometry, keepouts: Sequence[Keepout]) -> BaseGeometry:
        outlines = outlines_near(area, keepouts) if not area.is_empty else []
        if not len(outlines):
            return area
        return area.difference(shapely.union_all(outlines)).buffer(-_OFF_OUTLINE_M, join_style="mitre")
