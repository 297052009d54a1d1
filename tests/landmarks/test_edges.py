"""The mapped area, and the outlines that its edge cuts."""

import numpy as np
import pytest
import shapely

from tests.landmarks.scenes import Scene, square, village
from waysay.landmarks import load_map


@pytest.mark.parametrize("seed", range(4))
def test_cut_buildings_still_cover_their_true_footprints(seed, tmp_path):
    random, scene, truths = np.random.default_rng(seed), Scene(half_m=3_000), {}
    for y in range(-2_900, 2_900, 130):
        footprint = shapely.box(0, 0, *random.uniform(8, 30, 2))
        footprint = shapely.affinity.rotate(footprint, random.choice([0, 90, *random.uniform(31, 59, 4)]))
        footprint = shapely.affinity.translate(
            footprint, 3_000 - footprint.centroid.x + random.uniform(-3, 3), y
        )
        truths[f"way/{scene.way(footprint.exterior.coords, building='yes')}"] = footprint
    city = load_map(scene.clip().save(tmp_path / "a.osm"))
    assert len(city.features) == len(truths)
    for feature in city.features:
        assert feature.geometry.buffer(0.05).covers(truths[feature.id].intersection(city.area))


def test_a_park_cut_at_a_corner_keeps_the_corner(tmp_path):
    scene = Scene()
    scene.way(
        [(200, 200), (290, 200), (400, 200), (400, 400), (200, 400), (200, 290), (200, 200)], leisure="park"
    )
    city = load_map(scene.clip().save(tmp_path / "a.osm"))
    assert city.places[0].geometry.intersection(city.area).area == pytest.approx(100 * 100, rel=0.01)


def test_a_multipolygon_with_missing_members_is_closed_outward_round_its_hole(tmp_path):
    scene = Scene()
    west = scene.way([(100, -320), (100, 320)])
    east = scene.way([(200, -320), (200, 320)])
    scene.multipolygon([west, 998, east, 999], [scene.way(square(150, 0, 10))], natural="water")
    city = load_map(scene.save(tmp_path / "a.osm"))
    assert city.places[0].geometry.intersection(city.area).area == pytest.approx(100 * 600 - 400, rel=0.01)


def test_an_island_in_a_hole_is_kept(tmp_path):
    scene = Scene()
    outer, hole, island = (scene.way(square(0, 0, half)) for half in (50, 30, 10))
    scene.multipolygon([outer, island], [hole], leisure="park")
    assert load_map(scene.save(tmp_path / "a.osm")).places[0].geometry.area == pytest.approx(6_800, abs=5)


@pytest.mark.parametrize(
    ("outline", "area_m2"),
    [(square(0, 0, 10)[:-1], 400), ([(0, 0), (20, 20), (20, 0), (0, 20), (0, 0)], 200)],
    ids=["unclosed", "crossing itself"],
)
def test_a_badly_drawn_building_is_mended_where_it_stands(outline, area_m2, tmp_path):
    scene = Scene()
    scene.way(outline, building="yes")
    footprint = load_map(scene.save(tmp_path / "a.osm")).features[0].geometry
    assert footprint.is_valid and footprint.area == pytest.approx(area_m2, abs=1)


def district(keep=lambda x, y: True):
    scene = Scene(half_m=600)
    for x in range(-580, 600, 40):
        for y in range(-580, 600, 40):
            if keep(x, y):
                scene.way(square(x, y, 12), building="yes")
    return scene


def test_the_area_is_the_declared_box_however_far_a_road_runs(tmp_path):
    scene = village()
    scene.way([(0, 0), (9_000, 9_000)], highway="primary")
    assert load_map(scene.save(tmp_path / "a.osm")).area.area == pytest.approx(600**2, rel=0.001)


def test_with_no_box_stray_objects_do_not_stretch_the_area(tmp_path):
    scene = district()
    scene.way([(0, 0), (9_000, 9_000)], highway="primary")
    scene.node(-20_000, 0, place="city", name="Elsewhere")
    assert load_map(scene.save(tmp_path / "a.osm", bounds=False)).area.area == pytest.approx(
        1_234**2, rel=0.02
    )


def test_an_extract_cut_to_a_polygon_does_not_claim_the_rest_of_its_box(tmp_path):
    area = load_map(district(lambda x, y: x + y < 0).save(tmp_path / "a.osm")).area
    assert area.contains(shapely.LineString([(-580, 540), (540, -580), (-580, -580)]))
    assert not area.intersects(shapely.Point(50, 50))


@pytest.mark.parametrize(
    ("outline", "tags"),
    [
        ([(0, -700), (700, -700), (700, 700), (0, 700), (0, -700)], {"leisure": "park"}),
        ([(0, -700), (0, 700)], {"natural": "coastline"}),
    ],
)
def test_a_park_or_the_sea_is_not_taken_for_a_blank(outline, tags, tmp_path):
    scene = district(lambda x, y: x < 0)
    scene.way(outline, **tags)
    assert load_map(scene.save(tmp_path / "a.osm")).area.contains(shapely.Point(400, 0))
