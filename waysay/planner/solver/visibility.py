"""Shortest any-angle paths among polygons, on a graph of their common tangents that grows as they are met."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import segments
from waysay.planner.solver.space import Legs, Site, Walls
from waysay.planner.world.keepout import Keepout

# Paths turn this far off each corner, so that a path along an edge does not count as touching it.
_STAND_OFF_M = 0.005
_PAIRS_AT_ONCE = 20_000

#: The wall that a solid belongs to, or None for one that is in the way of every leg.
Owner = Keepout | None


class _Sightlines:
    """Segments between numbered points. Each is tested against each solid at most once."""

    def __init__(self) -> None:
        self.corners_seen = 0
        self._ends = np.empty((0, 2), dtype=int)
        self._lines = np.empty(0, dtype=object)
        #: How many of an owner's solids each segment has passed, or -1 if one blocks it.
        self._passed: dict[Owner, np.ndarray] = {}

    def add(self, ends: np.ndarray, lines: np.ndarray) -> None:
        self._ends, self._lines = np.concatenate([self._ends, ends]), np.concatenate([self._lines, lines])
        self._passed = {owner: np.append(n, np.zeros(len(ends), int)) for owner, n in self._passed.items()}

    def clear(self, solids: Mapping[Owner, Sequence[BaseGeometry]], walls: Walls) -> np.ndarray:
        """Return the ends of the segments that nothing blocks."""
        if not (kept := self._test(None, solids[None])).all():
            self._ends, self._lines = self._ends[kept], self._lines[kept]
            self._passed = {owner: passed[kept] for owner, passed in self._passed.items()}
        return self._ends[np.all([self._test(owner, solids[owner]) for owner in (None, *walls)], axis=0)]

    def _test(self, owner: Owner, solids: Sequence[BaseGeometry]) -> np.ndarray:
        passed = self._passed.setdefault(owner, np.zeros(len(self._ends), int))
        for number in range(passed[passed >= 0].min(initial=len(solids)), len(solids)):
            due = np.flatnonzero(passed == number)
            passed[due] = np.where(shapely.intersects(solids[number], self._lines[due]), -1, number + 1)
        return passed >= 0


class Tangents:
    """The convex corners of the solids added so far, and the lines that graze two of them."""

    def __init__(self) -> None:
        self._solids: dict[Owner, list[BaseGeometry]] = defaultdict(list)
        #: For each corner: where it is, unit vectors to its two neighbours, and where paths turn.
        self._corners = np.empty((0, 4, 2))
        self._exposed = np.empty(0, dtype=bool)
        self._between = _Sightlines()
        self._fans: dict[Site, _Sightlines] = defaultdict(_Sightlines)

    def add(self, outlines: np.ndarray, owner: Owner) -> None:
        solid = shapely.union_all(outlines)
        shapely.prepare(solid)
        corners = _convex_corners(solid)
        for other in self._solids[None]:
            corners = corners[~shapely.intersects_xy(other, corners[:, 3])]
        if owner is None:
            self._exposed &= ~shapely.intersects_xy(solid, self._corners[:, 3])
        self._solids[owner].append(solid)
        self._corners = np.concatenate([self._corners, corners])
        self._exposed = np.append(self._exposed, np.ones(len(corners), bool))

    def __len__(self) -> int:
        return sum(map(len, self._solids.values()))

    def blocks(self, ends: np.ndarray, walls: Walls) -> bool:
        """Tell whether any solid is in the way of any of some segments."""
        lines = shapely.linestrings(ends)
        return any(
            shapely.intersects(solid, lines).any()
            for owner in (None, *walls)
            for solid in self._solids[owner]
        )

    def is_empty(self, walls: Walls) -> bool:
        return not any(self._solids[owner] for owner in (None, *walls))

    def shortest(self, first: Site, second: Site, walls: Walls) -> tuple[Legs, np.ndarray]:
        """Return the shortest paths between two sites, and the ends of every segment that they use."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        count, first_corner = len(first.points), len(first.points) + len(second.points)
        nodes = np.concatenate([first.points, second.points, self._corners[:, 3]])
        direct, pairs = _Sightlines(), np.mgrid[:count, count:first_corner].reshape(2, -1).T
        direct.add(pairs, segments(nodes[pairs[:, 0]], nodes[pairs[:, 1]]))
        between = self._links().clear(self._solids, walls) + first_corner
        tail, head = np.concatenate(
            [
                direct.clear(self._solids, walls),
                self._fan(first).clear(self._solids, walls) + [0, first_corner],
                self._fan(second).clear(self._solids, walls)[:, ::-1] + [first_corner, count],
                between,
                between[:, ::-1],
            ],
            dtype=np.int32,
        ).T
        lengths_m = np.hypot(*(nodes[tail] - nodes[head]).T) + 1e-9
        graph = csr_array((lengths_m, (tail, head)), shape=(len(nodes), len(nodes)))
        reached_m, previous = dijkstra(graph, indices=np.arange(count), return_predecessors=True)

        def path(source: int, target: int) -> np.ndarray:
            chain = [count + target]
            while chain[-1] != source:
                chain.append(previous[source, chain[-1]])
            return nodes[chain[::-1]]

        lengths_m = reached_m[:, count:first_corner].copy()
        source, node = np.nonzero(np.isfinite(lengths_m))
        node, used = node + count, [np.empty(0, int)]
        while len(node):
            used.append(previous[source, node].astype(int) * len(nodes) + node)
            node = previous[source, node]
            source, node = source[node >= count], node[node >= count]
        pairs_used = np.stack(np.divmod(np.unique(np.concatenate(used)), len(nodes)), 1)
        return Legs(lengths_m, path), nodes[pairs_used]

    def _links(self) -> _Sightlines:
        exposed, corners = np.flatnonzero(self._exposed), self._corners
        new, found = exposed[exposed >= self._between.corners_seen], []
        for some in np.array_split(new, len(new) * len(exposed) // _PAIRS_AT_ONCE + 1) if len(new) else ():
            earlier = exposed[exposed < some.max(initial=0)]
            i, j = np.nonzero(_grazes(corners[some, None], corners[earlier, 0]))
            pairs = np.column_stack([some[i], earlier[j]])
            found.append(pairs[(some[i] > earlier[j]) & _grazes(corners[earlier[j]], corners[some[i], 0])])
        if found:
            pairs = np.concatenate(found)
            self._between.add(pairs, shapely.linestrings(corners[pairs, 3]))
        self._between.corners_seen = len(corners)
        return self._between

    def _fan(self, site: Site) -> _Sightlines:
        fan = self._fans[site]
        if fan.corners_seen < len(self._corners):
            new = np.flatnonzero(self._exposed[fan.corners_seen :]) + fan.corners_seen
            corner, point = np.nonzero(_grazes(self._corners[new, None], site.points))
            lines = segments(site.points[point], self._corners[new[corner], 3])
            fan.add(np.column_stack([point, new[corner]]), lines)
            fan.corners_seen = len(self._corners)
        return fan


def _convex_corners(solid: BaseGeometry) -> np.ndarray:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(solid)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    closing = np.diff(ring, append=-1) != 0
    rows = np.flatnonzero(~closing)
    previous = np.arange(len(points)) - 1
    previous[np.diff(ring, prepend=-1) != 0] = np.flatnonzero(closing) - 1
    before, after = points[previous[rows]] - points[rows], points[rows + 1] - points[rows]
    convex = after[:, 0] * before[:, 1] - after[:, 1] * before[:, 0] > 0
    corners, before, after = points[rows[convex]], _unit(before[convex]), _unit(after[convex])
    return np.stack([corners, before, after, corners - _unit(before + after) * _STAND_OFF_M], axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.hypot(*vectors.T), 1e-12)[:, None]


def _grazes(corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Tell whether the line from a corner to a point leaves both the corner's neighbours on one side."""
    dx, dy = points[..., 0] - corners[..., 0, 0], points[..., 1] - corners[..., 0, 1]
    before, after = (dx * corners[..., i, 1] - dy * corners[..., i, 0] for i in (1, 2))
    return before * after > -1e-6
