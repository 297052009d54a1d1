"""A small share of the benchmark: real maps judged by Spot, and small scenes against brute force."""

import math
import random

import pytest

from waysay.errors import Impossible
from waysay.landmarks import load_map
from waysay.logic import Formula, eventually, parse, prop, spot
from waysay.planner import Task, default_start, plan_route
from waysay.profile import VEHICLES, load_profile

if not spot.available():
    pytest.skip("needs Spot", allow_module_level=True)

from scripts.bench_planner import against_brute_force
from scripts.planning.judge import verdicts
from scripts.planning.missions import Missions
from scripts.planning.scenes import by_name, position, random_scene


@pytest.fixture(scope="module")
def helsinki():
    return load_map()


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_a_pharmacy_then_the_cathedral_keeping_out_of_every_park(helsinki, vehicle):
    kinds = {
        "pharmacy": ("amenity", "pharmacy"),
        "cathedral": ("name:en", "Helsinki Cathedral"),
        "park": ("leisure", "park"),
    }
    places = {
        phrase: tuple(p for p in helsinki.places if tag in p.tags.items()) for phrase, tag in kinds.items()
    }
    task, profile = Task(parse("F(pharmacy & F cathedral) & G !park"), places), load_profile(vehicle=vehicle)
    route = plan_route(task, helsinki, profile=profile)
    assert [point.visits for point in route.waypoints if point.visits] == [("pharmacy",), ("cathedral",)]
    assert route.certified and route.avoided == ("park",) and "No start was given" in route.notes[0]
    assert not list(verdicts(route, task, helsinki, profile))


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_random_missions_obey_their_formulas_as_planned_and_as_flown(helsinki, vehicle):
    profile, rng, routes = load_profile(vehicle=vehicle), random.Random(0), 0
    start = default_start(helsinki, profile)
    missions = Missions(helsinki, start, 300)
    for task in (missions.draw(rng, profile.flies) for _ in range(15)):
        try:
            route = plan_route(task, helsinki, start=start, profile=profile)
        except Impossible as refusal:
            assert "failed its check" not in str(refusal)
            continue
        assert not list(verdicts(route, task, helsinki, profile)), task.formula
        routes += 1
    assert routes >= 10


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_any_formula_gets_a_right_route_or_a_reason(load, vehicle):
    def part(depth):
        if depth == 0:
            return prop(rng.choice("abc"))
        op = rng.choice(["!", "F", "F", "G", "U", "W", "R", "M", "->", "&", "|"])
        return Formula(op, tuple(part(rng.randrange(depth)) for _ in range(1 if op in "!FG" else 2)))

    profile, rng, routes = load_profile(vehicle=vehicle), random.Random(1), 0
    city = load(random_scene(rng))
    for _ in range(25):
        task = Task(eventually(part(2)) & part(3) & part(3), by_name(city))
        try:
            route = plan_route(task, city, start=position(0, 0), profile=profile)
        except Impossible as refusal:
            assert "failed its check" not in str(refusal), task.formula
            continue
        assert not list(verdicts(route, task, city, profile)), task.formula
        routes += 1
    assert routes >= 5


def test_routes_are_within_two_percent_of_brute_force():
    results = [result for result in against_brute_force(range(5)) if math.isfinite(result[2])]
    assert len(results) >= 6
    for name, length_m, shortest_m in results:
        assert 0.97 * shortest_m <= length_m <= 1.02 * shortest_m + 0.1, name
