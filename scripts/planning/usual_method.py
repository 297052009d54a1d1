"""The usual way to plan for LTL: Spot's automaton, the whole product in networkx, and Dijkstra."""

import math

import networkx
import numpy as np
import shapely

from scripts.planning.brute_force import SpotAutomaton
from waysay.planner.problem import Problem
from waysay.planner.world.network import network_of


def shortest_m(problem: Problem) -> float:
    """Plan on the ground robot's graph. To save it work, only nodes have letters and no margin is kept."""
    network, formula = network_of(problem.city), problem.formula
    names, points = formula.propositions, shapely.points(network.nodes)
    true = np.zeros((len(points), len(names)), dtype=bool)
    for column, name in enumerate(names):
        true[:, column] = shapely.intersects_xy(problem.regions[name], network.nodes)
    rows, letter = np.unique(true, axis=0, return_inverse=True)
    automaton = SpotAutomaton(formula, [frozenset(np.array(names)[row].tolist()) for row in rows])
    letter, graph = letter.tolist(), networkx.DiGraph()
    for state, after in enumerate(automaton.after.tolist()):
        graph.add_weighted_edges_from(
            ((a, state), (b, after[letter[b]]), length_m)
            for (tail, head), length_m in zip(network.edges.tolist(), network.lengths_m.tolist(), strict=True)
            for a, b in ((tail, head), (head, tail))
            if after[letter[b]] >= 0
        )
    ends = [(node, state) for node, state in graph if automaton.accepts[state, letter[node]]]
    graph.add_weighted_edges_from((end, "done", 0) for end in ends)
    first = int(np.hypot(*(network.nodes - problem.start).T).argmin())
    try:
        return networkx.dijkstra_path_length(
            graph, (first, automaton.after[automaton.initial, letter[first]]), "done"
        )
    except networkx.NetworkXException:
        return math.inf
