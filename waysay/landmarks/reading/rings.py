"""Outlines into valid polygons, including those that the edge of the extract has cut."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

_OVERSHOOT_M = 5.0
_LEAST_REACH_M = 60.0
_CLIPPED_REACH_M = 500.0
_MOST_BUILDING_REACH_M = 150.0
_LONGEST_LOST_WALL_M = 100.0
_WALL_SPREAD_DEG = 60.0
_BORDER_SPREAD_DEG = 45.0
_THINNEST_M = 0.5
_MOST_CHAINS = 2_000


def repair(geometry: BaseGeometry) -> BaseGeometry:
    """Return valid polygons that cover an outline which crosses itself or encloses nothing."""
    valid = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    if not valid.is_valid:
        valid = valid.buffer(_THINNEST_M / 100)
    if valid.area < _THINNEST_M**2 / 100:
        return shapely.multipoints(shapely.get_coordinates(geometry)).convex_hull.buffer(_THINNEST_M, 2)
    return valid


class Edge:
    """The edge of a map. The missing nodes of a cut outline lie beyond it, so that is where it is closed."""

    def __init__(self, area: BaseGeometry, *, clipped: bool = False):
        """`clipped` says that the file dropped whatever lay outside, so that no gap is a mere slip."""
        self.area = area
        self._least_reach_m = _CLIPPED_REACH_M if clipped else _LEAST_REACH_M
        grown = area.buffer(_OVERSHOOT_M, join_style="mitre")
        self._frames = shapely.get_exterior_ring(shapely.get_parts(grown))

    def close(self, runs: Sequence[np.ndarray], *, building: bool) -> BaseGeometry:
        """Return the polygon whose outline takes these runs of points in order, with a gap after each."""
        known = np.concatenate(runs)
        reach_m = max(self._least_reach_m, 1.5 * float(np.hypot(*np.ptp(known, axis=0))))
        if building:
            reach_m = min(reach_m, _MOST_BUILDING_REACH_M)
        outline, extras = [], [_polygon(known)] if building else []
        for run, following in zip(runs, [*runs[1:], runs[0]], strict=True):
            detour = self._detour(run[-1], following[0], reach_m)
            for end, foot in zip((run[::-1], following), (detour[:1], detour[-1:]), strict=True):
                if len(foot) and shapely.intersects_xy(self.area, *end[0]):
                    extras.append(_lost_side(end, foot[0], building=building))
            # On a narrow map, a building's two ends may be nearest to opposite sides.
            too_long = building and np.hypot(*np.diff(detour, axis=0).T).sum() > 4 * reach_m
            outline += [run] if too_long else [run, detour]
        return _union([_polygon(np.concatenate(outline)), *extras])

    def multipolygon(
        self, outer: Sequence[np.ndarray], inner: Sequence[np.ndarray], *, building: bool
    ) -> BaseGeometry:
        """Assemble a multipolygon from runs of points in any order and direction."""
        whole, chains = _merge(outer)
        solids = [_polygon(ring) for ring in whole]
        solids += [self.close(runs, building=building) for runs in _join(chains)]
        # A cut hole is left filled: nothing says where it ends, and too solid is the safe mistake.
        holes = [_polygon(ring) for ring in _merge(inner)[0]]
        if not holes:
            return _union(solids)
        # A hole is taken only out of larger outlines, which keeps an island that lies inside it.
        tree = shapely.STRtree(holes)
        pierced = [
            solid.difference(shapely.union_all(near[shapely.area(near) < solid.area]))
            for solid in solids
            for near in [tree.geometries[tree.query(solid)]]
        ]
        return _union(pierced)

    def _detour(self, start: np.ndarray, end: np.ndarray, reach_m: float) -> np.ndarray:
        """Return points that lead from `start` to `end` outside the map, or none if the chord will do."""
        ends = shapely.points([start, end])
        frame = self._frames[np.argmin(shapely.distance(self._frames, ends[0]))]
        inside = shapely.intersects(self.area, ends)
        far_from_edge = (inside & (shapely.distance(frame, ends) > reach_m)).any()
        if far_from_edge or not self.area.intersects(ends[0].union(ends[1]).convex_hull):
            return np.empty((0, 2))
        from_m, to_m = shapely.line_locate_point(frame, ends)
        if abs(to_m - from_m) <= frame.length / 2:
            return shapely.get_coordinates(substring(frame, from_m, to_m))
        leave_m, enter_m = (frame.length, 0) if from_m > to_m else (0, frame.length)
        return shapely.get_coordinates([substring(frame, from_m, leave_m), substring(frame, enter_m, to_m)])


def _union(polygons: Sequence[BaseGeometry]) -> BaseGeometry:
    merged = shapely.union_all(polygons)
    # Outlines that run along the frame touch within rounding error, and their union can be invalid.
    return merged if merged.is_valid else repair(merged)


def _polygon(points: np.ndarray) -> BaseGeometry:
    return repair(shapely.Polygon(np.concatenate([points, points[[0, 0, 0]]])))


def _lost_side(run: np.ndarray, foot: np.ndarray, *, building: bool) -> BaseGeometry:
    """Cover the side that leads from a run's first point to the edge, whose nearest point is `foot`.

    It may leave at any angle up to a limit, and a wall also at a right angle to the wall before it.
    """
    corner, outward = complex(*run[0]), complex(*(foot - run[0]))
    spread = np.tan(np.radians(_WALL_SPREAD_DEG if building else _BORDER_SPREAD_DEG))
    points = [corner, corner + outward * (1 + spread * 1j), corner + outward * (1 - spread * 1j)]
    if building and len(run) > 1 and outward and (wall := corner - complex(*run[1])):
        heading = 1j * wall / abs(wall)
        lean = (heading / outward).real  # metres along the heading are 1 / lean at the edge
        if abs(lean) * _LONGEST_LOST_WALL_M > 1:
            points.append(corner + heading / lean)
    hull = shapely.MultiPoint([(point.real, point.imag) for point in points]).convex_hull
    return hull if hull.area else shapely.Polygon()


def _merge(runs: Sequence[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Join runs that meet end to end. Return the closed rings and the chains that are still open."""
    rings = [run for run in runs if len(run) > 3 and (run[0] == run[-1]).all()]
    lines = {run.tobytes(): shapely.LineString(run) for run in runs if (run[0] != run[-1]).any()}
    chains = [run for run in runs if len(run) == 1]
    for line in shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines.values())))):
        (rings if line.is_closed else chains).append(shapely.get_coordinates(line))
    return rings, chains


def _join(chains: list[np.ndarray]) -> list[list[np.ndarray]]:
    """Order open chains into rings, each loose end going to the nearest other one."""
    if len(chains) > _MOST_CHAINS:
        raise ValueError(f"one of its multipolygons is in more than {_MOST_CHAINS:,} pieces")
    rings, chains = [], sorted(chains, key=len)
    while chains:
        runs = [chains.pop()]
        while chains:
            options = [*chains, *(chain[::-1] for chain in chains), runs[0]]
            gaps_m = np.hypot(*(np.array([option[0] for option in options]) - runs[-1][-1]).T)
            nearest = int(np.argmin(gaps_m))
            if nearest == len(options) - 1:
                break
            runs.append(options[nearest])
            del chains[nearest % len(chains)]
        rings.append(runs)
    return rings
