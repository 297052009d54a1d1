"""Mission patterns: the short terms that stand for long formulas, and the way back from a formula.

The formulas are written as the public corpora write them, so that answers can be compared.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

from waysay.logic.formula import TRUE, Formula, all_of, always, combine, eventually, until
from waysay.logic.rewriting import is_place

MAX_COUNT = 10


@dataclass(frozen=True)
class Term:
    """A pattern applied to places. A place is a proposition or a choice of them.

    A step of a `sequence` may also be a conjunction of places, which are all visited, in any order.
    """

    pattern: str
    places: tuple[Formula, ...] = ()
    count: int = 0

    def __str__(self) -> str:
        return f"{self.pattern}({', '.join(map(str, self.places + ((self.count,) if self.count else ())))})"

    def substitute(self, meaning: Callable[[str], Formula]) -> "Term":
        """Return the term with each proposition replaced by what `meaning` gives for its name."""
        return Term(self.pattern, tuple(place.substitute(meaning) for place in self.places), self.count)


def _implies(cause: Formula, effect: Formula) -> Formula:
    return combine("->", (cause, effect))


def _next(part: Formula) -> Formula:
    return combine("X", (part,))


def _sequence(steps: Sequence[Formula]) -> Formula:
    rest = TRUE
    for step in reversed(steps):
        rest = all_of(eventually(place & rest) for place in step.clauses)
    return rest


def _ordered(places: Sequence[Formula]) -> Formula:
    return all_of(until(~b, a) for a, b in pairwise(places)) & eventually(places[-1])


def _strict(places: Sequence[Formula]) -> Formula:
    return _ordered(places) & all_of(until(~a, until(a, until(~a, b))) for a, b in pairwise(places))


def _at_least(a: Formula, count: int) -> Formula:
    if count == 1:
        return eventually(a)
    return eventually(a & until(a, ~a & until(~a, _at_least(a, count - 1))))


def _exactly(a: Formula, count: int) -> Formula:
    enough, no_more = a, ~a | always(a | always(~a))
    for _ in range(count - 1):
        enough = a & eventually(~a & eventually(enough))
        no_more = ~a | always(a | always(no_more))
    return combine("M", (enough, no_more))


LISTS: dict[str, Callable[[Sequence[Formula]], Formula]] = {
    "visit": lambda places: all_of(map(eventually, places)),
    "patrol": lambda places: all_of(always(eventually(a)) for a in places),
    "avoid": lambda places: all_of(always(~a) for a in places),
    "stay": lambda places: all_of(map(always, places)),
}
CHAINS: dict[str, Callable[[Sequence[Formula]], Formula]] = {
    "sequence": _sequence,
    "ordered": _ordered,
    "strict": _strict,
}
PAIRS: dict[str, Callable[[Formula, Formula], Formula]] = {
    "avoid_until": lambda a, b: until(~a, b),
    "avoid_after": lambda a, b: always(_implies(a, _next(always(~b)))),
    "later": lambda a, b: always(_implies(a, eventually(b))),
    "next": lambda a, b: always(_implies(a, _next(b))),
    "pair": lambda a, b: always(combine("<->", (a, _next(b)))),
    "follow": until,
}
COUNTS: dict[str, Callable[[Formula, int], Formula]] = {
    "at_least": _at_least,
    "at_most": lambda a, count: ~_at_least(a, count + 1),
    "exactly": _exactly,
}
PATTERNS = (*LISTS, *CHAINS, *PAIRS, *COUNTS)
# Which of a term's places the vehicle is to keep out of, for a time or for ever.
_RESTRICTED = {"avoid": slice(None), "avoid_until": slice(1), "avoid_after": slice(1, 2)}
_RESTRICTED |= {"ordered": slice(1, None), "strict": slice(1, None)}


def expand(term: Term) -> Formula:
    """Return the formula that a term stands for."""
    if term.pattern in PAIRS:
        return PAIRS[term.pattern](*term.places)
    if term.pattern in COUNTS:
        return COUNTS[term.pattern](term.places[0], term.count)
    return (LISTS | CHAINS)[term.pattern](term.places)


def recognise(formula: Formula) -> tuple[list[Term], list[Formula]]:
    """Return the terms that a formula is made of, and those of its clauses that fit no pattern."""
    unread = list(formula.clauses)
    found: list[tuple[int, Term]] = []
    for term in _guesses(formula.clauses):
        clauses = expand(term).clauses
        if all(clause in unread for clause in clauses):
            found.append((formula.clauses.index(clauses[0]), term))
            unread = [clause for clause in unread if clause not in clauses]
    return merge([term for _, term in sorted(found, key=lambda pair: pair[0])]), unread


def merge(terms: Sequence[Term]) -> list[Term]:
    """Join the terms that are lists of one kind, such as two avoidances, and drop repeats."""
    merged: dict[str | Term, Term] = {}
    for term in terms:
        if (term.pattern, term.count) == ("at_least", 1):
            term = Term("visit", term.places)
        if term.pattern in LISTS:
            earlier = merged.get(term.pattern, term).places
            merged[term.pattern] = Term(term.pattern, tuple(dict.fromkeys(earlier + term.places)))
        else:
            merged[term] = term
    return list(merged.values())


def restricted(terms: Sequence[Term], patterns: Collection[str] | None = None) -> set[str]:
    """Return the names of the places that the terms, or those of some patterns, keep the vehicle out of."""
    places = [
        p for t in terms if t.pattern in (patterns or _RESTRICTED) for p in t.places[_RESTRICTED[t.pattern]]
    ]
    return set(all_of(places).propositions)


def _places(part: Formula) -> list[Formula]:
    if is_place(part):
        return [part]
    return list(dict.fromkeys(place for arg in part.args for place in _places(arg)))


def _guesses(clauses: Sequence[Formula]) -> Iterator[Term]:
    """Yield terms that the clauses may hold, those that span several clauses first."""
    pairs = [(clause, _places(clause)) for clause in clauses]
    after = {p[1]: p[0] for clause, p in pairs if len(p) == 2 and clause == until(~p[0], p[1])}
    for first in [place for place in after if place not in after.values()]:
        chain = [first]
        while chain[-1] in after and after[chain[-1]] not in chain:
            chain.append(after[chain[-1]])
        yield from (Term(pattern, tuple(chain)) for pattern in ("strict", "ordered"))
    for clause, places in pairs:
        if len(steps := _steps([clause])) > 1:
            peers = [other for other in clauses if _steps([other])[1:] == steps[1:]]
            yield Term("sequence", _steps(peers))
        if len(places) == 2:
            yield from (Term(pattern, order) for pattern in PAIRS for order in permutations(places))
        if places:
            place = (places[-1],)
            yield from (Term(pattern, place) for pattern in LISTS)
            if clause.op in ("F", "!", "M") and len(steps) < 2 and clause != eventually(places[-1]):
                yield from (Term(pattern, place, n + 1) for pattern in COUNTS for n in range(MAX_COUNT))


def _steps(clauses: Sequence[Formula]) -> tuple[Formula, ...]:
    """Read clauses of the form F(place & rest) as the steps of a sequence, as far as they go."""
    if not clauses or not all(c.op == "F" and c.args[0].clauses for c in clauses):
        return ()
    heads = [clause.args[0].clauses[0] for clause in clauses]
    return (all_of(heads), *_steps(clauses[0].args[0].clauses[1:])) if all(map(is_place, heads)) else ()
