"""Rival outcomes for one command, and how they compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from waysay.logic import all_of, prop
from waysay.logic.patterns import Term, restricted
from waysay.logic.tidying import tidy
from waysay.nl2ltl import grammar
from waysay.nl2ltl.tokens import Slot


@dataclass(frozen=True)
class Hypothesis:
    """A possible outcome for a command: its terms, or no terms and the words that are objected to, and why.

    With neither, the translator could make no sense of the command.
    """

    probability: float
    terms: tuple[Term, ...] = ()
    objection: str = ""


def pool(chances: Mapping[Hypothesis, float]) -> list[Hypothesis]:
    """Rank outcomes, likeliest first. One that only trims a likelier one's phrases counts towards it."""
    pooled: dict[Hypothesis, float] = {}
    for outcome in sorted(chances, key=chances.__getitem__, reverse=True):
        leader = next((h for h in pooled if _differ_in_edges(h, outcome)), outcome)
        pooled[leader] = pooled.get(leader, 0) + chances[outcome]
    return [replace(h, probability=pooled[h]) for h in sorted(pooled, key=pooled.__getitem__, reverse=True)]


def canonical(terms: Sequence[Term], slots: Sequence[Slot]) -> tuple[Term, ...]:
    """Write terms so that two orders of them, or a needless visit, make no difference."""
    return tuple(grammar.read(grammar.write(tidy(terms), slots), slots))


def _differ_in_edges(first: Hypothesis, second: Hypothesis) -> bool:
    """Tell whether two meanings are the same but for where their phrases start and end, or a trifle."""

    def outline(h: Hypothesis) -> tuple[set[Term], tuple[str, ...]]:
        names = all_of(place for term in h.terms for place in term.places).propositions
        numbered = {name: prop(str(i)) for i, name in enumerate(names)}
        has_speed = any(term.pattern in ("speed", "limit") for term in h.terms)
        shape = {
            each.substitute(numbered.__getitem__)
            for term in h.terms
            if not (term.pattern == "slow" and has_speed)
            for each in _plain_hints(term)
        }
        return shape, names

    (shape, names), (other_shape, others) = outline(first), outline(second)
    return bool(shape) and shape == other_shape and all(map(_nested, names, others))


def _plain_hints(term: Term) -> list[Term]:
    """Spell out a hint's alternatives. In a place or near it is not worth a question."""
    if term.pattern not in grammar.HINTS:
        return [term]
    pattern = term.pattern.replace("inside", "near")
    return [Term(pattern, (term.places[0], prop(place))) for place in term.places[1].propositions]


def _nested(first: str, second: str) -> bool:
    return f" {first} " in f" {second} " or f" {second} " in f" {first} "


def avoids_more(rival: Hypothesis, best: Hypothesis) -> bool:
    """Tell whether a rival keeps out of a place that the best meaning does not, however its phrase is cut."""
    avoided, covered = (
        restricted([Term("avoid", t.places[:1]) if t.pattern == "keep" else t for t in h.terms], patterns)
        for h, patterns in ((rival, ["avoid"]), (best, None))
    )
    return any(not any(_nested(a, b) for b in covered) for a in avoided)
