"""Where each proposition is true."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, groupby

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import SHORTEST_PIECE_M, SLACK_M, grown, leg_lengths, polyline, segments

# Rival regions are parted by a hairline of open ground, so that rounding never makes them overlap.
_HAIRLINE_M = 0.005
_SAME_DOORSTEP_M = 1.0
_MOST_SAMPLES = 300


@dataclass(frozen=True)
class Stretch:
    """How the regions of some phrases extend, so wide, to a point that a ground robot can reach."""

    phrases: Collection[str]
    radius_m: float
    #: Gives the shortest line from a footprint to the ways.
    to_way: Callable[[BaseGeometry], BaseGeometry]
    #: Farther apart than this, two places are taken not to stretch over each other. One of several
    #: places that a phrase could mean does not stretch farther.
    rivalry_m: float = 100.0


class Regions(Mapping[str, BaseGeometry]):
    """Each proposition's region, in the map's metres, built a place at a time as it is needed.

    Where the margins of two `rivals` overlap, each point belongs to the nearer place.
    """

    def __init__(
        self,
        footprints: Mapping[str, Sequence[BaseGeometry]],
        reach_m: Mapping[str, float],
        rivals: Collection[str] = (),
        stretch: Stretch | None = None,
    ):
        self._trees = {phrase: shapely.STRtree(shapes) for phrase, shapes in footprints.items()}
        self.reach_m = dict(reach_m)
        self._rivals = [phrase for phrase in footprints if phrase in rivals]
        self._stretch = stretch
        self._whole: dict[str, BaseGeometry] = {}
        self._parts: dict[tuple[str, int], BaseGeometry] = {}
        self._unshared: dict[tuple[str, int], tuple[BaseGeometry, BaseGeometry | None]] = {}
        self._losses: dict[tuple[tuple[str, int], tuple[str, int]], BaseGeometry | None] = {}

    def __getitem__(self, phrase: str) -> BaseGeometry:
        if phrase not in self._whole:
            self._whole[phrase] = shapely.union_all(self.parts(phrase, range(len(self.footprints(phrase)))))
        return self._whole[phrase]

    def __iter__(self) -> Iterator[str]:
        return iter(self._trees)

    def __len__(self) -> int:
        return len(self._trees)

    def footprints(self, phrase: str) -> np.ndarray:
        return self._trees[phrase].geometries

    def parts(self, phrase: str, rows: Collection[int]) -> np.ndarray:
        """Return the regions of some of a phrase's places."""
        for row in rows:
            if (phrase, row) not in self._parts:
                self._parts[phrase, row] = self._build((phrase, row))
        return np.array([self._parts[phrase, row] for row in rows], dtype=object)

    def rows_near(
        self, phrase: str, shape: BaseGeometry, distance_m: float = 0.0, *, stretched: bool = False
    ) -> list[int]:
        """Return those of a phrase's places whose regions may come within a distance of a shape.

        A region that stretches far is found only if it has been built, or `stretched` widens the look.
        """
        distance_m, built = distance_m + self.reach_m[phrase] + SLACK_M, set()
        if self._stretch and phrase in self._stretch.phrases:
            distance_m += self._stretch.rivalry_m * stretched
            rows = [row for other, row in self._parts if other == phrase]
            built = set(compress(rows, shapely.dwithin(shape, self.parts(phrase, rows), distance_m)))
        return sorted(built.union(self._trees[phrase].query(shape, "dwithin", distance=distance_m).tolist()))

    def letter_at(self, x: float, y: float) -> frozenset[str]:
        """Return the propositions that are true at a point."""
        return self.trace([[x, y]])[0]

    def trace(self, points: ArrayLike) -> list[frozenset[str]]:
        """Return a letter for each change in the true propositions along a line of (x, y) points."""
        line = np.asarray(points, dtype=float)
        whole = polyline(line)
        parts = [
            (phrase, part) for phrase in self for part in self.parts(phrase, self.rows_near(phrase, whole))
        ]
        shapes = np.array([part for _, part in parts], dtype=object)
        shapely.prepare(shapes)
        samples = _one_point_per_piece(line, shapes)
        inside = shapely.intersects_xy(shapes[:, None], samples[:, 0], samples[:, 1])
        letters = (frozenset(parts[i][0] for i in np.flatnonzero(column)) for column in inside.T)
        return [letter for letter, _ in groupby(letters)]

    def _alone(self, key: tuple[str, int]) -> tuple[BaseGeometry, BaseGeometry | None]:
        """Return a place's region before any rival takes from it, and the doorstep that it stretches to."""
        if key not in self._unshared:
            footprint = self.footprints(key[0])[key[1]]
            region, doorstep = grown(footprint, self.reach_m[key[0]]), None
            if self._stretch and key[0] in self._stretch.phrases:
                link = self._stretch.to_way(footprint)
                doorstep = shapely.get_point(link, -1)
                # A cafe across the harbour must not turn the nearest quay into "a cafe".
                cut_off = link.length > self._stretch.rivalry_m and len(self.footprints(key[0])) > 1
                if link.length + self._stretch.radius_m > self.reach_m[key[0]] and not cut_off:
                    region = region.union(grown(link, self._stretch.radius_m))
            self._unshared[key] = region, doorstep
        return self._unshared[key]

    def _build(self, key: tuple[str, int]) -> BaseGeometry:
        phrase, row = key
        region = self._alone(key)[0]
        for rival in self._rivals if phrase in self._rivals else ():
            apart_m = self.reach_m[phrase] + self.reach_m[rival] + 2 * SLACK_M
            apart_m += self._stretch.rivalry_m if self._stretch else 0
            near = self._trees[rival].query(self.footprints(phrase)[row], "dwithin", distance=apart_m)
            for other in near.tolist() if rival != phrase else ():
                if (key, (rival, other)) not in self._losses:
                    self._share(key, (rival, other))
                if (loss := self._losses[key, (rival, other)]) is not None:
                    region = region.difference(loss)
        return region

    def _share(self, first: tuple[str, int], second: tuple[str, int]) -> None:
        self._losses[first, second] = self._losses[second, first] = None
        (region_a, door_a), (region_b, door_b) = self._alone(first), self._alone(second)
        a, b = (self.footprints(phrase)[row] for phrase, row in (first, second))
        if not region_a.intersects(region_b) or _nested(a, b):
            return
        if door_a is not None and door_b is not None and door_a.distance(door_b) < _SAME_DOORSTEP_M:
            return
        frame = region_a.intersection(region_b).buffer(2 * self.reach_m[first[0]], 2)
        side_b = _nearer_to(_samples(b, door_b, frame), _samples(a, door_a, frame), frame)
        for loser, winner, gain in (
            (first, second, region_b.intersection(side_b)),
            (second, first, region_a.intersection(frame.difference(side_b))),
        ):
            self._losses[loser, winner] = gain.buffer(_HAIRLINE_M, 1)


def _nested(a: BaseGeometry, b: BaseGeometry) -> bool:
    """Tell whether one place lies in or on the other, so that being at one is being at both."""
    dimensions = sorted(shapely.get_dimensions([a, b]))
    return a.intersects(b) and dimensions != [1, 1] and not (dimensions == [2, 2] and a.touches(b))


def _samples(footprint: BaseGeometry, doorstep: BaseGeometry | None, frame: BaseGeometry) -> np.ndarray:
    # Pulled in a little, so that a wall which two buildings share gives each its own points.
    inner = footprint.buffer(-0.2, 1)
    edge = (inner.boundary if not inner.is_empty else footprint).intersection(frame)
    edge = shapely.segmentize(edge, max(1.0, edge.length / _MOST_SAMPLES))
    return shapely.get_coordinates([edge, doorstep])


def _nearer_to(mine: np.ndarray, theirs: np.ndarray, frame: BaseGeometry) -> BaseGeometry:
    points, first = np.unique(np.concatenate([mine, theirs]).round(2), axis=0, return_index=True)
    if len(points) < 2:
        return frame if len(mine) else shapely.Polygon()
    cells = shapely.voronoi_polygons(shapely.multipoints(points), extend_to=frame, ordered=True)
    return shapely.union_all(shapely.make_valid(shapely.get_parts(cells)[first < len(mine)])).buffer(0)


def _one_point_per_piece(line: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Cut a line wherever it meets a shape's edge, and return its ends and the middle of each piece."""
    along_m = np.cumsum([0, *leg_lengths(line)])
    legs, edges = segments(line[:-1], line[1:]), shapely.boundary(shapes)
    edge, leg = shapely.STRtree(legs).query(edges, "intersects")
    points, pair = shapely.get_coordinates(shapely.intersection(legs[leg], edges[edge]), return_index=True)
    cuts_m = np.unique([*along_m, *(along_m[leg[pair]] + np.hypot(*(points - line[leg[pair]]).T))])
    middles_m = ((cuts_m[:-1] + cuts_m[1:]) / 2)[np.diff(cuts_m) > SHORTEST_PIECE_M]
    at_m = [0, *middles_m, along_m[-1]]
    return np.column_stack([np.interp(at_m, along_m, line[:, 0]), np.interp(at_m, along_m, line[:, 1])])
