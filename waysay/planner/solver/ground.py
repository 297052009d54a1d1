"""Where a ground robot can go: along ways, starting and stopping anywhere on them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import distances, polygons, segments
from waysay.planner.solver.space import Legs, Site, Walls
from waysay.planner.world.keepout import Keepout, can_leave, too_near
from waysay.planner.world.network import LONGEST_ENTRANCE_M, Network
from waysay.planner.world.obstacles import Obstacles

_ON_THE_WAY_M = 2.0
_SITE_SIZE = 12
_TRIED_AT_ONCE = 40
_STRAIGHT_M = 0.01
_USUAL_DETOUR, _LEAST_DETOUR_M = 1.45, 120.0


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
        self._usable_by_walls: dict[Walls, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._parts_by_walls: dict[Walls, np.ndarray] = {}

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
                rows = self._obstacles.near(here, gaps_m[tried[-1]], self._obstacles.solid)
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

    def legs(self, first: Site, second: Site, walls: Walls) -> Iterator[Legs]:
        limit_m = _USUAL_DETOUR * distances(first.points, second.points).max() + _LEAST_DETOUR_M
        legs = self._legs_within(first, second, walls, limit_m)
        while (unsure := legs.lengths_m > limit_m).any():
            if np.isinf(legs.lengths_m).any():
                part = self._parts(walls)
                unsure &= part[self._numbers(first)][:, None] == part[self._numbers(second)]
                if not unsure.any():
                    break
            yield Legs(np.where(unsure, limit_m, legs.lengths_m), legs.path)
            limit_m = min(legs.lengths_m[unsure].max() + 1, 2 * limit_m)
            legs = self._legs_within(first, second, walls, limit_m)
        yield legs

    def hops(self, first: Site, second: Site, longest_m: float) -> list[tuple[int, int, np.ndarray]]:
        legs = self._legs_within(first, second, (), longest_m)
        return [(i, j, legs.path(i, j)) for i, j in np.argwhere(legs.lengths_m <= longest_m)]

    def _legs_within(self, first: Site, second: Site, walls: Walls, limit_m: float) -> Legs:
        """Search only the ellipse that holds every path of up to the limit. Longer ones may be missed."""
        from scipy.sparse.csgraph import dijkstra

        usable, links, stops = self._usable(walls)
        foci = np.array([site.points.mean(axis=0) for site in (first, second)])
        limit_m += sum(
            distances(focus[None], s.points).max() for focus, s in zip(foci, (first, second), strict=True)
        )
        edges = self._network.edges_within(foci, limit_m)
        ends = np.concatenate([self._network.edges[edges[usable[edges]]], links]).ravel()
        count, size = len(first.points), len(first.points) + len(second.points)
        ends = np.concatenate([self._numbers(first), self._numbers(second), ends])
        nodes, local = np.unique(ends, return_inverse=True)
        sources, targets, junctions = local[:count], local[count:size], len(self._network.nodes)
        points = np.concatenate(
            [self._network.nodes[nodes[nodes < junctions]], stops[nodes[nodes >= junctions] - junctions]]
        )
        tail, head = local[size:].reshape(-1, 2).T
        graph = _graph(tail, head, np.hypot(*(points[tail] - points[head]).T) + 1e-9, len(nodes))
        reached_m, previous = dijkstra(graph, indices=sources, return_predecessors=True)

        def path(source: int, target: int) -> np.ndarray:
            chain = [targets[target]]
            while chain[-1] != sources[source]:
                chain.append(previous[source, chain[-1]])
            line = shapely.linestrings(points[[chain[-1], *chain[::-1]]])
            return shapely.get_coordinates(shapely.simplify(line, _STRAIGHT_M))

        return Legs(reached_m[:, targets], path)

    def _numbers(self, site: Site) -> list[int]:
        return [self._stops[x, y][1] for x, y in site.points.tolist()]

    def _add(self, points: np.ndarray, edges: np.ndarray) -> None:
        for (x, y), edge in zip(points.tolist(), edges.tolist(), strict=True):
            if (x, y) not in self._stops:
                self._stops[x, y] = edge, len(self._network.nodes) + len(self._stops)
                self._usable_by_walls.clear()
                self._parts_by_walls.clear()

    def _usable(self, walls: Walls) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return which edges are clear, the clear links to stops, and where the stops are."""
        if walls not in self._usable_by_walls:
            keepouts, usable = [*self.keepouts, *walls], self._in_piece.copy()
            for keepout in keepouts:
                usable[self._network.edges_near(keepout)] = False
            stops = np.array(list(self._stops))
            nodes = np.concatenate([self._network.nodes, stops])
            links = self._links(nodes)
            links = links[~too_near(segments(nodes[links[:, 0]], nodes[links[:, 1]]), keepouts)]
            self._usable_by_walls[walls] = usable, links, stops
        return self._usable_by_walls[walls]

    def _parts(self, walls: Walls) -> np.ndarray:
        """Number each node by its connected part, to spare searching a city for a way that is shut."""
        from scipy.sparse.csgraph import connected_components

        if walls not in self._parts_by_walls:
            usable, links, stops = self._usable(walls)
            tail, head = np.concatenate([self._network.edges[usable], links]).T
            graph = _graph(tail, head, np.ones(len(tail)), len(self._network.nodes) + len(stops))
            self._parts_by_walls[walls] = connected_components(graph, connection="strong")[1]
        return self._parts_by_walls[walls]

    def _links(self, nodes: np.ndarray) -> np.ndarray:
        """Return the short edges that join each stop to its neighbours along the edge that it lies on."""
        by_edge: dict[int, list[int]] = {}
        for edge, node in self._stops.values():
            by_edge.setdefault(edge, []).append(node)
        links: list[tuple[int, int]] = []
        for edge, stops in by_edge.items():
            tail, head = self._network.edges[edge]
            chain = [tail, *sorted(stops, key=lambda stop: math.dist(nodes[stop], nodes[tail])), head]
            links += zip(chain, chain[1:], strict=False)
        return np.array(links)


def _graph(tail: np.ndarray, head: np.ndarray, weights: np.ndarray, size: int) -> Any:
    from scipy.sparse import csr_array

    both_ways = np.array([np.concatenate([tail, head]), np.concatenate([head, tail])], dtype=np.int32)
    return csr_array((np.tile(weights, 2), both_ways), shape=(size, size))
