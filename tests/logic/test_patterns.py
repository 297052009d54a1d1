import random
from itertools import groupby

import pytest

from waysay.logic import all_of, holds, parse, prop
from waysay.logic.english import readback
from waysay.logic.patterns import CHAINS, COUNTS, LISTS, PAIRS, Term, expand, recognise
from waysay.logic.tidying import tidy
from waysay.trainer.corpora import read_corpus

A, B, C = map(prop, "abc")


@pytest.mark.parametrize(
    ("term", "formula"),
    [
        (Term("visit", (A, B)), "F a & F b"),
        (Term("visit", (A | B,)), "F(a | b)"),
        (Term("sequence", (A, B)), "F(a & F b)"),
        (Term("sequence", (A & B, C)), "F(a & F c) & F(b & F c)"),
        (Term("ordered", (A, B)), "(!b U a) & F b"),
        (Term("strict", (A, B)), "(!b U a) & F b & (!a U (a U (!a U b)))"),
        (Term("patrol", (A, B)), "G F a & G F b"),
        (Term("avoid", (A,)), "G !a"),
        (Term("avoid_until", (A, B)), "!a U b"),
        (Term("avoid_after", (A, B)), "G(a -> X G !b)"),
        (Term("later", (A, B)), "G(a -> F b)"),
        (Term("next", (A, B)), "G(a -> X b)"),
        (Term("pair", (A, B)), "G(a <-> X b)"),
        (Term("follow", (A, B)), "a U b"),
        (Term("stay", (A,)), "G a"),
    ],
)
def test_terms_expand_as_the_contract_says(term, formula):
    assert expand(term) == parse(formula)
    assert recognise(parse(formula)) == ([term], [])


def test_counts_count_entries():
    rng = random.Random(0)
    for _ in range(300):
        inside, n = rng.choices([True, False], k=rng.randint(1, 12)), rng.randint(1, 4)
        entries = sum(key for key, _ in groupby(inside))
        trace = [{"a"} if at else set() for at in inside]
        for pattern, truth in [
            ("at_least", entries >= n),
            ("at_most", entries <= n),
            ("exactly", entries == n),
        ]:
            assert holds(expand(Term(pattern, (A,), n)), trace[:-1], trace[-1:]) == truth


def test_recognising_a_composed_formula_loses_no_clause():
    rng = random.Random(1)
    for _ in range(200):
        terms = []
        for pattern in rng.choices([*LISTS, *CHAINS, *PAIRS, *COUNTS], k=3):
            size = 1 if pattern in COUNTS else 2 if pattern in PAIRS else rng.randint(2, 4)
            places = tuple(map(prop, rng.sample("abcdef", size)))
            terms.append(Term(pattern, places, rng.randint(2, 5) if pattern in COUNTS else 0))
        formula = all_of(map(expand, terms))
        found, others = recognise(formula)
        assert set(all_of([*map(expand, found), *others]).clauses) == set(formula.clauses)


def test_every_formula_of_the_pattern_corpus_is_one_term(shared):
    for case in read_corpus(shared / "patterns" / "train.csv"):
        (term,), others = recognise(case.formula)
        assert (expand(term), others) == (case.formula, [])


def test_readback_says_patterns_plainly_and_leaves_out_nothing_else():
    formula = parse("F(bank & F(cafe | bar)) & G !park & G !zoo & (!pier W dock)")
    assert readback(formula) == (
        "Go to bank, then either cafe or bar. Never enter park or zoo. "
        "Make sure that you are outside pier unless and until you are at dock."
    )


def test_tidying_terms_keeps_their_meaning():
    spot = pytest.importorskip("spot")
    rng, changed = random.Random(2), 0
    for _ in range(300):
        terms = [
            Term(pattern, tuple(map(prop, rng.sample("abc", 2))))
            for pattern in rng.choices(["visit", "sequence", "ordered", "strict", "avoid_until"], k=3)
        ]
        changed += set(tidy(terms)) != set(terms)
        assert spot.are_equivalent(*(str(all_of(map(expand, each))) for each in (terms, tidy(terms)))), terms
    assert changed > 100
    assert tidy([Term("visit", (A, B)), Term("avoid_until", (B, A))]) == [Term("ordered", (A, B))]
