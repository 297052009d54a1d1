import pytest

from tests.console.rig import town


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    return town().save(tmp_path_factory.mktemp("console") / "town.osm")


@pytest.fixture(autouse=True)
def nothing_taught(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path / "data"))
