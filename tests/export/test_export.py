import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.image
import numpy as np
import pyogrio
import pytest
import shapely
from matplotlib.colors import to_rgb

from tests.landmarks.scenes import square, village
from tests.landmarks.test_terrain import hill_m, write_hill
from waysay import export
from waysay.errors import BadInput
from waysay.export.basemap import layers_in
from waysay.export.colours import COLOURS
from waysay.landmarks import load_map
from waysay.logic import parse
from waysay.planner import Task, Zones, plan_route
from waysay.profile import load_profile

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's use of affine

AWKWARD = "<b>Tom & $Jerry^$ -- ]]> \x1b[2J 東京"
MISSION = 'F("cafe" & F "court") & G !"park"'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scene = village()
    scene.way(square(-20, 60, 25), leisure="park", name="Green")
    scene.way([(-400, -85), (0, -85), (0, -140), (400, -140)], natural="coastline")
    return scene.save(tmp_path_factory.mktemp("export") / "village.osm")


def sheet_for(site, formula=MISSION, *, vehicle="drone", terrain=None):
    city, profile = load_map(site, terrain=terrain), load_profile(vehicle=vehicle)
    ids = {"cafe": "node/1", "court": "relation/1", "park": "way/7", "church": "way/1"}
    places = {phrase: (city.places.get(ids[phrase]),) for phrase in parse(formula).propositions}
    start = city.projection.to_position(-150, 0)
    route = plan_route(Task(parse(formula), places), city, start=start, profile=profile)
    return export.Sheet(route, city, places, "to the cafe, then the court", "Go there.", profile)


@pytest.fixture(scope="module")
def sheet(site):
    return sheet_for(site)


def lon_lats(waypoints):
    return [(waypoint.lon, waypoint.lat) for waypoint in waypoints]


def read_with_gdal(sheet, path, layer):
    export.save(sheet, path)
    return pyogrio.read_dataframe(path, layer=layer)


def test_geojson_holds_the_route_and_its_places_with_their_holes(sheet, tmp_path):
    table = read_with_gdal(sheet, tmp_path / "a.GeoJSON", 0)
    line = shapely.get_coordinates(table.geometry[0], include_z=True)
    assert np.allclose(line[:, :2], lon_lats(sheet.route.waypoints), rtol=0, atol=1e-7)
    assert set(line[:, 2]) == {40}
    places = table[table.kind == "place"].set_index("phrase")
    assert places.role.to_dict() == {"cafe": "visit", "court": "visit", "park": "avoid"}
    assert len(places.geometry["court"].interiors) == 1 and places.geometry["court"].exterior.is_ccw
    assert not table.geometry[0].intersects(places.geometry["park"])
    assert export.to_geodataframe(sheet).geom_equals(table).all()


def test_gpx_has_the_stops_in_order_and_no_invented_elevation(sheet, tmp_path):
    assert read_with_gdal(sheet, tmp_path / "a.gpx", "waypoints").name.tolist() == ["Café Müller", "court"]
    points = read_with_gdal(sheet, tmp_path / "a.gpx", "route_points")
    assert np.allclose(points.get_coordinates(), lon_lats(sheet.route.waypoints), rtol=0, atol=1e-7)
    assert points.ele.isna().all()


def test_gpx_gives_elevation_above_the_sea_where_there_is_terrain(site, tmp_path):
    hilly = sheet_for(site, 'F "cafe"', terrain=write_hill(tmp_path / "hill.tif"))
    points = read_with_gdal(hilly, tmp_path / "a.gpx", "route_points")
    heights_m = points.ele - hill_m(points.geometry.x, points.geometry.y)
    assert np.allclose(heights_m, [waypoint.height_m for waypoint in hilly.route.waypoints], atol=0.5)


def test_kml_parts_a_patrol_from_its_way_home_and_counts_each_stop_once(site, tmp_path):
    patrol = sheet_for(site, 'G F "cafe" & G F "church"')
    route = patrol.route
    shapes = read_with_gdal(patrol, tmp_path / "a.kml", patrol.title).set_index("Name").geometry
    lap = route.waypoints[route.loop_from : route.home_from + 1]
    assert np.allclose(shapely.get_coordinates(shapes["Lap"]), lon_lats(lap), rtol=0, atol=1e-7)
    assert shapes["Way home"].coords[-1] == pytest.approx((route.home.lon, route.home.lat, 40))
    assert sorted(name[3:] for name in shapes.index if name[0].isdigit()) == ["Café Müller", "St Anne"]
    assert b"relativeToGround" in (tmp_path / "a.kml").read_bytes()


def pixels_of(sheet, *colours):
    pixels = matplotlib.image.imread(io.BytesIO(export.render(sheet, ".png")))[..., :3]
    return [np.isclose(pixels, to_rgb(COLOURS[colour]), atol=0.004).all(axis=2) for colour in colours]


def test_the_picture_has_the_sea_on_the_right_hand_of_the_coastline(site):
    masks = pixels_of(sheet_for(site, 'F("church" & F "court")'), "route", "water")
    route, sea = (np.nonzero(mask[:-80])[0] for mask in masks)  # rows from the top, above the key
    assert min(len(route), len(sea)) > 1_000 and route.max() < np.quantile(sea, 0.01)


def test_a_bay_whose_coast_stops_short_of_the_edge_is_still_sea():
    helsinki = load_map()
    sea = shapely.union_all(layers_in(helsinki, helsinki.area.envelope)["sea"])
    assert sea.contains(helsinki.places.get("node/4453943749").geometry)  # Kaisaniemenlahti
    assert sea.area < 0.1 * helsinki.area.area


def test_the_picture_marks_what_is_too_tall_for_a_drone_only(site):
    for vehicle, marked in (("drone", True), ("ground", False)):
        picture = export.render(sheet_for(site, 'F "church"', vehicle=vehicle), ".svg")
        assert (b"Too tall" in picture) == marked


def test_the_picture_shows_the_users_zones(sheet):
    zones = Zones(no_fly=(("the paddock", shapely.box(-100, -100, -50, -50)),))
    assert b"No-go zone" in export.render(replace(sheet, zones=zones), ".svg")
    assert b"No-go zone" not in export.render(sheet, ".svg")


def test_any_text_stays_text(sheet):
    (cafe,) = sheet.places["cafe"]
    odd = replace(
        sheet,
        title=AWKWARD,
        caption=AWKWARD * 99,
        places={**sheet.places, "cafe": (replace(cafe, name=AWKWARD),)},
    )
    assert json.loads(export.render(odd, ".geojson"))["features"][0]["properties"]["name"] == AWKWARD
    for suffix in (".gpx", ".kml"):
        assert ElementTree.fromstring(export.render(odd, suffix)).findtext(".//{*}name") == AWKWARD.replace(
            "\x1b", ""
        )
    assert ElementTree.fromstring(export.render(odd, ".svg")).find(".//{*}b") is None


@pytest.mark.parametrize("suffix", export.SUFFIXES)
def test_a_robot_that_need_not_move_is_exported_the_same_each_time(suffix, site):
    moving = sheet_for(site, 'F "cafe"', vehicle="ground")
    still = replace(moving, route=replace(moving.route, waypoints=moving.route.waypoints[-1:], length_m=0))
    assert export.render(still, suffix) == export.render(still, suffix) != export.render(moving, suffix)


def test_a_failed_export_leaves_no_file(sheet, tmp_path):
    for name, reason in (("a.docx", "Use one of"), ("nowhere/a.gpx", "Cannot write")):
        with pytest.raises(BadInput, match=reason):
            export.save(sheet, tmp_path / name)
    assert list(tmp_path.iterdir()) == []
