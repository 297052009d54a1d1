"""Object-oriented POMCP: a Monte-Carlo search of the tree of moves and observations.

After Silver and Veness (NeurIPS 2010) and Wandzel et al. (ICRA 2019). Beliefs, observations and values are
all factored by object, so the work grows with the number of objects and not with their joint states.

Each object's belief is a set of particles, and a set is the bits of an integer. So one AND tells what a
move would see of every particle at once, and a simulation earns the expected reward, not a sampled one.
"""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

#: What a wrong declaration costs, where a right one earns 1.
WRONG_COST = 4.0
_WIDTH, _ROOT_WIDTH = 4, 10
_EXPLORATION = 0.2
_HORIZONS_AHEAD = 2.0

Values = list[float]


@dataclass(frozen=True)
class Choices:
    """The moves on offer. Tables are indexed [from][to] by viewpoint, and the last row is from here."""

    seconds: Sequence[Sequence[float]]
    #: The particles that would be detected on the way or on arrival.
    sights: Sequence[Sequence[int]]
    #: Each object's particles, and the chance that declaring it now would be right.
    particles: Sequence[int]
    confidences: Sequence[float]
    #: A find is worth 1/e as much if it comes this much later.
    horizon_s: float


@dataclass(frozen=True)
class Go:
    viewpoint: int


@dataclass(frozen=True)
class Declare:
    object: int


@dataclass(eq=False)
class _Node:
    """A history. `alive` holds the particles of the objects yet unseen that agree with it."""

    at: int
    alive: int
    elapsed_s: float
    values: Values
    untried: list[int] | None = None
    edges: list["_Edge"] = field(default_factory=list)
    visits: int = 1


@dataclass(eq=False)
class _Edge:
    """A move. Its children are keyed by the observation: which of the objects were seen."""

    to: int
    chances: Values
    children: dict[tuple[bool, ...], _Node] = field(default_factory=dict)
    values: Values = field(default_factory=list)
    visits: int = 0


def worth_of_declaring(confidence: float) -> float:
    return confidence - WRONG_COST * (1 - confidence)


def decide(choices: Choices, rng: random.Random, simulations: Iterable[object]) -> Go | Declare | None:
    """Return the best action after one simulation for each item, or None if there is nothing to gain."""
    tree = _Tree(choices, rng)
    for _ in simulations:
        tree.simulate(tree.root)
    if not tree.root.edges:  # Having no time to think is no reason to give up.
        tree.simulate(tree.root)
    for number, confidence in enumerate(choices.confidences):
        looking_again = max((edge.values[number] for edge in tree.root.edges), default=0.0)
        if worth_of_declaring(confidence) > looking_again:
            return Declare(number)
    best = max(tree.root.edges, key=lambda edge: sum(edge.values), default=None)
    return Go(best.to) if best else None


class _Tree:
    def __init__(self, choices: Choices, rng: random.Random):
        self._choices, self._rng = choices, rng
        self._discounts = [[math.exp(-s / choices.horizon_s) for s in row] for row in choices.seconds]
        # What each particle seen would be worth if a move could be repeated for ever.
        self._rates = [[discount / (1 - discount) for discount in row] for row in self._discounts]
        self.root = _Node(-1, sum(choices.particles), 0.0, [0.0] * len(choices.particles))

    def simulate(self, node: _Node) -> None:
        """Go down by UCB and sampled observations, add one node, and back the values up."""
        if node.untried is None:
            node.untried = self._promising(node)
        node.visits += 1
        nothing = (False,) * len(node.values)
        if node.untried:
            edge, seen = self._edge(node, node.untried.pop()), nothing
            node.edges.append(edge)
        elif node.edges:
            bonus = _EXPLORATION * sum(node.values) * math.sqrt(math.log(node.visits))
            edge = max(node.edges, key=lambda edge: sum(edge.values) + bonus / math.sqrt(edge.visits))
            seen = tuple(self._rng.random() < chance for chance in edge.chances)
            # Once all are seen there is nothing left to plan, so the simulation is better spent on a miss.
            if all(s or not node.alive & own for s, own in zip(seen, self._choices.particles, strict=True)):
                seen = nothing
        else:
            return
        if seen in edge.children:
            self.simulate(edge.children[seen])
        else:
            edge.children[seen] = self._child(node, edge.to, seen)
        edge.visits += 1
        edge.values = self._backed_up(node, edge)
        node.values = max((edge.values for edge in node.edges), key=sum)

    def _scores(self, at: int, alive: int) -> Values:
        return [
            (sight & alive).bit_count() * rate
            for sight, rate in zip(self._choices.sights[at], self._rates[at], strict=True)
        ]

    def _promising(self, node: _Node) -> list[int]:
        """Return the few moves that see the most for their time, the best last."""
        scores = self._scores(node.at, node.alive)
        moves = sorted((to for to, score in enumerate(scores) if score), key=scores.__getitem__)
        return moves[-(_ROOT_WIDTH if node is self.root else _WIDTH) :]

    def _edge(self, node: _Node, to: int) -> _Edge:
        sight, sets = self._choices.sights[node.at][to], (node.alive & own for own in self._choices.particles)
        return _Edge(to, [(alive & sight).bit_count() / (alive.bit_count() or 1) for alive in sets])

    def _child(self, node: _Node, to: int, seen: tuple[bool, ...]) -> _Node:
        gone = sum(own for own, is_seen in zip(self._choices.particles, seen, strict=True) if is_seen)
        alive = node.alive & ~self._choices.sights[node.at][to] & ~gone
        elapsed_s = node.elapsed_s + self._choices.seconds[node.at][to]
        return _Node(to, alive, elapsed_s, self._roll_out(to, alive, elapsed_s))

    def _roll_out(self, at: int, alive: int, elapsed_s: float) -> Values:
        """Return each object's value under the policy of always taking the best-looking move."""
        choices, discount = self._choices, 1.0
        counts = [(alive & own).bit_count() or 1 for own in choices.particles]
        earned = [0.0] * len(counts)
        while elapsed_s < _HORIZONS_AHEAD * choices.horizon_s:
            scores = self._scores(at, alive)
            if not (best := max(scores, default=0)):
                break
            to = scores.index(best)
            seen, discount = alive & choices.sights[at][to], discount * self._discounts[at][to]
            for number, own in enumerate(choices.particles):
                earned[number] += discount * (seen & own).bit_count()
            at, alive, elapsed_s = to, alive ^ seen, elapsed_s + choices.seconds[at][to]
        return [reward / count for reward, count in zip(earned, counts, strict=True)]

    def _backed_up(self, node: _Node, edge: _Edge) -> Values:
        """An object is seen now, or has the value of the observations tried in which it was not."""
        likelihoods = {
            seen: math.prod(p if is_seen else 1 - p for p, is_seen in zip(edge.chances, seen, strict=True))
            for seen in edge.children
        }
        values = []
        for number, chance in enumerate(edge.chances):
            missed = [(p, edge.children[seen]) for seen, p in likelihoods.items() if not seen[number]]
            later = sum(p * child.values[number] for p, child in missed) / (sum(p for p, _ in missed) or 1)
            values.append(self._discounts[node.at][edge.to] * (chance + (1 - chance) * later))
        return values
