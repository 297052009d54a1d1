"""Where a drone can fly at one height: anywhere that is clear of every keepout."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import distances, polygons, ring_points, segments
from waysay.planner.solver.space import Legs, Site, Walls
from waysay.planner.solver.visibility import Owner, Tangents
from waysay.planner.world.keepout import Keepout, can_leave, outlines_near, too_near

_SPACING_M = 4.5
_MOST_PER_RING, _MOST_PER_CELL = 200, 1_500
_SITE_SIZE = 20
_OFF_OUTLINE_M = 0.02
_LONGEST_ENTRANCE_M = 30.0
_FIRST_PAD_M, _MOST_PAD_M = 10.0, 60.0
_CLOSE_TURNS_M, _MOST_ADDED_M = 12.0, 0.35
_HOPS_PER_POINT = 2


class Air:
    """Any-angle flight. A leg is planned round only the obstacles that turn out to be in its way."""

    gate_margins = 5.0
    any_angle = True

    def __init__(self, keepouts: Sequence[Keepout]):
        self.keepouts = keepouts
        self._tangents = Tangents()
        self._met: dict[Keepout, np.ndarray] = {}

    def entrance(self, point: np.ndarray, walls: Walls) -> np.ndarray | None:
        keepouts, here = [*self.keepouts, *walls], shapely.points(point)
        if not shapely.dwithin(outlines_near(here, keepouts), here, _OFF_OUTLINE_M).any():
            return point
        around = here.buffer(_LONGEST_ENTRANCE_M)
        ends = shapely.get_coordinates(shapely.segmentize(self._free(around, keepouts), 1.0))
        ends = ends[can_leave(point, ends, keepouts)]
        return ends[distances(point[None], ends).argmin()] if len(ends) else None

    def stops(self, core: BaseGeometry) -> list[np.ndarray]:
        rings, groups = shapely.get_rings(polygons(self._free(core, self.keepouts))), []
        spacing_m = max(_SPACING_M, shapely.length(rings).sum() / _MOST_PER_CELL)
        for ring in rings:
            points = ring_points(ring, max(min(spacing_m, ring.length / 6), ring.length / _MOST_PER_RING))
            groups += np.array_split(points, math.ceil(len(points) / _SITE_SIZE))
        return groups

    def legs(self, first: Site, second: Site, walls: Walls) -> Iterator[Legs]:
        pad_m = _FIRST_PAD_M
        if self._tangents.is_empty(walls):
            hull = shapely.multipoints(np.concatenate([first.points, second.points])).convex_hull
            if not self._meet(hull, walls, pad_m):
                yield Legs.straight(first.points, second.points)
                return
        while True:
            legs, used = self._tangents.shortest(first, second, walls)
            size = len(self._tangents)
            yield replace(legs, path=partial(self._squared, legs, walls))
            # Other legs may have been worked out meanwhile, and have met obstacles that lie across these.
            if len(self._tangents) > size and self._tangents.blocks(used, walls):
                continue
            if not len(used) or not self._meet(shapely.multilinestrings(used), walls, pad_m):
                return
            # In a maze, look farther each time, rather than find the obstacles one by one.
            pad_m = min(2 * pad_m, _MOST_PAD_M)

    def _meet(self, swept: BaseGeometry, walls: Walls, pad_m: float) -> bool:
        """If anything new is in the way of some paths, take in all that is near them, and return True."""
        hull, found = swept.convex_hull, {}
        shapely.prepare(swept)
        for keepout in (*self.keepouts, *walls):
            rows = keepout.near(hull, keepout.distance_m + pad_m)
            met = self._met.setdefault(keepout, np.zeros(len(keepout.shapes), dtype=bool))
            if len(rows := rows[~met[rows]]):
                found[keepout] = rows
        if not any(shapely.dwithin(swept, k.shapes[rows], k.distance_m).any() for k, rows in found.items()):
            return False
        outlines: dict[Owner, list[BaseGeometry]] = {}
        for keepout, rows in found.items():
            rows = rows[shapely.dwithin(swept, keepout.shapes[rows], keepout.distance_m + pad_m)]
            self._met[keepout][rows] = True
            outlines.setdefault(keepout if keepout in walls else None, []).extend(keepout.outlines(rows))
        for owner, shapes in outlines.items():
            if shapes:
                self._tangents.add(np.array(shapes), owner)
        return True

    def _squared(self, legs: Legs, walls: Walls, source: int, target: int) -> np.ndarray:
        """Replace two turns that are close together by one, where their legs meet, if there is room."""
        path = legs.path(source, target)
        points = list(path[:3])
        for following in path[3:]:
            a, b, c = points[-3:]
            if (corner := _meeting_point(a, b, c, following)) is not None and not too_near(
                np.array([shapely.linestrings([b, corner, c])]), [*self.keepouts, *walls]
            ).any():
                points[-2:] = [corner]
            points.append(following)
        return np.array(points)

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
        if area.is_empty or not len(outlines := outlines_near(area, keepouts)):
            return area
        return area.difference(shapely.union_all(outlines)).buffer(-_OFF_OUTLINE_M, join_style="mitre")


def _meeting_point(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray | None:
    """Return where the legs a-b and c-d meet when prolonged, if going there costs next to nothing."""
    gap_m, legs = math.dist(b, c), np.column_stack([b - a, c - d])
    if gap_m > _CLOSE_TURNS_M or abs(np.linalg.det(legs)) < 1e-6:
        return None
    beyond_b, before_c = np.linalg.solve(legs * [1, -1], c - b)
    corner = b + beyond_b * (b - a)
    cheap = math.dist(b, corner) + math.dist(corner, c) - gap_m < _MOST_ADDED_M
    return corner if beyond_b > 0 and before_c > 0 and cheap else None
