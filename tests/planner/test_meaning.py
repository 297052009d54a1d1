"""Each row of what a command means, on scenes small enough to know the answer."""

from itertools import pairwise, permutations

import numpy as np
import pytest

from scripts.planning.scenes import Scene, position
from waysay.errors import Impossible
from waysay.logic import all_of, holds, parse, prop
from waysay.logic.patterns import Term, expand
from waysay.planner import plan_way_home, plan_way_out
from waysay.profile import Profile

A, B, C = map(prop, "abc")


def in_a_row():
    return Scene().shop("b", 80, 0).shop("a", 160, 0).shop("c", 240, 0)


def test_a_visit_goes_a_margin_deep_and_comes_home(plan):
    flown = plan(Scene().shop("a", 100, 0), "F a")
    assert flown.gap_m("a") == pytest.approx(9, abs=0.5)
    assert flown.route.home_from == 1 and flown.route.lands
    assert flown.xy[-1] == pytest.approx([0, 0], abs=0.01)
    assert flown.route.length_m == pytest.approx(182, abs=1.5)


def test_unordered_visits_take_the_best_order(plan):
    spots = [(200, 40), (-90, 10), (60, -150), (120, 170), (-200, -180), (30, 90)]
    scene = Scene()
    for i, spot in enumerate(spots):
        scene.shop(f"p{i}", *spot)
    flown = plan(scene, " & ".join(f"F p{i}" for i in range(6)), finish="hold")
    best = min(
        permutations(spots), key=lambda order: sum(map(np.linalg.norm, np.diff([(0, 0), *order], axis=0)))
    )
    assert flown.entered() == " ".join(f"p{spots.index(spot)}" for spot in best)


def test_thirty_visits_are_made_in_a_good_order(plan):
    scene = Scene()
    for i, angle in enumerate(np.random.default_rng(0).permutation(30) * 2 * np.pi / 30):
        scene.shop(f"p{i}", 200 * np.cos(angle), 200 * np.sin(angle))
    flown = plan(scene, " & ".join(f"F p{i}" for i in range(30)))
    assert len(set(flown.entered().split())) == 30
    assert flown.route.length_m < 200 * (2 * np.pi + 2)
    assert any("order" in note for note in flown.route.notes)


@pytest.mark.parametrize(
    ("formula", "entered"),
    [
        ("F(a & F b)", "b a b"),
        ("F(c | a)", "a"),
        (expand(Term("ordered", (A, B))), "a b"),
        (expand(Term("strict", (B, C, A))), "b c a"),
        ("F c & G !a", "c"),
        ("!b U a", "a"),
        ("F(c & F start) & G(c -> X G !b) & G !a", "start b c start"),
        ("F a & G(a -> F c)", "a c"),
        ("F(b & F a) & G(b -> X c)", "b c a"),
        ("F c & G(c <-> X b) & G !a", "c b"),
        (expand(Term("at_least", (B,), 3)), "b b b"),
        (expand(Term("exactly", (B,), 2)), "b b"),
        (expand(Term("at_most", (B,), 1)) & parse("F(a & F b)"), "a b"),
    ],
)
def test_places_are_entered_as_the_formula_says(plan, formula, entered):
    assert plan(in_a_row(), formula, finish="hold").entered() == entered


def test_the_way_home_obeys_the_command_too(plan):
    flown = plan(in_a_row(), expand(Term("exactly", (B,), 1)) & parse("F c & G !a"))
    assert flown.entered() == "b c"
    assert flown.gap_m("a") >= 15


def test_next_door_places_are_each_visited(plan):
    flown = plan(Scene().shop("a", 100, 0).shop("b", 106, 0), "F(b & F a)", finish="hold")
    b_stop, a_stop = (next(p for p in flown.route.waypoints if name in p.visits) for name in "ba")
    assert b_stop.x >= 106 and a_stop.x <= 100


def test_a_place_squeezed_between_two_others_is_visited_with_stops(plan):
    flown = plan(Scene().shop("a", 100, -4).shop("b", 100, 0).shop("c", 100, 4), "F a & F b & F c")
    assert set(flown.entered().split()) == {"a", "b", "c"}
    assert all(point.wait_s >= 1 for point in flown.route.waypoints)


def test_a_place_inside_another_is_in_both(plan):
    scene = Scene().box(60, -60, 200, 60, name="park", leisure="park").shop("cafe", 130, 0)
    assert plan(scene, "F park & F cafe", finish="hold").entered() == "park cafe+park"


def test_a_region_to_avoid_never_shrinks_for_a_visit_next_door(plan):
    flown = plan(Scene().shop("a", 110, 0).shop("e", 100, 0), "F a & G !e")
    assert flown.gap_m("e") >= 15 and flown.gap_m("a") <= 9.5


def test_a_start_at_the_rim_of_a_place_is_no_visit(plan):
    assert plan(Scene().shop("a", 11.5, 0), "F a").gap_m("a") < 9.5


def test_route_keeps_out_of_every_branch_of_an_avoided_chain(plan):
    scene = Scene().shop("a", 250, 0)
    for y in range(-150, 151, 20):
        scene.shop("e", 100, y)
    assert plan(scene, "F a & G !e").gap_m("e") >= 15
    flown = plan(scene.shop("b", 30, 0), "F(b & F a) & G(b -> X G !e)")
    assert flown.gap_m("e") >= 14.7


def test_of_many_places_of_a_kind_the_one_on_the_way_is_taken(plan):
    scene = Scene().shop("b", 280, 0).shop("a", 150, 0)
    for i in range(20):
        scene.shop("a", -40 - 10 * i, 30)
    assert plan(scene, "F(a & F b)", finish="hold").route.length_m < 272


def test_keeping_away_and_waiting(plan):
    flown = plan(in_a_row(), "F c & G !b", keep_away_m={"b": 50}, wait_s={"c": 30})
    assert 53 <= flown.gap_m("b") < 55
    assert [(point.visits, point.wait_s) for point in flown.route.waypoints if point.wait_s] == [(("c",), 30)]
    assert flown.route.duration_s > flown.route.length_m / 8 + 30


def test_following_a_street_keeps_to_it(plan):
    scene = Scene().way((0, 0), (150, 0), (150, 150), name="a", highway="residential").shop("b", 160, 150)
    flown = plan(scene, "a U b", finish="hold")
    assert flown.route.regions["a"].buffer(-2.5).contains(flown.line)
    assert flown.entered() == "a a+b"


def test_a_route_does_not_rely_on_the_tip_of_an_overlap(plan):
    scene = (
        Scene()
        .way((100, 15), (250, 15), name="a", highway="path")
        .way((110, 6), (50, -70), name="b", highway="path")
    )
    flown = plan(scene, "a U b", finish="hold")
    for shift in ([1, 0], [-1, 0], [0, 1], [0, -1]):
        word = flown.route.regions.trace(flown.xy + shift)
        assert holds(flown.route.checked, word, word[-1:])


def test_staying_inside(plan):
    corner = [(-30, -30), (200, -30), (200, 200), (140, 200), (140, 30), (-30, 30), (-30, -30)]
    flown = plan(Scene().way(*corner, name="park", leisure="park").shop("a", 170, 180), "G park & F a")
    assert flown.route.regions["park"].buffer(-2.5).contains(flown.line)


def test_a_patrol_is_a_closed_lap_repeated_as_the_battery_allows(plan):
    flown = plan(Scene().shop("a", 100, 0).shop("b", 100, 200).shop("e", 100, 100), "G F a & G F b & G !e")
    route = flown.route
    assert flown.xy[route.loop_from] == pytest.approx(flown.xy[route.home_from])
    assert flown.entered(route.loop_from, route.home_from) == "a b a"
    assert 15 < route.laps < 1440 * 8 / 364
    assert flown.xy[-1] == pytest.approx([0, 0], abs=0.01)


def test_an_errand_before_a_patrol_is_not_part_of_the_lap(plan):
    scene = Scene().shop("a", 100, 0).shop("b", 100, 200).shop("c", 130, 100)
    for formula in ("F c & G F a & G F b", "F(c & G F a & G F b)"):
        flown = plan(scene, formula)
        assert "c" in flown.entered(0, flown.route.loop_from)
        assert "c" not in flown.entered(flown.route.loop_from, flown.route.home_from)


def test_a_patrol_of_one_place_circles_it(plan):
    flown = plan(Scene().box(100, -30, 160, 30, name="a", building="church"), "G F a")
    lap = flown.xy[flown.route.loop_from : flown.route.home_from + 1] - [130, 0]
    turned = sum(np.angle(complex(*b) / complex(*a)) for a, b in pairwise(lap))
    assert abs(turned) == pytest.approx(2 * np.pi)


def test_landing_needs_open_ground(plan):
    scene = Scene().box(80, -40, 160, 40, name="hall", building="yes", height="8").shop("a", 120, 0)
    flown = plan(scene, "F a", finish="land")
    assert max(abs(flown.xy[-1] - [120, 0])) > 43 and flown.route.home_from is None
    assert flown.entered() == "a"


def test_a_landing_spot_at_the_rim_of_a_place_is_no_visit(plan):
    assert plan(Scene().shop("a", 100, 0), "F a", finish="land").gap_m("a") < 9.5


def test_in_flight_the_start_of_a_command_is_home(plan):
    flown = plan(in_a_row(), "F(c & F start)", start=(200, 100), home=position(0, 0), airborne_m=40)
    assert flown.xy[-1] == pytest.approx([0, 0], abs=0.01) and flown.route.airborne


def test_a_mission_resumes_from_its_history(plan):
    done = (frozenset(), frozenset("c"), frozenset())
    flown = plan(in_a_row(), "F(c & F b) & G(c -> X G !a)", start=(200, 0), history=done, finish="hold")
    assert flown.entered() == "b"


def test_a_way_home_is_given_even_if_the_battery_is_short(plan):
    options = {"start": (200, 0), "home": position(0, 0), "airborne_m": 40, "by": plan_way_home}
    notes = plan(in_a_row(), "F c", profile=Profile(endurance_s=30), **options).route.notes
    assert any("endurance_s allows" in note for note in notes)


def test_the_way_home_waives_errands_but_not_rules(plan):
    flown = plan(
        in_a_row(), "F c & G !b", start=(200, 0), home=position(0, 0), airborne_m=40, by=plan_way_home
    )
    assert flown.entered() == "" and flown.route.home_from == 0
    assert flown.xy[-1] == pytest.approx([0, 0], abs=0.01)


def test_a_patrols_way_home_keeps_a_ban_that_began_on_the_way(plan):
    flown = plan(in_a_row(), "G F a & G F c & F(a & G !b)")
    assert flown.entered(flown.route.home_from).split().count("b") == 0
    assert flown.xy[-1] == pytest.approx([0, 0], abs=0.01)


@pytest.mark.parametrize(("x", "length_m"), [(120, 35), (90, 5)])
def test_the_way_out_of_an_avoided_place_is_the_shortest(plan, x, length_m):
    scene = Scene().box(100, -100, 250, 100, name="park", leisure="park").shop("a", 0, 200)
    options = {"start": (x, 0), "home": position(0, 0), "airborne_m": 40}
    with pytest.raises(Impossible, match="already breaks"):
        plan(scene, "F a & G !park", **options)
    flown = plan(scene, "F a & G !park", by=plan_way_out, **options)
    assert flown.route.length_m == pytest.approx(length_m, abs=2.5)
    assert flown.xy[-1, 0] <= 85


@pytest.mark.parametrize(("rule", "history"), [("!b U a", ()), ("G(c -> X G !b)", (frozenset("c"),))])
def test_the_way_out_keeps_the_rules_that_hold_for_now(plan, rule, history):
    scene = Scene().box(100, -100, 250, 100, name="park", leisure="park").shop("a", 0, 200).shop("c", 0, -200)
    options = {"start": (120, 0), "home": position(0, 0), "airborne_m": 40, "history": history}
    flown = plan(scene.shop("b", 85, 0), f"F a & G !park & ({rule})", by=plan_way_out, **options)
    assert flown.entered() == "park" and flown.xy[-1, 0] <= 85


@pytest.mark.parametrize("formula", ["G !e & (!e U a)", "F(a | e) & G !e"])
def test_an_avoided_place_that_is_named_again_keeps_its_whole_margin(plan, formula):
    scene = Scene().box(80, -40, 120, 40, name="e", leisure="park").shop("a", 138, 0)
    assert plan(scene, formula).gap_m("e") >= 15


def test_a_start_just_outside_an_avoided_place_moves_away_first(plan):
    flown = plan(Scene().shop("e", 13, 0).shop("a", 100, 0), "F a & G !e")
    assert flown.entered() == "a" and flown.gap_m("e") >= 12


def test_too_many_places_are_refused_at_once(plan):
    scene = Scene()
    for i in range(101):
        scene.shop(f"p{i}", i, 100)
    with pytest.raises(Impossible, match="at most 100"):
        plan(scene, all_of(parse(f"F p{i}") for i in range(101)))
