import pytest

from waysay.logic import parse, prop
from waysay.trainer.trajectories.candidates import blank, formula_of, search
from waysay.trainer.trajectories.dataset import Trajectory
from waysay.trainer.trajectories.mentions import Names


def ranked(town, command, right, wrong):
    puzzle = search(Trajectory(command, town, right, wrong))
    said = {blank(i): prop(phrase) for i, phrase in enumerate(puzzle.phrases)}
    return {formula_of(each.terms).substitute(said.get): each for each in puzzle.candidates}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("From the depot go to Sceince Musuem.", [("depot", {0}), ("Sceince Musuem", {1})]),
        ("carmas library then harbor", [("carmas library", {2}), ("harbor", {3})]),
        ("go to the museum", [("museum", {1, 4})]),
        ("Go to Art Museum. From the museum go on", [("Art Museum", {4}), ("museum", {4})]),
        ("science to museum", [("science", {1}), ("museum", {1})]),
        ("start by going to the left, then depart", []),
        ("{} ?!", []),
    ],
)
def test_mentions_are_found_as_people_write_them(town, text, expected):
    assert [(text[m.start : m.end], m.landmarks) for m in Names(town.names).find(text)] == expected


@pytest.mark.parametrize(
    ("command", "right", "wrong", "best"),
    [
        ("to the harbour via the library", (0, 2, 3), (0, 1, 3), "F(library & F harbour)"),
        ("harbour, not Science Museum", (0, 2, 3), (0, 1, 3), 'F harbour & G !"Science Museum"'),
        ("harbour, science, library", (0, 2, 1, 3), (0, 1, 2, 3), "F(library & F(science & F harbour))"),
    ],
)
def test_the_routes_alone_show_the_via_the_avoidance_and_the_order(town, command, right, wrong, best):
    formula, candidate = next(iter(ranked(town, command, right, wrong).items()))
    assert (formula, candidate.support, candidate.weight) == (parse(best), 1, 1)


def test_a_formula_that_names_only_the_last_stop_is_no_candidate_though_its_plan_is_right(town):
    candidates = ranked(town, "to the harbour via Science Museum", (0, 1, 3), (0, 2, 3))
    assert all(len(formula.propositions) == 2 for formula in candidates)


def test_a_candidate_is_worth_less_if_it_accepts_the_wrong_route_or_plans_another(town):
    excluding = ranked(town, "go to the harbour via science", (0, 1, 3), (0, 2, 3))
    accepting = ranked(town, "go to the harbour", (0, 1, 3), (0, 2, 3))
    straying = ranked(town, "go to the harbour", (0, 2, 3), (0, 1, 3))
    first, second, third = (next(iter(each.values())).weight for each in (excluding, accepting, straying))
    assert first > second > third


def test_an_avoidance_that_changes_nothing_has_little_support(town):
    candidates = ranked(town, "library, harbour, Art Museum", (0, 2, 3), (0, 1, 3))
    assert all(each.support < 0.2 for each in candidates.values())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Carry on, take a hard left, and carry on", []),
        ("pass carrie, harvrd and carry tower", ["carrie", "harvrd", "carry tower"]),
        ("go to Carry", ["Carry"]),
    ],
)
def test_an_everyday_word_is_not_a_misspelt_name(text, expected):
    mentions = Names(["Carrie Tower", "Harvard"]).find(text, expected=[0, 1])
    assert [text[m.start : m.end] for m in mentions] == expected


@pytest.mark.parametrize(
    ("command", "needs_avoidance", "support"),
    [
        ("Go to the library, then the harbour. Avoid the red cross", False, 0),
        ("go to the harbour via the library, stay out of the park until the harbour", False, 0),
        ("go to the harbour via the library, and stay 50 m from the park", False, 0),
        ("go to the harbour, avoiding Science Museum and the park", True, 0),
        ("go to the harbour and avoid the library", False, 0),
        ("library, harbour, and the cross is lava", True, 0),
        ("go to the harbour, avoiding Science Museum", True, 1),
        ("Leave the depot and go to the library, then the harbour", False, 1),
        ("go to the harbour, but not before the library", False, 1),
    ],
)
def test_a_formula_that_loses_an_avoidance_has_no_support(town, command, needs_avoidance, support):
    puzzle = search(Trajectory(command, town, (0, 2, 3), (0, 1, 3), needs_avoidance))
    assert max(candidate.support for candidate in puzzle.candidates) == support


@pytest.mark.parametrize("command", ["go to the library", "go left", "NA", "harbour " * 200])
def test_a_description_that_does_not_lead_to_the_goal_is_not_used(town, command):
    assert search(Trajectory(command, town, (0, 2, 3), (0, 1, 3))) is None
