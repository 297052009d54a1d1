"""The points from which a vehicle can look, and quick estimates of the ways between them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import shapely
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from waysay.planner import Zones
from waysay.planner.world.keepout import outlines_near, too_near
from waysay.planner.world.limits import limits_of
from waysay.planner.world.network import network_of
from waysay.planner.world.obstacles import obstacles_of
from waysay.profile import Profile
from waysay.search.scene import Scene

NOWHERE = -1
_GRID_M = 2
_MOST_PASSED = 16
_PROBES = (np.arange(24) + 0.5) / 24
_DETOUR = 1.2
_ROUND_THE_SCENE_M = 200.0


@dataclass(frozen=True, eq=False)
class Ways:
    """The way from each of some points to each of some viewpoints. The planner finds the real one."""

    lengths_m: np.ndarray
    #: The viewpoints passed, from the last backwards and then NOWHERE, and the heading at each.
    passed: np.ndarray
    headings_deg: np.ndarray


class Viewpoints(Protocol):
    points: np.ndarray

    def reachable(self, start: np.ndarray) -> np.ndarray:
        """Tell which viewpoints are joined to a start."""

    def ways(self, sources: np.ndarray, targets: np.ndarray, allowed: np.ndarray) -> Ways:
        """Estimate the ways from some points to some viewpoints, through those that are allowed."""


def bearings_deg(steps: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(steps[..., 0], steps[..., 1])) % 360


class InTheAir:
    """The free point nearest the middle of each square of a lattice, at one height."""

    def __init__(self, scene: Scene, profile: Profile, zones: Zones, height_m: float, spacing_m: float):
        self._scene, step = scene, round(spacing_m / _GRID_M)
        self._spacing_m = step * _GRID_M
        tall = obstacles_of(scene.city).keepout(
            height_m - profile.vertical_clearance_m, profile.clearance_m, profile.open_ground_m
        )
        outlines = outlines_near(scene.box, [*limits_of(scene.city, profile, zones), tall])
        free = scene.paint([(scene.site, 1), *((outline, 0) for outline in outlines)], _GRID_M)
        self._pieces = ndimage.label(free)[0]
        cells = np.argwhere(free)
        squares, within = np.divmod(cells, step)
        self._lattice = np.full(np.array(free.shape) // step + 1, NOWHERE)
        numbers = np.asarray(np.ravel_multi_index(squares.T, self._lattice.shape))
        order = np.lexsort((np.hypot(*(within - step // 2).T), numbers))
        chosen = order[np.unique(numbers[order], return_index=True)[1]]
        self._lattice.flat[numbers[chosen]] = np.arange(len(chosen))
        self.points = scene.origin + (cells[chosen, ::-1] + 0.5) * _GRID_M

    def reachable(self, start: np.ndarray) -> np.ndarray:
        """From a yard the planner climbs out if it may, so the open sky always counts."""
        pieces = self._scene.sample(self._pieces, _GRID_M, *self.points.T)
        own = self._scene.sample(self._pieces, _GRID_M, *start)
        return (pieces == own) | (pieces == np.bincount(pieces, minlength=1).argmax())

    def ways(self, sources: np.ndarray, targets: np.ndarray, allowed: np.ndarray) -> Ways:
        ends = self.points[targets]
        steps = ends - sources[:, None]
        lengths_m = np.hypot(steps[..., 0], steps[..., 1])

        def back_along(shares: np.ndarray) -> list[np.ndarray]:
            return [ends[:, axis, None] - shares * steps[..., axis, None] for axis in (0, 1)]

        def viewpoints_at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            rows = self._scene.sample(self._lattice, self._spacing_m, x, y)
            return np.where(allowed[rows], rows, NOWHERE)

        probes = back_along(_PROBES)
        walled = (self._scene.sample(self._pieces, _GRID_M, *probes) == 0) | (
            viewpoints_at(*probes) == NOWHERE
        )
        blocked = walled.mean(axis=-1)
        back_m = np.arange(_MOST_PASSED) * self._spacing_m
        shares = back_m / np.maximum(lengths_m, 1)[..., None]
        passed = viewpoints_at(*back_along(shares))
        passed[back_m > lengths_m[..., None] - self._spacing_m / 2] = NOWHERE
        headings_deg = np.broadcast_to(bearings_deg(steps)[..., None], passed.shape)
        return Ways(lengths_m * np.where(blocked > 0, _DETOUR + blocked, 1), passed, headings_deg)


in_the_air = lru_cache(maxsize=2)(InTheAir)


class OnTheGround:
    """One point of the robot's ways in each square of a lattice, joined as the ways join the squares."""

    def __init__(self, scene: Scene, profile: Profile, zones: Zones, start: np.ndarray, spacing_m: float):
        network = network_of(scene.city)
        piece = network.piece_at(start)
        frame = scene.box.union(shapely.points(start)).envelope.buffer(_ROUND_THE_SCENE_M)
        edges = network.tree.query(frame)
        edges = edges[network.piece[edges] == piece]
        for limit in limits_of(scene.city, profile, zones):
            edges = edges[~too_near(network.lines[edges], [limit])]
        lines = shapely.segmentize(network.lines[edges], spacing_m / 2)
        along, line = shapely.get_coordinates(lines, return_index=True)
        squares, within = np.divmod(along, spacing_m)
        # A tunnel or a bridge stands for a square only if nothing else does.
        order = np.lexsort((np.hypot(*(within - spacing_m / 2).T), ~network.joinable(piece)[edges[line]]))
        _, first, numbers = np.unique(squares[order], axis=0, return_index=True, return_inverse=True)
        self.points, numbers = along[order[first]], numbers[np.argsort(order)]
        links = np.c_[numbers[:-1], numbers[1:]][line[:-1] == line[1:]]
        self._links = np.unique(np.sort(links[links[:, 0] != links[:, 1]], axis=1), axis=0)

    def reachable(self, start: np.ndarray) -> np.ndarray:
        return np.ones(len(self.points), bool)

    def ways(self, sources: np.ndarray, targets: np.ndarray, allowed: np.ndarray) -> Ways:
        tail, head = self._links[allowed[self._links].all(axis=1)].T.astype(np.int32)
        lengths_m = np.hypot(*(self.points[tail] - self.points[head]).T)
        graph = csr_array((lengths_m, (tail, head)), shape=(len(self.points),) * 2)
        joined = np.union1d(np.r_[tail, head], targets)
        gaps_m, nearest = KDTree(self.points[joined]).query(sources)
        reached_m, before = dijkstra(graph, directed=False, indices=joined[nearest], return_predecessors=True)
        source = np.arange(len(sources))[:, None]
        chain = [np.broadcast_to(targets, (len(sources), len(targets)))]
        for _ in range(_MOST_PASSED):
            chain.append(np.where(chain[-1] < 0, NOWHERE, before[source, chain[-1]].clip(NOWHERE)))
        passed, earlier = np.stack(chain[:-1], axis=-1), np.stack(chain[1:], axis=-1)
        headings_deg = bearings_deg(self.points[passed] - self.points[earlier])
        return Ways(
            reached_m[:, targets] + gaps_m[:, None], np.where(earlier < 0, NOWHERE, passed), headings_deg
        )


def spacing_for(reach_m: float) -> float:
    """Return how far apart viewpoints are for a camera that sees so far over the ground."""
    return min(max(math.ceil(reach_m / 3), 6), 40)
