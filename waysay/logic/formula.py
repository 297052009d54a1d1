"""LTL formulas, and how they print in Spot's syntax."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

UNARY = ("!", "X", "F", "G")
BINARY = ("U", "W", "R", "M", "->", "<->")
JUNCTIONS = ("&", "|")
#: The proposition that is true where the vehicle began.
START = "start"


@dataclass(frozen=True)
class Formula:
    """An operator with its operands, a constant (`op` is "1" or "0"), or a named proposition ("ap")."""

    op: str
    args: tuple[Formula, ...] = ()
    name: str = ""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args, self.name))

    def __and__(self, other: Formula) -> Formula:
        return all_of((self, other))

    def __or__(self, other: Formula) -> Formula:
        return any_of((self, other))

    def __invert__(self) -> Formula:
        return Formula("!", (self,))

    def __str__(self) -> str:
        if self.op == "ap":
            return '"' + self.name.replace("\\", "\\\\").replace('"', '\\"') + '"'
        parts = [f"({arg})" if len(arg.args) > 1 else str(arg) for arg in self.args]
        if self.op in UNARY:
            tight = self.op == "!" or parts[0].startswith("(")
            return self.op + ("" if tight else " ") + parts[0]
        return f" {self.op} ".join(parts) or self.op

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    def walk(self) -> Iterator[Formula]:
        """Yield this formula and every part of it, left to right."""
        yield self
        for arg in self.args:
            yield from arg.walk()

    @cached_property
    def propositions(self) -> tuple[str, ...]:
        """The names of the propositions, in order of first appearance."""
        if self.op == "ap":
            return (self.name,)
        return tuple(dict.fromkeys(name for arg in self.args for name in arg.propositions))

    @cached_property
    def depth(self) -> int:
        """How many operators lie above the deepest proposition."""
        return max((arg.depth + 1 for arg in self.args), default=0)

    @property
    def clauses(self) -> tuple[Formula, ...]:
        """The parts that must all hold."""
        return self.args if self.op == "&" else () if self == TRUE else (self,)

    def substitute(self, meaning: Callable[[str], Formula]) -> Formula:
        """Return the formula with each proposition replaced by what `meaning` gives for its name."""
        if self.op == "ap":
            return meaning(self.name)
        return combine(self.op, [arg.substitute(meaning) for arg in self.args])


TRUE = Formula("1")
FALSE = Formula("0")


def prop(name: str) -> Formula:
    """Return the proposition that is true at the place called `name`."""
    return Formula("ap", name=name)


def combine(op: str, args: Iterable[Formula]) -> Formula:
    """Apply an operator. Nested `&` and `|` are flattened and their repeats dropped."""
    if op not in JUNCTIONS:
        return Formula(op, tuple(args))
    neutral = TRUE if op == "&" else FALSE
    flat = dict.fromkeys(part for arg in args for part in (arg.args if arg.op == op else (arg,)))
    flat.pop(neutral, None)
    return Formula(op, tuple(flat)) if len(flat) > 1 else next(iter(flat), neutral)


def all_of(parts: Iterable[Formula]) -> Formula:
    return combine("&", parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return combine("|", parts)


def eventually(goal: Formula) -> Formula:
    return Formula("F", (goal,))


def always(rule: Formula) -> Formula:
    return Formula("G", (rule,))


def until(rule: Formula, goal: Formula) -> Formula:
    return Formula("U", (rule, goal))
