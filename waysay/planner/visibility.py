"""Shortest any-angle paths among polygons, on the graph of their common tangents."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import segments
from waysay.planner.space import Legs

# Paths turn this far off each corner, so that a path along an edge does not count as touching it.
_STAND_OFF_M = 0.005
_ROWS_AT_ONCE = 256


def shortest_paths(sources: np.ndarray, targets: np.ndarray, solid: BaseGeometry) -> tuple[Legs, np.ndarray]:
    """Return the shortest paths that stay out of `solid`, and the ends of every segment that they use."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    shapely.prepare(solid)
    corners, before, after = _convex_corners(solid)
    outward = -(before + after)
    outward *= _STAND_OFF_M / np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
    ends = np.concatenate([sources, targets])
    nodes, exact = np.concatenate([ends, corners + outward]), np.concatenate([ends, corners])
    count, first_corner = len(sources), len(ends)

    blank = np.zeros_like(ends)
    tail, head = _tangent_pairs(exact, np.concatenate([blank, before]), np.concatenate([blank, after]))
    useful = (head >= first_corner) | ((tail < count) & (head >= count))
    tail, head = tail[useful], head[useful]
    clear = ~shapely.intersects(solid, segments(nodes[tail], nodes[head]))
    tail, head = np.concatenate([tail[clear], head[clear]]), np.concatenate([head[clear], tail[clear]])
    onward = (head >= count) & ((tail < count) | (tail >= first_corner))
    tail, head = tail[onward], head[onward]
    lengths_m = np.hypot(*(nodes[tail] - nodes[head]).T) + 1e-9
    graph = csr_array((lengths_m, (tail, head)), shape=(len(nodes), len(nodes)))
    reached_m, previous = dijkstra(graph, indices=np.arange(count), return_predecessors=True)

    def path(source: int, target: int) -> np.ndarray:
        chain = [count + target]
        while chain[-1] != source:
            chain.append(previous[source, chain[-1]])
        return nodes[chain[::-1]]

    lengths_m = reached_m[:, count:first_corner]
    source, node = np.nonzero(np.isfinite(lengths_m))
    node, used = node + count, np.zeros((len(nodes), len(nodes)), dtype=bool)
    while len(node):
        used[previous[source, node], node] = True
        node = previous[source, node]
        source, node = source[node >= count], node[node >= count]
    return Legs(lengths_m, path), nodes[np.argwhere(used)]


def _convex_corners(solid: BaseGeometry) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the corners that a path can bend round, and the unit vectors to their two neighbours."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(solid)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    closing = np.diff(ring, append=-1) != 0
    rows = np.flatnonzero(~closing)
    previous = np.arange(len(points)) - 1
    previous[np.diff(ring, prepend=-1) != 0] = np.flatnonzero(closing) - 1
    before, after = points[previous[rows]] - points[rows], points[rows + 1] - points[rows]
    convex = after[:, 0] * before[:, 1] - after[:, 1] * before[:, 0] > 0
    before, after = (step[convex] / np.hypot(*step[convex].T)[:, None] for step in (before, after))
    return points[rows[convex]], before, after


def _tangent_pairs(
    points: np.ndarray, before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs i < j whose line leaves each end's two neighbours on one side of it."""
    x, y = points.T

    def tangent(at: np.ndarray, to: np.ndarray) -> np.ndarray:
        dx, dy = x[to] - x[at], y[to] - y[at]
        return (dx * before[at, 1] - dy * before[at, 0]) * (dx * after[at, 1] - dy * after[at, 0]) > -1e-6

    pairs = []
    for first in range(0, len(points), _ROWS_AT_ONCE):
        rows, later = np.arange(first, min(first + _ROWS_AT_ONCE, len(points))), np.arange(first, len(points))
        pairs.append(np.argwhere(tangent(rows[:, None], later[None])) + first)
    tail, head = np.concatenate(pairs).T
    both = (tail < head) & tangent(head, tail)
    return tail[both], head[both]
