import random

import pytest
import shapely

from waysay.errors import NotFound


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
        ("fourth nearest pharmacy", "any of 3 pharmacies"),
    ],
)
def test_a_relation_that_does_not_hold_is_refused(town, phrase, reason):
    with pytest.raises(NotFound, match=reason):
        town.resolve(phrase)


def test_nearest_agrees_with_measuring_every_place(helsinki):
    rng, city = random.Random(0), helsinki.city
    cafes = [place for place in city.places if place.tags.get("amenity") == "cafe"]
    for _ in range(20):
        here = shapely.Point(rng.uniform(-500, 500), rng.uniform(-500, 500))
        origin = city.projection.to_position(here.x, here.y)
        (match,) = helsinki.resolve("nearest cafe", origin=origin).matches
        assert match.place == min(cafes, key=lambda cafe: cafe.geometry.distance(here))
