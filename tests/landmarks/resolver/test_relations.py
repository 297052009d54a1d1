import random

import pytest
import shapely

from tests.landmarks.scenes import Scene, square
from waysay.errors import NotFound
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("cafe next to the library", ["Blue Heron Café"]),
        ("cafe opposite the library", ["Kahvila Ström"]),
        ("pharmacy near the bank", ["Walgreens"]),
        ("every cafe on Thayer Street", ["Blue Heron Café", "Kahvila Ström", "Starbucks"]),
        ("cafe north of St Anne's", ["Ζέφυρος"]),
        ("pharmacy closest to Elmwood Park", ["Walgreens"]),
        ("nearest pharmacy", ["Taipan Pharmacy"]),
        ("second nearest pharmacy", ["Walgreens"]),
        ("Next nearest pharmacy", ["Walgreens"]),
        ("THİRD NEAREST PHARMACY", ["Boots"]),
        ("farthest pharmacy", ["Boots"]),
        ("westernmost pharmacy", ["Walgreens"]),
        ("restaurant between the cathedral and the library", ["El Arado"]),
        ("pharmacy within 100 m of the bank", ["Walgreens"]),
        ("middle of Elmwood Park", ["Elmwood Park"]),
    ],
)
def test_a_relation_picks_among_places(names, phrase, expected):
    assert names(phrase) == expected


@pytest.mark.parametrize(
    ("phrase", "xy"),
    [
        ("Starbucks on Thayer Street", (100, 12)),
        ("starbucks thayer street", (100, 12)),
        ("Starbucks on Main", (212, -200)),
        ("200 m east", (200, 0)),
        ("a hundred feet south", (0, -30.48)),
        ("north of St Anne's", (0, 150)),
        ("50 metres west of the bank", (-350, 100)),
        ("between the bank and Walgreens", (-325, 100)),
        ("corner of Thayer Street and Main Street", (200, 0)),
    ],
)
def test_a_relation_lands_where_it_says(town, phrase, xy):
    (match,) = town.resolve(phrase).matches
    assert match.place.geometry.distance(shapely.Point(xy)) < 1


def test_a_side_to_avoid_is_all_the_ground_on_that_side(town):
    (match,) = town.resolve("north of St Anne's", avoided=True).matches
    assert match.place.geometry.contains(shapely.Point(-400, 400))
    assert not match.place.geometry.contains(shapely.Point(0, 50))


@pytest.mark.parametrize(
    ("phrase", "reason"),
    [
        ("cafe near the zoo", '"zoo" is not on this map'),
        ("library on Main Street", "alone would be Rockefeller Library"),
        ("5 km east", "not within this map"),
        ("corner of Thayer Street and John Street", "no such spot"),
        ("cafe within \udcff of the bank", "Nothing on this map"),
        ("fourth nearest pharmacy", "any of 3 pharmacies"),
    ],
)
def test_a_relation_that_does_not_hold_is_refused(town, phrase, reason):
    with pytest.raises(NotFound, match=reason):
        town.resolve(phrase)


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    """A crescent leaves Oak Street and joins it again, round a chapel. Houses lie to the south."""
    scene = Scene()
    scene.way([(-250, 0), (-100, 0), (100, 0), (250, 0)], highway="residential", name="Oak Street")
    scene.way([(-100, 0), (-100, 100), (100, 100), (100, 0)], highway="residential", name="Elm Crescent")
    scene.node(0, 50, amenity="place_of_worship", name="Bethel Chapel")
    scene.node(0, 200, amenity="school", name="Hill School")
    scene.way(square(0, -100, 40), landuse="residential", name="Southside Area")
    scene.way(square(0, 120, 5), amenity="parking_space")
    return Resolver(load_map(scene.save(tmp_path_factory.mktemp("estate") / "estate.osm")))


def test_a_corner_to_avoid_is_every_junction_of_the_streets(estate):
    (match,) = estate.resolve("corner of Oak Street and Elm Crescent", avoided=True).matches
    assert max(match.place.geometry.distance(shapely.Point(x, 0)) for x in (-100, 100)) < 1


def test_open_ground_is_not_taken_for_a_kind_of_place(estate):
    with pytest.raises(NotFound, match="no clear edge"):
        estate.resolve("the area around Bethel Chapel", avoided=True)
    (match,) = estate.resolve("the space between Bethel Chapel and the school", avoided=True).matches
    assert match.place.geometry.distance(shapely.Point(0, 170)) < 1


def test_a_part_of_a_place_still_says_what_was_passed_over(town):
    assert "ignoring" in town.resolve("roof of Walgreens, a famous old haunt").description


def test_nearest_agrees_with_measuring_every_place(helsinki):
    rng, city = random.Random(0), helsinki.city
    cafes = [place for place in city.places if place.tags.get("amenity") == "cafe"]
    for _ in range(20):
        here = shapely.Point(rng.uniform(-500, 500), rng.uniform(-500, 500))
        origin = city.projection.to_position(here.x, here.y)
        (match,) = helsinki.resolve("nearest cafe", origin=origin).matches
        assert match.place == min(cafes, key=lambda cafe: cafe.geometry.distance(here))
