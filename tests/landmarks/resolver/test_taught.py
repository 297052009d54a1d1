import pytest
import shapely

from tests.landmarks.scenes import lon_lat
from waysay.landmarks import load_map, taught
from waysay.landmarks.resolver import Resolver


@pytest.fixture
def ids(town_file, tmp_path, monkeypatch):
    """Return the ids of the places that a phrase means in the town, once three have been taught."""
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path))
    for name, xy in {"the landing pad": (-340, 90), "park": (10, 10), "Montien": (20, 20)}.items():
        taught.teach(name, shapely.Point(lon_lat(*xy)))
    resolver = Resolver(load_map(town_file))
    return lambda phrase, **options: [match.place.id for match in resolver.resolve(phrase, **options).matches]


def test_taught_places_win_over_the_map(ids):
    assert ids("landing pad") == ids("landng pad") == ["taught/the landing pad"]
    assert ids("park") == ["taught/park"]
    assert ids("montien") == ["taught/Montien"]
    assert ids("pharmacy near the landing pad") == ids("Walgreens")


@pytest.mark.parametrize("phrase", ["park", "the parks", "all parks", "banks and parks"])
def test_a_taught_place_is_avoided_along_with_the_kind_that_it_is_named_after(ids, town, phrase):
    on_the_map = [match.place.id for match in town.resolve(phrase, avoided=True).matches]
    assert sorted(ids(phrase, avoided=True)) == sorted([*on_the_map, "taught/park"])
