"""A* in the product of a board and an automaton.

A label holds the cost of reaching each point of a site in one state. Moves wait in the queue at their
straight-line cost, and are planned round obstacles only if they come to its front.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from waysay.logic.automaton import DEAD, Automaton
from waysay.planner.solver.board import Board, Passage
from waysay.planner.solver.space import Legs, Site, Walls

# Of two tours that are equally long, prefer the one that finishes its errands sooner.
_LAST_LEG_WEIGHT = 0.999
_BETTER_M = 1e-3
_CELLS_AT_ONCE = 100_000
_MOST_POINTS_COMPARED = 1_500

#: A site to go to: the least cost of a route through it, its number, and the least cost from it on.
_Target = tuple[float, int, float]


@dataclass(frozen=True, eq=False)
class Label:
    """`costs_m[o, p]` is the cost from origin o to point p. There are several origins only on a lap."""

    site: Site
    state: int
    costs_m: np.ndarray
    parent: "Label | None" = None
    legs: Legs | None = None
    #: Whether it was reached by a leg that changed nothing, which another leg need never follow.
    is_idle: bool = False

    def unwind(self, origin: int, point: int) -> list[tuple[np.ndarray, "Label"]]:
        """Return each path on the way to a point, with the label that it leads to."""
        label, paths = self, []
        while label.parent is not None and label.legs is not None:
            before = int((label.parent.costs_m[origin] + label.legs.lengths_m[:, point]).argmin())
            paths.append((label.legs.path(before, point), label))
            label, point = label.parent, before
        return paths[::-1]


class Search:
    """Yields, cheapest first, the labels at which the automaton accepts, at `ends` or else anywhere."""

    def __init__(
        self,
        board: Board,
        automaton: Automaton,
        first: Label,
        ends: Sequence[Site] | None = None,
        *,
        closed: bool = False,
        bound_m: float = math.inf,
    ):
        self._board, self._automaton, self._closed, self._bound_m = board, automaton, closed, bound_m
        others = board.sites_for(automaton, first.site, ends_anywhere=ends is None)
        self._sites = list(dict.fromkeys([first.site, *(ends or ()), *others]))
        self._numbers = {site: number for number, site in enumerate(self._sites)}
        letters = np.array([site.letter for site in self._sites])
        is_end = np.array([ends is None or site in ends for site in self._sites])
        self._weights = np.where(
            is_end & (ends is not None and len(ends) == 1 and not closed), _LAST_LEG_WEIGHT, 1
        )
        self._gaps_m = _gaps_m(self._sites)
        self._facing = (self._gaps_m <= board.longest_gate_m) & (letters[:, None] != letters)
        # All these are indexed [state, site].
        self._after = automaton.after[:, letters]
        self._harmless = automaton.harmless[:, letters]
        self._done = automaton.accepts[:, letters] & is_end
        for number, site in enumerate(self._sites):
            if site.nearby:
                self._distrust(number, list(site.nearby))
        self._useful = (self._after != DEAD) & (
            self._done | (self._after != np.arange(len(self._after))[:, None])
        )
        self._to_go_m = self._lower_bounds_m()
        self._has_gates = bool(((automaton.after != DEAD) & ~automaton.harmless).any())
        self._best_m: dict[tuple[int, int], np.ndarray] = {}
        self._queue: list[tuple[float, int, Callable[..., Label | None], tuple[Any, ...]]] = []
        self._order = count()
        self._add(first)

    def __iter__(self) -> Iterator[Label]:
        while self._queue:
            _, _, action, arguments = heapq.heappop(self._queue)
            if (arrival := action(*arguments)) is not None:
                yield arrival

    def _distrust(self, number: int, nearby: list[int]) -> None:
        """Let a site that is only just in its cell count for no visit, and be no gate's far side."""
        harmless, accepts = self._automaton.harmless, self._automaton.accepts
        self._after[:, number] = np.where(self._harmless[:, number], np.arange(len(harmless)), DEAD)
        self._done[:, number] &= (accepts[:, nearby] | ~harmless[:, nearby]).all(axis=1)

    def _lower_bounds_m(self) -> np.ndarray:
        """Solve the same problem backwards with straight lines between the sites' nearest points."""
        to_go_m = np.where(self._done, 0.0, np.inf)
        steps_m, sites = self._gaps_m * self._weights, np.arange(len(self._sites))
        rows = max(1, min(len(to_go_m) // 16, _CELLS_AT_ONCE // steps_m.size))
        changed = True
        while changed:
            changed = False
            # States are numbered as they were found, so most lead only to later ones.
            for last in range(len(to_go_m), 1, -rows):
                some = slice(max(1, last - rows), last)
                onward_m = np.where(self._useful[some], to_go_m[self._after[some], sites], np.inf)
                live = np.isfinite(onward_m).any(axis=0)
                best_m = (steps_m[:, live] + onward_m[:, None, live]).min(axis=2, initial=np.inf)
                changed |= bool((best_m < to_go_m[some]).any())
                np.minimum(to_go_m[some], best_m, out=to_go_m[some])
        return to_go_m

    def _push(self, cost_m: float, action: Callable[..., Label | None], *arguments: Any) -> None:
        if cost_m < self._bound_m:
            heapq.heappush(self._queue, (cost_m, next(self._order), action, arguments))

    def _add(self, label: Label) -> None:
        key = (label.state, self._numbers[label.site])
        best_m = self._best_m.setdefault(key, np.full(label.costs_m.shape, np.inf))
        better = label.costs_m + _BETTER_M < best_m
        if better.any():
            best_m[better] = label.costs_m[better]
            label.costs_m[~better] = np.inf
            self._push(label.costs_m.min() + self._to_go_m[key], self._expand, label)
            if self._done[key]:
                self._push((label.costs_m.diagonal() if self._closed else label.costs_m).min(), lambda: label)

    def _expand(self, label: Label) -> None:
        state, here = label.state, self._numbers[label.site]
        current = label.costs_m <= self._best_m[state, here]
        cost_m = label.costs_m[current].min(initial=np.inf)
        if cost_m == np.inf:
            return
        after, harmless = self._after[state], self._harmless[state]
        onward_m = self._to_go_m[after, np.arange(len(after))]
        steps_m = cost_m + self._gaps_m[here] * self._weights
        by_leg = self._useful[state] & harmless
        if self._has_gates:
            gates = self._facing & (after != state) & (after != DEAD)
            for there in np.flatnonzero(gates[here]):
                self._push(steps_m[there] + onward_m[there], self._through_gates, label, there)
            # The near side of a gate is worth going to, though nothing happens there, if the far side is.
            beyond_m = np.where(gates, self._gaps_m * self._weights + onward_m, np.inf).min(axis=1)
            onward_m, by_leg = np.where(by_leg, onward_m, beyond_m), by_leg | harmless & gates.any(axis=1)
        if not label.is_idle:
            targets = np.flatnonzero(by_leg)
            rows = zip(
                (steps_m + onward_m)[targets].tolist(),
                targets.tolist(),
                onward_m[targets].tolist(),
                strict=True,
            )
            self._next_leg(
                label, self._board.walls(self._automaton.harmless[state]), sorted(rows, reverse=True)
            )

    def _next_leg(self, label: Label, walls: Walls, targets: list[_Target]) -> None:
        """Queue only a label's most promising leg. The one after is queued when that is taken."""
        if targets:
            self._push(targets[-1][0], self._weigh_leg, label, walls, targets)

    def _weigh_leg(self, label: Label, walls: Walls, targets: list[_Target]) -> None:
        _, there, onward_m = targets.pop()
        self._next_leg(label, walls, targets)
        self._along_leg(label, self._board.passage(label.site, self._sites[there], walls), there, onward_m)

    def _along_leg(self, label: Label, passage: Passage, there: int, onward_m: float) -> None:
        """Work out a leg for only as long as it is the most promising thing in the queue."""
        state = int(self._after[label.state, there])
        while True:
            legs = passage.leaving(label.site)
            costs_m = _extend(label.costs_m, legs.lengths_m * self._weights[there])
            if passage.is_exact:
                self._add(Label(self._sites[there], state, costs_m, label, legs, state == label.state))
                return
            better = costs_m + _BETTER_M < self._best_m.get((state, there), np.inf)
            bound_m = costs_m[better].min(initial=np.inf) + onward_m
            if bound_m >= self._bound_m or (self._queue and bound_m > self._queue[0][0]):
                self._push(bound_m, self._along_leg, label, passage, there, onward_m)
                return
            passage.refine()

    def _through_gates(self, label: Label, there: int) -> None:
        site = self._sites[there]
        for gate in self._board.gates(label.site, site):
            if (state := gate.leads_to(self._automaton, label.state)) != DEAD:
                self._add(Label(site, state, _extend(label.costs_m, gate.legs.lengths_m), label, gate.legs))


def _extend(costs_m: np.ndarray, lengths_m: np.ndarray) -> np.ndarray:
    return (costs_m[:, :, None] + lengths_m).min(axis=1)


def _gaps_m(sites: Sequence[Site]) -> np.ndarray:
    """Return the least straight distance between each two sites, or with many, between their boxes."""
    points = np.concatenate([site.points for site in sites])
    firsts = np.cumsum([0, *(len(site.points) for site in sites[:-1])])
    if len(points) > _MOST_POINTS_COMPARED:
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        return np.hypot(*np.maximum(np.maximum(low[:, None] - high, low - high[:, None]), 0).T)
    gaps_m = np.zeros((len(sites), len(sites)))
    for number, (site, first) in enumerate(zip(sites, firsts, strict=True)):
        squares = (site.points[:, :1] - points[first:, 0]) ** 2 + (
            site.points[:, 1:] - points[first:, 1]
        ) ** 2
        gaps_m[number, number:] = np.sqrt(np.minimum.reduceat(squares.min(axis=0), firsts[number:] - first))
    return np.maximum(gaps_m, gaps_m.T)
