import json

import pytest

from waysay.errors import NotFound
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver
from waysay.landmarks.resolver.kinds import all_kinds

PHARMACIES = ["Boots", "Taipan Pharmacy", "Walgreens"]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("medicine store", PHARMACIES),
        ("pharmacies", PHARMACIES),
        ("farmacy", PHARMACIES),
        ("somewhere to buy aspirin", PHARMACIES),
        ("park", ["", "Elmwood Park"]),
        ("car park", [""]),
        ("somewhere to park", [""]),
        ("cathedral", ["Domkirke"]),
        ("Mexican restaurant", ["El Arado"]),
        ("bank or library", ["Marks & Spencer", "Rockefeller Library"]),
        ("place to get my teeth checked", ["Smile"]),
        ("somewhere to buy roses", ["Blooms"]),
    ],
)
def test_a_kind_is_exactly_its_places(names, phrase, expected):
    assert names(phrase) == expected


@pytest.mark.parametrize("phrase", ["zoo", "hospital", "Ethiopian restaurant", "somewhere to buy shoes"])
def test_an_absent_kind_is_not_the_nearest_one_present(town, phrase):
    with pytest.raises(NotFound):
        town.resolve(phrase)


def test_a_kind_to_avoid_takes_in_what_people_also_call_so(names):
    assert names("parks", avoided=True) == ["", "Elmwood Park"]
    assert names("bar") == ["Char Bar"]
    assert names("bars", avoided=True) == ["Char Bar", "Park"]
    assert names("pharmacies and banks", avoided=True) == sorted([*PHARMACIES, "Marks & Spencer"])


def test_a_plural_to_avoid_is_not_just_the_place_that_has_it_for_a_name(tmp_path):
    quaker = {"amenity": "school", "denomination": "quaker"}
    landmarks = {"Quaker School": quaker, "Hillside": quaker, "Brookside": {"amenity": "school"}}
    (tmp_path / "list.json").write_text(json.dumps(landmarks))
    avoided = Resolver(load_map(tmp_path / "list.json")).resolve("the Quaker schools", avoided=True)
    assert {match.place.name for match in avoided.matches} == {"Quaker School", "Hillside"}


@pytest.mark.parametrize(
    ("phrase", "each", "another", "description"),
    [
        ("pharmacy", False, False, "any of 3 pharmacies"),
        ("every pharmacy", True, False, "each of 3 pharmacies"),
        ("all the pharmacies", True, False, "each of 3 pharmacies"),
        ("another pharmacy", False, True, "any of 3 pharmacies"),
        ("walgreens", False, False, "Walgreens (pharmacy)"),
    ],
)
def test_quantifiers_are_read_and_described(town, phrase, each, another, description):
    resolution = town.resolve(phrase)
    assert (resolution.each, resolution.another, resolution.description) == (each, another, description)


@pytest.mark.parametrize(
    ("phrase", "key", "value"),
    [
        ("park", "leisure", "park"),
        ("medicine store", "amenity", "pharmacy"),
        ("cathedral", "building", "cathedral"),
    ],
)
def test_kinds_on_the_sample_map_agree_with_its_tags(helsinki, phrase, key, value):
    tagged = {place for place in helsinki.city.places if place.tags.get(key) == value}
    assert {match.place for match in helsinki.resolve(phrase).matches} == tagged


def test_every_stand_in_is_a_kind_in_the_table():
    kinds = all_kinds().by_label
    assert {label for kind in kinds.values() for label in kind.stand_ins} <= kinds.keys()
