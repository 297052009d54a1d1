"""Outlines into valid polygons, including those that the edge of the extract has cut."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

_OVERSHOOT_M = 5.0
_LEAST_REACH_M = 60.0
_MOST_BUILDING_REACH_M = 150.0
_MOST_FLARE_M = 25.0
_THINNEST_M = 0.5
_GRID_M = 0.001
_MOST_CHAINS = 2_000


def repair(geometry: BaseGeometry) -> BaseGeometry:
    """Return valid polygons that cover an outline which crosses itself or encloses nothing."""
    valid = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    if valid.area < _THINNEST_M**2 / 100:
        return shapely.multipoints(shapely.get_coordinates(geometry)).convex_hull.buffer(_THINNEST_M, 2)
    return valid


class Edge:
    """The edge of a map. The missing nodes of a cut outline lie beyond it, so that is where it is closed."""

    def __init__(self, area: BaseGeometry):
        self.area = area
        grown = area.buffer(_OVERSHOOT_M, join_style="mitre")
        self._frames = shapely.get_exterior_ring(shapely.get_parts(grown))

    def close(self, runs: Sequence[np.ndarray], *, building: bool) -> BaseGeometry:
        """Return the polygon whose outline takes these runs of points in order, with a gap after each."""
        known = np.concatenate(runs)
        reach_m = max(_LEAST_REACH_M, 1.5 * float(np.hypot(*np.ptp(known, axis=0))))
        if building:
            reach_m = min(reach_m, _MOST_BUILDING_REACH_M)
        outline, extras = [], []
        for run, following in zip(runs, [*runs[1:], runs[0]], strict=True):
            detour = self._detour(run[-1], following[0], reach_m)
            outline += [run, detour]
            if building and len(detour):
                extras += [_flare(run[-1], detour[0]), _flare(following[0], detour[-1])]
        if building:
            extras.append(_polygon(known))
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
    # Outlines that run along the frame touch within rounding error, which only a grid makes valid.
    merged = shapely.union_all(shapely.set_precision(np.array(polygons, dtype=object), _GRID_M))
    return shapely.set_precision(merged, 0)


def _polygon(points: np.ndarray) -> BaseGeometry:
    return repair(shapely.Polygon(np.concatenate([points, points[[0, 0, 0]]])))


def _flare(corner: np.ndarray, foot: np.ndarray) -> BaseGeometry:
    """Cover a wall that leaves `corner` for the edge at up to 60 degrees from the shortest way there."""
    east, north = foot - corner
    sideways = np.array([-north, east]) * min(3**0.5, _MOST_FLARE_M / max(np.hypot(east, north), 1e-9))
    return _polygon(np.array([corner, foot + sideways, foot - sideways]))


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
