"""The plane cut into cells, in each of which one letter is true. This is the search's view of regions."""

from collections.abc import Iterable, Mapping
from itertools import groupby

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import SHORTEST_PIECE_M, polygons, shrunk
from waysay.planner.world.keepout import Keepout


class Cells:
    """Letters are known by their index in `letters`. Those of `other_letters` may have empty cells."""

    def __init__(
        self,
        regions: Mapping[str, BaseGeometry],
        frame: BaseGeometry,
        margin_m: float,
        other_letters: Iterable[frozenset[str]] = (),
    ):
        shapes: dict[frozenset[str], BaseGeometry] = {frozenset(): frame}
        for phrase, region in regions.items():
            shapely.prepare(region)
            for letter, shape in list(shapes.items()):
                if region.intersects(shape) and len(inside := polygons(shape.intersection(region))):
                    shapes[letter | {phrase}] = shapely.multipolygons(inside)
                    shapes[letter] = shapely.MultiPolygon(list(polygons(shape.difference(region))))
        shapes = {letter: shape for letter, shape in shapes.items() if not shape.is_empty}
        self.letters = list(dict.fromkeys([*shapes, *other_letters]))
        self.shapes = np.array([shapes.get(letter, shapely.Polygon()) for letter in self.letters])
        shapely.prepare(self.shapes)
        self.margin_m = margin_m
        # A wall's outline is a little beyond its distance, and must not cover a stop in the next cell.
        self._wall_m = 0.9 * margin_m
        self._walls: dict[int, Keepout] = {}

    def letter_at(self, point: np.ndarray) -> int:
        return int(shapely.distance(self.shapes, shapely.points(point)).argmin())

    def letters_near(self, point: np.ndarray) -> list[int]:
        """Return the letters of the cells that a vehicle sent to a point might turn out to be in."""
        return np.flatnonzero(shapely.dwithin(self.shapes, shapely.points(point), self._wall_m)).tolist()

    def core(self, letter: int, within: BaseGeometry | None = None) -> BaseGeometry:
        """Return the part of a cell that is deep enough for a stop."""
        shape = self.shapes[letter]
        return shrunk(shape if within is None else shape.intersection(within), self.margin_m)

    def wall(self, letter: int) -> Keepout:
        """Return a cell as something to keep out of."""
        if letter not in self._walls:
            self._walls[letter] = Keepout("a region", shapely.get_parts(self.shapes[letter]), self._wall_m)
        return self._walls[letter]

    def words(self, paths: list[np.ndarray]) -> list[tuple[tuple[int, ...], frozenset[int]]]:
        """Return for each short path the letters that it crosses, and the others that it comes near."""
        points = np.concatenate(paths)
        pad_m = 2 * self.margin_m
        box = shapely.box(*points.min(axis=0) - pad_m, *points.max(axis=0) + pad_m)
        letters = np.flatnonzero(shapely.intersects(self.shapes, box))
        local = shapely.intersection(self.shapes[letters], box)
        shapely.prepare(local)
        lines = np.array([shapely.linestrings(path) for path in paths])
        near = shapely.dwithin(local[None], lines[:, None], self._wall_m)
        line, cell = np.nonzero(near)
        pieces, pair = shapely.get_parts(shapely.intersection(lines[line], local[cell]), return_index=True)
        real = shapely.length(pieces) > SHORTEST_PIECE_M
        pieces, line, cell = pieces[real], line[pair[real]], cell[pair[real]]
        along_m = shapely.line_locate_point(
            lines[line], shapely.line_interpolate_point(pieces, 0.5, normalized=True)
        )
        crossed: list[list[int]] = [[] for _ in paths]
        for piece in np.argsort(along_m):
            crossed[line[piece]].append(int(letters[cell[piece]]))
        return [
            (
                tuple(letter for letter, _ in groupby(word)),
                frozenset(letters[close].tolist()).difference(word),
            )
            for word, close in zip(crossed, near, strict=True)
        ]

    def doubt(self, path: np.ndarray) -> tuple[int, float]:
        """Return how often, and for how many metres, a path is within the margin of a cell's edge."""
        line = shapely.linestrings(path)
        corridor = line.buffer(2 * self.margin_m, 1)
        edges = shapely.intersection(shapely.boundary(self.shapes), corridor)
        doubtful = line.intersection(shapely.union_all(shapely.buffer(edges, self._wall_m, quad_segs=4)))
        return int(shapely.get_num_geometries(shapely.line_merge(doubtful))), doubtful.length
