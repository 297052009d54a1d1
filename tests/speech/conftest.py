import shutil
import subprocess

import pytest

from waysay.landmarks import load_map
from waysay.speech.audio import read_audio


@pytest.fixture(scope="session")
def speak():
    """Return the samples of espeak-ng saying something."""
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")

    def speak(text):
        command = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text]
        return read_audio(subprocess.run(command, check=True, capture_output=True).stdout)

    return speak


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    names = [("Kwik Kopy", 0), ("Fyne Fayre", 0), ("Brown Bakery", 0), ("Braun Bakery", 0.03), ("Pod", 0)]
    names += [(f"{owner} Tavern", 0) for owner in ("Ann", "Bob", "Cal", "Dee", "Eve", "Fay", "Gus")]
    nodes = "".join(
        f'<node id="{i}" lat="{48 + north}" lon="11"><tag k="shop" v="yes"/><tag k="name" v="{name}"/></node>'
        for i, (name, north) in enumerate(names, 1)
    )
    path = tmp_path_factory.mktemp("town") / "town.osm"
    bounds = '<bounds minlat="47.99" minlon="10.99" maxlat="48.04" maxlon="11.01"/>'
    path.write_text(f'<osm version="0.6">{bounds}{nodes}</osm>')
    return load_map(path)
