"""The formulas that a description could mean, given only its landmarks and its two routes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, product

from rapidfuzz.distance import Levenshtein

from waysay.errors import NotUnderstood
from waysay.logic import Formula, all_of, prop
from waysay.logic.patterns import Term, expand, merge, restricted
from waysay.nl2ltl import Parser
from waysay.nl2ltl.parser import WARY
from waysay.trainer.trajectories.dataset import Trajectory
from waysay.trainer.trajectories.graph import Graph, Grounded, Route
from waysay.trainer.trajectories.mentions import Mention, names_of

LONGEST_COMMAND = 1000
MOST_PLACES = 12
_MOST_ORDERS = 4
_MOST_CANDIDATES = 6
#: What a formula's weight is multiplied by for each edit between its own shortest plan and the right route,
#: if it also accepts the wrong route, and if it avoids a place that neither it nor that route would pass.
_PER_EDIT, _ACCEPTS_WRONG, _IDLE_AVOIDANCE = 0.3, 0.3, 0.1
# Routes seldom tell these from a sequence and an avoidance. They are there so that a model which knows
# them already is not taught to forget them.
_PRIORS = {"any order": 0.2, "ordered": 0.05, "avoid_until": 0.05}

Terms = tuple[Term, ...]


@dataclass(frozen=True)
class Candidate:
    """Terms over the blanks place0, place1 and so on, which accept the right route."""

    terms: Terms
    #: How far its own shortest plan bears it out, from 0 to 1. With 0, it loses an avoidance.
    support: float
    #: The support, lowered if it accepts the wrong route or is an unusual pattern.
    weight: float


@dataclass(frozen=True)
class Puzzle:
    """A trajectory, its mentions, the distinct phrases among those, and its candidates, best first."""

    trajectory: Trajectory
    mentions: tuple[Mention, ...]
    phrases: tuple[str, ...]
    candidates: tuple[Candidate, ...]


def blank(index: int) -> str:
    """Return the proposition that stands for a puzzle's phrase."""
    return f"place{index}"


def formula_of(terms: Sequence[Term]) -> Formula:
    return all_of(map(expand, terms))


def search(trajectory: Trajectory) -> Puzzle | None:
    """Return a trajectory's candidates, or None if no formula over its mentions leads to its goal."""
    command, graph = trajectory.command, trajectory.graph
    if len(command) > LONGEST_COMMAND:
        return None
    mentions = names_of(graph.names).find(command, trajectory.right)
    said: dict[str, tuple[str, frozenset[int]]] = {}
    for mention in mentions:
        phrase = " ".join(command[mention.start : mention.end].split())
        said.setdefault(phrase.casefold(), (phrase, mention.landmarks))
    if not 0 < len(said) <= MOST_PLACES:
        return None
    phrases, landmarks = zip(*said.values(), strict=True)
    candidates = _candidates(landmarks, graph, trajectory.right, trajectory.wrong)
    if not candidates:
        return None
    if _loses_avoidance(trajectory, phrases, landmarks, candidates[0].terms):
        candidates = tuple(replace(candidate, support=0) for candidate in candidates)
    return Puzzle(trajectory, tuple(mentions), phrases, candidates)


def _loses_avoidance(
    trajectory: Trajectory, phrases: Sequence[str], landmarks: Sequence[frozenset[int]], terms: Terms
) -> bool:
    """Tell whether the task, or the words as the shipped model reads them, avoid more than the terms."""
    kept_out = restricted(terms, ["avoid", "avoid_until"])
    avoided = [phrase for i, phrase in enumerate(phrases) if blank(i) in kept_out]
    if trajectory.needs_avoidance and not avoided:
        return True
    try:
        readings = Parser().hypotheses(trajectory.command)
    except NotUnderstood:
        return False
    said = [term for reading in readings if reading.probability > WARY for term in reading.terms]
    for_good = restricted(
        [Term("avoid", t.places[:1]) for t in said if t.pattern == "keep"] + said, ["avoid"]
    )
    # A place that is barred only for a time may be a stop, as in "not b before a".
    for_a_time = restricted(said, ["avoid_until", "avoid_after"])
    # No route can avoid its start, though "leave a" is easily read so.
    left = [phrase for phrase, these in zip(phrases, landmarks, strict=True) if trajectory.right[0] in these]
    return not (_among(for_good, avoided + left) and _among(for_a_time, phrases))


def _among(some: set[str], phrases: Sequence[str]) -> bool:
    """Tell whether each is one of the phrases, wherever it was cut."""
    known = [phrase.casefold() for phrase in phrases]
    return all(any(one in other or other in one for other in known) for one in map(str.casefold, some))


@lru_cache(maxsize=256)  # Descriptions of one route come together, and often name the same landmarks.
def _candidates(
    landmarks: tuple[frozenset[int], ...], graph: Graph, right: Route, wrong: Route
) -> tuple[Candidate, ...]:
    """Every candidate uses every mention, so none can be right by naming the last stop alone."""
    places = {blank(i): these for i, these in enumerate(landmarks)}
    passed = [name for name in places if not places[name].isdisjoint(right)]
    missed = [name for name in places if name not in passed]
    found: dict[Terms, Candidate] = {}
    for stops in _orders(passed, places, right):
        unruled = Grounded(expand(_in_turn(stops)), places, graph).plan(right[0]) if missed else ()
        idle = any(places[name].isdisjoint((*wrong, *(unruled or ()))) for name in missed)
        for terms, prior in _proposals(stops, [prop(name) for name in missed]):
            grounded = Grounded(formula_of(terms), places, graph)
            if not grounded.accepts(right):
                continue
            plan = grounded.plan(right[0])
            if plan and plan[-1] == right[-1]:
                support = _PER_EDIT ** Levenshtein.distance(plan, right) * (_IDLE_AVOIDANCE if idle else 1)
                weight = support * prior * (_ACCEPTS_WRONG if grounded.accepts(wrong) else 1)
                found.setdefault(terms, Candidate(terms, support, weight))
    return tuple(sorted(found.values(), key=lambda candidate: -candidate.weight)[:_MOST_CANDIDATES])


def _orders(names: list[str], places: dict[str, frozenset[int]], route: Route) -> list[tuple[Formula, ...]]:
    """Return the orders in which the route passes some places. Progression would reject any other."""
    moments = [[i for i, landmark in enumerate(route) if landmark in places[name]] for name in names]
    orders = (
        tuple(prop(names[i]) for i in sorted(range(len(names)), key=choice.__getitem__))
        for choice in islice(product(*moments), _MOST_ORDERS)
    )
    return list(dict.fromkeys(filter(None, orders)))


def _in_turn(stops: tuple[Formula, ...]) -> Term:
    return Term("sequence" if len(stops) > 1 else "visit", stops)


def _proposals(stops: tuple[Formula, ...], others: list[Formula]) -> Iterator[tuple[Terms, float]]:
    """Yield the ways to visit some stops and keep out of the other places, each with its prior."""
    journeys = [(_in_turn(stops), 1.0)]
    if len(stops) > 1:
        journeys += [
            (Term("visit", stops), _PRIORS["any order"]),
            (Term("ordered", stops), _PRIORS["ordered"]),
        ]
    avoidances = [Term("avoid", (place,)) for place in others]
    for journey, prior in journeys:
        yield tuple(merge([journey, *avoidances])), prior
    if len(others) == 1:
        for stop in stops:
            yield (_in_turn(stops), Term("avoid_until", (others[0], stop))), _PRIORS["avoid_until"]
