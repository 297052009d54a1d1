import random

from waysay.errors import NotUnderstood
from waysay.logic import parse
from waysay.nl2ltl import grammar
from waysay.nl2ltl.reading import interpret
from waysay.nl2ltl.tokens import Slot

SLOTS = [Slot("bank", "place"), Slot("50 m", "length"), Slot("Park", "place"), Slot("2 minutes", "duration")]


def test_whatever_the_grammar_allows_is_well_formed_and_drops_no_slot():
    rng, understood = random.Random(0), 0
    for _ in range(500):
        symbols = []
        while (
            len(symbols) < 30 and grammar.END not in symbols and (options := grammar.allowed(symbols, SLOTS))
        ):
            symbols.append(grammar.END if grammar.END in options else rng.choice(options))
        if symbols[-1] != grammar.END or (terms := grammar.read(symbols, SLOTS))[0].pattern == "refuse":
            continue
        named = {name for term in terms for place in term.places for name in place.propositions}
        assert named >= {slot.phrase for slot in SLOTS}
        try:
            formula = interpret(terms).formula
        except NotUnderstood:
            continue
        assert parse(str(formula)) == formula
        understood += 1
    assert understood > 20
