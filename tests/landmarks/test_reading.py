import bz2
import csv
import gzip
import json

import geopandas
import numpy as np
import osmium
import pytest
import shapely

from tests.landmarks.scenes import Scene, lon_lat, square, village
from waysay.errors import BadInput
from waysay.landmarks import Position, load_map
from waysay.landmarks.map import SAMPLE_MAP


def village_table():
    def degrees(points):
        return [lon_lat(*point) for point in points]

    rows = [
        {"amenity": "cafe", "name": "Café Müller", "geometry": shapely.Point(lon_lat(50, 60))},
        {
            "building": "church",
            "name": "St Anne",
            "height": 31.0,
            "geometry": shapely.Polygon(degrees(square(-100, 100, 10))),
        },
        {
            "building": "yes",
            "geometry": shapely.Polygon(degrees(square(100, -100, 30)), [degrees(square(100, -100, 10))]),
        },
        {
            "highway": "residential",
            "name": "High Street",
            "geometry": shapely.LineString(degrees([(-200, 0), (0, 0)])),
        },
        {
            "highway": "residential",
            "name": "High Street",
            "geometry": shapely.LineString(degrees([(0, 0), (100, 0), (150, 0)])),
        },
        {"highway": "footway", "geometry": shapely.LineString(degrees([(0, 0), (0, 80)]))},
        {"barrier": "gate", "geometry": shapely.Point(lon_lat(100, 0))},
    ]
    return geopandas.GeoDataFrame(rows, crs="EPSG:4326")


def overpass_with_inline_geometry():
    scene = village()
    points = {node["id"]: {"lat": node["lat"], "lon": node["lon"]} for node in scene.nodes.values()}
    for way in scene.ways:
        way["geometry"] = [points[ref] for ref in way["nodes"]]
    for member in scene.relations[0]["members"]:
        member["geometry"] = scene.ways[member["ref"] - 1]["geometry"]
    return json.dumps({"elements": [element for element in scene.elements if element["tags"]]}).encode()


FORMS = {
    "a.osm.pbf": lambda path: village().save(path),
    "a.osm": lambda path: village().save(path),
    "map": lambda path: village().save(path),
    "unsorted.osm": lambda path: village().save(path, backwards=True),
    "no-bounds.osm": lambda path: village().save(path, bounds=False),
    "utf-16.osm": lambda path: path.write_bytes(village().xml().decode().encode("utf-16")),
    "a.osm.gz": lambda path: path.write_bytes(gzip.compress(village().xml())),
    "a.osm.bz2": lambda path: path.write_bytes(bz2.compress(village().xml())),
    "overpass.json": lambda path: path.write_bytes(village().json()),
    "out-geom.json": lambda path: path.write_bytes(overpass_with_inline_geometry()),
    "a.geojson": lambda path: path.write_text(village_table().to_json(), encoding="utf-8-sig"),
    "utm.geojson": lambda path: village_table().to_crs(32632).to_file(path),
    "a.gpkg": lambda path: village_table().to_file(path),
    "utm.gpkg": lambda path: village_table().to_crs(32632).rename(columns={"name": "NAME"}).to_file(path),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_village(name, tmp_path):
    FORMS[name](tmp_path / name)
    city = load_map(tmp_path / name)
    named = {place.name: place for place in city.places if place.name}
    assert set(named) == {"Café Müller", "St Anne", "High Street"}
    assert named["St Anne"].tags["height"] == "31"
    assert named["High Street"].geometry.length == pytest.approx(350, abs=0.1)
    cafe = city.projection.to_degrees(named["Café Müller"].geometry)
    assert (cafe.x, cafe.y) == pytest.approx(lon_lat(50, 60), abs=1e-7)
    (court,) = [each for each in city.features if each.tags.get("building") == "yes"]
    assert court.geometry.area == pytest.approx(60**2 - 20**2, abs=3)
    assert len(set.intersection(*(set(way.node_ids) for way in city.ways))) == 1
    ((gate, tags),) = city.barriers.items()
    assert tags == {"barrier": "gate"} and sum(gate in way.node_ids for way in city.ways) == 1
    assert all(city.area.contains(place.geometry) for place in city.places)


def test_a_street_is_the_kind_that_most_of_it_is_and_its_bridge_can_still_be_found(tmp_path):
    scene = Scene()
    for x in (-200, -100, 0):
        scene.way([(x, 0), (x + 100, 0)], highway="residential", name="Mill Lane")
    scene.way([(100, 0), (250, 0)], highway="footway", bridge="yes", name="Mill Lane")
    street, bridge = load_map(scene.save(tmp_path / "lane.osm")).places
    assert street.tags == {"highway": "residential", "name": "Mill Lane"}
    assert (bridge.name, bridge.tags) == ("", {"highway": "footway", "bridge": "yes"})
    assert (street.geometry.length, bridge.geometry.length) == pytest.approx((450, 150), abs=0.1)


def test_a_josm_save_keeps_new_objects_and_drops_deleted_ones(tmp_path):
    scene = Scene()
    scene.way(square(0, 0, 10), building="yes", name="New")
    scene.way(square(50, 0, 10), building="yes", name="Demolished")
    scene.ways[1]["action"] = "delete"
    for element in scene.elements:
        element["id"] *= -1
        element["nodes"] = [-ref for ref in element.get("nodes", ())]
    (place,) = load_map(scene.save(tmp_path / "edit.osm")).places
    assert (place.id, place.name, round(place.geometry.area)) == ("way/-1", "New", 400)


def test_a_repeat_without_tags_does_not_erase_them(tmp_path):
    scene = village()
    skeleton = [{key: value for key, value in each.items() if key != "tags"} for each in scene.elements]
    (tmp_path / "a.json").write_text(json.dumps({"elements": scene.elements + skeleton}))
    assert len(load_map(tmp_path / "a.json").features) == 7


def test_a_road_is_not_joined_across_missing_nodes(tmp_path):
    scene = Scene()
    scene.way([(0, 0), (200, 0), (400, 50), (200, 100), (0, 100)], highway="path")
    city = load_map(scene.clip().save(tmp_path / "a.osm"))
    assert [way.node_ids.tolist() for way in city.ways] == [[1, 2], [4, 5]]


def test_a_closed_road_is_a_line_and_a_fenced_park_is_an_area(tmp_path):
    scene = Scene()
    scene.way(square(0, 0, 20), highway="primary", junction="roundabout")
    scene.way(square(100, 0, 20), barrier="fence", leisure="park")
    city = load_map(scene.save(tmp_path / "a.osm"))
    assert [city.places.get(f"way/{n}").geometry.geom_type for n in (1, 2)] == ["LineString", "Polygon"]


def test_gdal_tables_give_their_packed_tags_and_osm_ids(tmp_path):
    row = {
        "osm_way_id": "7",
        "other_tags": r'"building"=>"yes","name"=>"The \"Ark\""',
        "geometry": shapely.box(11, 48, 11.001, 48.001),
    }
    geopandas.GeoDataFrame([row], crs=4326).to_file(tmp_path / "a.gpkg")
    (place,) = load_map(tmp_path / "a.gpkg").places
    assert (place.id, place.tags) == ("way/7", {"building": "yes", "name": 'The "Ark"'})


def test_a_list_of_landmarks_has_places_but_no_coordinates(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"Go Fish": {"shop": "seafood"}, "elements": {}}))
    city = load_map(tmp_path / "a.json")
    assert [(place.name, place.geometry) for place in city.places] == [("Go Fish", None), ("elements", None)]
    assert city.landmarks.name.tolist() == ["Go Fish", "elements"]
    with pytest.raises(BadInput, match="no coordinates"):
        _ = city.area


def test_the_sample_keeps_its_cut_parks_and_names_no_contributor():
    city = load_map()
    parks = [place for place in city.places if place.tags.get("leisure") == "park"]
    assert sum(park.id.startswith("way/") for park in parks) == 16
    assert shapely.is_valid(city.features.geometries).all()
    assert not any(item.uid or item.user or item.changeset for item in osmium.FileProcessor(SAMPLE_MAP))
    assert city.landmarks.loc["way/28328802"].geometry.contains(shapely.Point(24.9475, 60.1675))


def test_whole_areas_match_those_that_libosmium_assembles():
    city, factory, compared = load_map(), osmium.geom.WKBFactory(), 0
    features = {feature.id: feature for feature in city.features}
    for area in osmium.FileProcessor(SAMPLE_MAP).with_areas():
        if area.is_area() and ("building" in area.tags or "leisure" in area.tags) and area.num_rings()[0]:
            expected = city.projection.to_metres(shapely.from_wkb(factory.create_multipolygon(area)))
            ours = features[f"{'way' if area.from_way() else 'relation'}/{area.orig_id()}"].geometry
            assert ours.symmetric_difference(expected).area < 0.01 * expected.area
            compared += 1
    assert compared > 400


def test_tags_survive_every_character_that_opl_escapes(tmp_path):
    scene, name = Scene(), "50% a=b, @c\n%20% 東京 🚁"
    scene.node(0, 0, **{"name": name, "odd key=,": ""})
    assert load_map(scene.save(tmp_path / "a.osm.pbf")).features[0].tags == {"name": name, "odd key=,": ""}


def pbf_blocks_up_to(count):
    """Cut the sample between two blocks, which leaves a valid file."""
    content = SAMPLE_MAP.read_bytes()
    starts = [at - 6 for at in range(len(content)) if content.startswith(b"OSMData", at)]
    return content[: starts[count]]


BAD_FILES = {
    "empty": (lambda: b"", "is empty"),
    "cut pbf": (lambda: SAMPLE_MAP.read_bytes()[:300_000], "cut short"),
    "pbf cut between blocks": (lambda: pbf_blocks_up_to(2), "cut short"),
    "cut xml": (lambda: village().xml()[:-200], "cut short"),
    "cut gzip": (lambda: gzip.compress(village().xml())[:-30], "cut short"),
    "cut bzip2": (lambda: bz2.compress(village().xml())[:-30], "cut short"),
    "cut json": (lambda: village().json()[:-200], "cut short"),
    "cut geopackage": (lambda: b"SQLite format 3\0" + bytes(200), "cut short"),
    "web page": (lambda: b"<html><body>Too many requests</body></html>", "<html>"),
    "noise": (lambda: np.random.default_rng(0).bytes(999), "it is not OSM"),
    "no objects": (lambda: b"<osm/>", "no nodes"),
    "other json": (lambda: b'{"a": 1}', "not Overpass JSON"),
    "deep json": (lambda: b'{"a":' * 100_000, "nested"),
    "deep xml": (lambda: b"<osm>" + b"<a>" * 100, "nested"),
    "entities": (lambda: b'<!DOCTYPE osm [<!ENTITY a "b">]><osm/>', "entities"),
    "no latitude": (lambda: b'<osm><node id="1" lon="1"/></osm>', "line 1 lacks the attribute 'lat'"),
    "overpass timed out": (
        lambda: village().xml().replace(b"</osm>", b"<remark>runtime error: timed out</remark></osm>"),
        "did not finish",
    ),
    "ways without nodes": (
        lambda: json.dumps({"elements": [e for e in village().elements if e["tags"]]}).encode(),
        "lack their nodes",
    ),
    "metres as degrees": (
        lambda: village_table().to_crs(32632).set_crs(4326, allow_override=True).to_json().encode(),
        "not longitude and latitude",
    ),
    "untagged polygons": (lambda: village_table()[["geometry"]].to_json().encode(), "building=yes"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_gets_one_line_that_says_why(case, tmp_path):
    content, reason = BAD_FILES[case]
    (tmp_path / "map").write_bytes(content())
    with pytest.raises(BadInput, match=reason) as caught:
        load_map(tmp_path / "map")
    assert "\n" not in str(caught.value)


def test_a_missing_map_and_a_folder_are_refused(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        load_map(tmp_path / "nowhere.osm")
    with pytest.raises(BadInput, match="not a file"):
        load_map(tmp_path)


def test_a_map_past_the_limits_is_told_how_to_crop(tmp_path):
    with (tmp_path / "country.osm.pbf").open("wb") as file:
        file.truncate(41_000_000)
    wide = Scene(half_m=60_000)
    wide.node(0, 0, amenity="cafe")
    for path in (tmp_path / "country.osm.pbf", wide.save(tmp_path / "wide.osm")):
        with pytest.raises(BadInput, match="osmium extract"):
            load_map(path)


def test_real_files_keep_their_buildings_and_hold_their_start(shared):
    with (shared / "maps" / "index.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if int(row["buildings"]) < 1_500]
    assert len(rows) > 20
    for row in rows:
        city = load_map(shared / "maps" / row["file"])
        assert sum("building" in each.tags for each in city.features) >= int(row["buildings"]), row["file"]
        assert shapely.is_valid(city.features.geometries).all(), row["file"]
        if start := Position.parse(row["start"]):
            assert shapely.contains_xy(city.area, *city.projection.to_xy(start)), row["file"]


@pytest.mark.parametrize("name", ["a.osm", "a.osm.pbf", "overpass.json", "a.geojson"])
def test_a_mangled_file_gives_a_valid_map_or_a_refusal(name, tmp_path):
    random, path = np.random.default_rng(4), tmp_path / name
    FORMS[name](path)
    original, refused = path.read_bytes(), 0
    for _ in range(60):
        content = bytearray(original)
        for at in random.integers(len(content), size=2):
            content[at] = random.choice(list(b"0123456789-e"))
        path.write_bytes(content)
        try:
            assert shapely.is_valid(load_map(path).features.geometries).all()
        except BadInput:
            refused += 1
    assert refused
