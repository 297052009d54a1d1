"""Evaluating a formula on a lasso: a finite trace, and then a loop repeated for ever."""

from collections.abc import Collection, Sequence
from functools import cache

from waysay.logic.formula import Formula

#: The propositions that are true at one moment.
Letter = Collection[str]


def holds(formula: Formula, prefix: Sequence[Letter], loop: Sequence[Letter]) -> bool:
    """Tell whether the formula is true of `prefix` followed by `loop` for ever."""
    if not loop:
        raise ValueError("a lasso needs at least one letter in its loop")
    trace = [*prefix, *loop]
    size, entry = len(trace), len(prefix)

    def fixpoint(done: list[bool], go_on: list[bool], forever: bool) -> list[bool]:
        # Going backwards, one turn of the loop settles its entry and a second settles the rest.
        truth, value = [False] * size, forever
        for i in [*range(size - 1, entry - 1, -1), *range(size - 1, -1, -1)]:
            truth[i] = value = done[i] or (go_on[i] and value)
        return truth

    @cache
    def at_each_letter(part: Formula) -> list[bool]:
        args = [at_each_letter(arg) for arg in part.args]
        match part.op:
            case "ap":
                return [part.name in letter for letter in trace]
            case "1" | "0":
                return [part.op == "1"] * size
            case "!":
                return [not a for a in args[0]]
            case "&":
                return [all(values) for values in zip(*args, strict=True)]
            case "|":
                return [any(values) for values in zip(*args, strict=True)]
            case "->":
                return [b or not a for a, b in zip(*args, strict=True)]
            case "<->":
                return [a == b for a, b in zip(*args, strict=True)]
            case "X":
                return [*args[0][1:], args[0][entry]]
            case "F":
                return fixpoint(args[0], [True] * size, False)
            case "G":
                return fixpoint([False] * size, args[0], True)
            case "U" | "W":
                return fixpoint(args[1], args[0], part.op == "W")
            case _:
                both = [a and b for a, b in zip(*args, strict=True)]
                return fixpoint(both, args[1], part.op == "R")

    return at_each_letter(formula)[0]
