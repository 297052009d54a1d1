import math
import os
import socket
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import BadInput, VehicleFault
from waysay.landmarks import Position
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, PX4_COPTER, Mode
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.mavlink.hold import HoldOrder
from waysay.vehicle.mavlink.link import Link, Patience
from waysay.vehicle.mavlink.ports import UdpPort
from waysay.vehicle.mavlink.transfer import Store, download, upload
from waysay.vehicle.missions.items import Command, Frame, Item
from waysay.vehicle.sim import Radio, Simulator

QUICK = Patience(retry_s=0.01, answer_s=2, silence_s=1, contact_s=3)
SYDNEY = Position(-33.8568123, 151.2153457)
BOTH = pytest.mark.parametrize("autopilot", [ARDUCOPTER, PX4_COPTER], ids=lambda one: one.name)


def waypoints(count, height_m=20.37):
    return [
        Item(
            Command.WAYPOINT,
            Frame.ABOVE_HOME,
            (i % 3, 2, 0, math.nan),
            SYDNEY.lat + i / 1e4,
            SYDNEY.lon,
            height_m,
        )
        for i in range(count)
    ]


@contextmanager
def connected(autopilot, radio=None, patience=QUICK):
    with Simulator(autopilot, SYDNEY, radio=radio) as sim, Link(sim.url, patience=patience) as link:
        yield sim, Vehicle(link)


def packets(system, component, *messages):
    return b"".join(message.pack(mav.MAVLink(None, system, component)) for message in messages)


def heartbeat(kind, autopilot, mode=0):
    return mav.MAVLink_heartbeat_message(kind, autopilot, 1, mode, mav.MAV_STATE_STANDBY, 3)


@contextmanager
def repeating(write, data):
    """Write the same bytes every 20 ms while the block lasts."""
    over = threading.Event()

    def run():
        while not over.wait(0.02):
            write(data)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def hearing(data, **options):
    """A link on which some packets are all that is ever heard."""
    port = UdpPort(("127.0.0.1", 0), listen=True)
    with Link(f"udpout:127.0.0.1:{port.number}", patience=QUICK, **options) as link:
        port.read(2)
        with repeating(port.write, data):
            yield link
    port.close()


@BOTH
def test_upload_completes_with_30_percent_of_packets_lost_and_others_repeated_and_late(autopilot):
    items = waypoints(8)
    radio = Radio(loss=0.3, repeats=0.1, delay_s=0.015, seed=0)
    with connected(autopilot, radio, Patience(retry_s=0.01)) as (sim, vehicle):
        upload(vehicle.link, Store.MISSION, items, first=autopilot.first_seq)
        stored = sim.craft.stores.items[Store.MISSION]
    assert [round(item.lat * 1e7) for item in stored] == [round(item.lat * 1e7) for item in items]
    assert [item.params[0] for item in stored] == [item.params[0] for item in items]


@BOTH
def test_a_fence_leaves_the_mission_alone_and_an_empty_one_clears_it(autopilot):
    fence = [
        Item(Command.FENCE_EXCLUSION_VERTEX, Frame.GLOBAL, (3, 0, 0, 0), w.lat, w.lon) for w in waypoints(3)
    ]
    with connected(autopilot) as (_, vehicle):
        upload(vehicle.link, Store.MISSION, waypoints(5), first=autopilot.first_seq)
        upload(vehicle.link, Store.FENCE, fence)
        assert len(download(vehicle.link, Store.FENCE)) == 3
        upload(vehicle.link, Store.FENCE, [])
        assert download(vehicle.link, Store.FENCE) == []
        assert len(download(vehicle.link, Store.MISSION)) == 5


def test_a_mission_that_reads_back_differently_is_a_fault():
    with (
        connected(ARDUCOPTER) as (_, vehicle),
        pytest.raises(VehicleFault, match="read back.*item 1 differs"),
    ):
        # ArduPilot accepts anything as item 0, and puts home in its place.
        upload(vehicle.link, Store.MISSION, waypoints(3))


@pytest.mark.parametrize(
    "change",
    [{"lat": SYDNEY.lat + 4e-7}, {"alt_m": 20.5}, {"frame": 0}, {"command": 21}, {"params": (1, 2, 0, 0)}],
)
def test_read_back_tolerates_rounding_and_no_more(change):
    (item,) = waypoints(1)
    assert item.matches(Item(**vars(item) | {"frame": 6, "alt_m": 20.36, "params": (0, 0, 0, 0)}))
    assert not item.matches(Item(**vars(item) | change))


def test_retries_slow_down_on_a_slow_radio():
    with connected(PX4_COPTER, Radio(delay_s=0.06, seed=1)) as (sim, vehicle):
        sim.craft.stores.items[Store.MISSION] = waypoints(20)
        download(vehicle.link, Store.MISSION)
        requests = [m for _, m in sim.received if m.get_type() == "MISSION_REQUEST_INT"]
    # Asking every 10 ms through round trips of 60 ms would take six requests an item.
    assert len(requests) < 4 * 20


def test_a_gimbal_and_a_ground_station_are_not_taken_for_the_vehicle():
    data = (
        packets(1, 154, heartbeat(mav.MAV_TYPE_GIMBAL, mav.MAV_AUTOPILOT_ARDUPILOTMEGA, 6))
        + packets(255, 190, heartbeat(mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID))
        + b"\xfd\x01 line noise \x00\x00\x00"
        + packets(1, 7, heartbeat(mav.MAV_TYPE_HEXAROTOR, mav.MAV_AUTOPILOT_ARDUPILOTMEGA, 17))
        + packets(1, 1, heartbeat(mav.MAV_TYPE_CAMERA, mav.MAV_AUTOPILOT_INVALID, 3))
    )
    with hearing(data) as link:
        vehicle = Vehicle(link)
        time.sleep(0.1)
        assert (link.target, vehicle.autopilot, vehicle.mode) == ((1, 7), ARDUCOPTER, Mode.HOLD)


def test_one_of_several_vehicles_must_be_chosen_before_any_is_spoken_to():
    copter = heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4)
    both = packets(1, 1, copter) + packets(2, 1, copter)
    with hearing(both) as link, pytest.raises(VehicleFault, match="systems 1, 2.*--system"):
        Vehicle(link)
    with hearing(both, system=2) as link:
        Vehicle(link)
        assert (link.target, link.strangers) == ((2, 1), set())


def test_the_autopilots_clock_is_left_to_its_companion_computer():
    port = UdpPort(("127.0.0.1", 0), listen=True)
    copter = heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4)
    with closing(port), Link(f"udpout:127.0.0.1:{port.number}"):
        port.read(2)
        port.write(
            packets(1, 1, copter, mav.MAVLink_timesync_message(0, 5), mav.MAVLink_ping_message(7, 3, 0, 0))
        )
        replies = (mav.MAVLink(None).parse_char(port.read(2)) for _ in range(5))
        reply = next(reply for reply in replies if reply.get_type() != "HEARTBEAT")
    assert (reply.get_type(), reply.seq, reply.target_system) == ("PING", 3, 1)


def test_a_hold_given_while_the_link_is_down_waits_to_see_who_has_control():
    with connected(PX4_COPTER, patience=replace(QUICK, silence_s=0.4)) as (sim, vehicle):
        vehicle.arm()
        sim.radio.cut = True
        hold, attempts = HoldOrder(vehicle), []
        hold.give()
        time.sleep(0.3)
        vehicle.send_hold = attempts.append
        hold.insist()
        assert attempts == []
        sim.radio.cut = False
        assert vehicle.telemetry.wait(lambda: hold.insist() or attempts, 10)


@pytest.mark.parametrize(
    ("kind", "firmware", "message"),
    [
        (mav.MAV_TYPE_FIXED_WING, mav.MAV_AUTOPILOT_ARDUPILOTMEGA, "fixed wing"),
        (mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_GENERIC, "neither ArduPilot nor PX4"),
    ],
)
def test_a_vehicle_whose_modes_are_unknown_is_refused(kind, firmware, message):
    with (
        hearing(packets(1, 1, heartbeat(kind, firmware))) as link,
        pytest.raises(VehicleFault, match=message),
    ):
        Vehicle(link)


def test_tcp_carries_mavlink_and_its_closing_is_a_fault():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Link(f"tcp:127.0.0.1:{server.getsockname()[1]}") as link,
    ):
        data = packets(1, 1, heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4))
        with server.accept()[0] as peer, repeating(peer.sendall, data):
            assert Vehicle(link).autopilot == PX4_COPTER
            assert peer.recv(1) == b"\xfd"
        with pytest.raises(VehicleFault, match="broke"):
            download(link, Store.MISSION)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_serial_line_carries_mavlink():
    ours, theirs = os.openpty()
    data = packets(1, 1, heartbeat(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_ARDUPILOTMEGA))
    with Link(f"{os.ttyname(theirs)},115200") as link, repeating(lambda data: os.write(ours, data), data):
        assert Vehicle(link).autopilot == ARDUCOPTER
        assert mav.MAVLink(None).parse_buffer(os.read(ours, 4096))[0].get_type() == "HEARTBEAT"
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("url", ["", "udp:14550", "tcp:127.0.0.1:99999", "flight.tlog", "ws:127.0.0.1:80"])
def test_a_bad_address_is_bad_input(url):
    with pytest.raises(BadInput, match="udpin:HOST:PORT"):
        Link(url)
