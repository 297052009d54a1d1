"""Where a ground robot can go: along ways, starting and stopping anywhere on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.keepout import Keepout, can_leave, too_near
from waysay.planner.network import Network
from waysay.planner.obstacles import Kind, Obstacles
from waysay.planner.shapes import distances, polygons, segments
from waysay.planner.space import Legs, Site, Walls

#: How far a robot may be from a way when it starts.
LONGEST_ENTRANCE_M = 100.0
_ON_THE_WAY_M = 2.0
_SITE_SIZE = 12
_TRIED_AT_ONCE = 40
_STRAIGHT_M = 0.01
_SOLID = (Kind.BUILDING, Kind.WATER, Kind.SHORE, Kind.BARRIER)


class Ground:
    """One piece of the network, with its edges split at each point where a route may stop."""

    gate_margins = 20.0
    any_angle = False

    def __init__(self, network: Network, piece: int, keepouts: Sequence[Keepout], obstacles: Obstacles):
        self.keepouts = keepouts
        self._network, self._piece, self._obstacles = network, piece, obstacles
        self._in_piece = network.piece == piece
        #: The edge that each stop lies on, and its number among the nodes.
        self._stops: dict[tuple[float, float], tuple[int, int]] = {}
        self._graphs: dict[Walls, tuple[Any, np.ndarray]] = {}
        self._floods: dict[tuple[Site, Walls], tuple[float, np.ndarray, np.ndarray]] = {}

    def entrance(self, point: np.ndarray, walls: Walls) -> np.ndarray | None:
        keepouts, here, network = [*self.keepouts, *walls], shapely.points(point), self._network
        edges = network.tree.query(here, "dwithin", distance=LONGEST_ENTRANCE_M)
        under = shapely.dwithin(network.lines[edges], here, _ON_THE_WAY_M) & self._in_piece[edges]
        edges = edges[network.joinable(self._piece)[edges] | under]
        feet = shapely.get_coordinates(shapely.shortest_line(network.lines[edges], here))[::2]
        along, row = shapely.get_coordinates(shapely.segmentize(network.lines[edges], 3.0), return_index=True)
        ends, edges = np.concatenate([feet, along]), np.concatenate([edges, edges[row]])
        gaps_m = distances(point[None], ends)[0]
        order = np.argsort(gaps_m)[: np.count_nonzero(gaps_m <= LONGEST_ENTRANCE_M)]
        for first in range(0, len(order), _TRIED_AT_ONCE):
            tried = order[first : first + _TRIED_AT_ONCE]
            tried = tried[~too_near(shapely.points(ends[tried]), keepouts, extra_m=0.01)]
            tried = tried[can_leave(point, ends[tried], keepouts)]
            if len(tried) and gaps_m[tried[0]] > _ON_THE_WAY_M:
                lines = segments(point, ends[tried])
                rows = self._obstacles.near(here, gaps_m[tried[-1]], self._obstacles.of_kind(_SOLID))
                tried = tried[~shapely.intersects(lines[:, None], self._obstacles.shapes(rows)).any(axis=1)]
            if len(tried):
                self._add(ends[tried[:1]], edges[tried[:1]])
                return ends[tried[0]]
        return None

    def stops(self, core: BaseGeometry) -> list[np.ndarray]:
        rings, lines = shapely.get_rings(polygons(core)), self._network.lines
        ring, edge = self._network.tree.query(rings, "intersects")
        ring, edge = ring[self._in_piece[edge]], edge[self._in_piece[edge]]
        points, pair = shapely.get_coordinates(
            shapely.intersection(lines[edge], rings[ring]), return_index=True
        )
        free = ~too_near(shapely.points(points), self.keepouts)
        points, ring, edge = points[free], ring[pair[free]], edge[pair[free]]
        self._add(points, edge)
        along_m = shapely.line_locate_point(rings[ring], shapely.points(points))
        groups = []
        for each in np.unique(ring):
            in_order = points[ring == each][np.argsort(along_m[ring == each])]
            groups += np.array_split(in_order, math.ceil(len(in_order) / _SITE_SIZE))
        return groups

    def legs(self, first: Site, second: Site, walls: Walls) -> Legs:
        limit_m = 1.5 * distances(first.points, second.points).max() + 100
        legs = self._legs_within(first, second, walls, limit_m)
        if not np.isfinite(legs.lengths_m).all():
            legs = self._legs_within(first, second, walls, math.inf)
        return legs

    def hops(self, first: Site, second: Site, longest_m: float) -> list[tuple[int, int, np.ndarray]]:
        legs = self._legs_within(first, second, (), longest_m)
        return [(i, j, legs.path(i, j)) for i, j in np.argwhere(legs.lengths_m <= longest_m)]

    def _legs_within(self, first: Site, second: Site, walls: Walls, limit_m: float) -> Legs:
        from scipy.sparse.csgraph import dijkstra

        graph, nodes = self._graph(walls)
        sources, targets = (
            [self._stops[x, y][1] for x, y in site.points.tolist()] for site in (first, second)
        )
        if self._floods.get((first, walls), (-1,))[0] < limit_m:
            flood = dijkstra(graph, indices=sources, return_predecessors=True, limit=limit_m)
            self._floods[first, walls] = limit_m, *flood
        _, reached_m, previous = self._floods[first, walls]

        def path(source: int, target: int) -> np.ndarray:
            chain = [targets[target]]
            while chain[-1] != sources[source]:
                chain.append(previous[source, chain[-1]])
            line = shapely.linestrings(nodes[[chain[-1], *chain[::-1]]])
            return shapely.get_coordinates(shapely.simplify(line, _STRAIGHT_M))

        return Legs(reached_m[:, targets], path)

    def _add(self, points: np.ndarray, edges: np.ndarray) -> None:
        for (x, y), edge in zip(points.tolist(), edges.tolist(), strict=True):
            if (x, y) not in self._stops:
                self._stops[x, y] = edge, len(self._network.nodes) + len(self._stops)
                self._graphs.clear()
                self._floods.clear()

    def _graph(self, walls: Walls) -> tuple[Any, np.ndarray]:
        from scipy.sparse import csr_array

        if walls not in self._graphs:
            network, keepouts = self._network, [*self.keepouts, *walls]
            nodes = np.concatenate([network.nodes, list(self._stops)])
            usable = self._in_piece.copy()
            for keepout in keepouts:
                usable[network.edges_near(keepout)] = False
            links = self._links(nodes)
            links = links[~too_near(segments(nodes[links[:, 0]], nodes[links[:, 1]]), keepouts)]
            lengths_m = np.hypot(*(nodes[links[:, 0]] - nodes[links[:, 1]]).T)
            edges = np.concatenate([network.edges[usable], links])
            lengths_m = np.tile(np.concatenate([network.lengths_m[usable], lengths_m]) + 1e-9, 2)
            both_ways = np.concatenate([edges, edges[:, ::-1]]).astype(np.int32)
            self._graphs[walls] = csr_array((lengths_m, both_ways.T), shape=(len(nodes), len(nodes))), nodes
        return self._graphs[walls]

    def _links(self, nodes: np.ndarray) -> np.ndarray:
        """Return the short edges that join each stop to its neighbours along the edge that it lies on."""
        by_edge: dict[int, list[int]] = {}
        for edge, node in self._stops.values():
            by_edge.setdefault(edge, []).append(node)
        links = []
        for edge, stops in by_edge.items():
            tail, head = self._network.edges[edge]
            chain = [tail, *sorted(stops, key=lambda stop: math.dist(nodes[stop], nodes[tail])), head]
            links += zip(chain, chain[1:], strict=False)
        return np.array(links)
