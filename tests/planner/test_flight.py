"""Heights, obstacles, terrain, and the limits of a flight."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from scripts.planning.scenes import Scene, by_name, position
from waysay.errors import Impossible
from waysay.planner import NO_ZONES, default_start, open_ground_near
from waysay.planner.check import faults
from waysay.planner.world.heights import height_of, parse_length
from waysay.profile import Profile, load_profile


def behind(**tags):
    return Scene().box(80, -40, 120, 40, name="it", **tags).shop("a", 200, 0)


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        ("12", 12),
        ("12 m", 12),
        ("12,5", 12.5),
        ("40'", 12.192),
        ("7'6\"", 2.286),
        ("100 ft", 30.48),
        ("8;21", 21),
    ],
)
def test_heights_are_read_as_people_write_them(text, metres):
    assert parse_length(text) == pytest.approx(metres)


@pytest.mark.parametrize("tags", [{"building:levels": "-3"}, {"height": "tall"}, {"height": "0"}, {}])
def test_a_height_that_makes_no_sense_is_estimated(tags):
    height = height_of({"building": "yes"} | tags, 400)
    assert height.estimated and height.metres >= 20


def test_a_low_building_is_flown_over(plan):
    assert plan(behind(building="yes", height="30"), "F a").gap_m("it") == 0


@pytest.mark.parametrize(
    "tags",
    [
        {"building": "yes", "height": "31"},
        {"building": "yes", "building__levels": "9"},
        {"building__part": "yes", "height": "120'"},
        {"building": "cathedral", "height": "13"},
        {"man_made": "tower", "height": "10"},
        {"building": "hotel"},
        {"historic": "memorial", "height": "45"},
    ],
)
def test_a_tall_thing_is_flown_round_with_clearance(plan, tags):
    assert 6 <= plan(behind(**tags), "F a").gap_m("it") < 7


def test_masts_cranes_power_lines_and_trees_are_obstacles(plan):
    for tags, gap_m in (({"man_made": "mast"}, 15), ({"man_made": "crane"}, 44), ({"natural": "tree"}, 8)):
        assert (
            plan(Scene().node(100, 0, name="it", **tags).shop("a", 200, 0), "F a", height_m=30).gap_m("it")
            > gap_m
        )
    flown = plan(
        Scene()
        .way((100, -290), (100, 290), (100, 400), power="line")
        .way((100, -290), (100, -400), power="line")
        .shop("a", 200, 0),
        "F a",
    )
    assert flown.height_m == 70


def test_a_tall_net_round_a_field_is_an_obstacle(plan):
    assert plan(behind(barrier="fence", height="50"), "F a").gap_m("it") >= 6


def test_a_building_with_no_height_is_as_tall_as_its_neighbours(plan):
    assert plan(behind(building="yes"), "F a").gap_m("it") == 0
    flown = plan(behind(building="yes").box(80, 150, 120, 190, building="yes", height="70"), "F a")
    assert flown.gap_m("it") >= 6
    assert any("heights of 1 of the 1 buildings" in note for note in flown.route.notes)


def test_with_no_height_given_the_drone_climbs_and_with_one_it_says_what_would_do(plan):
    scene = Scene().box(80, -40, 160, 40, name="block", building="yes", height="43").shop("a", 120, 0)
    assert plan(scene, "F a").height_m == 55
    with pytest.raises(Impossible, match=r"At 30 m.*block \(43 m\).*possible at 55 m"):
        plan(scene, "F a", height_m=30)
    with pytest.raises(Impossible, match="possible at 55 m"):
        plan(scene, "F a", ceiling_m=50)


def test_a_church_mapped_as_a_point_is_visited_from_beside_its_building(plan):
    scene = Scene().box(80, -40, 160, 40, name="walls", building="church")
    assert 6 <= plan(scene.node(120, 0, name="a", amenity="place_of_worship"), "F a").gap_m("walls") < 9.5


def test_a_route_never_leaves_the_map(plan):
    scene = Scene().box(80, -400, 120, 400, building="yes", height="200").shop("a", 200, 0)
    with pytest.raises(Impossible, match="go to a.*obstacles at 120 m"):
        plan(scene, "F a")


def test_a_drone_keeps_from_prisons_and_aerodromes_unless_the_profile_says_otherwise(plan):
    scene = Scene().box(-20, -20, 20, 20, name="jail", amenity="prison").shop("a", 200, 0)
    assert 103 <= plan(scene, "F a", start=(-200, 0)).gap_m("jail") < 104
    assert plan(scene, "F a", start=(-200, 0), profile=Profile(prison_m=0)).gap_m("jail") == 0
    with pytest.raises(Impossible, match="inside the 1,500 m kept round strip"):
        plan(Scene().node(1200, 0, name="strip", aeroway="aerodrome").shop("a", 50, 0), "F a")


@pytest.mark.parametrize(
    ("tags", "kept"),
    [
        ({"name": "Harbour Heliport"}, "300 m"),
        ({"name": "Pad", "aerodrome:type": "heliport"}, "300 m"),
        ({"name": "Harbour Airport and Heliport"}, "1,500 m"),
    ],
)
def test_a_heliport_tagged_as_an_aerodrome_gets_the_heliport_distance(plan, tags, kept):
    with pytest.raises(Impossible, match=f"inside the {kept} kept round"):
        plan(Scene().node(200, 0, aeroway="aerodrome", **tags).shop("a", 50, 0), "F a")


def test_a_swimming_pool_is_no_open_ground(plan):
    scene = Scene().box(70, -30, 130, 30, leisure="swimming_pool").shop("a", 100, 0)
    assert max(abs(plan(scene, "F a", finish="land").xy[-1] - [100, 0])) >= 33


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("G !park", {}, "no destination"),
        ("F a & G !a", {}, 'both goes to "a" and never enters it'),
        ("F b & F a & G !park", {}, '"a" is inside "park", which you avoid'),
        (
            "F a & F b & (!a U b) & (!b U a)",
            {},
            '^No route can keep to "stay out of a until you reach b" and "stay out of b',
        ),
        ("F b & G !park", {"start": (100, 0)}, "start already breaks.*it is in park"),
        ("F b & G park", {}, 'not in "park"'),
        ("F b", {"start": (-100, 0)}, "open ground.*shed.*Try starting at 4"),
        ("F b", {"start": (900, 0)}, "600 m outside the mapped area"),
        ("F b", {"height_m": 150}, "not between 5 and 120 m"),
        ("F b", {"speed_mps": 40}, "at most 15 m/s"),
        ("F b", {"profile": Profile(range_m=100)}, "191 m from the pilot"),
        ("F b", {"profile": Profile(endurance_s=100)}, "20% in reserve"),
        ("F G b", {}, "no way home.*--finish hold"),
    ],
)
def test_what_is_impossible_is_explained(plan, formula, options, reason):
    scene = Scene().box(60, -50, 200, 50, name="park", leisure="park").shop("a", 130, 0).shop("b", 0, 200)
    with pytest.raises(Impossible, match=reason):
        plan(scene.box(-110, -10, -90, 10, name="shed", building="shed"), formula, **options)


def test_starts_are_chosen_on_open_ground(load):
    scene = (
        Scene()
        .box(-40, -40, 40, 40, name="hall", building="yes")
        .box(-90, -90, 90, 0, name="park", leisure="park")
    )
    city = load(scene)
    (hall,), (park,) = by_name(city)["hall"], by_name(city)["park"]
    centre = shapely.Point(city.projection.to_xy(default_start(city, load_profile())))
    assert 6 < centre.distance(hall.geometry) < 15 and centre.distance(park.geometry) > 15
    beside = shapely.Point(city.projection.to_xy(open_ground_near(hall, city, load_profile())))
    assert 6 < beside.distance(hall.geometry) < 12


@pytest.fixture
def hilly(load, tmp_path):
    import rasterio

    south_west, north_east = position(-400, -400), position(400, 400)
    x, y = np.meshgrid(np.linspace(-400, 400, 200), np.linspace(400, -400, 200))
    frame = rasterio.transform.from_bounds(
        south_west.lon, south_west.lat, north_east.lon, north_east.lat, 200, 200
    )
    layout = {
        "width": 200,
        "height": 200,
        "count": 1,
        "dtype": "float32",
        "crs": "EPSG:4326",
        "transform": frame,
    }
    with rasterio.open(tmp_path / "hill.tif", "w", **layout) as file:
        file.write(500 + hill_m(x, y), 1)
    return load(Scene().shop("a", 250, 0), terrain=tmp_path / "hill.tif")


def hill_m(x, y):
    return 60 * np.exp(-((x - 130) ** 2 + y**2) / 40**2)


def test_height_is_held_above_a_hill_all_along_each_leg(plan, hilly):
    flown = plan(hilly, "F a", finish="hold")
    x = np.arange(0, flown.xy[-1, 0])
    y, altitude_m = (
        np.interp(x, flown.xy[:, 0], v)
        for v in (flown.xy[:, 1], [p.altitude_m for p in flown.route.waypoints])
    )
    assert np.abs(altitude_m - hill_m(x, y) - 40).max() < 2.5
    assert 5 < len(flown.xy) < 20 and flown.route.follows_terrain


def test_a_bridge_is_as_high_as_the_hill_that_it_starts_from(plan, load, hilly):
    scene = Scene().way((130, 0), (130, 200), name="it", highway="primary", bridge="yes").shop("a", 250, 150)
    assert plan(scene, "F a", start=(0, 150)).gap_m("it") == 0
    city = load(scene, terrain=hilly.path.with_name("hill.tif"))
    assert plan(city, "F a", start=(0, 150)).gap_m("it") >= 6


def test_the_check_catches_a_route_that_is_wrong(plan, hilly):
    def found(flown, *points, **changes):
        moved = [
            replace(flown.route.waypoints[0], lat=position(*p).lat, lon=position(*p).lon) for p in points
        ]
        route = replace(flown.route, waypoints=tuple(moved), home_from=None, **changes)
        return " ".join(faults(route, flown.city, load_profile(vehicle=route.vehicle), NO_ZONES))

    flown = plan(behind(building="yes", height="90").shop("e", 100, 100), "F a & G !e")
    assert not found(flown, (0, 0), (5, 0), (60, -60), (140, -60), (200, 0))
    assert "mission breaks" in found(flown, (0, 0), (5, 0), (60, -60), (140, -60))
    assert "mission breaks" in found(flown, (0, 0), (5, 0), (100, 100), (200, 0), certified=False)
    assert 'too near "e"' in found(flown, (0, 0), (5, 0), (60, 86), (140, 86), (200, 0))
    assert "too near it" in found(flown, (0, 0), (5, 0), (60, -44), (140, -44), (200, 0))
    assert "leaves the mapped area" in found(flown, (0, 0), (5, 0), (100, -310), (200, 0))
    assert "height above the ground" in found(plan(hilly, "F a"), (0, 0), (5, 0), (250, 0))
    walked = plan(
        Scene().way((0, 0), (100, 0), (100, 100), highway="path").shop("a", 100, 100), "F a", vehicle="ground"
    )
    assert "leaves the ways" in found(walked, (0, 0), (5, 0), (100, 100))
    assert math.isclose(walked.route.length_m, 193, abs_tol=1)
