"""Whatever goes wrong, no partial mission is started, nothing hangs, and the operator is told."""

from dataclasses import replace

import pytest
import shapely
from pymavlink import mavwp
from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.vehicle.rig import QUICK, at, simulated
from tests.vehicle.test_flight import COPTERS, TO_THE_BANK, park
from tests.vehicle.test_transfer import heartbeat, packets, repeating, waypoints
from waysay.errors import Impossible, VehicleFault
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.flying.orders import Declined
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, ARDUROVER, PX4_COPTER, Mode
from waysay.vehicle.mavlink.ports import open_port
from waysay.vehicle.mavlink.transfer import Store
from waysay.vehicle.missions.fence import shapes_of
from waysay.vehicle.missions.items import Command, Frame, Item

HASTY = replace(QUICK, answer_s=0.5, silence_s=0.45, contact_s=0.6)


def is_a(kind, **fields):
    return lambda m: m.get_type() == kind and all(getattr(m, name) == value for name, value in fields.items())


def polygon(command, *corners):
    return [Item(command, Frame.GLOBAL, (len(corners), 0, 0, 0), at(*c).lat, at(*c).lon) for c in corners]


def with_old_mission(sim):
    sim.craft.stores.items[Store.MISSION] = [replace(item, params=(0, 0, 0, 0)) for item in waypoints(30, 20)]


def stored_mission(sim):
    return [round(item.lat, 7) for item in sim.craft.stores.items[Store.MISSION][1:]]


OLD_MISSION = [round(item.lat, 7) for item in waypoints(30)[1:]]
STEPS = {
    "reading parameters": is_a("PARAM_REQUEST_READ"),
    "saving the old mission": is_a("MISSION_REQUEST_INT", seq=2),
    "announcing the fence": is_a("MISSION_COUNT", mission_type=1, target_system=1),
    "announcing the mission": is_a("MISSION_COUNT", mission_type=0, target_system=1),
    "sending an item": is_a("MISSION_ITEM_INT", mission_type=0, seq=4, target_system=1),
    "acknowledging": is_a("MISSION_ACK", mission_type=0, target_system=255),
    "reading back": is_a("MISSION_ITEM_INT", command=Command.LAND, target_system=255),
    "rewinding": is_a("COMMAND_LONG", command=mav.MAV_CMD_DO_SET_MISSION_CURRENT),
    "changing mode": is_a("COMMAND_LONG", command=mav.MAV_CMD_DO_SET_MODE),
    "arming": is_a("COMMAND_LONG", command=mav.MAV_CMD_COMPONENT_ARM_DISARM),
    "starting": is_a("COMMAND_LONG", command=mav.MAV_CMD_MISSION_START),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_link_cut_before_the_start_starts_nothing(step, city):
    with simulated(ARDUCOPTER, city, patience=HASTY) as (sim, rig):
        with_old_mission(sim)
        sim.radio.cut_when = STEPS[step]
        rig.fly(TO_THE_BANK)
        assert sim.radio.cut and not sim.craft.airborne and sim.craft.mode != Mode.MISSION
    error = rig.outcomes[0].error
    assert isinstance(error, VehicleFault)
    if (
        stored_mission(sim) != OLD_MISSION
        and sim.craft.stores.items[Store.MISSION][-1].command != Command.LAND
    ):
        assert "do not start it" in str(error)


def test_a_link_cut_in_flight_is_reported_with_the_track_so_far(city):
    with simulated(PX4_COPTER, city, patience=HASTY) as (sim, rig):
        rig.when(lambda: rig.from_pad_m > 20, lambda: setattr(sim.radio, "cut", True))
        outcome = rig.fly(TO_THE_BANK)
    assert "link has been lost" in str(outcome.error) and outcome.track and not outcome.completed


def test_the_watch_goes_on_when_a_lost_link_comes_back(city):
    with simulated(PX4_COPTER, city) as (sim, rig):

        def outage():
            sim.radio.cut = True
            for _ in range(200):
                sim.craft.step(0.1)
            sim.radio.cut = False

        # Run on the simulator's own thread, between two reports.
        sim.radio.cut_when = lambda _: (
            sim.craft.body.position[0] > 90 and not rig.heard("assumed") and outage()
        )
        rig.when(lambda: rig.from_pad_m > 100, lambda: setattr(sim.radio, "cut_when", None))
        outcome = rig.fly(TO_THE_BANK)
    assert rig.heard("The route is assumed") and outcome.error is None


@COPTERS
def test_a_rejected_item_leaves_the_old_mission_and_fence(autopilot, city):
    with simulated(autopilot, city) as (sim, rig):
        with_old_mission(sim)
        sim.craft.stores.objection = lambda item: mav.MAV_MISSION_UNSUPPORTED * (item.command == Command.LAND)
        error = rig.fly(TO_THE_BANK).error
        assert "rejected item" in str(error) and "unsupported" in str(error)
        assert stored_mission(sim) == OLD_MISSION and sim.craft.stores.items[Store.FENCE] == []
        assert not sim.craft.armed


@COPTERS
def test_a_full_store_is_named(autopilot, city):
    with simulated(autopilot, city) as (sim, rig):
        sim.craft.stores.capacity[Store.MISSION] = 4
        assert "no space for a mission" in str(rig.fly(TO_THE_BANK).error)
        assert not sim.craft.armed


@COPTERS
def test_a_refused_arm_gives_the_autopilots_reason(autopilot, city):
    with simulated(autopilot, city) as (sim, rig):
        sim.craft.arming_objection = "Compass not calibrated"
        assert str(rig.fly(TO_THE_BANK).error) == "The vehicle refused to arm: Arm: Compass not calibrated."
        assert not sim.craft.armed


@pytest.mark.parametrize(
    ("state", "kind", "message"),
    [
        ({"satellites": 0}, VehicleFault, "no 3D fix"),
        ({"satellites": 5}, VehicleFault, "sees 5 satellites"),
        ({"battery": 0.22}, VehicleFault, "battery is too low"),
        ({"start": at(-400, 0)}, Impossible, "m outside the map"),
    ],
)
def test_a_vehicle_that_is_not_fit_to_set_out_is_refused(state, kind, message, city):
    with simulated(ARDUCOPTER, city, start=state.get("start", at(-100, 0))) as (sim, rig):
        vars(sim.craft).update(state)
        time_s = sim.craft.time_s
        rig.wait(lambda: sim.craft.time_s > time_s + 0.3)
        error = rig.fly(TO_THE_BANK).error
    assert isinstance(error, kind) and message in str(error)
    assert not any(is_a("MISSION_COUNT")(message) for _, message in sim.received)


@pytest.mark.parametrize("answers", [[], ["n"], [""], ["yes, but avoid the shop"]])
def test_nothing_is_sent_without_a_yes(answers, city):
    with simulated(ARDUCOPTER, city, yes=False) as (sim, rig):
        assert isinstance(rig.fly(TO_THE_BANK, *answers).error, Declined)
    orders = [
        STEPS[step] for step in ("announcing the fence", "announcing the mission", "changing mode", "arming")
    ]
    assert not any(is_order(message) for _, message in sim.received for is_order in orders)


def test_a_stop_during_the_upload_cancels_the_start(city):
    with simulated(ARDUCOPTER, city) as (sim, rig):
        sim.radio.cut_when = lambda message: (
            STEPS["sending an item"](message) and rig.conversation.hear("stop")
        )
        assert "Stopped before" in str(rig.fly(TO_THE_BANK).error)
        assert not sim.craft.armed


def test_upload_only_saves_the_old_mission_and_starts_nothing(city):
    with simulated(ARDUCOPTER, city, upload_only=True) as (sim, rig):
        with_old_mission(sim)
        assert rig.fly(TO_THE_BANK).error is None
        assert sim.craft.stores.items[Store.MISSION][1].command == Command.TAKEOFF
        assert not sim.craft.armed and sim.craft.mode == Mode.PILOT
    saved = mavwp.MAVWPLoader()
    saved.load(str(rig.flight.log.folder / "1-previous-mission.waypoints"))
    assert [round(item.x, 7) for item in saved.wpoints[1:]] == OLD_MISSION


def test_a_second_ground_station_and_a_gimbal_do_not_disturb_a_flight(city):
    theirs = packets(
        255,
        190,
        heartbeat(mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID),
        mav.MAVLink_mission_request_list_message(1, 1, 0),
        mav.MAVLink_mission_request_int_message(1, 1, 1, 0),
        mav.MAVLink_command_long_message(1, 1, mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, *[0] * 8),
    )
    gimbal = packets(1, 154, heartbeat(mav.MAV_TYPE_GIMBAL, mav.MAV_AUTOPILOT_INVALID, 6))
    with simulated(ARDUCOPTER, city) as (sim, rig):
        port = open_port(sim.url)
        with repeating(port.write, theirs), repeating(sim.relay, gimbal):
            outcome = rig.fly(TO_THE_BANK)
        port.close()
    assert outcome.error is None and rig.obeyed(outcome)


def test_two_vehicles_on_one_link_are_not_guessed_between(city):
    other = packets(2, 1, heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4))
    with simulated(ARDUCOPTER, city) as (sim, rig), repeating(sim.relay, other):
        rig.wait(lambda: rig.vehicle.link.strangers)
        assert "systems 1, 2" in str(rig.fly(TO_THE_BANK).error)


def test_a_mission_replaced_in_flight_makes_the_vehicle_hold(city):
    with simulated(ARDUROVER, city) as (sim, rig):
        rig.when(lambda: rig.from_pad_m > 10, lambda: with_old_mission(sim))
        assert "has been replaced" in str(rig.fly(TO_THE_BANK).error)
        assert rig.flight.phase == Phase.HELD


@COPTERS
def test_the_operators_fence_is_kept_and_obeyed_and_ours_is_replaced(autopilot, city):
    boundary = polygon(Command.FENCE_INCLUSION_VERTEX, (-200, -200), (-200, 200), (200, 200), (200, -200))
    wall = polygon(Command.FENCE_EXCLUSION_VERTEX, (-60, -40), (-60, 90), (-55, 90), (-55, -40))
    with simulated(autopilot, city, upload_only=True) as (sim, rig):
        sim.craft.parameters["FENCE_ENABLE"] = 1
        sim.craft.stores.items[Store.FENCE] = boundary + wall
        route = rig.fly(TO_THE_BANK).route
        theirs_1, theirs_2, ours = shapes_of(sim.craft.stores.items[Store.FENCE])
        rig.fly('F "shop"')
        assert shapes_of(sim.craft.stores.items[Store.FENCE]) == [theirs_1, theirs_2] == [boundary, wall]

    def shape(items):
        return shapely.Polygon([city.projection.to_xy(item.position) for item in items])

    assert shape(ours).covers(park(city).buffer(rig.profile.reach_m - 0.1))
    assert shape(wall).distance(shapely.LineString([(w.x, w.y) for w in route.waypoints])) > 2
    assert rig.heard("will enforce its fence")


def test_what_the_vehicle_will_do_by_itself_is_told(city):
    with simulated(ARDUCOPTER, city, upload_only=True) as (sim, rig):
        sim.craft.parameters |= {"FS_GCS_ENABLE": 1, "BATT_FS_LOW_ACT": 1}
        rig.fly(TO_THE_BANK)
    assert rig.heard("will NOT enforce its fence")
    assert rig.heard("link is lost it will go straight home") and rig.heard("low battery it will land")


def test_a_small_fence_store_gets_a_smaller_fence(city):
    with simulated(PX4_COPTER, city, upload_only=True) as (sim, rig):
        sim.craft.stores.capacity[Store.FENCE] = 16
        sim.craft.stores.items[Store.FENCE] = polygon(
            Command.FENCE_EXCLUSION_VERTEX, *[(200, y) for y in range(8)]
        )
        assert rig.fly('F "bank" & G !"shop" & G !"school" & G !"tower"').error is None
        assert 8 < len(sim.craft.stores.items[Store.FENCE]) <= 16
    assert rig.heard("fence store is small")
