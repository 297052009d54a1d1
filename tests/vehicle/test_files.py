"""Mission files and transfers, judged by MAVSDK and pymavlink."""

import json
import math
from contextlib import contextmanager
from dataclasses import replace

import pytest
from pymavlink import mavwp
from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.vehicle.rig import DRONE, PAD, ROVER, Formulas
from tests.vehicle.test_transfer import heartbeat, packets, repeating
from waysay.errors import BadInput
from waysay.logic import parse
from waysay.planner import plan_route
from waysay.vehicle.mavlink.link import Link
from waysay.vehicle.mavlink.ports import UdpPort, open_port
from waysay.vehicle.mavlink.telemetry import Telemetry
from waysay.vehicle.mavlink.transfer import Store, download, item_fields, item_from, upload
from waysay.vehicle.missions import files
from waysay.vehicle.missions.fence import exclusion_fence
from waysay.vehicle.missions.items import Command, Frame
from waysay.vehicle.missions.itinerary import mission_items

PATROL = 'F "school" & G F "bank" & G F "cafe" & G !"park"'


def planned(city, formula, profile=DRONE, **modifiers):
    return plan_route(Formulas(city, **modifiers).task(parse(formula)), city, start=PAD, profile=profile)


@pytest.fixture(scope="module")
def patrol(city):
    return planned(city, PATROL, wait_s={"school": 2.7})


@contextmanager
def mavsdk_on_loopback(component):
    """Yield MAVSDK as one kind of component, and the address at which it listens."""
    mavsdk = pytest.importorskip("mavsdk")
    free = UdpPort(("127.0.0.1", 0), listen=True)
    address = f"127.0.0.1:{free.number}"
    free.close()
    peer = mavsdk.Mavsdk(mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType[component]))
    peer.add_any_connection(f"udpin://{address}")
    try:
        yield peer, f"udpout:{address}"
    finally:
        peer.destroy()


@pytest.fixture(scope="module")
def importer():
    with mavsdk_on_loopback("GROUND_STATION") as (peer, url):
        from mavsdk.plugins.mission_raw import MissionRaw

        port = open_port(url)
        with repeating(port.write, packets(1, 1, heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4))):
            yield MissionRaw(peer.first_autopilot(10))
        port.close()


def assert_same(theirs, ours):
    assert [(item.command, item.frame) for item in theirs] == [(item.command, item.frame) for item in ours]
    for their, our in zip(theirs, ours, strict=True):
        assert (their.x, their.y) == pytest.approx((our.lat * 1e7, our.lon * 1e7), abs=1.01)
        assert their.z == pytest.approx(our.alt_m)
        if our.command != Command.JUMP:
            assert (their.param1, their.param2, their.param4) == pytest.approx(
                (*our.params[:2], our.params[3]), nan_ok=True
            )


def test_items_are_a_take_off_a_speed_the_waypoints_a_jump_and_a_landing(patrol):
    items = mission_items(patrol, DRONE)
    assert [item.command for item in (*items[:2], items[-1])] == [
        Command.TAKEOFF,
        Command.CHANGE_SPEED,
        Command.LAND,
    ]
    assert (items[0].lat, items[0].lon, items[0].alt_m) == pytest.approx((PAD.lat, PAD.lon, 12))
    assert 3 in [item.params[0] for item in items if item.command == Command.WAYPOINT]
    (at,) = [seq for seq, item in enumerate(items) if item.command == Command.JUMP]
    target, repeats = items[at].params[:2]
    assert items[target - 1].position == items[at - 1].position and repeats == patrol.laps - 1 > 0
    assert items[target].command == Command.WAYPOINT
    for item in items:
        assert item.frame == (Frame.ABOVE_HOME if item.moves else Frame.MISSION)
        assert [math.isnan(value) for value in item.params] == [False, False, False, item.moves]


def test_a_rover_neither_takes_off_nor_lands_and_needs_no_flat_ground(city, tmp_path):
    files.save(planned(city, 'F "bank"', ROVER), tmp_path / "rover.plan", city, ROVER)
    mission = json.loads((tmp_path / "rover.plan").read_text())["mission"]
    assert mission["vehicleType"] == mav.MAV_TYPE_GROUND_ROVER
    assert {item["command"] for item in mission["items"]} == {Command.CHANGE_SPEED, Command.WAYPOINT}


def test_a_patrol_that_ends_in_its_jump_is_written(city, tmp_path):
    files.save(planned(city, 'G F "bank" & G F "cafe"', ROVER), tmp_path / "rover.plan", city, ROVER)
    mission = json.loads((tmp_path / "rover.plan").read_text())["mission"]
    assert mission["items"][-1]["command"] == Command.JUMP and mission["globalPlanAltitudeMode"] == 1


def test_a_waypoint_level_with_home_is_not_one_that_arducopter_takes_for_having_no_height(patrol):
    in_a_valley = replace(patrol, waypoints=tuple(replace(w, altitude_m=0.004) for w in patrol.waypoints))
    heights_m = [item.alt_m for item in mission_items(in_a_valley, DRONE) if item.command == Command.WAYPOINT]
    assert all(0.01 < height_m < 0.1 for height_m in heights_m)


def test_a_saved_mission_keeps_the_numbers_that_are_not_coordinates():
    # ArduPilot gives every command in frame 0. The fifth parameter of this one says to take a picture.
    shoot = mav.MAVLink_mission_item_int_message(0, 0, 1, 0, 203, 0, 1, 0, 0, 0, 0, 1, 0, 0)
    assert float(files.waypoints_text([item_from(shoot)]).split("\t")[8]) == 1
    assert item_fields(item_from(shoot))["x"] == 1


def test_mavsdk_imports_a_plan(importer, patrol, city, tmp_path):
    files.save(patrol, tmp_path / "route.plan", city, DRONE, flat_ground=True)
    imported = importer.import_qgroundcontrol_mission(str(tmp_path / "route.plan"))
    ours = mission_items(patrol, DRONE)
    assert_same(imported.mission_items, ours)
    assert_same(imported.geofence_items, exclusion_fence(patrol, city.projection).items)
    written = json.loads((tmp_path / "route.plan").read_text())["mission"]["items"]
    (at,) = [seq for seq, item in enumerate(ours) if item.command == Command.JUMP]
    assert written[at]["params"][0] == written[ours[at].params[0]]["doJumpId"]
    # MAVSDK does not translate that number, and must still come to the lap's first waypoint next.
    theirs = imported.mission_items
    first = theirs[int(theirs[at].param1)]
    assert first.x / 1e7 == pytest.approx(patrol.waypoints[patrol.loop_from + 1].lat, abs=2e-7)
    assert first.y / 1e7 == pytest.approx(patrol.waypoints[patrol.loop_from + 1].lon, abs=2e-7)


def test_mavsdk_and_pymavlink_import_waypoints(importer, patrol, city, tmp_path):
    path = tmp_path / "route.waypoints"
    files.save(patrol, path, city, DRONE, flat_ground=True)
    ours = mission_items(patrol, DRONE)
    home, *theirs = importer.import_mission_planner_mission(str(path)).mission_items
    assert (home.x / 1e7, home.y / 1e7) == pytest.approx((PAD.lat, PAD.lon))
    assert_same(theirs, ours)
    loader = mavwp.MAVWPLoader()
    assert loader.load(str(path)) == len(ours) + 1
    (at,) = [seq for seq, item in enumerate(ours) if item.command == Command.JUMP]
    assert loader.wp(at + 1).param1 == ours[at].params[0] + 1


def test_a_mission_and_a_fence_go_up_to_mavsdk_and_come_back(patrol, city):
    mission, fence = mission_items(patrol, DRONE), exclusion_fence(patrol, city.projection).items
    with mavsdk_on_loopback("AUTOPILOT") as (peer, url), Link(url) as link:
        from mavsdk.plugins.mission_raw_server import MissionRawServer

        server, arrived = MissionRawServer(peer.server_component()), []
        server.subscribe_incoming_mission(lambda *result: arrived.append(result[1]))
        assert Telemetry(link).wait(lambda: link.target, 10)
        upload(link, Store.FENCE, fence)
        upload(link, Store.MISSION, mission)
        assert len(download(link, Store.FENCE)) == len(fence) >= 4
        assert_same(arrived[-1].mission_items, mission)


@pytest.mark.parametrize("name", ["route.plan", "route.waypoints"])
def test_a_drones_file_needs_terrain_or_the_users_word(name, patrol, city, tmp_path):
    with pytest.raises(BadInput, match="--flat-ground"):
        files.save(patrol, tmp_path / name, city, DRONE)
    assert not list(tmp_path.iterdir())
    files.save(replace(patrol, follows_terrain=True), tmp_path / name, city, DRONE)
    assert (tmp_path / name).exists()


def test_with_no_word_on_the_ground_heights_are_left_to_the_autopilots_terrain(patrol, city, tmp_path):
    with pytest.warns(UserWarning, match="flat_ground=True"):
        files.save(patrol, tmp_path / "route.plan", city, DRONE, flat_ground=None)
    items = json.loads((tmp_path / "route.plan").read_text())["mission"]["items"]
    assert {item["frame"] for item in items} == {mav.MAV_FRAME_GLOBAL_TERRAIN_ALT, mav.MAV_FRAME_MISSION}


def test_a_plan_has_the_fields_of_one_that_qgroundcontrol_saved(shared, patrol, city, tmp_path):
    files.save(patrol, tmp_path / "route.plan", city, DRONE, flat_ground=True)
    ours, theirs = (
        json.loads(path.read_text()) for path in (tmp_path / "route.plan", shared / "missions/simple.plan")
    )
    for part in (lambda plan: plan, lambda plan: plan["mission"], lambda plan: plan["mission"]["items"][0]):
        assert part(ours).keys() == part(theirs).keys()
    assert ours["rallyPoints"] == theirs["rallyPoints"]
