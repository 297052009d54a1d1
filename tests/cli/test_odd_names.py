"""Names on a map stay text, and stay whole, in everything that a plan is written as."""

import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from tests.landmarks.scenes import Scene, lon_lat, square
from waysay.cli import app
from waysay.logic import always, eventually, parse, prop

NAMES = [
    'Joe\'s "Best" Diner\\',
    "<b>Tom</b> &amp; [red]Jerry[/blue] ]]>",
    'Fish" & G !"Chips | (U) -> X',
    "=HYPERLINK(A1) $x^$ {0} %s",
    "Half \ud83d Emoji\x1b[2J\nLodge",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scene = Scene()
    for number, name in enumerate(NAMES):
        scene.way(square(100 * number - 200, 80, 10), tourism="attraction", name=name)
    path = tmp_path_factory.mktemp("odd") / "odd.json"
    path.write_bytes(scene.json())
    return str(path)


def run(*words):
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.mark.parametrize("avoided", [2, 4])
def test_odd_names_go_through_every_format(site, avoided, tmp_path):
    # The last name cannot be typed.
    phrases = [*NAMES[:-1], "Half Emoji 2J Lodge"]
    formula = always(~prop(phrases[avoided]))
    for phrase in phrases[:avoided] + phrases[avoided + 1 :]:
        formula &= eventually(prop(phrase))
    start = "{1},{0}".format(*lon_lat(0, -100))
    plan = ["plan", "--ltl", str(formula), "--map", site, "--start", start, "--flat-ground"]
    files = {s: tmp_path / f"a.{s}" for s in ("plan", "waypoints", "geojson", "gpx", "kml", "svg", "png")}
    result = json.loads(run(*plan, "--json", *(f"--output={path}" for path in files.values())))

    assert parse(result["ltl"]) == formula
    assert set(phrases) <= set(parse(result["route"]["checked_ltl"]).propositions)
    assert [result["places"][phrase][0]["name"] for phrase in phrases[:-1]] == NAMES[:-1]
    features = json.loads(files["geojson"].read_bytes())["features"]
    assert set(NAMES[:-1]) <= {feature["properties"]["name"] for feature in features}
    assert json.loads(files["plan"].read_bytes())["geoFence"]["polygons"]
    assert {line.count("\t") for line in files["waypoints"].read_text().splitlines()[1:]} == {11}
    for suffix in ("gpx", "kml", "svg"):
        assert ElementTree.parse(files[suffix]).find(".//{*}b") is None
    for suffix, wanted in (("gpx", set(NAMES[:-1]) - {phrases[avoided]}), ("kml", NAMES[:-1])):
        names = " ".join(name.text for name in ElementTree.parse(files[suffix]).iterfind(".//{*}name"))
        assert all(name in names for name in wanted)
    text = run(*plan)
    assert all(name in text for name in NAMES[:-1]) and "\x1b" not in text


def test_a_place_is_found_and_taught_under_an_odd_name(site, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path))
    assert NAMES[1] in run("map", "find", "Tom Jerry", "--map", site)
    assert "Lodge" in run("map", "find", "lodge \udce9", "--map", site)  # as a Latin-1 terminal sends "é"
    alias = '=1+1 "pad" & <i>[bold]'
    assert alias in run("map", "teach", alias, NAMES[0], "--map", site)
    places = json.loads(run("ground", "--ltl", str(eventually(prop(alias))), "--map", site, "--json"))[
        "places"
    ]
    assert [place["name"] for place in places[alias]] == [alias]
