"""The ways that a ground robot may use, as a graph of straight edges."""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import Impossible
from waysay.landmarks import Map
from waysay.planner.shapes import segments
from waysay.planner.world.access import may_pass, may_use
from waysay.planner.world.keepout import Keepout

#: How far a robot may be from a way when it starts.
LONGEST_ENTRANCE_M = 100.0
_CACHE_NAME = "planner-network-v4"
_FIRST_LOOK_M = 20.0
_INSIDE_M = 5.0
# A start is joined to the largest piece of the network among those that are about as near as any.
_ABOUT_AS_NEAR_M = 25.0
_SCRAP_M = 300.0


class Network:
    """Edges meet only at a shared node, so a bridge is not joined to what it crosses.

    `piece` numbers each edge's connected part of the network, from the longest, which is 0.
    Edges are in order from west to east.
    """

    def __init__(self, city: Map):
        table = city.cached(_CACHE_NAME, lambda: _build(city))
        self.nodes, self.edges, self.piece = table["nodes"], table["edges"], table["piece"]
        self._in_the_open, self._piece_m = table["in_the_open"], table["piece_m"]
        if not len(self.edges):
            raise Impossible("This map has no road or path that a ground robot may use.")
        self.lines = segments(self.nodes[self.edges[:, 0]], self.nodes[self.edges[:, 1]])
        self.lengths_m = shapely.length(self.lines)
        self._middles = np.ascontiguousarray(self.nodes[self.edges].mean(axis=1).T)
        self.tree = shapely.STRtree(self.lines)
        self._near: WeakKeyDictionary[Keepout, np.ndarray] = WeakKeyDictionary()

    def edges_within(self, foci: np.ndarray, sum_m: float) -> np.ndarray:
        """Return the edges whose middles' distances from two points add up to no more than `sum_m`."""
        x, y = self._middles
        first, last = np.searchsorted(x, foci[:, 0].mean() + np.array([-sum_m, sum_m]) / 2)
        rows = first + np.flatnonzero(np.abs(y[first:last] - foci[:, 1].mean()) <= sum_m / 2)
        return rows[sum(np.hypot(x[rows] - fx, y[rows] - fy) for fx, fy in foci) <= sum_m]

    def edges_near(self, keepout: Keepout) -> np.ndarray:
        """Return the edges that come too near a keepout."""
        if keepout not in self._near:
            self._near[keepout] = self.tree.query(keepout.shapes, "dwithin", distance=keepout.distance_m)[1]
        return self._near[keepout]

    def joinable(self, piece: int) -> np.ndarray:
        """Tell which edges of a piece can be joined from beside them, which tunnels and bridges cannot."""
        edges = self.piece == piece
        return edges & self._in_the_open if (edges & self._in_the_open).any() else edges

    def nearest(self, shape: BaseGeometry, among: np.ndarray) -> BaseGeometry:
        """Return the shortest line from a shape to one of the edges for which `among` is true."""
        distance_m, edges = _FIRST_LOOK_M, np.empty(0, int)
        while not len(edges):
            edges = self.tree.query(shape, "dwithin", distance=distance_m)
            edges, distance_m = edges[among[edges]], distance_m * 3
        return shapely.shortest_line(
            shape, self.lines[edges[shapely.distance(shape, self.lines[edges]).argmin()]]
        )

    def piece_at(self, point: np.ndarray) -> int:
        """Return the piece of the network that a robot standing at a point sets out on."""
        here = shapely.points(point)
        sizeable = (self._piece_m[self.piece] >= _SCRAP_M) | (self.piece == 0)
        reach_m = self.nearest(here, sizeable).length + _ABOUT_AS_NEAR_M
        return int(self.piece[self.tree.query(here, "dwithin", distance=reach_m)].min())


network_of = lru_cache(maxsize=2)(Network)


def _build(city: Map) -> dict[str, np.ndarray]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    ways = [way for way in city.ways if may_use(way.tags)]
    ids = np.concatenate(
        [np.empty((0, 2), np.int64), *(np.c_[w.node_ids[:-1], w.node_ids[1:]] for w in ways)]
    )
    ends = np.concatenate([np.empty((0, 2, 2)), *(np.stack([w.xy[:-1], w.xy[1:]], axis=1) for w in ways)])
    level = [way.tags.get("tunnel", "no") == "no" == way.tags.get("bridge", "no") for way in ways]
    in_the_open = np.repeat(level, [len(way.xy) - 1 for way in ways]).astype(bool)
    _, distinct = np.unique(np.sort(ids, axis=1), axis=0, return_index=True)
    cut, source = _clipped(shapely.linestrings(ends[distinct]), city.area.buffer(-_INSIDE_M))
    west_to_east = np.argsort(cut[:, :, 0].mean(axis=1))
    cut, kept = cut[west_to_east], distinct[source[west_to_east]]
    # An edge that is cut short, or that meets a barrier, gets a node of its own: it leads no farther.
    shut = np.isin(ids[kept], [node for node, tags in city.barriers.items() if not may_pass(tags)])
    shut = (shut | (cut != ends[kept]).any(axis=2)).ravel()
    ids, ends = ids[kept].ravel(), cut.reshape(-1, 2)
    keys = np.c_[ids, np.where(shut, np.arange(len(ids)), -1)]
    _, first, numbers = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    nodes, edges = ends[first], numbers.reshape(-1, 2)
    graph = csr_array((np.ones(len(edges)), edges.T), shape=(len(nodes), len(nodes)))
    piece = connected_components(graph, directed=False)[1][edges[:, 0]]
    piece_m = np.bincount(piece, np.hypot(*(nodes[edges[:, 0]] - nodes[edges[:, 1]]).T))
    order = np.argsort(-piece_m)
    return {
        "nodes": nodes,
        "edges": edges,
        "in_the_open": in_the_open[kept],
        "piece": np.argsort(order)[piece],
        "piece_m": piece_m[order],
    }


def _clipped(lines: np.ndarray, area: BaseGeometry) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of the pieces of some segments that lie in an area, and which segment each is of."""
    shapely.prepare(area)
    crossing = ~shapely.covers(area, lines)
    lines[crossing] = shapely.intersection(lines[crossing], area)
    pieces, source = shapely.get_parts(lines, return_index=True)
    real = ~crossing[source] | (shapely.length(pieces) > 0)
    return shapely.get_coordinates(pieces[real]).reshape(-1, 2, 2), source[real]
