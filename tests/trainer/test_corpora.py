import json

import pytest

from waysay.errors import BadInput
from waysay.logic import parse
from waysay.trainer.corpora import Case, read_corpus, select
from waysay.trainer.corpora.alignment import align

CLEAN = 'command,ltl\n"go to the bank, not the park",F bank & G !park\n'
STOPS = [f"dock{number}" for number in range(21)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clean.csv", CLEAN),
        (
            "excel.csv",
            "\ufeffOurs\r\n\r\n LTL ;Command\r\nF bank & G !park;go to the bank, not the park\r\n;\r\n",
        ),
        ("tabs.tsv", "command\tltl\ngo to the bank, not the park\tF bank & G !park"),
        (
            "lines.jsonl",
            json.dumps({"command": "go to the bank, not the park", "ltl": "F bank & G !park"}) + "\n\n",
        ),
    ],
)
def test_a_users_file_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    expected = Case("go to the bank, not the park", parse("F bank & G !park"), pattern="avoid+visit")
    assert read_corpus(tmp_path / name) == [expected]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b"", "is empty"),
        (b"order,formula\ngo,F a\n", "needs the columns command and ltl. It begins: order, formula"),
        (b"command,ltl\n,F a\n", "line 2: there is no command"),
        (b"command,ltl\ngo,F(\ngo,F a\ngo,\n", "line 2: The formula.*line 4: there is no ltl"),
        (b"command,ltl\n" + b"a,b,F a\n" * 9, "line 2: more.*line 6: more[^:]*9 lines are bad"),
        (b"command,ltl\n", "no commands"),
        (b"command,ltl\ngo to a, then b,F(a & F b)\n", "line 2: more cells"),
        (b"command,ltl\ngo,F(\n", "line 2: The formula"),
        (b"command,ltl\ngo,\n", "line 2: there is no ltl"),
        (b"command,ltl\ncaf\xe9,F a\n", "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, reason):
    (tmp_path / "bad.csv").write_bytes(text)
    with pytest.raises(BadInput, match=reason):
        read_corpus(tmp_path / "bad.csv")


def test_an_empty_command_may_be_labelled_as_a_refusal(tmp_path):
    (tmp_path / "a.csv").write_text("command,status\n,not_understood\n")
    assert [case.command for case in read_corpus(tmp_path / "a.csv")] == [""]


def test_crowd_commands_are_split_by_city(shared):
    cases = read_corpus(shared / "landmark-commands" / "dataset.csv")
    assert {case.city for case in select(cases, None, [])} == {"los_angeles", "philadelphia"}
    assert len(select(cases, None, ["New York"])) == 140


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (Case("Go to Andaz, avoiding the bakery", parse("F andaz"), judge="route"), "may not match"),
        (Case("say {hello1}", None, status="not_understood"), "braces"),
        (Case(" ".join(STOPS), parse(" & ".join(f"F {stop}" for stop in STOPS))), "over 20 places"),
    ],
)
def test_a_row_that_would_mislead_or_break_training_is_skipped(case, reason):
    with pytest.raises(BadInput, match=reason):
        align(case)


def test_alignment_blanks_every_mention_of_a_place():
    draft = align(
        Case("Visit the Old Mill, not the mill, then the old mill", parse('F "Old Mill" & G !mill'))
    )
    assert draft.text == "Visit {place1}, not {place2}, then {place1}"
