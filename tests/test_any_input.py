"""Seeded property tests of the readers of formulas, heights, amounts and corpora."""

import csv
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from waysay.errors import BadInput
from waysay.logic import eventually, parse, parse_prefix, prop
from waysay.logic.patterns import recognise
from waysay.planner.world.heights import parse_length, tagged_m
from waysay.quantities import read_quantity
from waysay.trainer.corpora import name_key, read_corpus
from waysay.trainer.scoring.answers import Answer, named
from waysay.trainer.scoring.judging import judge

quick = settings(
    derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


def strung(*pieces, most=8):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


@settings(quick, max_examples=15)
@given(
    st.sampled_from(["(", "!(", "G(", "(a U "]),
    strung(" U b", " & c", " xor d", " | e", " -> f", most=5),
    st.integers(1, 160),
)
@example("(", " xor a" * 60, 40)
@example("(", " U b & c xor d | e -> f", 140)
def test_a_formula_of_any_depth_is_usable_or_refused(opening, tail, times):
    text = opening * times + "a" + (tail + ")") * times
    with suppress(BadInput):
        formula = parse(text)
        assert formula == parse(text) and str(formula).count('"a"') and formula.substitute(prop) == formula
        recognise(formula)


@quick
@given(strung("& ", "| ", "! ", "F ", "U ", "i ", "e ", "a ", 'b"\\ ', "1 "))
def test_any_prefix_formula_is_refused_or_can_be_printed_and_read(text):
    try:
        formula = parse_prefix(text)
    except BadInput:
        return
    assert parse(str(formula)) == formula


@quick
@given(
    st.integers(1, 2_700),
    st.sampled_from(
        [("{}", 1), ("{} m", 1), ("{}m", 1), ("{},0 metros", 1), ("{}米", 1), ("1-{}", 1), ("{};1", 1)]
    )
    | st.sampled_from([("{:,} ft", 0.3048), ("{:,}'", 0.3048), ("{} Feet", 0.3048), ("0.{:04} km", 0.1)]),
    st.sampled_from(["", " ", "~", "ca. ", "approx "]),
)
def test_a_height_is_read_in_each_way_that_mappers_write_one(number, form, before):
    spelling, unit_m = form
    assert parse_length(before + spelling.format(number)) == pytest.approx(number * unit_m)


@pytest.mark.parametrize("text", ["12 floors", "12 storeys", "12-story", "12 Levels"])
def test_floors_in_a_height_tag_are_not_taken_for_metres(text):
    assert tagged_m({"height": text}) == tagged_m({"building:levels": "12"})


@quick
@given(strung(*"019.,-;'\" e²٣½\0", "ft", "m", "nan", "9" * 400) | st.text(max_size=8))
def test_any_height_is_positive_or_unknown(text):
    assert (height_m := parse_length(text)) is None or height_m > 0
    assert tagged_m({"height": text, "building:levels": text, "roof:levels": text}) >= 0


@quick
@given(strung(*"015.,-/ ²٣", "m", "s", "one ", "hundred ", "half ", "a ", "and ", "point ", "second", most=6))
def test_any_amount_is_a_number_or_unknown(text):
    assert (quantity := read_quantity(text)) is None or 0 <= quantity.value < 1e15


@pytest.mark.parametrize(
    ("text", "metres"),
    [("one and a half thousand feet", 457.2), ("two and a half hundred m", 250), ("0,500 km", 500)],
)
def test_an_odd_amount_is_right_or_unknown(text, metres):
    assert (quantity := read_quantity(text)) is None or quantity.value == pytest.approx(metres)


@quick
@given(
    st.lists(strung(*"ab,;\t|\"'\n=é ").map(lambda text: f"go {text} now"), min_size=1, max_size=3),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path, commands, delimiter, ending, quoting):
    rows = [(" ".join(command.split()), eventually(prop(" ".join(command.split())))) for command in commands]
    with (tmp_path / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerows([("command", "ltl"), *zip(commands, (formula for _, formula in rows), strict=True)])
    assert [(case.command, case.formula) for case in read_corpus(tmp_path / "a.csv")] == rows


@pytest.mark.parametrize("rest", ["G !park,avoid the park\n", 'G !park,"avoid the park, please"\n'])
def test_a_quote_that_is_never_closed_does_not_swallow_rows(tmp_path, rest):
    (tmp_path / "a.csv").write_text(f'ltl,command\nF a,go to a\nF bank,"go to the bank\n{rest}')
    with pytest.raises(BadInput, match="line 3: a quote"):
        read_corpus(tmp_path / "a.csv")


def test_a_misspelt_split_does_not_drop_its_row_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("command,ltl,split\ngo to a,F a,Train\ngo to b,F b,training\n")
    with pytest.raises(BadInput, match="line 3: the split"):
        read_corpus(tmp_path / "a.csv")


def test_a_label_matches_a_name_however_its_accents_are_stored():
    assert name_key("Cafe\u0301") == name_key("CAF\u00c9")


JSON = st.recursive(
    st.sampled_from([None, True, 1, "", "bank", "F bank", "F ( bank )", "ok", "[" * 5000, "\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["phrase", "near", "count", "wait_s", "height_m"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
FORMS = [
    {"command": "go", "ltl": "F bank", "status": "", "settings": None, "search": None, "audio": None},
    {"utterance": "go", "ltl_formula": "F a", "pattern_type": "visit"},
    {"utterance": "go", "true ltl": "F a", "out ltl": "F a", "domain": "x", "pattern type": "visit"},
    {"nl_command": "go", "ltl": "F ( bank )", "map_name": "Boston #1"},
    {"phrase": "the bank", "place": "bank", "map": "x"},
]


@settings(quick, max_examples=150)
@given(st.sampled_from([(form, column) for form in FORMS for column in form]), JSON)
@example((FORMS[0], "settings"), [1])
@example((FORMS[0], "settings"), "[" * 5000)
@example((FORMS[0], "settings"), {"wait_s": {"bank": "long"}})
@example((FORMS[0], "search"), [{"phrase": 1}])
@example((FORMS[0], "command"), "\ud83d")
def test_a_row_with_any_cell_is_refused_by_its_line_or_can_be_scored(tmp_path, cell, value):
    form, column = cell
    (tmp_path / "a.jsonl").write_text(json.dumps({**form, column: value}))
    try:
        [case] = read_corpus(tmp_path / "a.jsonl")
    except BadInput as error:
        assert "line 1" in str(error)
        return
    case.command.encode()  # as the tokenizer will
    right = named(case.formula, case.sought)
    answer = Answer(right.status, right.formula, right.places, case.settings, sought=case.sought)
    assert judge(case, answer, None).outcome == "right"
