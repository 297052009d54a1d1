import random
from itertools import combinations

import pytest

from waysay.errors import BadInput, NotUnderstood
from waysay.logic import FALSE, TRUE, Formula, all_of, holds, parse, prop, spot
from waysay.logic.automaton import DEAD, Automaton
from waysay.logic.progression import normal_form, progress, safety_part
from waysay.logic.rewriting import always_avoided, as_planned, has_destination, is_patrol

NAMES = "abc"
LETTERS = [frozenset(names) for size in range(4) for names in combinations(NAMES, size)]
needs_spot = pytest.mark.skipif(not spot.available(), reason="needs Spot")


def random_formula(rng, depth=3, unary="!FGX"):
    if depth == 0 or rng.random() < 0.15:
        return rng.choices([*map(prop, NAMES), TRUE, FALSE], [6, 6, 6, 1, 1])[0]
    op = rng.choice([*unary, "U", "W", "R", "M", "->", "<->", "&", "|"])
    return Formula(op, tuple(random_formula(rng, depth - 1, unary) for _ in range(1 if op in unary else 2)))


def random_word(rng, least=0):
    return rng.choices(LETTERS, k=rng.randint(least, 4))


def numbered(word):
    return [LETTERS.index(letter) for letter in word]


@needs_spot
def test_evaluation_and_progression_agree_with_spot():
    rng = random.Random(1)
    verdicts = []
    for _ in range(1000):
        formula, prefix, loop = random_formula(rng), random_word(rng), random_word(rng, 1)
        verdicts.append(truth := spot.certifies(formula, prefix, loop))
        assert holds(formula, prefix, loop) == truth, formula
        assert holds(normal_form(formula), prefix, loop) == truth, formula
        rest = formula
        for letter in prefix + loop:
            rest = progress(rest, letter)
        assert spot.certifies(rest, [], loop) == truth, formula
    assert 300 < sum(verdicts) < 700


def test_progression_says_when_a_command_is_done_or_broken():
    formula = parse("F(a & F b) & (!c U b)")
    assert progress(formula, {"a"}) == parse("F b & (!c U b)")
    assert progress(progress(formula, {"a"}), {"b"}) == TRUE
    assert progress(formula, {"c"}) == FALSE


def test_automaton_accepts_exactly_the_traces_that_hold_at_rest():
    rng = random.Random(2)
    for _ in range(300):
        formula = random_formula(rng, unary="!FG")
        automaton = Automaton.for_ending(formula, LETTERS)
        for word in (random_word(rng, 1) for _ in range(8)):
            state = automaton.run(automaton.initial, numbered(word))
            assert automaton.accepts[state, LETTERS.index(word[-1])] == holds(formula, word, word[-1:])


def test_a_harmless_letter_never_spoils_an_accepted_trace():
    rng = random.Random(3)
    tried = 0
    for _ in range(300):
        formula = random_formula(rng, unary="!FG")
        automaton = Automaton.for_ending(formula, LETTERS)
        before, extra, rest = random_word(rng), rng.choice(LETTERS), random_word(rng, 1)
        state = automaton.run(automaton.initial, numbered(before))
        if automaton.harmless[state, LETTERS.index(extra)] and holds(formula, before + rest, rest[-1:]):
            assert holds(formula, [*before, extra, *rest], rest[-1:])
            tried += 1
    assert tried > 50


def test_an_accepted_lead_in_and_lap_satisfy_the_formula_for_ever():
    rng = random.Random(4)
    true = found = 0
    for _ in range(400):
        formula = random_formula(rng, unary="!FG")
        lap = random_word(rng, 1)
        prefix = [*random_word(rng), *lap * 3, lap[0]]
        lead_in = Automaton.for_lead_in(formula, LETTERS)
        state = lead_in.run(lead_in.initial, numbered(prefix))
        accepted = False
        if state != DEAD:
            laps = lead_in.for_lap(state, TRUE)
            accepted = laps.accepts[laps.run(laps.initial, numbered([*lap, lap[0]])), LETTERS.index(lap[0])]
        truth = holds(formula, prefix, lap)
        assert truth or not accepted, formula
        true, found = true + truth, found + accepted
    assert found > 0.95 * true > 100


def test_ten_visits_take_one_state_for_each_subset():
    letters = [frozenset(), *(frozenset({f"p{i}"}) for i in range(10))]
    automaton = Automaton.for_ending(all_of(parse(f"F p{i}") for i in range(10)), letters)
    assert len(automaton.after) == 2**10 + 1


def test_a_formula_with_too_many_states_is_refused():
    letters = [frozenset({f"p{i}"}) for i in range(16)]
    with pytest.raises(BadInput, match="too many parts"):
        Automaton.for_ending(all_of(parse(f"F p{i}") for i in range(16)), letters)


@pytest.mark.parametrize(
    ("said", "planned"),
    [
        ("F a & G(a -> X G !b)", "F a & G(a -> G !b)"),
        ("F a & F c & G !d & G(a -> X b)", "F a & F c & G !d & G(a -> (!c U b))"),
        ("F a & G c & G(a -> X b)", "F a & G c & G(a -> F b)"),
        (
            "F a & F c & G(a <-> X b)",
            "F a & F c & G(a -> (!c U b)) & (!b W a) & G(b -> (b W (!b W a)))",
        ),
        ("a U b", "!a U (a & (a U b))"),
        ("(!b U a) & F b & (!a U (a U (!a U b)))", "(!b U a) & F b & (!a U (a U (!a U b)))"),
    ],
)
def test_hops_are_rewritten(said, planned):
    assert as_planned(parse(said)) == parse(planned)


@pytest.mark.parametrize("said", ["X a", "F(a & X b)", "G(a -> X X b)", "G(a -> X !b)", "!G(a -> X b)"])
def test_any_other_next_is_refused(said):
    with pytest.raises(NotUnderstood, match="next"):
        as_planned(parse(said))


def test_rules_are_told_from_errands_and_patrols():
    for rule in ("G !a", "G a", "G(a -> F b)", "!F a", "!b W a", "F a | G !b"):
        assert not has_destination(parse(rule))
    for errand in ("F a", "!a U b", "G F a", "F a & G !b"):
        assert has_destination(parse(errand))
    assert is_patrol(parse("F(c & G F a)")) and not is_patrol(parse("F a & G(a -> F b)"))
    assert always_avoided(parse("G !(a | b) & !F c & (!d U e)")) == ("a", "b", "c")


def test_the_safety_part_keeps_prohibitions_and_drops_promises():
    assert safety_part(parse("(!b U a) & G F c & G !d & G(a -> F b)")) == parse("(!b W a) & G !d")
    assert safety_part(parse("F(a & F(c & G !b)) & F G d")) == parse("G(!a | G(!c | G !b))")
