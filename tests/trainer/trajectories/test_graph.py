import random
from itertools import pairwise

import numpy as np
import pytest

from waysay.logic import holds, parse
from waysay.trainer.collect.landmarks import join
from waysay.trainer.trajectories.graph import Graph, Grounded

FORMULAS = [
    "F a",
    "F a & F b & F c",
    "F(a & F(b & F c))",
    "F(a & F b) & G !c",
    "(!b U a) & F b",
    "(!c U a) & F(a & F b)",
    "F a & F b & G(a -> G !c)",
    "F b & G(a -> F c)",
    "(!b U a) & F b & (!a U (a U (!a U b)))",
]
MOST_HOPS = 5


def length_m(graph, route):
    return sum(graph.lengths_m[hop] for hop in pairwise(route))


def walks(graph, route):
    yield route
    if len(route) <= MOST_HOPS:
        for landmark in graph.neighbours(route[-1]):
            yield from walks(graph, (*route, landmark))


@pytest.mark.parametrize("text", FORMULAS)
@pytest.mark.parametrize("seed", range(4))
def test_no_walk_that_obeys_is_shorter_than_the_plan(text, seed):
    rng = random.Random(f"{text}{seed}")
    points = np.array([(rng.uniform(0, 500), rng.uniform(0, 500)) for _ in range(7)])
    graph, formula = Graph("tuvwxyz", points, join(points)), parse(text)
    places = {name: rng.sample(range(1, 7), rng.choice((1, 1, 2))) for name in "abc"}

    def obeys(route):
        trace = [{name for name in places if landmark in places[name]} for landmark in route]
        return holds(formula, trace, trace[-1:])

    grounded, every = Grounded(formula, places, graph), list(walks(graph, (0,)))
    good = [route for route in every if obeys(route)]
    assert [route for route in every if grounded.accepts(route)] == good
    plan = grounded.plan(0)
    if plan is None:
        assert not good
    else:
        assert obeys(plan) and all(graph.lengths_m[hop] for hop in pairwise(plan))
        assert all(length_m(graph, plan) <= length_m(graph, route) + 0.01 for route in good)


def test_a_start_that_breaks_the_formula_has_no_plan():
    graph = Graph("ab", np.array([[0.0, 0], [9, 0]]), [(0, 1)])
    assert Grounded(parse("F b & G !a"), {"a": [0], "b": [1]}, graph).plan(0) is None
