import numpy as np
import pytest
import shapely

from scripts.planning.scenes import Scene as Drawing
from scripts.planning.scenes import by_name, position
from waysay.errors import BadInput, Impossible
from waysay.planner import NO_ZONES
from waysay.search import Camera, Pose, Target
from waysay.search.octree import Octree
from waysay.search.scene import scene_for
from waysay.search.sights import ground_reach_m


def blocks(side_m, count, rng):
    heights_m = np.zeros((side_m, side_m), np.uint8)
    for x, y, width, depth, height_m in rng.integers(
        [0, 0, 5, 5, 4], [side_m, side_m, 40, 40, 60], (count, 5)
    ):
        heights_m[y : y + depth, x : x + width] = height_m
    return heights_m


@pytest.mark.parametrize("seed", range(3))
def test_each_square_metre_is_in_one_leaf_however_the_tree_is_split(seed):
    rng = np.random.default_rng(seed)
    heights_m, usable = blocks(64, 5, rng), rng.random((64, 64)) < 0.99
    tree = Octree.over(heights_m, usable, np.zeros(2))
    y, x = np.nonzero(usable)
    squares = np.c_[x, y, heights_m[y, x]]
    for side_m in (4, 2, 1):
        coarse, (tree, old) = tree, tree.split(np.flatnonzero(rng.random(len(tree)) < 0.2), side_m)
        offsets = squares[:, None] - tree.corners
        holds = ((offsets >= 0) & (offsets < tree.sides_m[:, None])).all(axis=2)
        assert (holds.sum(axis=1) == 1).all()
        assert (holds.sum(axis=0) == tree.areas_m2).all()
        assert (np.bincount(old, tree.areas_m2) == coarse.areas_m2).all()
        assert (
            tree.corners // coarse.sides_m[old, None] * coarse.sides_m[old, None] == coarse.corners[old]
        ).all()
    assert (tree.summed(tree.areas_m2, 16) == usable.reshape(4, 16, 4, 16).sum(axis=(1, 3))).all()


def test_a_square_kilometre_takes_few_leaves_and_still_resolves_a_metre():
    tree = Octree.over(blocks(1000, 800, np.random.default_rng(0)), np.ones((1000, 1000), bool), np.zeros(2))
    tree, _ = tree.split(tree.near((500, 500), 10), 1)
    assert len(tree) < 80_000
    assert (tree.sides_m[tree.near((500, 500), 3)] == 1).all()


def test_a_ground_robot_has_one_layer_and_a_drone_has_the_roofs_too(town):
    ground, air = (scene_for([], town, NO_ZONES, (0, 0), flies=flies).octree for flies in (False, True))
    assert not ground.corners[:, 2].any()
    assert air.areas_m2[~air.on_ground].sum() == pytest.approx(30 * 60 + 30 * 30, rel=0.05)
    assert air.areas_m2[air.on_ground].sum() == ground.areas_m2.sum()


def test_lines_of_sight_agree_with_exact_geometry(town):
    scene, rng = scene_for([], town, NO_ZONES, (0, 0), flies=True), np.random.default_rng(0)
    points = np.c_[rng.uniform([-120, -10], [-30, 110], (600, 2)), np.zeros(600)]
    eyes = points + np.c_[rng.uniform(-45, 45, (600, 2)), np.full(600, 40)]
    # The building is 20 m high, so it can block only the lower half of a line from 40 m.
    lower = shapely.linestrings(np.stack([points, (points + eyes) / 2], axis=1)[..., :2])
    building, clear = shapely.box(-90, 20, -60, 80), scene.clear(eyes, points)
    blocked, free = (
        shapely.intersects(lower, building.buffer(-3)),
        ~shapely.intersects(lower, building.buffer(1.5)),
    )
    assert blocked.sum() > 100 < free.sum()
    assert clear[free].all() and not clear[blocked].any()


def test_the_picture_holds_just_the_rays_through_it():
    camera, rng = Camera(), np.random.default_rng(0)
    pose = Pose(position(0, 0), 40, heading_deg=200, pitch_deg=-50, roll_deg=15)
    across, down = rng.uniform(-0.5, 1.5, (2, 500))
    inside = (abs(across - 0.5) < 0.5) & (abs(down - 0.5) < 0.5)
    assert (camera.frames(pose, 30 * camera.rays(pose, across, down)) == inside).all()
    assert not camera.frames(pose, -camera.rays(pose, across, down)).any()


def test_facing_east_the_right_of_the_picture_is_south():
    camera = Camera(fov_deg=90, aspect=1, pitch_deg=-90)
    assert camera.rays(camera.pose(position(0, 0), 40, 90), 1, 0) == pytest.approx([1, -1, -1])
    assert ground_reach_m(camera, 40) == pytest.approx(40 * 2**0.5)


@pytest.mark.parametrize("setting", [{"fov_deg": 180}, {"pitch_deg": 60}, {"range_m": float("nan")}])
def test_an_impossible_camera_is_refused(setting):
    with pytest.raises(BadInput, match="camera"):
        Camera(**setting)


def test_a_large_map_is_cut_down_to_the_hints(tmp_path):
    city = Drawing(3000).shop("a", 2000, 2000).shop("b", -2000, -2000).load(tmp_path / "large.osm")
    a, b = (Target("car", near={name: by_name(city)[name]}) for name in "ab")
    scene = scene_for([a], city, NO_ZONES, (0, 0), flies=True)
    assert scene.box.contains(shapely.Point(2000, 2000).buffer(500)) and scene.box.area < 2.5e6
    with pytest.raises(Impossible, match="too far apart"):
        scene_for([a, b], city, NO_ZONES, (0, 0), flies=True)
