"""A graph of landmarks, on which routes are judged by the planner's automata and planned by its search."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
from scipy.sparse.csgraph import shortest_path

from waysay.logic import Formula, prop
from waysay.logic.automaton import DEAD, Automaton
from waysay.logic.rewriting import as_planned
from waysay.planner.shapes import distances
from waysay.planner.solver.board import Board, Gate, Passage
from waysay.planner.solver.search import Label, Search
from waysay.planner.solver.space import Legs, Site

#: The landmarks that a route passes, by index, from its start to its goal.
Route = tuple[int, ...]
#: The landmarks at which each proposition is true.
Places = Mapping[str, Collection[int]]

# scipy takes a length of zero for no edge, and two landmarks can share a point.
_SHORTEST_EDGE_M = 0.01


class Graph:
    """Named points, in metres, and the straight hops between them. `lengths_m` is 0 where there is none."""

    def __init__(self, names: Sequence[str], points: np.ndarray, edges: Iterable[Sequence[int]]):
        self.names, self.points = tuple(names), points
        self.edges = sorted({(min(edge), max(edge)) for edge in edges})
        self.lengths_m = np.zeros((len(names), len(names)))
        apart_m = np.maximum(distances(points, points), _SHORTEST_EDGE_M)
        for a, b in self.edges:
            self.lengths_m[a, b] = self.lengths_m[b, a] = apart_m[a, b]
        self._shortest = lru_cache(maxsize=1024)(self._all_shortest)

    def neighbours(self, landmark: int) -> list[int]:
        return np.flatnonzero(self.lengths_m[landmark]).tolist()

    def leg(self, first: int, last: int, barred: tuple[int, ...] = ()) -> tuple[float, Route]:
        """Return the length and the landmarks of the shortest way. It is infinite if there is none."""
        lengths_m, before = self._shortest(barred)
        return float(lengths_m[first, last]), traced(before[first], last)

    def _all_shortest(self, barred: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        lengths_m = self.lengths_m.copy()
        lengths_m[list(barred)] = lengths_m[:, list(barred)] = 0
        return shortest_path(lengths_m, return_predecessors=True)


def traced(before: np.ndarray, last: int) -> Route:
    """Return the route to a landmark, given the one before each, as scipy gives them."""
    way = [last]
    while before[way[-1]] >= 0:
        way.append(int(before[way[-1]]))
    return tuple(reversed(way))


class Grounded:
    """A formula whose propositions are tied to a graph's landmarks."""

    def __init__(self, formula: Formula, places: Places, graph: Graph):
        # Numbering the propositions lets every formula of one shape share an automaton.
        numbers = {name: str(number) for number, name in enumerate(formula.propositions)}
        true_at = [
            frozenset(number for name, number in numbers.items() if landmark in places[name])
            for landmark in range(len(graph.names))
        ]
        letters = tuple(sorted(set(true_at), key=sorted))
        self._automaton = _automaton(formula.substitute(lambda name: prop(numbers[name])), letters)
        self._letters = [letters.index(letter) for letter in true_at]
        self._graph = graph

    def accepts(self, route: Route) -> bool:
        """Tell whether progressing the formula along a route leaves it satisfied at the end."""
        word = [self._letters[landmark] for landmark in route]
        return bool(self._automaton.accepts[self._automaton.run(self._automaton.initial, word), word[-1]])

    def plan(self, start: int) -> Route | None:
        """Return the shortest route that obeys the formula, if any does."""
        board = _Board(self._graph, self._letters)
        state = self._automaton.run(self._automaton.initial, [self._letters[start]])
        if state == DEAD:
            return None
        first = Label(board.sites[start], state, np.zeros((1, 1)))
        for arrival in Search(cast(Board, board), self._automaton, first):
            return (start, *(landmark for way, _ in arrival.unwind(0, 0) for landmark in way[1:].tolist()))
        return None


@lru_cache(maxsize=4096)
def _automaton(formula: Formula, letters: tuple[frozenset[str], ...]) -> Automaton:
    return Automaton.for_ending(as_planned(formula), letters)


class _Board:
    """What the search asks of a `Board`. A site is a landmark, a gate is an edge, and a path is indexes."""

    longest_gate_m = math.inf

    def __init__(self, graph: Graph, letters: list[int]):
        self._graph, self._letters = graph, letters
        self.sites = [Site(point[None], letter) for point, letter in zip(graph.points, letters, strict=True)]

    def sites_for(self, automaton: Automaton, origin: Site, *, ends_anywhere: bool) -> list[Site]:
        return self.sites

    def walls(self, harmless: np.ndarray) -> tuple[int, ...]:
        return tuple(np.flatnonzero(~harmless[self._letters]).tolist())

    def passage(self, first: Site, second: Site, walls: tuple[int, ...]) -> Passage:
        leg = self._graph.leg(self.sites.index(first), self.sites.index(second), walls)
        return Passage(first, second, iter([_as_legs(*leg)]))

    def gates(self, first: Site, second: Site) -> list[Gate]:
        hop = (self.sites.index(first), self.sites.index(second))
        length_m = self._graph.lengths_m[hop]
        return [Gate((first.letter, second.letter), [], _as_legs(length_m, hop))] if length_m else []


def _as_legs(length_m: float, way: Route) -> Legs:
    return Legs(np.array([[length_m]]), lambda *_: np.array(way))
