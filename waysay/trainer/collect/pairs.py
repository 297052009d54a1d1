"""Pairs of routes between the same two landmarks, which naming the goal alone cannot tell apart."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Literal

from scipy.sparse import csr_array
from scipy.sparse.csgraph import yen

from waysay.logic import Formula, always, prop
from waysay.logic.patterns import Term, expand
from waysay.trainer.trajectories.graph import Graph, Grounded, Route, traced

Need = Literal["via", "order", "avoid"]
NEEDS: tuple[Need, ...] = ("via", "order", "avoid")
_SHORTEST_PATHS = 20
_MOST_STOPS = 7


@dataclass(frozen=True)
class Contrast:
    """`keys` are the landmark to go by, the two to take in order, or the one to avoid."""

    right: Route
    wrong: Route
    needs: Need
    keys: tuple[int, ...]


def formula_for(needs: Need, keys: tuple[Formula, ...], goal: Formula) -> Formula:
    """Return the least that a description must say."""
    if needs == "avoid":
        return expand(Term("visit", (goal,))) & always(~keys[0])
    return expand(Term("sequence", (*keys, goal)))


def sample_pairs(graph: Graph, count: int, rng: random.Random) -> list[Contrast]:
    """Return up to `count` pairs, taking each need in turn and spreading them over starts and goals."""
    ends = list(permutations(range(len(graph.names)), 2))
    sources = [_across(graph, rng.sample(ends, len(ends)), needs, rng) for needs in NEEDS]
    found: list[Contrast] = []
    while sources and len(found) < count:
        source = sources.pop(0)
        if contrast := next(source, None):
            found.append(contrast)
            sources.append(source)
    return found


def _across(graph: Graph, ends: list[tuple[int, int]], needs: Need, rng: random.Random) -> Iterator[Contrast]:
    sources = [_between(graph, start, goal, needs, rng) for start, goal in ends]
    while sources:
        source = sources.pop(0)
        if contrast := next(source, None):
            yield contrast
            sources.append(source)


def _between(graph: Graph, start: int, goal: int, needs: Need, rng: random.Random) -> Iterator[Contrast]:
    """Yield pairs whose right route is just what the planner gives when told the keys and the goal."""
    routes = _shortest_routes(graph, start, goal)
    places = {str(landmark): [landmark] for landmark in range(len(graph.names))}
    # The shortest of all is what the goal alone gives, so it is only ever the wrong one.
    detours = routes[1:]
    for right in rng.sample(detours, len(detours)):
        for wrong, keys in _differences(right, routes, needs):
            formula = formula_for(needs, tuple(prop(str(key)) for key in keys), prop(str(goal)))
            grounded = Grounded(formula, places, graph)
            if not grounded.accepts(wrong) and grounded.plan(start) == right:
                yield Contrast(right, wrong, needs, keys)
                break


def _differences(right: Route, routes: list[Route], needs: Need) -> Iterator[tuple[Route, tuple[int, ...]]]:
    shortest = routes[0]
    if needs == "order":
        for a, b in combinations(right[1:-1], 2):
            swapped = (r for r in routes if a in r and b in r and r.index(b) < r.index(a))
            if wrong := next(swapped, None):
                yield wrong, (a, b)
    else:
        holder, other = (right, shortest) if needs == "via" else (shortest, right)
        yield from ((shortest, (landmark,)) for landmark in holder if landmark not in other)


def _shortest_routes(graph: Graph, start: int, goal: int) -> list[Route]:
    _, trees = yen(csr_array(graph.lengths_m), start, goal, _SHORTEST_PATHS, return_predecessors=True)
    routes = [traced(before, goal) for before in trees]
    return routes[:1] + [route for route in routes[1:] if len(route) <= _MOST_STOPS]
