import json

import pytest
import shapely

from scripts.planning.scenes import Scene, position
from waysay.errors import BadInput, Impossible
from waysay.planner import read_zones

NO_FLY, SITE = shapely.box(80, -30, 120, 60), shapely.box(-50, -20, 250, 200)


def corners(box):
    return [[position(*xy).lon, position(*xy).lat] for xy in box.exterior.coords]


def geojson(*zones):
    features = [{"type": "Feature", "properties": tags, "geometry": shape} for tags, shape in zones]
    return json.dumps({"type": "FeatureCollection", "features": features})


def polygon(ring):
    return {"type": "Polygon", "coordinates": [ring]}


def kml(**zones):
    placemarks = "".join(
        f"<Placemark><name>{name}</name><Polygon><outerBoundaryIs><LinearRing><coordinates>"
        f"{' '.join(f'{lon},{lat},0' for lon, lat in corners(box))}"
        "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
        for name, box in zones.items()
    )
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{placemarks}</Document></kml>'


FENCE = [
    {"inclusion": box is SITE, "polygon": [corner[::-1] for corner in corners(box)[:-1]]}
    for box in (NO_FLY, SITE)
]
FILES = {
    "zones.geojson": geojson(
        (None, polygon(corners(NO_FLY))), ({"name": "Boundary"}, polygon(corners(SITE)))
    ),
    "zones.kml": kml(stage=NO_FLY, site=SITE),
    "zones.plan": json.dumps({"geoFence": {"polygons": FENCE, "circles": []}}),
}


@pytest.fixture
def city(load):
    return load(Scene().shop("a", 200, 0).shop("in", 100, 15).shop("out", 200, -200))


@pytest.mark.parametrize("name", FILES)
def test_a_route_keeps_out_of_zones_and_inside_the_site(plan, city, tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    zones = read_zones([tmp_path / name], city)
    flown = plan(city, "F a", zones=zones)
    assert flown.line.distance(NO_FLY) >= 2.95 and SITE.contains(flown.line)
    with pytest.raises(Impossible, match="inside the no-fly zone"):
        plan(city, 'F "in"', zones=zones)
    with pytest.raises(Impossible, match="outside the site's boundary"):
        plan(city, "F out", zones=zones)


def test_a_circle_is_a_point_with_a_radius(plan, city, tmp_path):
    centre = position(100, 0)
    (tmp_path / "z.geojson").write_text(
        geojson(({"radius": 40}, {"type": "Point", "coordinates": [centre.lon, centre.lat]}))
    )
    flown = plan(city, "F a", zones=read_zones([tmp_path / "z.geojson"], city))
    assert 43 <= flown.line.distance(shapely.Point(100, 0)) < 44.5


def test_the_long_edge_of_a_zone_keeps_to_its_parallel(city, tmp_path):
    lat = position(0, 100).lat
    ring = [[7.5, lat], [8.5, lat], [8.5, 48], [7.5, 48], [7.5, lat]]
    (tmp_path / "z.geojson").write_text(geojson(({}, polygon(ring))))
    ((_, zone),) = read_zones([tmp_path / "z.geojson"], city).no_fly
    assert zone.distance(shapely.Point(0, 0)) == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("z.geojson", FILES["zones.geojson"][:90], "not valid geojson"),
        ("z.geojson", "[" * 100_000, "not valid geojson"),
        ("z.geojson", geojson(), "no zones"),
        ("z.geojson", geojson(({}, None)), "not valid geojson"),
        ("z.geojson", geojson(({}, {"type": "Point", "coordinates": [8, 47]})), "no area"),
        ("z.geojson", geojson(({}, polygon([c[::-1] for c in corners(NO_FLY)]))), "wrong way round"),
        ("z.geojson", geojson(({}, polygon([[5e5, 5e6], [6e5, 5e6], [6e5, 6e6]]))), "not in degrees"),
        ("z.kml", "<kml><Placemark><Point/></Placemark></kml>", "not a polygon"),
        ("z.kml", kml(a=NO_FLY).replace("</Polygon>", "</Polygon><LineString/>"), "not a polygon"),
        ("z.kml", '<?xml version="1.0" encoding="ansi"?><kml/>', "not valid kml"),
        ("z.plan", "{}", "lacks the field 'geoFence'"),
        ("z.shp", "", "read from .geojson"),
    ],
    ids=lambda value: value[:20],
)
def test_a_zone_that_cannot_be_read_is_never_skipped(city, tmp_path, name, text, reason):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=reason):
        read_zones([tmp_path / name], city)
