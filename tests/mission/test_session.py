import pytest
import shapely

import waysay
from waysay.landmarks import taught
from waysay.logic import parse
from waysay.nl2ltl import Reading


@pytest.fixture(scope="module")
def city():
    return waysay.load_map()


def track(plan):
    return shapely.LineString([(waypoint.x, waypoint.y) for waypoint in plan.route.waypoints])


def test_the_python_example_of_the_contract(shared, tmp_path):
    city = waysay.load_map(shared / "maps" / "providence_brown.osm.pbf")
    plan = waysay.plan("go to the bookstore, avoiding Faunce House", city, start=(41.8292, -71.4008))
    with pytest.warns(UserWarning, match="flat_ground"):
        plan.save(tmp_path / "mission.plan")
    assert plan.to_geodataframe().crs == city.landmarks.crs
    assert plan._repr_png_().startswith(b"\x89PNG")
    assert track(plan).distance(plan.places["bookstore"][0].geometry) < 15
    assert track(plan).distance(plan.places["Faunce House"][0].geometry) > 10


def test_modifiers_reach_the_route(city):
    plan = waysay.plan("fly to the cathedral at 60 metres and wait there for 30 seconds", city, altitude_m=45)
    assert {waypoint.height_m for waypoint in plan.route.waypoints} == {60}
    assert max(waypoint.wait_s for waypoint in plan.route.waypoints) == 30


def test_every_pharmacy_is_a_visit_to_each(city):
    pharmacies = [place for place in city.places if place.tags.get("amenity") == "pharmacy"]
    plan = waysay.plan(parse('F "every pharmacy"'), city, altitude_m=110)
    assert len(plan.formula.clauses) == len(pharmacies) > 2
    assert all(track(plan).distance(place.geometry) < 15 for place in pharmacies)


def test_another_cafe_is_not_the_first(city):
    places = waysay.ground("go to a cafe, then another cafe", city).places
    assert len(places["another cafe"]) > 5
    assert not set(places["cafe"]) & set(places["another cafe"])


def test_two_names_for_one_place_become_one_proposition_with_the_larger_distance(city):
    formula = parse('G !"Helsinki Cathedral" & G !"Helsingin tuomiokirkko"')
    reading = Reading(formula, keep_away_m={"Helsinki Cathedral": 80, "Helsingin tuomiokirkko": 30})
    grounded = waysay.Session(city).ground(reading).reading
    assert (grounded.formula, grounded.keep_away_m) == (formula.clauses[0], {"Helsinki Cathedral": 80})


def test_a_standing_rule_binds_until_it_is_withdrawn(city):
    session = waysay.Session(city)
    session.add_rule("never fly over Helsinki Cathedral")
    with pytest.raises(waysay.Impossible):
        session.plan("go to Helsingin tuomiokirkko")
    session.rules.clear()
    assert session.plan("go to Helsingin tuomiokirkko").route.length_m > 100


def test_the_stricter_of_a_rules_ceiling_and_a_commands_holds(city):
    session = waysay.Session(city)
    session.add_rule("stay below 35 m")
    for command, height_m in (
        ("go to a cafe, staying below 60 m", 35),
        ("go to a cafe, staying below 30 m", 30),
    ):
        assert {waypoint.height_m for waypoint in session.plan(command).route.waypoints} == {height_m}
    with pytest.raises(waysay.Impossible, match="35 m"):
        session.plan("fly to a cafe at 50 metres")


def test_a_speed_limit_slows_the_vehicle_and_never_speeds_it_up(city):
    session = waysay.Session(city)
    for limit_mps, speed_mps in ((5, 5), (13, 8)):
        grounding = session.ground(Reading(parse("F cafe"), limit_mps=limit_mps))
        assert session.plan(grounding).route.speed_mps == speed_mps


def test_a_plan_reads_its_rules_back(city):
    plan = waysay.plan("go to a cafe", city, rules=["never fly over a park"])
    assert "Standing rule: Never enter" in plan.readback == plan.to_json()["readback"]
    assert 'G !"park"' in str(plan.route.checked)


def test_a_drone_takes_off_from_a_taught_pad_and_lands_on_another(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path))
    pads = {"pad one": (24.94430, 60.17163), "pad two": (24.95225, 60.16915)}
    for name, lon_lat in pads.items():
        taught.teach(name, shapely.Point(lon_lat))
    route = waysay.plan(parse('F "pad two"'), start="pad one", finish="land").route
    for waypoint, lon_lat in zip((route.waypoints[0], route.waypoints[-1]), pads.values(), strict=True):
        assert (waypoint.lon, waypoint.lat) == pytest.approx(lon_lat, abs=1e-7)
    notes = waysay.plan(parse('F "Helsinki Cathedral"'), finish="land").route.notes
    assert any(note.startswith("It lands") for note in notes)


def test_a_start_can_be_a_place_but_not_a_kind(city):
    plan = waysay.plan("go to a pharmacy", city, start="Helsinki Cathedral")
    (cathedral,) = waysay.ground(parse('F "Helsinki Cathedral"'), city).places["Helsinki Cathedral"]
    assert cathedral.geometry.distance(shapely.Point(track(plan).coords[0])) < 100
    with pytest.raises(waysay.Ambiguous):
        waysay.plan("go to a pharmacy", city, start="cafe")


def test_the_hotel_is_the_one_just_named_unless_it_is_to_be_avoided(city):
    said = "go to Hotel Kämp, and once you have been to the hotel, avoid the parks"
    assert [*waysay.ground(said, city).places] == ["Hotel Kämp", "parks"]
    assert len(waysay.ground("go to Hotel Kämp, avoiding the hotel", city).places["hotel"]) > 1


def test_a_search_is_not_planned_as_a_route(city):
    with pytest.raises(waysay.NotUnderstood, match="waysay find"):
        waysay.plan("find the red car near the cathedral", city)
