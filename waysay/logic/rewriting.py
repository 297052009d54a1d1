"""From a formula as said to the formula as planned, and the role that each place plays in it.

The public corpora assume a robot that hops from place to place. A real vehicle crosses open ground in
between, so "next" and "stay on a until b" are restated.
"""

from waysay.errors import NotUnderstood
from waysay.logic.formula import Formula, all_of, always, any_of, combine, eventually, prop, until
from waysay.logic.progression import PROMISES, is_timeless, normal_form


def as_planned(formula: Formula) -> Formula:
    """Return the formula with no "X", which a route is planned for and checked against."""
    return all_of(rewritings(formula).values())


def rewritings(formula: Formula) -> dict[Formula, Formula]:
    """Return each clause as said, with what it is planned as."""
    sent_to = destinations(formula)
    return {clause: _rewrite_clause(clause, sent_to) for clause in formula.clauses}


def destinations(formula: Formula) -> tuple[str, ...]:
    """Return the propositions that the vehicle may be sent to, as against kept in or out of."""
    clauses = [clause for clause in normal_form(formula).clauses if not _is_invariant(clause)]
    return wanted(all_of(clauses))


def followed(formula: Formula) -> tuple[str, ...]:
    """Return the `a` of each "stay on a until b"."""
    return tuple(name for part in formula.walk() if _is_follow(part) for name in part.args[0].propositions)


def wanted(formula: Formula, *, true: bool = True) -> tuple[str, ...]:
    """Return the propositions that it can help to have true, or with `true=False`, to have false."""

    def positive(part: Formula) -> list[str]:
        if part.op == "ap":
            return [part.name]
        return [] if part.op == "!" else [name for arg in part.args for name in positive(arg)]

    return tuple(dict.fromkeys(positive(normal_form(formula, not true))))


def always_avoided(formula: Formula) -> tuple[str, ...]:
    """Return the propositions that a clause of their own forbids throughout."""
    rules = [rule for c in normal_form(formula).clauses if c.op == "G" for rule in c.args[0].clauses]
    return tuple(dict.fromkeys(rule.args[0].name for rule in rules if rule.op == "!"))


def has_destination(formula: Formula) -> bool:
    """Tell whether a formula asks for something to be done, rather than only setting rules."""

    def asks(part: Formula) -> bool:
        if part.op in ("|", "W"):
            return all(map(asks, part.args))
        return part.op in PROMISES or any(map(asks, part.args[-1:] if part.op == "R" else part.args))

    return asks(normal_form(formula))


def is_patrol(formula: Formula) -> bool:
    """Tell whether a formula asks for something to be done again and again."""
    return any(part.op == "G" and has_destination(part) for part in normal_form(formula).walk())


def is_place(part: Formula) -> bool:
    """Tell whether a formula is a proposition or a choice of them."""
    return part.op == "ap" or (part.op == "|" and all(arg.op == "ap" for arg in part.args))


def _is_invariant(clause: Formula) -> bool:
    return clause.op == "G" and is_timeless(clause.args[0])


def _is_follow(part: Formula) -> bool:
    return part.op == "U" and all(map(is_place, part.args))


def _rewrite_clause(clause: Formula, sent_to: tuple[str, ...]) -> Formula:
    match clause:
        case Formula("G", (Formula("->", (a, Formula("X", (Formula("G", (Formula("!", (b,)),)),)))),)):
            if is_place(a) and is_place(b):
                return _whenever(a, always(~b))
        case Formula("G", (Formula("->" | "<->" as arrow, (a, Formula("X", (b,)))),)):
            if is_place(a) and is_place(b):
                others = [prop(name) for name in sent_to if name not in clause.propositions]
                b_next = _whenever(a, until(~any_of(others), b) if others else eventually(b))
                a_first = combine("W", (~b, a))
                return (
                    b_next if arrow == "->" else b_next & a_first & _whenever(b, combine("W", (b, a_first)))
                )
    if any(part.op == "X" for part in clause.walk()):
        raise NotUnderstood(
            f'{clause} cannot be planned: a route has no "next step". '
            "X is understood only in G(a -> X b), G(a <-> X b) and G(a -> X G !b)."
        )
    return _rewrite_follows(clause)


def _whenever(place: Formula, effect: Formula) -> Formula:
    return always(combine("->", (place, effect)))


def _rewrite_follows(part: Formula) -> Formula:
    if _is_follow(part):
        return until(~part.args[0], part.args[0] & part)
    return combine(part.op, map(_rewrite_follows, part.args)) if part.op in ("&", "|", "F") else part
