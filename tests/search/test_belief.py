import math

import numpy as np
import pytest
import shapely

from scripts.planning.scenes import by_name, position
from waysay.errors import BadInput
from waysay.planner import NO_ZONES
from waysay.search import Camera, Detection, Target
from waysay.search.scene import scene_for
from waysay.search.survey import Survey

DOWN = Camera(pitch_deg=-90)


@pytest.fixture
def survey(town):
    def begin(count=1, camera=DOWN, **hints):
        hints = {kind: {name: by_name(town)[name] for name in names.split()} for kind, names in hints.items()}
        targets = [Target("car", count, **hints), Target("dog")]
        return Survey(targets, scene_for(targets, town, NO_ZONES, (0, 0), flies=True), camera)

    return begin


def see(survey, x, y, *boxes, heading_deg=0):
    detections = [Detection("car", position(east, north), confidence) for east, north, confidence in boxes]
    survey.see(survey.camera.pose(position(x, y), 40, heading_deg), np.array([x, y, 40.0]), detections)


def weight(survey, x, y, within_m, thing=0):
    return survey.beliefs[thing].weights[survey.tree.near((x, y), within_m)].sum()


def chances(survey):
    return [chance for chance, _ in survey.beliefs[0].candidates()]


def test_hints_share_most_of_the_prior_and_leave_some_everywhere(survey):
    either = survey(near="library station")
    assert either.beliefs[0].weights.min() > 0
    assert 0.33 < weight(either, -130, 110, 110) < 0.45 and 0.33 < weight(either, 130, -140, 110) < 0.45
    assert weight(survey(inside="park"), 70, 10, 70) > 0.68
    assert 0 < weight(survey(outside="park"), 70, 10, 25) < 0.1 * weight(survey(), 70, 10, 25)


def test_an_empty_frame_lowers_only_what_the_camera_could_see(survey):
    before, after = survey(camera=Camera()), survey(camera=Camera())
    see(after, -105, 50, heading_deg=90)
    in_view, behind_the_building, behind_the_drone = (-98, 50), (-54, 50), (-130, 50)
    assert weight(after, *in_view, 5) < 0.4 * weight(before, *in_view, 5)
    for point in (behind_the_building, behind_the_drone):
        assert weight(after, *point, 5) == weight(before, *point, 5) > 0
    assert after.coverage().seen.contains(shapely.Point(in_view))
    assert after.coverage().unseen.contains(shapely.Point(behind_the_building))


def test_hovering_over_a_detection_proves_nothing_but_moving_does(survey):
    hovering, moving, rng = survey(), survey(), np.random.default_rng(0)
    see(hovering, 0, 0, (5, 10, 0.8))
    [first] = chances(hovering)
    for x, y in rng.uniform(-1, 1, (30, 2)):
        see(hovering, x, y, (5, 10, 0.8), heading_deg=rng.uniform(-5, 5))
    for x in (-15, 0, 15, 30):
        see(moving, x, 0, (5, 10, 0.8))
    assert chances(hovering) == [first] and first < 0.5
    assert chances(moving)[0] > 0.98


def test_the_frame_rate_hardly_changes_the_evidence(survey):
    logs = []
    for step_m in (2.5, 10):
        passing = survey()
        for y in np.arange(-60, 61, step_m):
            see(passing, 150, y)
        logs.append(math.log(weight(passing, 150, 0, 15) / weight(survey(), 150, 0, 15)))
    assert logs[0] == pytest.approx(logs[1], rel=0.25)


def test_what_is_seen_again_and_again_is_judged_by_its_confidence(survey):
    lookalike = survey(inside="park")
    for x in (50, 62, 74, 86):
        see(lookalike, x, 0, (70, 10, 0.3), (70, -12, 0.8))
    (sure, spot), (doubtful, _) = lookalike.beliefs[0].candidates()
    assert sure > 0.99 and doubtful < 0.5
    assert math.dist(spot.xy, (70, -12)) < 0.1


def test_a_second_car_in_view_does_not_cast_doubt_on_the_first(survey):
    two = survey()
    for x in (-15, 0, 15, 30):
        see(two, x, 0, (5, 15, 0.8), (5, -15, 0.8))
    assert min(chances(two)) > 0.98 and len(chances(two)) == 2


def test_a_spot_follows_its_object_when_the_first_box_was_far_off(survey):
    drifting = survey()
    see(drifting, -15, 0, (13, 10, 0.4))
    for x in (-3, 9, 21, 30):
        see(drifting, x, 0, (5, 10, 0.9))
    assert chances(drifting)[0] > 0.99


def test_a_detection_splits_the_tree_and_tells_nothing_of_other_objects(survey):
    seen, unseen = survey(), survey()
    see(seen, 0, 0, (5, 10, 0.9))
    see(unseen, 0, 0)
    best = seen.beliefs[0].weights.argmax()
    assert seen.tree.sides_m[best] == 1 and math.dist(seen.tree.points[best, :2], (5, 10)) < 1
    assert weight(seen, 0, 0, 100, thing=1) == pytest.approx(weight(unseen, 0, 0, 100, thing=1), rel=0.01)


@pytest.mark.parametrize(("boxes", "finds"), [([(5, 10, 0.9)], 1), ([(5, 10, 0.9), (7, 10, 0.9)], 2)])
def test_two_are_counted_at_one_spot_only_if_seen_together(survey, boxes, finds):
    two = survey(count=2)
    see(two, -15, 0, *boxes)
    [(chance, spot)] = two.beliefs[0].candidates()
    two.declare(two.beliefs[0], spot, chance)
    for x in (0, 15, 30):
        see(two, x, 0, *boxes)
    assert len(two.finds) == finds and not chances(two)


def test_the_heat_map_adds_up_to_the_objects_still_missing(survey):
    heat = survey(count=3, inside="park").heat_map(16)
    row, column = np.unravel_index(heat.grid.argmax(), heat.grid.shape)
    assert heat.grid.sum() == pytest.approx(4, rel=0.03)
    assert 24 < heat.west_m + 16 * column < 100 and -56 < heat.south_m + 16 * row < 60


@pytest.mark.parametrize("confidence", [-0.1, 80, math.nan])
def test_a_confidence_is_from_zero_to_one(confidence):
    with pytest.raises(BadInput, match="confidence"):
        Detection("car", position(0, 0), confidence)
