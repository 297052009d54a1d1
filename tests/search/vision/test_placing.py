import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.landmarks.scenes import Scene, lon_lat, square
from waysay.errors import Impossible
from waysay.landmarks import Position, load_map
from waysay.planner import NO_ZONES
from waysay.profile import load_profile
from waysay.search import Camera, Pose
from waysay.search.scene import Scene as Surfaces
from waysay.search.vision.detector import Box
from waysay.search.vision.optics import fit_optics
from waysay.search.vision.placing import Placer
from waysay.vehicle.flying.spotter import tilted

FRAME = Image.new("RGB", (1280, 720), "green")
FOCAL_PX = 640 / math.tan(math.radians(35))
DRONE = load_profile()


def at(x, y):
    return Position(*lon_lat(x, y)[::-1])


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    scene = Scene(half_m=300)
    scene.way(square(150, 0, 20), building="yes", height="20")
    scene.way(square(150, 100, 20), building="parking", height="20")
    scene.way(square(150, -100, 30), natural="water")
    return load_map(scene.save(tmp_path_factory.mktemp("placing") / "town.osm"))


@pytest.fixture(scope="module")
def placer(city):
    return Placer(city, Surfaces(city, NO_ZONES, city.area.bounds, True), Camera())


def turn(axis, degrees):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]], axis, (0, 1))


def from_above(placer, phrase, length_m, x, y, *, surface_m=0):
    half_px = FOCAL_PX * length_m / (40 - surface_m) / 2
    box = Box(640 - half_px, 360 - half_px / 2, 640 + half_px, 360 + half_px / 2, 0.9)
    return placer.place(FRAME, box, phrase, Pose(at(x, y), 40, 0, -90)).confidence


def test_a_box_lands_on_the_point_that_a_tilted_vehicles_camera_drew_it_from(placer, city):
    rng, placed = random.Random(0), 0
    for _ in range(200):
        yaw, pitch, roll = rng.uniform(-180, 180), rng.uniform(-15, 15), rng.uniform(-15, 15)
        mount, (east, north) = rng.choice([-90, -70]), (rng.uniform(-30, 30), rng.uniform(-30, 30))
        to_world = turn(2, yaw) @ turn(1, pitch) @ turn(0, roll) @ turn(1, mount)
        ahead, right, down = to_world.T @ [north, east, 40]
        u, v = 640 + FOCAL_PX * right / ahead, 360 + FOCAL_PX * down / ahead
        if 0 < u < 1280 and 0 < v < 720:
            attitude = SimpleNamespace(
                yaw=math.radians(yaw), pitch=math.radians(pitch), roll=math.radians(roll)
            )
            pose = tilted(Pose(at(0, 0), 40, 0, mount), attitude)
            found = placer.place(FRAME, Box(u - 9, v - 9, u + 9, v + 9, 0.9), "thing", pose)
            assert math.dist(*map(city.projection.to_xy, (found.position, at(east, north)))) < 0.4
            placed += 1
    assert placed > 50


def test_from_the_ground_a_thing_stands_at_the_foot_of_its_box_and_the_sky_holds_nothing(placer, city):
    pose, foot = Pose(at(0, 0), 1, 90, 0), 360 + FOCAL_PX / 12
    found = placer.place(FRAME, Box(620, foot - FOCAL_PX * 1.7 / 12, 660, foot, 0.9), "person", pose)
    assert math.dist(*map(city.projection.to_xy, (found.position, at(12, 0)))) < 0.3
    assert found.confidence == 0.9
    assert placer.place(FRAME, Box(620, 100, 660, 200, 0.9), "person", pose) is None


def test_a_box_of_absurd_size_for_its_kind_is_marked_down(placer):
    assert from_above(placer, "red cars", 4.4, 0, 0) == from_above(placer, "bus", 15, 0, 0) == 0.9
    assert from_above(placer, "red cars", 15, 0, 0) < 0.1 and from_above(placer, "red cars", 0.5, 0, 0) < 0.1
    assert from_above(placer, "toy car", 0.5, 0, 0) == from_above(placer, "man with a bus", 1, 0, 0) == 0.9


def test_a_box_somewhere_absurd_for_its_kind_is_marked_down(placer):
    assert from_above(placer, "car", 4.4, 150, 0, surface_m=20) < 0.2
    assert from_above(placer, "person", 2, 150, 0, surface_m=20) == 0.9
    assert from_above(placer, "car", 4.4, 150, 100, surface_m=20) == 0.9
    assert from_above(placer, "car", 4.4, 150, -100) < 0.2
    assert from_above(placer, "boat", 4.4, 150, -100) == 0.9


def test_a_smaller_thing_takes_more_tiles_then_a_lower_flight_and_then_is_refused():
    car, bicycle, dog = (
        fit_optics(Camera(), FRAME, [one], DRONE, None, 1 / 20) for one in ("car", "bike", "dog")
    )
    assert (car.tiles, car.height_m, bicycle.tiles, bicycle.height_m) == (1, None, 3, None)
    assert 10 < dog.height_m < dog.camera.range_m < 40
    with pytest.raises(Impossible, match=f"Search at {dog.height_m} m or lower"):
        fit_optics(Camera(), FRAME, ["car", "dog"], DRONE, 40, 1 / 20)
    with pytest.raises(Impossible, match="narrower field of view"):
        fit_optics(Camera(), FRAME, ["keys"], DRONE, None, 1 / 20)


def test_a_camera_without_colour_cannot_be_asked_for_one():
    with pytest.raises(Impossible, match="no colour"):
        fit_optics(Camera(), FRAME.convert("L").convert("RGB"), ["red car"], DRONE, None, 1 / 20)
