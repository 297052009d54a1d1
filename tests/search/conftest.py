import pytest

from scripts.planning.scenes import Scene


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """A square 400 m wide with a grid of paths, a park on its east side, and a few buildings."""
    scene = Scene(200).shop("library", -130, 110).shop("station", 130, -140).shop("bank", -110, -100)
    scene.box(40, -40, 100, 60, name="park", leisure="park")
    scene.box(-90, 20, -60, 80, building="yes", height="20").box(
        -40, -90, -10, -60, building="yes", height="90"
    )
    lines = range(-150, 151, 50)
    for at in lines:
        scene.way(*[(at, y) for y in lines], highway="footway").way(
            *[(x, at) for x in lines], highway="footway"
        )
    return scene.load(tmp_path_factory.mktemp("town") / "town.osm")
