"""What a reader of the docs has to hand: files under the names that the examples use, and a world to ask."""

import json
import shutil
from pathlib import Path

import pytest
import shapely
from skimage import data, io

from tests.console.rig import speak
from tests.landmarks.scenes import LAT, LON, square
from tests.landmarks.test_terrain import write_hill
from tests.vehicle.rig import town
from waysay.landmarks import Position
from waysay.landmarks.map import SAMPLE_MAP
from waysay.landmarks.taught import taught_file

#: Where the reader's vehicle stands, on the sample map.
PAD = Position(60.171634, 24.944295)
_CAMPUS = Position(41.8268, -71.4025)


def _sample_map(path):
    shutil.copy(SAMPLE_MAP, path)


def _field(path):
    path.write_text(shapely.to_geojson(shapely.box(24.940, 60.172, 24.942, 60.173)))


def _recording(path):
    pytest.importorskip("silero_vad")
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    import soundfile

    speak("Fly to the cathedral.", path)
    soundfile.write(path, *soundfile.read(path))  # In the format that its name says.


def _table(path):
    pytest.importorskip("accelerate")
    path.write_text("command,ltl\nsweep the yard,G F yard\nsweep the depot,G F depot\n")


def _results(path):
    pytest.importorskip("accelerate")
    from tests.trainer.trajectories.test_learning import answer

    answer(path.name.removesuffix("-results.csv"))


def _picture(path):
    pytest.importorskip("cv2")
    pytest.importorskip("transformers")
    io.imsave(path, data.stereo_motorcycle()[0])


def _flight_log(path):
    """Take the log of a flight that the page has just made."""
    shutil.copy(min(taught_file().parent.glob(f"flights/*/{path}")), path)


_FILES = {
    **{f"{name}.osm.pbf": _sample_map for name in ("site", "city", "home", "away")},
    "field.geojson": _field,
    "command.mp3": _recording,
    "command.wav": _recording,
    "ours.csv": _table,
    "home-results.csv": _results,
    "away-results.csv": _results,
    "street.jpg": _picture,
    "flight.geojson": _flight_log,
}


def supply(words):
    """Put in the working folder each of the reader's own files that these words name."""
    for name in _FILES.keys() & words:
        if not Path(name).exists():
            _FILES[name](Path(name))


def stock(services, place):
    """Have the stand-in for OpenStreetMap hold a town, at the campus if that is the place asked for."""
    scene, centre = town(), _CAMPUS if place == "41.8268,-71.4025" else Position(LAT, LON)
    scene.way(square(60, 40, 8), building="yes", shop="books")
    for node in scene.nodes.values():
        node.update(lat=node["lat"] - LAT + centre.lat, lon=node["lon"] - LON + centre.lon)
    services.answers["/interpreter"] = json.dumps({"elements": scene.elements}).encode()
    tile = write_hill(Path("campus-tile.tif"), centre=(_CAMPUS.lon, _CAMPUS.lat))
    services.answers["N41_00_W072_00_DEM.tif"] = tile.read_bytes()
