import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waysay.errors import BadInput
from waysay.logic import eventually, parse, parse_prefix, prop


def test_formula_prints_as_the_contract_shows():
    text = 'F("medicine store" & F "cathedral") & G !"park"'
    assert str(parse(text)) == text


def test_unbracketed_text_is_read_as_spot_reads_it():
    spot = pytest.importorskip("spot")
    rng = random.Random(0)
    for _ in range(300):
        operands = [
            rng.choice(["", "", "!", "F", "G ", "X!", "GF", "<>", "[]"]) + rng.choice("abc") for _ in range(4)
        ]
        operators = rng.choices(["&", "|", "&&", "U", "W", "R", "M", "->", "<->", "xor"], k=3)
        text = " ".join(part for pair in zip(operands, [*operators, ""], strict=True) for part in pair)
        assert spot.are_equivalent(spot.formula(str(parse(text))), spot.formula(text)), text


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_any_name_survives_printing_and_reading(name):
    assert parse(str(eventually(prop(name)))) == eventually(prop(name))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('FGXU&|!()-><" ab\\1'))
def test_any_text_is_read_or_refused(text):
    try:
        formula = parse(text)
    except BadInput:
        return
    assert parse(str(formula)) == formula


@pytest.mark.parametrize("text", ["", "F", "(a", "a b", 'F "open', "!" * 5000 + "a", "a & " * 9000 + "a"])
def test_malformed_and_oversized_formulas_are_refused(text):
    with pytest.raises(BadInput):
        parse(text)


@pytest.mark.parametrize("text", ["F a & G !Garden", "!Fountain U a", "F (Garden | a)"])
def test_a_bare_name_is_not_taken_for_an_operator(text):
    with pytest.raises(BadInput, match="in quotes"):
        parse(text)


def test_operators_may_still_be_joined_to_names():
    assert parse('Fpark & GFcafe & G !"!Garden"') == parse('F park & G F cafe & G(!"!Garden")')


def test_prefix_notation_of_the_corpora():
    assert parse_prefix("& G i a X b e U a b M a b") == parse("G(a -> X b) & ((a U b) <-> (a M b))")
