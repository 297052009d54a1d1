import math
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
import shapely

from scripts.planning.scenes import by_name, position
from waysay.errors import BadInput, Impossible
from waysay.logic import holds, parse
from waysay.planner import Task, Zones
from waysay.profile import Profile, load_profile
from waysay.search import Camera, Detection, Search, Target, default_camera
from waysay.search.simulation import SimulatedDetector, simulate

ROBOT = load_profile(vehicle="ground")


@pytest.fixture
def begin(town):
    def search(formula="1", *, count=1, near="", inside="", start=(0, 0), profile=None, task=None, **options):
        places = by_name(town)
        hints = ({name: places[name] for name in names.split()} for names in (inside, near))
        task = Task(parse(formula), places, **task or {})
        targets = [Target("car", count, *hints)]
        return Search(targets, task, town, start=position(*start), profile=profile or Profile(), **options)

    return search


class Run:
    """A search to its end, with some cars hidden."""

    def __init__(self, search, *cars):
        hidden, self.moves = [("car", position(*car)) for car in cars], []
        detector = SimulatedDetector(search.scene, search.camera, hidden, search.phrases)
        self.journey = simulate(search, detector.look, lambda move, _: self.moves.append(move))
        self.search, self.city = search, search.scene.city
        lon, lat, _ = np.transpose(self.journey.track)
        self.xy = np.column_stack(self.city.projection.forward(lon, lat))
        self.line = shapely.LineString(self.xy)
        found = [self.city.projection.to_xy(find.position) for find in search.finds]
        self.found_all = len(found) == len(cars) and all(
            any(math.dist(car, point) < 10 for point in found) for car in cars
        )

    def gap_m(self, name):
        return self.line.distance(by_name(self.city)[name][0].geometry)

    def obeys(self, formula):
        """Judge the whole track by points a metre apart, with none of the planner's regions."""
        points = shapely.points(shapely.get_coordinates(self.line.segmentize(1)))
        places = {name: place.geometry for name, (place,) in by_name(self.city).items()}
        near = {name: shapely.dwithin(shape, points, 12) for name, shape in places.items()}
        letters = (frozenset(name for name in near if near[name][i]) for i in range(len(points)))
        trace = [letter for letter, _ in groupby(letters)]
        return holds(parse(formula), trace, trace[-1:])


def test_a_drone_finds_the_car_and_lands_at_home(begin):
    run = Run(begin(near="library"), (-150, 150))
    assert run.found_all and run.search.complete and run.search.finds[0].confidence > 0.9
    assert math.hypot(*run.xy[-1]) < 0.1 and run.journey.track[-1][2] == 0
    assert run.line.distance(shapely.box(-40, -90, -10, -60)) > 5.9


def test_a_wrong_hint_costs_time_but_not_success(begin):
    right, wrong = (Run(begin(near=name), (150, -110)) for name in ("station", "library"))
    assert right.found_all and wrong.found_all
    assert right.journey.found_s < wrong.journey.found_s


def test_a_car_in_an_avoided_place_is_found_from_outside(begin):
    run = Run(begin('G !"park"', inside="park"), (97, 55))
    assert run.found_all and run.gap_m("park") > 12


def test_what_was_not_seen_well_enough_to_confirm_is_still_reported(begin):
    search = begin(inside="park", profile=ROBOT)
    search.see(search.camera.pose(position(10, 50), 0, 90), [Detection("car", position(42, 55), 0.85)])
    search.stop()
    [lead] = search.unconfirmed
    assert (
        not search.finds
        and 0.3 < lead.confidence < 0.8
        and lead.position.lon == pytest.approx(position(42, 55).lon)
    )


def test_a_robot_keeps_out_of_an_avoided_place_that_it_searches(begin):
    run = Run(begin('G !"park"', inside="park", profile=ROBOT, time_limit_s=400))
    assert run.gap_m("park") > ROBOT.reach_m and run.search.coverage().hint_shares["in park"] > 0.05


def test_places_come_first_and_a_rule_that_they_set_off_binds_the_search(begin):
    formula = 'F("bank" & F "library") & G("bank" -> G !"park")'
    run = Run(begin(formula, inside="park"), (90, 10))
    assert run.found_all and run.obeys(formula)
    assert [purpose for purpose, _ in groupby(move.purpose for move in run.moves)] == [
        "errand",
        "look",
        "finish",
    ]


def test_an_errand_that_was_broken_off_is_taken_up_again(begin):
    search = begin('F("bank" & F "library")')
    errand = search.next_move(search.camera.pose(position(0, 0), 0, 0), 0)
    at_bank = next(point for point in errand.route.waypoints if point.visits == ("bank",))
    rest = search.next_move(search.camera.pose(at_bank.position, 40, 0), 40)
    assert rest.purpose == "errand" and rest.route.waypoints[-1].visits == ("library",)
    assert rest.route.length_m < errand.route.length_m - 100


def test_told_to_stay_inside_it_searches_there_and_says_what_it_could_not_see(begin):
    run = Run(begin('G "park"', start=(70, 10)))
    coverage = run.search.coverage()
    assert run.obeys('G "park"') and not run.search.finds and not run.search.complete
    assert coverage.seen.contains(shapely.box(40, -40, 100, 60)) and coverage.unseen.contains(
        shapely.Point(-100, 0)
    )


def test_a_rule_given_in_mid_search_binds_the_next_moves(begin, town):
    search, park = begin(inside="park"), by_name(town)["park"][0].geometry
    search.obey(Task(parse('G !"park"'), by_name(town)))
    assert Run(search, (90, 10)).line.distance(park) > 12


def test_an_ending_that_could_not_be_planned_is_not_forgotten(begin, town):
    search, places = begin('F "start"', task={"finish": "hold"}), by_name(town)
    away = search.camera.pose(position(-100, 150), 40, 0)
    search.stop()
    search.obey(Task(parse('F "start" & G "park"'), places, finish="hold"))
    with pytest.raises(Impossible):
        search.next_move(away, 100)
    search.obey(Task(parse('F "start"'), places, finish="hold"))
    assert search.next_move(away, 110).purpose == "finish"


def test_with_no_viewpoint_allowed_the_search_ends(begin):
    search = begin()
    nowhere = np.zeros(len(search.lookout.viewpoints.points), bool)
    assert search.lookout.decide(np.zeros(2), 0, nowhere) is None


def test_zones_bind(begin):
    no_fly = shapely.box(-200, 60, -100, 200)
    run = Run(begin(near="library", zones=Zones((("site", no_fly),)), time_limit_s=150))
    assert run.line.distance(no_fly) > 2.9 and run.line.length > 300


@pytest.mark.parametrize("pans", [True, False])
def test_a_robot_keeps_to_the_paths_and_comes_back_when_told(begin, town, pans):
    camera = replace(default_camera(ROBOT), pans=pans)
    run = Run(begin('F "start"', inside="park", profile=ROBOT, camera=camera), (80, 5))
    paths = shapely.MultiLineString([way.xy for way in town.ways])
    assert run.found_all and paths.buffer(0.1).contains(run.line) and math.hypot(*run.xy[-1]) < 0.1
    assert any(move.heading_deg is not None for move in run.moves) == pans


@pytest.mark.parametrize("count", [3, None])
def test_several_of_a_kind_are_each_found_once(begin, count):
    run = Run(begin(count=count, inside="park"), (50, 50), (90, 0), (55, -30))
    assert run.found_all and run.search.complete
    assert run.search.coverage().share < 0.5


def test_at_the_time_limit_it_says_what_was_covered(begin):
    run = Run(begin(near="station", time_limit_s=90))
    coverage = run.search.coverage()
    assert "time limit" in run.search.ending and not run.search.complete
    assert run.journey.elapsed_s - run.moves[-1].route.duration_s <= 90
    assert 0 < coverage.share < coverage.hint_shares["near station"] < 1
    assert coverage.seen.area + coverage.unseen.area == pytest.approx(run.city.area.area)


def test_it_is_home_before_the_battery_is_down_to_its_reserve(begin):
    profile = Profile(endurance_s=300)
    run = Run(begin(near="station", profile=profile))
    assert "battery" in run.search.ending and 150 < run.journey.elapsed_s <= profile.usable_s
    assert math.hypot(*run.xy[-1]) < 0.1


def test_from_one_spot_the_simulated_detector_repeats_itself(begin):
    search = begin()
    detector = SimulatedDetector(search.scene, search.camera, [("car", position(5, 135))], ["car"])
    frames = [detector.look(search.camera.pose(position(x, 105), 40, 0)) for x in (4, 4.5, -15, 15, 25)]
    confidences = [{round(box.confidence, 6) for box in frame} for frame in frames]
    assert confidences[0] == confidences[1] and len(set().union(*confidences)) > 1


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"formula": 'G F "bank" & G F "library"'}, Impossible, "patrol"),
        ({"formula": 'G !"park"', "start": (70, 10)}, Impossible, "already breaks"),
        ({"task": {"height_m": 100}}, Impossible, "sees no ground"),
        ({"camera": Camera(pitch_deg=0, fov_deg=40)}, Impossible, "sees no ground"),
        ({"count": 1000}, Impossible, "all of them"),
        ({"formula": 'F "library"', "profile": Profile(endurance_s=100)}, Impossible, "battery"),
        ({"time_limit_s": math.nan}, BadInput, "time limit"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_moves(begin, options, error, words):
    with pytest.raises(error, match=words):
        begin(**options)
