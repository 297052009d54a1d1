"""Deterministic automata made by progression, over only the letters that occur on a map.

Formulas here have no "X", so repeating a letter changes nothing. Each clause has a small machine of its
own, and an automaton is their product.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from waysay.errors import BadInput
from waysay.logic.formula import Formula
from waysay.logic.lasso import holds
from waysay.logic.progression import PROMISES, Choice, Duties, advance, normal_form, successors

MAX_CLAUSE_STATES = 300
MAX_STATES = 20_000
#: The state in which the formula can no longer be satisfied.
DEAD = 0

Letters = Sequence[frozenset[str]]


@dataclass(frozen=True, eq=False)
class _Machine:
    """One clause's minimal automaton, which starts in state 0. Tables are indexed [state, letter]."""

    clause: Formula
    states: list[Any]
    after: np.ndarray
    accepts: np.ndarray
    harmless: np.ndarray
    alive: np.ndarray


class Automaton:
    """Tables indexed [state, letter], where a letter is an index into `letters`.

    `after` is the next state. `accepts` says whether the trace may end there, on that letter. `harmless`
    says that reading the letter loses no way of being accepted, so a route may cross it or not.
    """

    def __init__(self, machines: Sequence[_Machine], letters: Letters):
        self.letters = list(letters)
        self._machines = list(machines)
        self._parts, self.after = _product(machines, len(letters))
        self.initial = 1
        self.accepts = np.ones(self.after.shape, dtype=bool)
        self.harmless = np.ones(self.after.shape, dtype=bool)
        for machine, states in zip(machines, self._parts.T, strict=True):
            self.accepts &= machine.accepts[states]
            self.harmless &= machine.harmless[states]
        self.accepts[DEAD] = self.harmless[DEAD] = False
        self.after[~_can_accept(self.after, self.accepts)[self.after]] = DEAD

    @classmethod
    def for_ending(cls, formula: Formula, letters: Letters) -> Self:
        """Accept the finite traces that satisfy the formula if their last letter lasts for ever."""
        return cls([_ending(clause, letters) for clause in normal_form(formula).clauses], letters)

    @classmethod
    def for_lead_in(cls, formula: Formula, letters: Letters) -> Self:
        """Accept the traces after which all that is left to do recurs. See `for_lap`."""
        return cls([_lead_in(clause, letters) for clause in normal_form(formula).clauses], letters)

    def for_lap(self, state: int, each_lap: Formula) -> "Automaton":
        """Accept the laps that satisfy the formula when repeated for ever from a state of this lead-in,
        and that also do `each_lap`. A lap begins and ends on the same letter."""
        laps = [
            _lap(machine.clause, machine.states[part], self.letters)
            for machine, part in zip(self._machines, self._parts[state], strict=True)
        ]
        return Automaton(laps + [_ending(clause, self.letters) for clause in each_lap.clauses], self.letters)

    def run(self, state: int, word: Iterable[int]) -> int:
        """Return the state after some letters."""
        for letter in word:
            state = int(self.after[state, letter])
        return state


def _ending(clause: Formula, letters: Letters) -> _Machine:
    def verdicts(states: list[Choice], seen: Letters) -> tuple[np.ndarray, np.ndarray]:
        parts = {part for choice in states for term in choice for part in term}
        accepts = np.zeros((len(states), len(seen)), dtype=bool)
        for column, letter in enumerate(seen):
            true = {part for part in parts if _holds_at_rest(part, letter)}
            accepts[:, column] = [any(term <= true for term in choice) for choice in states]
        return accepts, accepts

    return _machine(clause, frozenset({frozenset({clause})}), advance, verdicts, letters)


def _holds_at_rest(part: Formula, letter: frozenset[str]) -> bool:
    """Evaluate a formula in normal form on one letter repeated for ever."""
    if part.op in ("ap", "!", "1", "0"):
        return holds(part, (), [letter])
    operands = part.args if part.op in ("&", "|") else part.args[-1:]
    if part.op in ("W", "M"):
        operands = part.args
    return (any if part.op in ("|", "W") else all)(_holds_at_rest(arg, letter) for arg in operands)


def _lead_in(clause: Formula, letters: Letters) -> _Machine:
    def verdicts(states: list[Choice], seen: Letters) -> tuple[np.ndarray, np.ndarray]:
        origins = {term for choice in states for term in choice if _recurs(term)}
        offers = [[any(term <= origin for term in choice) for origin in origins] for choice in states]
        table = np.array(offers, dtype=bool).reshape(len(states), len(origins))
        return np.repeat(table.any(axis=1, keepdims=True), len(seen), axis=1), table

    return _machine(clause, frozenset({frozenset({clause})}), advance, verdicts, letters)


def _recurs(term: Duties) -> bool:
    """Tell whether each promise in a term is one that a lasting rule makes again and again."""
    lasting = {part for rule in term if rule.op in ("G", "W", "R") for part in rule.walk()}
    return all(part in lasting for part in term)


def _lap(clause: Formula, choice: Choice, letters: Letters) -> _Machine:
    """Follow each run from each term, with the promises that it has put off at every step so far.

    A run that comes back to its own term owing nothing can be repeated for ever.
    """
    promises = frozenset(part for part in clause.walk() if part.op in PROMISES)

    def step(runs: frozenset[tuple[Duties, Duties, Duties]], letter: frozenset[str]) -> Hashable:
        moved = {
            (origin, after, owed & put_off)
            for origin, term, owed in runs
            for after, put_off in successors(term, letter)
        }
        return frozenset(
            run
            for run in moved
            if not any(o != run and o[0] == run[0] and o[1] <= run[1] and o[2] <= run[2] for o in moved)
        )

    def verdicts(states: list[Any], seen: Letters) -> tuple[np.ndarray, np.ndarray]:
        closed = [any(term <= origin and not owed for origin, term, owed in runs) for runs in states]
        table = np.array(closed)[:, None]
        return np.repeat(table, len(seen), axis=1), table

    initial = frozenset((term, term, promises) for term in choice if _recurs(term))
    return _machine(clause, initial, step, verdicts, letters)


def _machine(
    clause: Formula,
    initial: Hashable,
    step: Callable[[Any, frozenset[str]], Hashable],
    verdicts: Callable[[list[Any], Letters], tuple[np.ndarray, np.ndarray]],
    letters: Letters,
) -> _Machine:
    """Explore a clause's states, and merge those that are as good as each other.

    `verdicts` gives which letters each state accepts on, and what each state offers if the trace ends.
    """
    relevant = [letter.intersection(clause.propositions) for letter in letters]
    seen = list(dict.fromkeys(relevant))
    states, numbers, rows = [initial], {initial: 0}, []
    for state in states:
        row = []
        for letter in seen:
            following = step(state, letter)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            row.append(numbers[following])
        rows.append(row)
        if len(states) > MAX_CLAUSE_STATES:
            raise BadInput(f"The formula is too tangled: one clause has over {MAX_CLAUSE_STATES} states.")
    after = np.array(rows)
    # A letter lasts for as long as the vehicle takes to cross its cell: read it until nothing changes.
    for _ in range(len(states).bit_length()):
        after = after[after, np.arange(len(seen))]
    accepts, offers = verdicts(states, seen)
    as_good = _simulation(after, offers)
    kept, merged = np.unique((as_good & as_good.T).argmax(axis=1), return_inverse=True)
    columns = [seen.index(letter) for letter in relevant]
    return _Machine(
        clause,
        [states[i] for i in kept],
        after=merged[after[kept]][:, columns],
        accepts=accepts[kept][:, columns],
        harmless=as_good[kept[:, None], after[kept]][:, columns],
        alive=_can_accept(after, accepts)[kept],
    )


def _simulation(after: np.ndarray, offers: np.ndarray) -> np.ndarray:
    """Return [q, r]: whether state r offers all that q does, now and after any letters."""
    as_good = np.asarray((offers[:, None] <= offers[None]).all(axis=2))
    while True:
        still = as_good & as_good[after[:, None], after[None]].all(axis=2)
        if (still == as_good).all():
            return as_good
        as_good = still


def _can_accept(after: np.ndarray, accepts: np.ndarray) -> np.ndarray:
    goal = accepts.sum(axis=1) > 0
    while ((wider := goal | goal[after].any(axis=1)) != goal).any():
        goal = wider
    return goal


def _product(machines: Sequence[_Machine], letter_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each reachable state's parts, and the transitions. State 0 is DEAD and state 1 is the first."""
    width = len(machines)
    frontier = np.zeros((1, width), dtype=np.int16)
    numbers = {frontier[0].tobytes(): 1}
    parts, rows = [frontier, frontier], [np.full((1, letter_count), DEAD)]
    while len(frontier):
        following = np.zeros((len(frontier), letter_count, width), dtype=np.int16)
        alive = np.ones(following.shape[:2], dtype=bool)
        for i, machine in enumerate(machines):
            following[:, :, i] = machine.after[frontier[:, i]]
            alive &= machine.alive[following[:, :, i]]
        known, candidates = len(numbers), following[alive]
        found = np.array([numbers.setdefault(row.tobytes(), len(numbers) + 1) for row in candidates], int)
        if len(numbers) > MAX_STATES:
            raise BadInput(f"The command has too many parts to weigh at once: over {MAX_STATES:,} states.")
        rows.append(np.full((len(frontier), letter_count), DEAD))
        rows[-1][alive] = found
        states, first = np.unique(found, return_index=True)
        frontier = candidates[first[states > known]]
        parts.append(frontier)
    return np.concatenate(parts), np.concatenate(rows)
