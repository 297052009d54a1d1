"""The graph that the search moves on: sites in the cells, and legs and gates between them, made on demand.

A leg keeps its margin from every cell whose letter could do harm, so whatever it crosses on the way can
be ignored. A gate is a short hop from deep in one cell to deep in another, and is the only way into a
cell whose letter changes what is still possible, such as a place that may be entered just once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.logic.automaton import DEAD, Automaton
from waysay.planner.shapes import leg_lengths
from waysay.planner.solver.cells import Cells
from waysay.planner.solver.space import Legs, Site, Space, Walls


@dataclass(frozen=True)
class Gate:
    """Hops that cross the letters of `word`, and come within the margin of those `grazed`."""

    word: tuple[int, ...]
    grazed: list[int]
    legs: Legs

    def leads_to(self, automaton: Automaton, state: int) -> int:
        """Return the state beyond the gate, or DEAD unless a vehicle that strays a little reaches it too."""
        states = [automaton.run(state, self.word[:n]) for n in range(1, len(self.word) + 1)]
        if not automaton.harmless[states][:, self.grazed].all():
            return DEAD
        # The cells between the first and the last are slivers, which a vehicle may miss.
        detours = [(), *((letter,) for letter in self.grazed)] if len(self.word) > 2 else []
        ends = {automaton.run(state, (self.word[0], *detour, self.word[-1])) for detour in detours}
        return states[-1] if ends <= {states[-1]} else DEAD


class Passage:
    """The legs between two sites, both ways. Until they are exact, their lengths are lower bounds."""

    def __init__(self, first: Site, second: Site, refinements: Iterator[Legs]):
        self.is_exact = False
        self._first, self._refinements = first, refinements
        self._legs = Legs.straight(first.points, second.points)

    def leaving(self, site: Site) -> Legs:
        return self._legs if site is self._first else self._legs.reversed()

    def refine(self) -> None:
        better = next(self._refinements, None)
        self._legs, self.is_exact = better or self._legs, better is None


class Board:
    def __init__(self, cells: Cells, space: Space, inside: BaseGeometry):
        self.cells, self.space = cells, space
        self.longest_gate_m = space.gate_margins * max(cells.margin_m, 2.0)
        self._inside = inside
        self._sites: dict[tuple[int, tuple[int, ...]], list[Site]] = {}
        self._passages: dict[tuple[frozenset[Site], Walls], Passage] = {}
        self._gates: dict[tuple[Site, Site], list[Gate]] = {}

    def site_at(self, point: np.ndarray) -> Site:
        letter = self.cells.letter_at(point)
        return Site(point[None], letter, tuple(n for n in self.cells.letters_near(point) if n != letter))

    def sites_for(self, automaton: Automaton, origin: Site, *, ends_anywhere: bool) -> list[Site]:
        """Return the sites at which stopping can matter."""
        alive = automaton.after != DEAD
        matters = alive & (automaton.after != np.arange(len(alive))[:, None])
        if ends_anywhere:
            matters |= automaton.accepts & (alive & ~automaton.accepts).any(axis=1, keepdims=True)
        letters = range(len(self.cells.letters))
        goals = [letter for letter in letters if matters[:, letter].any() and self.cells.letters[letter]]
        has_gates = (alive & ~automaton.harmless).any()
        # Other cells, and open ground, which is everywhere, matter only beside those or the origin's.
        beside = tuple(letter for letter in {*goals, origin.letter} if self.cells.letters[letter])
        fringe = alive.any(axis=0) if has_gates else matters.any(axis=0)
        return [
            site
            for letter in letters
            if letter in goals or (fringe[letter] and beside)
            for site in self.sites(letter, () if letter in goals else beside)
        ]

    def sites(self, letter: int, beside: tuple[int, ...] = ()) -> list[Site]:
        """Return the sites of a cell, or only those that face some other cells."""
        if (letter, beside) not in self._sites:
            within = self._inside
            if beside:
                within = shapely.union_all(
                    shapely.buffer(self.cells.shapes[list(beside)], 4 * self.cells.margin_m, quad_segs=2)
                )
            groups = self.space.stops(self.cells.core(letter, within if beside else None))
            if beside:
                within = within.buffer(-2 * self.cells.margin_m, 2).intersection(self._inside)
                shapely.prepare(within)
            groups = [points[shapely.contains_xy(within, points)] for points in groups]
            self._sites[letter, beside] = [Site(points, letter) for points in groups if len(points)]
        return self._sites[letter, beside]

    def walls(self, harmless: np.ndarray) -> Walls:
        """Return the cells of the letters that are not harmless."""
        return tuple(self.cells.wall(letter) for letter in np.flatnonzero(~harmless).tolist())

    def passage(self, first: Site, second: Site, walls: Walls) -> Passage:
        key = (frozenset((first, second)), walls)
        if key not in self._passages:
            # The work grows with the number of points that the legs set out from.
            first, second = sorted((first, second), key=lambda site: len(site.points))
            self._passages[key] = Passage(first, second, self.space.legs(first, second, walls))
        return self._passages[key]

    def legs(self, first: Site, second: Site, walls: Walls) -> Legs:
        passage = self.passage(first, second, walls)
        while not passage.is_exact:
            passage.refine()
        return passage.leaving(first)

    def gates(self, first: Site, second: Site) -> list[Gate]:
        if (first, second) not in self._gates:
            hops = self.space.hops(first, second, self.longest_gate_m)
            kinds: dict[tuple[tuple[int, ...], frozenset[int]], dict[tuple[int, int], np.ndarray]] = {}
            crossings = self.cells.words([path for _, _, path in hops]) if hops else []
            for (i, j, path), crossing in zip(hops, crossings, strict=True):
                # A hop that weaves in and out of a cell could be flown as some other number of entries.
                if len(set(crossing[0])) == len(crossing[0]) and self._survives_cuts(path, crossing[0]):
                    kinds.setdefault(crossing, {})[i, j] = path
            shape = (len(first.points), len(second.points))
            gates = [
                Gate(word, list(grazed), _as_legs(paths, shape)) for (word, grazed), paths in kinds.items()
            ]
            self._gates[first, second] = gates
            self._gates[second, first] = [Gate(g.word[::-1], g.grazed, g.legs.reversed()) for g in gates]
        return self._gates[first, second]

    def _survives_cuts(self, path: np.ndarray, word: tuple[int, ...]) -> bool:
        """Tell whether a hop crosses the same letters when its corners are cut, in either direction."""
        if len(path) == 2:
            return True
        cuts = [
            _turning_early(path[::way], share * self.cells.margin_m)[::way]
            for way in (1, -1)
            for share in (2 / 3, 1)
        ]
        return all(crossed == word for crossed, _ in self.cells.words(cuts))


def _turning_early(path: np.ndarray, early_m: float) -> np.ndarray:
    points = [path[0]]
    for corner in path[1:-1]:
        share = early_m / max(math.dist(corner, points[-1]), early_m)
        points.append(corner + share * (points[-1] - corner))
    return np.array([*points, path[-1]])


def _as_legs(paths: dict[tuple[int, int], np.ndarray], shape: tuple[int, int]) -> Legs:
    lengths_m = np.full(shape, np.inf)
    for ends, path in paths.items():
        lengths_m[ends] = leg_lengths(path).sum()
    return Legs(lengths_m, lambda i, j: paths[i, j])
