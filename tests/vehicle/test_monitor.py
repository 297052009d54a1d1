import math

import numpy as np
import pytest

from tests.vehicle.rig import DRONE, ROVER
from tests.vehicle.test_files import planned
from waysay.logic import parse
from waysay.vehicle.flying.monitor import Monitor, excused
from waysay.vehicle.flying.surroundings import Surroundings
from waysay.vehicle.mavlink.telemetry import Fix
from waysay.vehicle.missions.stopping import stopping_distance_m


def watching(city, route):
    def fix(time_s, x, y, east_mps=0.0, altitude_m=12):
        return Fix(time_s, city.projection.to_position(x, y), altitude_m, (east_mps, 0))

    return Monitor(route, DRONE, city.projection, fix(0, route.waypoints[0].x, route.waypoints[0].y)), fix


def test_stopping_distances_cover_those_seen_on_ardupilot():
    assert 20 <= stopping_distance_m(10, DRONE) <= 23
    assert 11 <= stopping_distance_m(5, ROVER) <= 13


@pytest.mark.parametrize(
    ("gap_m", "east_mps", "holds"), [(20, 10, True), (24, 10, False), (20, 5, False), (3, -10, False)]
)
def test_an_avoided_place_calls_for_a_hold_within_the_stopping_distance(gap_m, east_mps, holds, city):
    route = planned(city, 'F "bank" & G !"park"')
    monitor, fix = watching(city, route)
    west = route.regions["park"].bounds[0]
    hazard = monitor.see(fix(1, west - gap_m, route.waypoints[0].y, east_mps)).hazard
    assert ("entering park" in (hazard or "")) == holds


def test_a_place_is_dangerous_only_while_it_is_forbidden(city):
    route = planned(city, '!"park" U "school"')
    monitor, fix = watching(city, route)
    near_park = route.regions["park"].bounds[0] - 10, route.waypoints[0].y
    assert "entering park" in monitor.see(fix(1, *near_park, 10)).hazard
    monitor.see(fix(2, *route.regions["school"].centroid.coords[0]))
    assert "park" not in monitor.see(fix(3, *near_park, 10)).hazard


def test_remembering_the_surroundings_never_changes_a_trace(city):
    regions = planned(city, 'F "bank" & F "shop" & G !"park"').regions
    surroundings, rng = Surroundings(regions), np.random.default_rng(0)
    turns = np.linspace(0, 4 * np.pi, 400)
    spiral = np.column_stack([np.cos(turns), np.sin(turns)]) * np.linspace(10, 110, 400)[:, None]
    lines = [[point, point + rng.normal(0, 5, 2)] for point in spiral]
    traces = [surroundings.trace(line) for line in lines]
    assert traces == [regions.trace(line) for line in lines]
    assert {1, 2} <= set(map(len, traces))


def test_losing_height_is_leaving_the_corridor(city):
    route = planned(city, 'F "school"')
    monitor, fix = watching(city, route)
    start, end = route.waypoints[:2]
    middle = (start.x + end.x) / 2, (start.y + end.y) / 2
    assert math.dist(middle, (start.x, start.y)) > 20
    monitor.see(fix(1, start.x, start.y))
    assert monitor.see(fix(2, *middle, altitude_m=9)).hazard is None
    assert "6.0 m off its route" in monitor.see(fix(3, *middle, altitude_m=6)).hazard


def test_a_patrol_that_ends_early_is_reported(city):
    route = planned(city, 'G F "school" & G F "start"')
    monitor, fix = watching(city, route)
    for time_s, waypoint in enumerate(route.waypoints, 1):
        monitor.see(fix(time_s, waypoint.x, waypoint.y))
    assert monitor.shortfall() == [f"Make {route.laps} laps."]


def test_backing_up_on_the_way_out_is_not_taken_for_the_way_home(city):
    route = planned(city, 'F "bank"')
    monitor, fix = watching(city, route)
    start = route.waypoints[0]
    for time_s, (east_m, east_mps) in enumerate([(0, 0), (4, 2), (3, -1)], 1):
        monitor.see(fix(time_s, start.x + east_m, start.y, east_mps))
    assert not monitor.homeward


@pytest.mark.parametrize(
    ("formula", "trace", "expected"),
    [
        ('F "a" & G !"b"', ["b", "a"], ["", "a"]),
        ('F "a" & G "c"', ["", "a"], ["c", "ac"]),
        ('F "a" & G("a" | "c")', [""], ["c"]),
        ('G("a" -> G !"b")', ["a", "b", ""], ["a", ""]),
    ],
)
def test_what_came_before_a_rule_does_not_break_it(formula, trace, expected):
    assert excused([frozenset(letter) for letter in trace], parse(formula)) == tuple(map(frozenset, expected))


def test_a_missed_visit_and_a_breach_are_both_reported(city):
    route = planned(city, 'F "bank" & G !"park"')
    monitor, fix = watching(city, route)
    assert "has entered park" in monitor.see(fix(1, *route.regions["park"].centroid.coords[0])).hazard
    assert monitor.shortfall() == ["Never enter park.", "Go to bank."]
