"""One way to write terms that mean the same, so that a model's chances are not split between them."""

from collections.abc import Sequence
from itertools import pairwise, permutations

from waysay.logic.formula import Formula
from waysay.logic.patterns import CHAINS, Term, merge


def tidy(terms: Sequence[Term]) -> list[Term]:
    """Return equivalent terms, with orderings as chains, and no sequence or visit that a chain implies."""
    terms = _chained(terms)
    steps = {
        step for term in terms if term.pattern in ("ordered", "strict") for step in pairwise(term.places)
    }
    terms = [term for term in terms if term.pattern != "sequence" or not steps >= set(pairwise(term.places))]
    implied = {place for step in _places(terms, *CHAINS) for place in step.clauses}
    visits = [Term("visit", (place,)) for place in _places(terms, "visit") if place not in implied]
    return merge(visits + [term for term in terms if term.pattern != "visit"])


def _chained(terms: Sequence[Term]) -> list[Term]:
    """Read "not b until a", of a b that is reached anyway, as an order, and join orders end to end."""
    reached = {*_places(terms, "visit", "ordered", "strict")}
    reached |= {term.places[1] for term in terms if term.pattern == "avoid_until"}
    terms = [
        Term("ordered", term.places[::-1])
        if term.pattern == "avoid_until" and term.places[0] in reached
        else term
        for term in terms
    ]
    for first, second in permutations([term for term in terms if term.pattern == "ordered"], 2):
        if first.places[-1] == second.places[0]:
            rest = [term for term in terms if term not in (first, second)]
            return _chained([*rest, Term("ordered", first.places + second.places[1:])])
    return terms


def _places(terms: Sequence[Term], *patterns: str) -> list[Formula]:
    return [place for term in terms if term.pattern in patterns for place in term.places]
