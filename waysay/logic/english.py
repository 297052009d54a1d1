"""Saying a formula in plain English."""

from collections.abc import Callable, Sequence

from waysay.logic.formula import Formula
from waysay.logic.patterns import Term, recognise

_PATTERNS = {
    "visit": "go to {all}",
    "patrol": "patrol {all}",
    "avoid": "never enter {any}",
    "stay": "stay inside {all}",
    "sequence": "go to {turns}",
    "ordered": "go to {turns}, entering none before its turn",
    "strict": "go to {turns}, entering none before its turn, nor twice before the next",
    "avoid_until": "stay out of {0} until you reach {1}",
    "avoid_after": "once you have been to {0}, never enter {1}",
    "later": "whenever you reach {0}, go to {1} later",
    "next": "whenever you reach {0}, go to {1} next",
    "pair": "go to {1} straight after {0}, and at no other time",
    "follow": "stay on {0} until you reach {1}",
    "at_least": "visit {0} at least {times}",
    "at_most": "enter {0} at most {times}",
    "exactly": "visit {0} exactly {times}",
}
_OPERATORS = {
    "1": "anything goes",
    "0": "the impossible happens",
    "!": "it is not so that {0}",
    "X": "next {0}",
    "F": "at some point {0}",
    "G": "at all times {0}",
    "->": "if {0}, then {1}",
    "<->": "{0} exactly when {1}",
    "U": "{0} until {1}",
    "W": "{0} unless and until {1}",
    "R": "{1} up to and including when {0}, if ever",
    "M": "{1} up to and including when {0}",
}


def readback(formula: Formula, describe: Callable[[str], str] = str) -> str:
    """Say a formula as sentences, calling each proposition what `describe` gives for its name."""
    terms, others = recognise(formula)
    sentences = [_say_term(term, describe) for term in terms]
    sentences += [f"make sure that {_say_formula(clause, describe)}" for clause in others]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)


def listing(words: Sequence[str], conjunction: str = "and") -> str:
    """Join words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def _say_term(term: Term, describe: Callable[[str], str]) -> str:
    def say(place: Formula) -> str:
        if place.op == "ap":
            return describe(place.name)
        words = [say(arg) for arg in place.args]
        return f"either {listing(words, 'or')}" if place.op == "|" else listing(words)

    places = [say(place) for place in term.places]
    return _PATTERNS[term.pattern].format(
        *places,
        all=listing(places),
        any=listing(places, "or"),
        turns=", then ".join(places),
        times={1: "once", 2: "twice"}.get(term.count, f"{term.count} times"),
    )


def _say_formula(formula: Formula, describe: Callable[[str], str]) -> str:
    if formula.op == "ap":
        return f"you are at {describe(formula.name)}"
    if formula.op == "!" and formula.args[0].op == "ap":
        return f"you are outside {describe(formula.args[0].name)}"
    parts = [("({})" if len(a.args) > 1 else "{}").format(_say_formula(a, describe)) for a in formula.args]
    if formula.op in ("&", "|"):
        return listing(parts, "and" if formula.op == "&" else "or")
    return _OPERATORS[formula.op].format(*parts)
