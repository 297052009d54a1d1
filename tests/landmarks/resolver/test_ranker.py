"""Descriptions with words that no name or tag accounts for."""

import json

import pytest

from waysay.errors import NotFound
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver

LANDMARKS = {
    "Belvedere Court": {"building": "yes"},
    "Harbour Hospitality Staffing": {"office": "company"},
    "Grace United Methodist Church": {"amenity": "place_of_worship", "religion": "christian"},
    "Siegel's": {"shop": "bakery", "addr:street": "Dock Street"},
    "Black Tap": {"amenity": "pub"},
    "Kestrel": {"tourism": "hotel"},
    "North Sands": {"natural": "beach"},
    "Gull Cove": {"natural": "beach"},
}


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    path = tmp_path_factory.mktemp("map") / "list.json"
    path.write_text(json.dumps(LANDMARKS))
    return Resolver(load_map(path))


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("Belvidere Court apartments", "Belvedere Court"),
        ("the staffing agency", "Harbour Hospitality Staffing"),
    ],
)
def test_a_loose_description_is_found_and_the_readback_says_so(resolver, phrase, name):
    found = resolver.resolve(phrase)
    assert [match.place.name for match in found.matches] == [name]
    assert "best match for" in found.description or "ignoring" in found.description


@pytest.mark.parametrize(
    "phrase",
    ["Hilton hotel", "hilton hotel", "the zoo", "Black Tap Kestrel", "the staffing agency avoiding beaches"],
)
def test_an_absent_place_or_a_second_one_is_not_passed_over(resolver, phrase):
    with pytest.raises(NotFound):
        resolver.resolve(phrase)


def test_a_loose_kind_is_never_avoided_only_in_part(resolver):
    for phrase in ("the sandy beaches", "the crowded beach", "that busy beach with surfers"):
        try:
            avoided = {match.place.name for match in resolver.resolve(phrase, avoided=True).matches}
        except NotFound:
            continue
        assert avoided >= {"North Sands", "Gull Cove"}
