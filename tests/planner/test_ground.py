import pytest

from scripts.planning.scenes import Scene
from waysay.errors import Impossible

DIRECT_M, DETOUR_M = 193, 393


def two_ways(**tags):
    """A direct way with these tags, and a detour by footpath."""
    scene = Scene().way((0, 0), (20, 0), highway="footway").way((20, 0), (100, 0), (180, 0), **tags)
    scene.way((180, 0), (200, 0), highway="footway").shop("a", 200, 0)
    return scene.way((20, 0), (20, 100), (180, 100), (180, 0), highway="footway")


@pytest.mark.parametrize(
    ("tags", "length_m"),
    [
        ({"highway": "residential"}, DIRECT_M),
        ({"highway": "service", "access": "private", "foot": "yes"}, DIRECT_M),
        ({"highway": "steps"}, DETOUR_M),
        ({"highway": "motorway"}, DETOUR_M),
        ({"highway": "trunk"}, DETOUR_M),
        ({"highway": "service", "access": "private"}, DETOUR_M),
        ({"highway": "cycleway", "foot": "no"}, DETOUR_M),
    ],
)
def test_the_robot_uses_only_ways_open_to_it(plan, tags, length_m):
    route = plan(two_ways(**tags), "F a", vehicle="ground").route
    assert route.length_m == pytest.approx(length_m, abs=1)
    assert route.home_from is None and route.finish == "hold"


@pytest.mark.parametrize(
    ("tags", "length_m"),
    [
        ({"barrier": "bollard"}, DIRECT_M),
        ({"barrier": "gate", "foot": "yes"}, DIRECT_M),
        ({"barrier": "gate"}, DETOUR_M),
        ({"barrier": "stile"}, DETOUR_M),
        ({"ford": "yes"}, DETOUR_M),
        ({"highway": "elevator"}, DETOUR_M),
    ],
)
def test_barriers_stop_the_robot(plan, tags, length_m):
    scene = two_ways(highway="path").node(100, 0, **tags)
    assert plan(scene, "F a", vehicle="ground").route.length_m == pytest.approx(length_m, abs=1)


def test_an_avoided_place_closes_the_ways_beside_it(plan):
    walked = plan(two_ways(highway="path").shop("e", 100, -12), "F a & G !e", vehicle="ground")
    assert walked.route.length_m == pytest.approx(DETOUR_M, abs=1)


def test_a_bridge_is_not_joined_to_what_it_crosses(plan):
    scene = Scene().way((0, 0), (200, 0), (200, -100), (100, -100), highway="path").shop("a", 100, 100)
    scene.way((100, -100), (100, 50), highway="path", bridge="yes").way((100, 50), (100, 100), highway="path")
    assert plan(scene, "F a", vehicle="ground").route.length_m == pytest.approx(593, abs=1)


def test_the_robot_starts_and_stops_part_way_along_a_way(plan):
    scene = Scene().way((-200, 10), (200, 10), highway="path").shop("a", 100, 10)
    walked = plan(scene, "F(a & F start)", vehicle="ground")
    assert walked.xy.round().tolist() == [[0, 0], [0, 10], [93, 10], [0, 10], [0, 0]]


def test_a_region_stretches_to_the_nearest_way_that_the_robot_can_reach(plan):
    scene = Scene().way((0, 0), (400, 0), highway="path").way((90, 70), (110, 70), highway="path")
    walked = plan(scene.shop("a", 100, 60).shop("b", 108, 30), "F(b & F a)", vehicle="ground")
    assert [(point.visits, round(point.x)) for point in walked.route.waypoints if point.visits] == [
        (("b",), pytest.approx(107, abs=2)),
        (("a",), pytest.approx(101, abs=2)),
    ]
    assert any("stops 60 m from" in note for note in walked.route.notes)


@pytest.mark.parametrize(
    "tags", [{"barrier": "fence"}, {"barrier": "wall", "height": "8"}, {"man_made": "storage_tank"}]
)
def test_the_robot_does_not_go_through_anything_solid_to_reach_a_way(plan, tags):
    scene = Scene().way((-200, 30), (200, 30), highway="path").shop("a", 100, 30)
    with pytest.raises(Impossible, match="cannot go straight to a way.*Try starting at"):
        plan(scene.box(-20, -20, 20, 20, **tags), "F a", vehicle="ground")


def test_a_patrol_with_no_room_to_circle_cannot_also_go_home(plan):
    scene = Scene().way((0, 0), (100, 0), highway="path").shop("a", 100, 0)
    assert plan(scene, "G F a", vehicle="ground").entered() == "a"
    with pytest.raises(Impossible, match="--finish hold"):
        plan(scene, "G F a", vehicle="ground", finish="home")


def test_a_map_with_no_ways_is_refused(plan):
    with pytest.raises(Impossible, match="no road or path"):
        plan(Scene().shop("a", 50, 0), "F a", vehicle="ground")


def test_a_place_far_from_any_way_does_not_stand_for_its_kind(plan):
    scene = Scene().way((0, 0), (300, 0), highway="path").shop("a", 40, 150).shop("a", 250, 10)
    assert plan(scene, "F a", vehicle="ground").xy[-1, 0] == pytest.approx(245, abs=6)
