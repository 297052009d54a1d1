import json
import math

import pytest
import shapely

import waysay
from waysay.logic import TRUE, parse
from waysay.mission.searches import begin, hidden_objects, rehearse
from waysay.nl2ltl import Reading, Sought
from waysay.search import Detection

CAR = waysay.Position(60.17014, 24.95137)
NEAR_CATHEDRAL = Reading(TRUE, sought=(Sought("red car", near=("the cathedral",)),))


@pytest.fixture(scope="module")
def city():
    return waysay.load_map()


@pytest.fixture(scope="module")
def session(city):
    return waysay.Session(city)


def test_a_seed_repeats_a_search(session):
    first, again, other = (
        rehearse(*begin(session, NEAR_CATHEDRAL, seed=seed), [("red car", CAR)], seed).to_json()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first["status"] == "ok" and first["complete"] and first["elapsed_s"] > 60
    assert first["finds"][0]["position"] == pytest.approx([CAR.lon, CAR.lat], abs=1e-4)


def test_a_find_is_saved_with_its_picture_and_taught_as_a_place(city, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path))

    def look(pose):
        gap_m = math.dist(*map(city.projection.to_xy, (pose.position, CAR)))
        return [Detection("red car", CAR, 0.95 - gap_m / 500, b"picture")] if gap_m < 60 else []

    findings = waysay.find(NEAR_CATHEDRAL, city, look=look)
    findings.save(tmp_path / "out.geojson")
    features = {
        f["properties"]["kind"]: f for f in json.loads((tmp_path / "out.geojson").read_text())["features"]
    }
    car = shapely.geometry.shape(features["find"])
    assert (tmp_path / features["find"]["properties"]["picture"]).read_bytes() == b"picture"
    assert shapely.geometry.shape(features["seen"]).contains(car)
    assert not shapely.geometry.shape(features["unseen"]).contains(car) and "track" in features
    assert findings.teach("my car") == ["my car"]
    [taught] = waysay.load_map().taught
    assert taught.geometry.distance(shapely.Point(city.projection.to_xy(CAR))) < 0.1


def test_standing_rules_bind_a_search(city):
    session = waysay.Session(city)
    session.rules.append(session.ground(parse('G !"the cathedral"')))
    findings = rehearse(*begin(session, NEAR_CATHEDRAL, time_limit_s=200), [], 0)
    track = city.projection.to_metres(shapely.LineString([point[:2] for point in findings.track]))
    assert 12 < track.distance(findings.grounding.places["the cathedral"][0].geometry) < 60
    assert findings.summary()[0] == "Did not find “red car”." and not findings.complete


def test_finding_one_of_two_that_are_asked_for_in_the_same_words_is_said_to_fall_short(session):
    twice = Reading(TRUE, sought=(*NEAR_CATHEDRAL.sought, Sought("red car", near=("start",))))
    findings = rehearse(*begin(session, twice, time_limit_s=300), [("red car", CAR)], 0)
    assert "Found only 1 of 2 “red car”." in findings.summary()


def test_a_hint_may_be_the_start_or_every_place_of_a_kind(session):
    reading = Reading(TRUE, sought=(Sought("dog", near=("start",), inside=("every park",)),))
    [target] = begin(session, reading)[1].targets
    assert list(target.near) == ["start"] and len(target.inside["every park"]) > 1


def test_what_is_hidden_answers_to_any_phrase_that_it_fits(session):
    _, search = begin(session, Reading(TRUE, sought=(Sought("the cars", 2), Sought("blue bike"))))
    hidden = hidden_objects(search, [("Red car", CAR), ("red bike", CAR)], 0)
    assert [phrase for phrase, _ in hidden] == ["the cars", "red bike"]
    with pytest.raises(waysay.BadInput, match="off the map"):
        hidden_objects(search, [("red car", (CAR.lon, CAR.lat))], 0)


def test_a_command_with_nothing_to_look_for_is_refused(session):
    with pytest.raises(waysay.NotUnderstood, match="nothing to look for"):
        begin(session, Reading(parse('F "the cathedral"')))


def test_a_hidden_thing_answers_to_my_and_to_lost(session):
    _, search = begin(session, Reading(TRUE, sought=(Sought("my lost backpack"),)))
    assert hidden_objects(search, [("backpack", CAR)], 0) == [("my lost backpack", CAR)]
