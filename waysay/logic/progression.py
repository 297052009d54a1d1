"""Formula progression: what is left to do after one more letter.

What is left is a choice of terms, each a set of formulas that must all hold. Those formulas are always
parts of the original, so there are finitely many such choices, and they serve as an automaton's states.
"""

from collections.abc import Iterable
from functools import lru_cache

from waysay.errors import BadInput
from waysay.logic.formula import FALSE, TRUE, Formula, all_of, always, any_of, combine
from waysay.logic.lasso import Letter

#: A term: formulas that must all hold.
Duties = frozenset[Formula]
Choice = frozenset[Duties]

MAX_TERMS = 500
DONE: Choice = frozenset({frozenset()})
BROKEN: Choice = frozenset()
#: The operators that promise something, and so cannot be put off for ever.
PROMISES = ("F", "U", "M")
#: The operator of a marker in a term, which says that its operand, a promise, was put off.
PUT_OFF = "put off"

_DUALS = {"1": "0", "&": "|", "F": "G", "U": "R", "W": "M", "X": "X"}
_DUALS |= {dual: op for op, dual in _DUALS.items()}


def progress(formula: Formula, letter: Letter) -> Formula:
    """Return what the rest of a trace must satisfy, if the whole, which begins with `letter`, is to
    satisfy `formula`. It is TRUE when nothing is left to do, and FALSE when the formula is broken."""
    rest = []
    for clause in normal_form(formula).clauses:
        choice = advance(frozenset({frozenset({clause})}), frozenset(letter))
        if choice == BROKEN:
            return FALSE
        rest.append(any_of(sorted((all_of(sorted(term, key=str)) for term in choice), key=str)))
    return all_of(rest)


@lru_cache(maxsize=4096)
def normal_form(formula: Formula, negated: bool = False) -> Formula:
    """Return an equivalent formula with no implications, and with "!" only on propositions."""
    match formula.op, formula.args:
        case "ap", _:
            return ~formula if negated else formula
        case "!", (operand,):
            return normal_form(operand, not negated)
        case "->", (left, right):
            return normal_form(~left | right, negated)
        case "<->", (left, right):
            return normal_form((~left | right) & (left | ~right), negated)
    op = _DUALS[formula.op] if negated else formula.op
    return combine(op, [normal_form(arg, negated) for arg in formula.args])


def safety_part(formula: Formula) -> Formula:
    """Return the formula with its promises waived: what it forbids, without what it asks to be done.

    A lasting ban that comes with a promise, as in F(a & G !b), holds from the first time that it could.
    """

    def waive(part: Formula) -> Formula:
        if part.op in ("ap", "!"):
            return part
        if part.op == "F":
            steps = part.args[0].clauses
            bans = all_of(filter(_only_forbids, (waive(step) for step in steps if step.op in ("F", "G"))))
            places = all_of(filter(is_timeless, steps))
            return bans if TRUE in (bans, places) else always(normal_form(places, True) | bans)
        args = [waive(arg) for arg in part.args]
        if part.op in ("|", "G", "U", "W") and TRUE in args:
            return TRUE
        return combine({"U": "W", "M": "R"}.get(part.op, part.op), args)

    return waive(normal_form(formula))


def is_timeless(part: Formula) -> bool:
    """Tell whether a formula in normal form speaks only of where the vehicle is now."""
    return all(each.op in ("ap", "!", "&", "|") for each in part.walk())


def _only_forbids(part: Formula) -> bool:
    return part.op == "!" or (part.op != "ap" and all(map(_only_forbids, part.args)))


def advance(choice: Choice, letter: frozenset[str]) -> Choice:
    """Progress a choice of terms in normal form by one letter."""
    terms = _least(after for term in choice for after, _ in successors(term, letter))
    # Once a is reached, "F(a & F b)" need not be kept as a choice beside "F b".
    return frozenset(term for term in terms if not any(_implied(other) < _implied(term) for other in terms))


def successors(term: Duties, letter: frozenset[str]) -> list[tuple[Duties, frozenset[Formula]]]:
    """Return each term that may follow a term, with the promises that it puts off."""
    result = []
    for marked in _both(_expand(part, letter.intersection(part.propositions)) for part in term):
        # "G p" asks for p afresh at every letter, so p need not be remembered beside it.
        renewed = {clause for part in marked if part.op == "G" for clause in part.args[0].clauses}
        after = frozenset(part for part in marked if part.op != PUT_OFF and part not in renewed)
        result.append((after, frozenset(part.args[0] for part in marked if part.op == PUT_OFF)))
    return result


@lru_cache(maxsize=4096)
def _implied(term: Duties) -> Duties:
    steps = (step for part in term if part.op == "F" for step in part.args[0].clauses if step.op == "F")
    return term.union(*(_implied(frozenset({step})) for step in steps))


@lru_cache(maxsize=65_536)
def _expand(formula: Formula, letter: frozenset[str]) -> Choice:
    op = formula.op
    if op in ("ap", "1", "0"):
        return DONE if formula == TRUE or (op == "ap" and formula.name in letter) else BROKEN
    if op == "!":
        return BROKEN if formula.args[0].name in letter else DONE
    if op == "X":
        return frozenset({frozenset(formula.args)})
    now = [_expand(arg, letter.intersection(arg.propositions)) for arg in formula.args]
    again = frozenset({formula, Formula(PUT_OFF, (formula,))} if op in PROMISES else {formula})
    later = frozenset({again})
    match op:
        case "&":
            return _both(now)
        case "|":
            return _least(term for choice in now for term in choice)
        case "F":
            return _least(now[0] | later)
        case "G":
            return _both([now[0], later])
        case "U" | "W":
            return _least(now[1] | _both([now[0], later]))
        case _:
            return _both([now[1], now[0] | later])


def _both(choices: Iterable[Choice]) -> Choice:
    result = DONE
    for choice in choices:
        result = _least(mine | theirs for mine in result for theirs in choice)
    return result


def _least(terms: Iterable[Duties]) -> Choice:
    """Drop each term that asks for more than another does."""
    kept: list[Duties] = []
    for term in sorted(set(terms), key=len):
        if not any(other <= term for other in kept):
            kept.append(term)
        if len(kept) > MAX_TERMS:
            raise BadInput(f"The formula is too tangled: one clause leaves over {MAX_TERMS} choices open.")
    return frozenset(kept)
