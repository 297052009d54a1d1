"""Scoring the routes that a model's readings lead to, beside two baselines."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from waysay.errors import WaysayError
from waysay.logic import START, TRUE, prop
from waysay.logic.patterns import CHAINS, LISTS, PATTERNS, Term
from waysay.nl2ltl import Parser
from waysay.trainer.scoring.report import aligned, interval
from waysay.trainer.trajectories.candidates import LONGEST_COMMAND, formula_of
from waysay.trainer.trajectories.dataset import Trajectory
from waysay.trainer.trajectories.graph import Graph, Grounded, Route
from waysay.trainer.trajectories.mentions import names_of

#: Takes a command, a map and a start, and nothing else. With no answer it stays at the start.
Follower = Callable[[str, Graph, int], Route]
_STOPPING_CHANCE = 1 / 3


def followers(parser: Parser, seed: int = 0) -> dict[str, Follower]:
    """Return the model and the baselines, by name."""
    return {
        "model": lambda command, graph, start: by_model(parser, command, graph, start),
        "mention order": in_mention_order,
        "random walk": lambda command, graph, start: _random_walk(graph, start, f"{seed}/{command}"),
    }


def by_model(parser: Parser, command: str, graph: Graph, start: int) -> Route:
    """Plan for the likeliest reading that leads anywhere, however unsure the model is of it."""
    names = names_of(graph.names)
    try:
        readings = parser.hypotheses(command, names)
    except WaysayError:
        return (start,)
    for reading in readings:
        terms = [term for term in reading.terms if term.pattern in PATTERNS]
        phrases = [phrase for phrase in formula_of(terms).propositions if phrase != START]
        places = {START: frozenset([start]), **dict(zip(phrases, names.resolve(phrases), strict=True))}
        if len(route := _plan(terms, places, graph, start)) > 1:
            return route
    return (start,)


def in_mention_order(command: str, graph: Graph, start: int) -> Route:
    """Go by the shortest way to each landmark, in the order of their first mentions."""
    mentions = names_of(graph.names).find(command[:LONGEST_COMMAND])
    stops = dict.fromkeys(mention.landmarks for mention in mentions)
    places = {str(i): landmarks for i, landmarks in enumerate(stops)}
    return _plan([Term("sequence", tuple(map(prop, places)))], places, graph, start)


def _random_walk(graph: Graph, start: int, seed: str) -> Route:
    """Each row has its own dice, so that its walk is the same whatever else is scored."""
    route, rng = [start], random.Random(f"{seed}/{start}/{graph.names}")
    while onward := [landmark for landmark in graph.neighbours(route[-1]) if landmark not in route]:
        route.append(rng.choice(onward))
        if rng.random() < _STOPPING_CHANCE:
            break
    return tuple(route)


def _plan(terms: Sequence[Term], places: Mapping[str, frozenset[int]], graph: Graph, start: int) -> Route:
    """Pass over phrases that name no landmark, or only the start, to which these routes never return."""
    known = []
    for term in terms:
        named = tuple(p for p in term.places if any(places[name] - {start} for name in p.propositions))
        if named and (named == term.places or term.pattern in LISTS | CHAINS):
            known.append(Term(term.pattern, named, term.count))
    formula = formula_of(known)
    try:
        return (formula != TRUE and Grounded(formula, places, graph).plan(start)) or (start,)
    except WaysayError:
        return (start,)


def score(rows: Iterable[tuple[str, Trajectory]], systems: Mapping[str, Follower]) -> dict[str, Any]:
    """Return each system's figures, overall and by city, and the trajectories that the model missed."""
    results: dict[str, list[list[tuple[bool, bool, int]]]] = {}
    misses = []
    for city, each in rows:
        routes = {name: follow(each.command, each.graph, each.right[0]) for name, follow in systems.items()}
        results.setdefault(city, []).append([_compare(route, each.right) for route in routes.values()])
        if routes["model"] != each.right:
            right, planned = ([each.graph.names[i] for i in route] for route in (each.right, routes["model"]))
            reached = routes["model"][-1] == each.right[-1]
            misses.append(
                {"city": city, "command": each.command, "right": right, "planned": planned, "goal": reached}
            )

    def figures(rows: list[list[tuple[bool, bool, int]]]) -> dict[str, Any]:
        return {name: _figures(np.array(rows)[:, column]) for column, name in enumerate(systems)}

    cities = {city: figures(rows) for city, rows in results.items()}
    return {"all": figures(sum(results.values(), [])), "cities": cities, "misses": misses}


def _compare(route: Route, right: Route) -> tuple[bool, bool, int]:
    return route[-1] == right[-1], route == right, Levenshtein.distance(route, right)


def _figures(results: np.ndarray) -> dict[str, Any]:
    goal, exact, edits = results.mean(axis=0).round(4).tolist()
    return {
        "rows": len(results),
        "goal": goal,
        "goal_interval": interval(int(results[:, 0].sum()), len(results)),
        "exact": exact,
        "edit_distance": edits,
    }


def as_lines(summary: dict[str, Any]) -> list[str]:
    """Return the figures as a table for a terminal."""
    rows = [["", "rows", "goal", "95% interval", "exact route", "edit distance"]]
    groups = [*summary["cities"].items(), ("all", summary["all"])]
    for city, systems in groups[: 1 if len(groups) == 2 else None]:
        for name, its in systems.items():
            goal = [f"{its['goal']:.1%}", "{:.1%} to {:.1%}".format(*its["goal_interval"])]
            route = [f"{its['exact']:.1%}", f"{its['edit_distance']:.3f}"]
            rows.append([f"{city}: {name}", str(its["rows"]), *goal, *route])
    return aligned(rows)
