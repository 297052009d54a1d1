import json

import pytest
from scipy.stats import binomtest

from waysay.landmarks.map import SAMPLE_MAP
from waysay.logic import parse
from waysay.nl2ltl import Sought
from waysay.trainer.corpora import Case
from waysay.trainer.scoring.answers import Answer, named
from waysay.trainer.scoring.judging import judge
from waysay.trainer.scoring.report import interval, summarise


@pytest.mark.parametrize(
    ("label", "answer", "right"),
    [
        ("F(a & F b)", "(!b U a) & F b", True),
        ("F(a & F b)", "F a & F b", False),
        ("F(a & F b)", "F b", False),
        ("F a", "F a & G !b", True),
        ("F a & G !b", "F a", False),
        ("F a & G !b", "F(a | c) & G !b", True),
    ],
)
def test_right_route(label, answer, right):
    verdict = judge(Case("", parse(label), judge="route"), named(parse(answer)), None)
    assert (verdict.outcome == "right") == right


def test_a_lost_avoidance_and_a_refusal_are_told_apart():
    case = Case("", parse("F a & G !b"))
    lost, refused = judge(case, named(parse("F a")), None), judge(case, Answer("not_understood"), None)
    assert (lost.outcome, lost.lost_avoidance) == ("wrong", True)
    assert (refused.outcome, refused.lost_avoidance) == ("refused", False)


@pytest.mark.parametrize(("right", "rows"), [(0, 1), (0, 7), (1, 4), (733, 881), (100, 100)])
def test_the_interval_is_wilsons(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert interval(right, rows) == pytest.approx(list(expected), abs=5e-5)


def test_a_missed_search_shows_what_was_to_be_found():
    case = Case("find a car at the bank", parse("F bank"), sought=(Sought("car"),))
    (miss,) = summarise("", [judge(case, named(case.formula, (Sought("cat"),)), None)])["misses"]
    assert "car" in miss["expected"] and "cat" in miss["answer"]


def test_published_answers_get_their_published_scores(run, shared):
    pytest.importorskip("spot")
    crowd = shared / "landmark-commands"
    routes = run("eval", crowd / "dataset.csv", "--answers", crowd / "lang2ltl-answers.csv", "--json")
    assert json.loads(routes.stdout)["patterns"]["no avoidance"]["accuracy"] == 0.675
    formulas = run("eval", shared / "patterns" / "test-grounded.csv", "--published", "--json")
    assert json.loads(formulas.stdout)["accuracy"] == pytest.approx(0.84, abs=0.0005)


def test_each_miss_is_put_down_to_a_stage_and_listed_as_text(run, tmp_path):
    rows = [
        {"command": "go to Helsinki Cathedral", "ltl": 'F "Helsingin tuomiokirkko"'},
        {"command": "<script>alert(1)</script>", "ltl": "F alert"},
        {"command": "go to the Eiffel Tower", "ltl": 'F "Eiffel Tower"'},
        {"command": "avoid Helsinki Cathedral", "ltl": 'G !"Helsingin tuomiokirkko"'},
    ]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = run("eval", "mine.jsonl", "--map", SAMPLE_MAP, "--plan", "--json", "--html", "report.html")
    summary = json.loads(done.stdout)
    assert (summary["right"], summary["refused"], summary["wrong"]) == (1, 3, 0)
    assert summary["stages"] == {"parse": 1, "resolve": 1, "plan": 1}
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_labels_in_the_commands_own_words_are_scored_on_a_map_too(run, tmp_path):
    rows = [
        ("go to the hotel, then the bank", "F(hotel & F bank)"),
        ("go to Helsinki Cathedral and avoid the park", 'F "Helsingin tuomiokirkko" & G !park'),
        ("go to the cafe\u0301", 'F "caf\u00e9"'),
        ("visit every pharmacy", 'F "every pharmacy"'),
        ("go to the bank, then the hotel", "F(hotel & F bank)"),
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"command": c, "ltl": f}) for c, f in rows))
    summary = json.loads(run("eval", "a.jsonl", "--map", SAMPLE_MAP, "--json").stdout)
    assert [miss["command"] for miss in summary["misses"]] == [rows[-1][0]]


def test_a_label_that_no_answer_could_match_is_refused_by_its_line(run, tmp_path):
    (tmp_path / "a.csv").write_text("command,ltl\ngo to the bank,F bank\ngo to the zoo,F aquarium\n")
    done = run("eval", "a.csv", "--map", SAMPLE_MAP)
    assert done.returncode == 2 and "line 3: “aquarium”" in done.stderr
