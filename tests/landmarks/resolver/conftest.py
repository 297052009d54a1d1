import pytest

from tests.landmarks.scenes import Scene, square
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver


def address(number, street):
    return {"addr:housenumber": number, "addr:street": street}


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    """Thayer Street runs east along y = 0, and Main Street north along x = 200."""
    scene = Scene(half_m=500)
    node, way = scene.node, scene.way
    way([(-400, 0), (200, 0), (400, 0)], highway="residential", name="Thayer Street")
    way([(200, -400), (200, 0), (200, 400)], highway="primary", name="Main Street")
    way([(-400, -300), (0, -300)], highway="residential", name="John Street")
    way(square(-300, 300, 50), leisure="park", name="Elmwood Park")
    way(square(-100, 420, 30), leisure="park")
    way(square(300, 300, 20), amenity="parking")
    node(320, 200, amenity="pub", name="Park")
    node(-300, 240, highway="bus_stop", name="Elmwood")
    way(square(0, 100, 20), amenity="place_of_worship", religion="christian", name="Saint Anne's Church")
    way(square(-300, -150, 20), amenity="place_of_worship", name="Domkirke", **{"name:en": "Nyby Cathedral"})
    way(square(-100, 20, 10), amenity="library", name="Rockefeller Library", old_name="Hay Reading Room")
    node(-80, 20, amenity="cafe", name="Blue Heron Café")
    node(-100, -15, amenity="cafe", name="Kahvila Ström")
    node(0, 200, amenity="cafe", name="Ζέφυρος")
    node(100, 12, amenity="cafe", name="Starbucks")
    node(212, -200, amenity="cafe", name="Starbucks", **address("12", "Main Street"))
    node(-400, -400, amenity="cafe", name="Starbucks Coffee")
    node(50, -15, amenity="pharmacy", name="Taipan Pharmacy")
    node(-350, 100, amenity="pharmacy", name="Walgreens")
    node(400, -400, amenity="pharmacy", name="Boots")
    node(-300, 100, amenity="bank", name="Marks & Spencer")
    node(-200, -100, amenity="restaurant", cuisine="mexican", name="El Arado")
    node(-200, -200, amenity="restaurant", cuisine="thai", name="Montien")
    node(-150, -200, amenity="fast_food", name="Stop & Shop")
    node(150, 150, amenity="bar", name="Char Bar")
    node(300, -100, amenity="dentist", name="Smile")
    node(300, -150, shop="florist", name="Blooms")
    way(square(50, -200, 10), building="yes", name="Faunce Hall")
    way(square(50, -400, 10), building="yes", name="Faunce Tower")
    way(square(400, 400, 10), building="apartments", name="Riverside Park")
    way(square(100, 300, 10), building="yes", name="Block 1")
    way(square(100, 350, 10), building="yes", name="Block 12")
    return scene.save(tmp_path_factory.mktemp("town") / "town.osm")


@pytest.fixture(scope="session")
def town(town_file):
    return Resolver(load_map(town_file))


@pytest.fixture(scope="session")
def helsinki():
    return Resolver(load_map())


@pytest.fixture
def names(town):
    """Return the sorted names of the places that a phrase means in the town."""
    return lambda phrase, **options: sorted(m.place.name for m in town.resolve(phrase, **options).matches)
