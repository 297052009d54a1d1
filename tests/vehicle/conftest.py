import pytest

from tests.vehicle.rig import town
from waysay.landmarks import load_map


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    return town().save(tmp_path_factory.mktemp("town") / "town.osm")


@pytest.fixture(scope="session")
def city(town_file):
    return load_map(town_file)
