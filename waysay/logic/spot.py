"""The bridge to Spot, an independent judge that is used where it is installed."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from waysay.logic.formula import Formula, prop
from waysay.logic.lasso import Letter


@cache
def _spot() -> Any:
    try:
        module = import_module("spot")
    except ImportError:
        return None
    # An unrelated package on PyPI has the same name.
    return module if hasattr(module, "are_equivalent") else None


def available() -> bool:
    """Tell whether Spot is installed."""
    return _spot() is not None


def _convert(formula: Formula, names: Sequence[str]) -> Any:
    return _spot().formula(str(formula.substitute(lambda name: prop(f"p{names.index(name)}"))))


def equivalent(first: Formula, second: Formula) -> bool:
    """Tell whether two formulas are true of the same traces."""
    names = first.propositions + second.propositions
    return bool(_spot().are_equivalent(_convert(first, names), _convert(second, names)))


def certifies(formula: Formula, prefix: Sequence[Letter], loop: Sequence[Letter]) -> bool:
    """Tell whether Spot finds the formula true of `prefix` followed by `loop` for ever."""
    names = formula.propositions

    def spell(letters: Sequence[Letter]) -> list[str]:
        return [
            "&".join(f"{'' if name in letter else '!'}p{i}" for i, name in enumerate(names)) or "1"
            for letter in letters
        ]

    word = _spot().parse_word(";".join([*spell(prefix), "cycle{" + ";".join(spell(loop)) + "}"]))
    lasso = word.as_automaton()
    # Clause by clause, because the automaton of a conjunction grows exponentially.
    return not any(
        _spot().translate(_convert(~clause, names), "low", "any").intersects(lasso)
        for clause in formula.clauses
    )
