"""The shortest route on a small scene, by Dijkstra on the product of a dense graph and Spot's automaton.

The rules are the planner's: a letter counts only a margin deep in its cell, and a route keeps that margin
from any cell whose letter would break the formula.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
import shapely
import spot
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from waysay.logic import Formula, all_of, prop
from waysay.planner.problem import Problem

_SPACING_M = 1.5


class SpotAutomaton:
    """A deterministic automaton that Spot makes, as a table. -1 is the dead state."""

    def __init__(self, formula: Formula, letters: Sequence[frozenset[str]]):
        names = formula.propositions
        numbered = formula.substitute(lambda name: prop(f"p{names.index(name)}"))
        automaton = spot.translate(str(numbered), "deterministic", "generic")
        self.initial, size = automaton.get_init_state_number(), automaton.num_states()
        self.after, marks = np.full((size, len(letters)), -1), {}
        for column, letter in enumerate(letters):
            text = "&".join(f"{'!' * (name not in letter)}p{i}" for i, name in enumerate(names))
            condition = spot.formula_to_bdd(spot.formula(text), automaton.get_dict(), automaton)
            for edge in automaton.edges():
                if edge.cond & condition == condition:
                    self.after[edge.src, column], marks[edge.src, column] = edge.dst, edge.acc
        self.accepts = np.zeros(self.after.shape, dtype=bool)
        for state, column in product(range(size), range(len(letters))):
            # A letter that lasts for ever leads round a cycle, whose marks decide.
            run = [state]
            while run[-1] >= 0 and run.count(run[-1]) == 1:
                run.append(int(self.after[run[-1], column]))
            if run[-1] >= 0:
                seen = {mark for q in run[run.index(run[-1]) :] for mark in marks[q, column].sets()}
                self.accepts[state, column] = automaton.acc().accepting(spot.mark_t(list(seen)))


def shortest_m(problem: Problem, height_m: float) -> float:
    """Return the length of the shortest route, or infinity. A patrol counts its lead-in and one lap."""
    margin_m, rounds = problem.profile.margin_m, [c for c in problem.formula.clauses if _is_round(c)]
    formula = all_of(clause.args[0] if clause in rounds else clause for clause in problem.formula.clauses)
    cells = {frozenset[str](): problem.city.area}
    for phrase in formula.propositions:
        region = problem.regions[phrase]
        cut = {letter | {phrase}: cell & region for letter, cell in cells.items()}
        cells = {letter: cell - region for letter, cell in cells.items()} | cut
        cells = {letter: cell for letter, cell in cells.items() if cell.area > 1e-3}
    cores = [cell.buffer(-margin_m, 4) for cell in cells.values()]
    points, tail, head = _flights(problem, height_m, cores) if problem.profile.flies else _walks(problem)
    lines, lengths_m = (
        shapely.linestrings(np.stack([points[tail], points[head]], 1)),
        np.hypot(*(points[tail] - points[head]).T),
    )
    letter = np.full(len(points), -1)
    for number, core in enumerate(cores):
        letter[shapely.dwithin(core, shapely.points(points), 0.01)] = number
    if letter[0] < 0:
        return math.nan
    in_core = [_meets(core.buffer(-0.05), lines) & problem.profile.flies for core in cores]
    near_cell = [_meets(cell.buffer(margin_m - 0.1, 4), lines) for cell in cells.values()]
    automaton, size = SpotAutomaton(formula, list(cells)), len(points)
    rows, columns, weights = [], [], []
    for state, after in enumerate(automaton.after):
        allowed = np.ones(len(lines), dtype=bool)
        for number, following in enumerate(after):
            if following != state:
                allowed &= ~(near_cell[number] if following < 0 else in_core[number])
        reached = np.where(letter >= 0, after[letter], state)
        for a, b in ((tail, head), (head, tail)):
            ok = allowed & (reached[b] >= 0)
            rows, columns = [*rows, state * size + a[ok]], [*columns, reached[b[ok]] * size + b[ok]]
            weights.append(lengths_m[ok] + 1e-9)
    total = size * len(automaton.after)
    graph = csr_array(
        (np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns))), shape=(total, total)
    )
    first, accepts = automaton.after[automaton.initial], automaton.accepts[:, letter] & (letter >= 0)
    if first[letter[0]] < 0:
        return math.inf

    def flood_m(node: int) -> np.ndarray:
        return dijkstra(graph, indices=first[letter[node]] * size + node).reshape(-1, size)

    reached_m = flood_m(0)
    if not rounds:
        return np.where(accepts, reached_m, np.inf)[:, : 1 if problem.finish == "home" else None].min()
    best_m, lead_in_m = math.inf, reached_m.min(axis=0)
    anchors = np.flatnonzero((letter >= 0) & (first[letter] != automaton.initial) & (first[letter] >= 0))
    for anchor in anchors[np.argsort(lead_in_m[anchors])]:
        if lead_in_m[anchor] < best_m:
            best_m = min(
                best_m, lead_in_m[anchor] + np.where(accepts, flood_m(anchor), np.inf)[:, anchor].min()
            )
    return best_m


def _is_round(clause: Formula) -> bool:
    return clause.op == "G" and clause.args[0].op == "F"


def _meets(shape: shapely.Geometry, lines: np.ndarray) -> np.ndarray:
    shapely.prepare(shape)
    return shapely.intersects(shape, lines)


def _flights(problem: Problem, height_m: float, cores: list[shapely.Geometry]) -> tuple[np.ndarray, ...]:
    """Join every two of the start, the obstacles' corners and points close together round every core."""
    profile, obstacles = problem.profile, problem.obstacles
    tall = shapely.union_all(
        obstacles.shapes(np.flatnonzero(obstacles.height_m > height_m - profile.vertical_clearance_m))
    )
    solid = tall.buffer(profile.clearance_m, 4)
    edges = [
        (core - solid).boundary.intersection(problem.city.area.buffer(-5))
        for core in cores
        if not core.is_empty
    ]
    points = shapely.get_coordinates(
        [solid, *(shapely.segmentize(edge, 2 * _SPACING_M) for edge in edges if edge)]
    )
    points = np.concatenate([[problem.start], np.unique(points, axis=0)])
    tail, head = np.triu_indices(len(points), 1)
    clear = ~_meets(solid.buffer(-0.02), shapely.linestrings(np.stack([points[tail], points[head]], 1)))
    return points, tail[clear], head[clear]


def _walks(problem: Problem) -> tuple[np.ndarray, ...]:
    """Cut every way into short steps. The start must be at a node."""
    ways = [shapely.linestrings(way.xy) for way in problem.city.ways]
    along, way = shapely.get_coordinates(shapely.segmentize(ways, _SPACING_M / 6), return_index=True)
    points, node = np.unique(along, axis=0, return_inverse=True)
    order = np.argsort(np.hypot(*(points - problem.start).T))
    node, same_way = np.argsort(order)[node], way[:-1] == way[1:]
    return points[order], node[:-1][same_way], node[1:][same_way]
