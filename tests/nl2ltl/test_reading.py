import random

import pytest

from waysay.logic import all_of, parse, prop
from waysay.logic.patterns import Term, expand
from waysay.nl2ltl import Reading


def random_reading(rng):
    places = [prop(name) for name in rng.sample("abc", 3) + rng.sample("ad", rng.random() < 0.2)]
    cut = rng.randint(0, len(places))
    patterns = ("visit", "sequence", "sequence", "sequence", "avoid")
    terms = (Term(rng.choice(patterns), tuple(part)) for part in (places[:cut], places[cut:]) if part)
    return Reading(all_of(map(expand, terms)))


def test_a_reading_that_obeys_another_implies_it():
    spot, rng = pytest.importorskip("spot"), random.Random(0)
    pairs = [(random_reading(rng), random_reading(rng)) for _ in range(1500)]
    stricter = [(ours, theirs) for ours, theirs in pairs if ours != theirs and ours.obeys(theirs)]
    assert len(stricter) > 50
    for ours, theirs in stricter:
        assert spot.contains(str(theirs.formula), str(ours.formula)), (ours, theirs)


def test_only_more_order_counts_as_obeying():
    loose = Reading(parse("F a & F b"))
    assert Reading(parse("F(a & F b)")).obeys(loose) and not loose.obeys(Reading(parse("F(a & F b)")))
    assert not Reading(parse("F(a & F b)"), height_m=30).obeys(loose)
    assert not Reading(parse("F(a & F b) & F c")).obeys(loose)
