import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
import shapely
from typer.testing import CliRunner

from tests.landmarks.scenes import LAT, LON, Scene, lon_lat, square, village
from tests.landmarks.test_terrain import hill_m, write_hill
from waysay.cli.maps import app
from waysay.errors import Ambiguous, BadInput
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver
from waysay.landmarks.taught import taught_file

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's use of affine


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    village().save(tmp_path / "village.osm")
    return tmp_path


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def lat_lon(x, y):
    return "{1},{0}".format(*lon_lat(x, y))


def test_info_gives_the_age_and_the_share_of_heights(folder):
    dated = village().xml().replace(b"<bounds", b'<meta osm_base="2020-01-02T03:04:05Z"/><bounds')
    (folder / "dated.osm").write_bytes(dated)
    text = run("info", "dated.osm").stdout
    assert "from 2020-01-02" in text and "years old" in text and "2, of which 50% have a height" in text
    facts = json.loads(run("info", "--map", "village.osm", "--json").stdout)
    assert (facts["area_km2"], facts["age_days"], facts["buildings_with_height"]) == (0.36, None, 1)


def test_find_marks_what_a_command_would_mean():
    result = json.loads(run("find", "the church", "--map", "village.osm", "--json").stdout)
    assert [match["name"] for match in result["matches"] if match["meant"]] == ["St Anne"]
    assert run("find", "Eiffel Tower", "--map", "village.osm").exit_code == 1


def test_a_name_on_the_map_cannot_drive_the_terminal(folder):
    scene = Scene()
    scene.node(0, 0, amenity="cafe", name="[red]Moon\x1b[2J")
    (folder / "a.json").write_bytes(scene.json())
    text = CliRunner().invoke(app, ["find", "cafe", "--map", "a.json"], color=True).stdout
    assert "[red]Moon" in text and "\x1b" not in text


def meaning(phrase):
    (match,) = Resolver(load_map("village.osm")).resolve(phrase).matches
    return match.place


def test_a_taught_spot_wins_over_the_map_until_it_is_forgotten():
    run("teach", "St Anne", lat_lon(200, 200))
    assert meaning("St Anne").geometry.distance(shapely.Point(200, 200)) < 0.1
    run("forget", "st", "anne")
    assert meaning("St Anne").id == "way/1"


def test_an_area_is_taught_by_corners_or_by_a_file(folder):
    run("teach", "the paddock", *(lat_lon(*corner) for corner in square(0, 200, 20)[:4]))
    outline = shapely.Polygon([lon_lat(*corner) for corner in square(0, -200, 10)])
    (folder / "pen.geojson").write_text(
        json.dumps({"type": "Feature", "geometry": outline.__geo_interface__})
    )
    run("teach", "the pen", "pen.geojson")
    assert [round(meaning(name).geometry.area, -1) for name in ("the paddock", "the pen")] == [1600, 400]


def test_another_name_has_the_outline_and_tags_of_its_place():
    run("teach", "headquarters", "St Anne", "--map", "village.osm")
    place = meaning("headquarters")
    assert place.tags["height"] == "31" and place.geometry.equals(meaning("St Anne").geometry)


def test_teaching_again_replaces_and_a_place_stays_off_other_maps():
    run("teach", "the pad", lat_lon(0, 0))
    assert len(load_map("village.osm").taught) == 1
    run("teach", "Pad", "-12.06,-77.08")
    assert load_map("village.osm").taught == ()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["teach", "pad", "48,01", "11,02"], "point for decimals"),
        (["teach", "pad", "48,11", "48.1,11.1", "48,11.1", "48.1,11"], "in order round"),
        (["teach", "pad", "11,48", "--map", "village.osm"], "latitude comes before"),
        (["teach", " ", "48,11"], "needs a letter"),
        (["teach", "pad", "48,11", "--mpa"], "No such option"),
        (["teach", "pad", "the buildings", "--map", "village.osm"], "Name one of them"),
        (["forget", "pad"], "Taught places: none"),
    ],
)
def test_a_bad_lesson_is_refused_and_not_kept(words, reason):
    with pytest.raises((BadInput, Ambiguous), match=reason):
        run(*words)
    assert not taught_file().exists()


@pytest.mark.parametrize("content", ['{"features": [', '{"version": 2, "features": []}'])
def test_a_taught_file_that_cannot_be_read_is_never_overwritten(content):
    run("teach", "pad", "48,11")
    taught_file().write_text(content)
    with pytest.raises(BadInput, match="damaged|another version"):
        run("teach", "shed", "48,11")
    assert taught_file().read_text() == content


class Services(BaseHTTPRequestHandler):
    """Nominatim, Overpass and the tile store. The server's `answers` are by the end of the path."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.asked.append((path, self.headers["User-Agent"], parse_qs(body).get("data", [""])[0]))
        answer = next((answer for end, answer in self.server.answers.items() if path.endswith(end)), 404)
        self.send_response(answer if isinstance(answer, int) else 200)
        self.end_headers()
        self.wfile.write(b"" if isinstance(answer, int) else answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def services(folder, monkeypatch):
    scene = village()
    scene.way(square(4_000, 0, 500), aeroway="aerodrome", name="Far Field")
    found = {"display_name": "Annadorf, Bayern", "lat": str(LAT), "lon": str(LON), "importance": 1}
    found["boundingbox"] = [str(edge) for edge in (LAT - 0.005, LAT + 0.005, LON - 0.007, LON + 0.007)]
    found["geojson"] = {"type": "Point", "coordinates": [LON, LAT]}
    server = HTTPServer(("127.0.0.1", 0), Services)
    server.asked, server.pauses = [], []
    server.answers = {
        "/search": json.dumps([found]).encode(),
        "/status": b"Connected:\nCurrent time:\nAnnounced endpoint:\nRate limit: 2\n2 slots available now.",
        "/interpreter": json.dumps(
            {"osm3s": {"timestamp_osm_base": "2024-05-06T07:08:09Z"}, "elements": scene.elements}
        ).encode(),
        "N48_00_E011_00_DEM.tif": write_hill(folder / "tile.tif").read_bytes(),
    }
    for service in ("NOMINATIM", "OVERPASS", "TERRAIN"):
        monkeypatch.setenv(f"WAYSAY_{service}_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", server.pauses.append)
    monkeypatch.setattr("socket.getaddrinfo", socket.getaddrinfo)  # osmnx replaces it
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def queries(server):
    return [query for path, _, query in server.asked if path == "/interpreter"]


def test_get_saves_a_map_with_its_terrain_and_the_aerodromes_beyond_it(services):
    result = run("get", "Annadorf")
    assert (
        "Annadorf, Bayern" in result.stdout
        and "OpenStreetMap" in result.stdout
        and "Downloading" in result.stderr
    )
    city = load_map("annadorf.osm.pbf")
    assert city.area.area == pytest.approx(1_045 * 1_112, rel=0.01)
    assert (city.timestamp.year, city.aerodromes_within_m) == (2024, 10_000)
    assert not city.area.intersects(city.features.get("way/7").geometry)
    assert city.terrain.elevation_m(200, 50) == pytest.approx(hill_m(*lon_lat(200, 50)), abs=0.5)
    south, _, north, _ = map(
        float, queries(services)[0].partition('runway)$"](')[2].partition(")")[0].split(",")
    )
    assert (north - south) * 111_200 == pytest.approx(21_112, rel=0.01)
    assert all(agent.startswith("Waysay/") for _, agent, _ in services.asked)
    assert 1 in services.pauses  # Nominatim allows a request a second


def test_a_second_download_comes_from_the_cache_unless_refreshed_or_damaged(services, folder):
    run("get", "Annadorf")
    services.asked.clear()
    run("get", "Annadorf")
    assert [path for path, _, _ in services.asked if not path.endswith(".tif") or "N48_00_E011" in path] == []
    run("get", "Annadorf", "--refresh")
    for file in (folder / "cache" / "downloads-v1").glob("*/*"):
        file.write_bytes(file.read_bytes()[:40])
    run("get", "Annadorf")
    assert len(queries(services)) == 2 and load_map("annadorf.osm.pbf").terrain is not None


def test_get_takes_a_southern_point_and_a_radius(services):
    run("get", "-12.06,-77.08", "--radius", "200", "--no-terrain", "-o", "lima.osm.pbf")
    city = load_map("lima.osm.pbf")
    assert city.area.area == pytest.approx(400**2, rel=0.01) and city.terrain is None
    assert city.projection.origin.lat == pytest.approx(-12.06)


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ({"/search": b"[]"}, "no place"),
        ({"/interpreter": 429}, "answered 429"),
        ({"/interpreter": 500}, "answered 500"),
        ({"/interpreter": b"<html>Sign in to the wifi</html>"}, "no usable map"),
        ({"/interpreter": b'{"elements": [], "remark": "runtime error: out of memory"}'}, "did not finish"),
        ({"/interpreter": b'{"elements": []}'}, "nothing there"),
    ],
)
def test_a_failed_download_says_why_and_writes_nothing(answers, reason, services, folder):
    services.answers.update(answers)
    with pytest.raises(BadInput, match=reason):
        run("get", "Annadorf")
    assert not list(folder.glob("*.pbf"))
    assert sum(pause > 30 for pause in services.pauses) == (2 if reason == "answered 429" else 0)


def test_a_failure_of_the_terrain_keeps_the_map_and_says_so(services):
    services.answers["N48_00_E011_00_DEM.tif"] = b"not a tile"
    with pytest.raises(BadInput, match="Saved annadorf.osm.pbf, but with no terrain"):
        run("get", "Annadorf")
    assert load_map("annadorf.osm.pbf").terrain is None


def test_get_asks_nothing_for_a_huge_area_and_spares_a_file_of_the_users(services, folder):
    village().save(folder / "annadorf.osm.pbf")
    with pytest.raises(BadInput, match="already there"):
        run("get", "Annadorf")
    with pytest.raises(BadInput, match="smaller --radius"):
        run("get", "48,11", "--radius", "50000")
    assert services.asked == []
