"""The built-in vehicle's MAVLink face and its clock."""

import math
import struct
import threading
import time
from collections import deque
from typing import Any, Self

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.landmarks import Map, Position
from waysay.vehicle.mavlink.autopilots import Autopilot, Mode
from waysay.vehicle.mavlink.link import Message
from waysay.vehicle.mavlink.ports import UdpPort
from waysay.vehicle.mavlink.transfer import Store
from waysay.vehicle.missions.items import Firmware
from waysay.vehicle.sim.craft import Craft
from waysay.vehicle.sim.radio import Radio

_REPORT_S = 0.2
_STEPS_PER_REPORT = 2
_REPORTS_PER_HEARTBEAT = 5
_TRANSFER = ("MISSION_COUNT", "MISSION_ITEM_INT", "MISSION_REQUEST_LIST", "MISSION_REQUEST_INT")


class Simulator:
    """A vehicle that listens on `url` while its `with` block lasts.

    While it has somewhere to go it runs at up to `speedup` times real time, but never gets ahead of the
    ground station: it ends each report with a PING, and hurries on only once that is answered.
    """

    def __init__(
        self,
        autopilot: Autopilot,
        start: Position,
        *,
        city: Map | None = None,
        endurance_s: float = 1800,
        speedup: float = math.inf,
        radio: Radio | None = None,
    ):
        self.radio = radio or Radio()
        self.speedup = speedup
        self.craft = Craft(autopilot, start, self._send, city, endurance_s)
        #: The latest messages that reached the vehicle, with the times at which they did.
        self.received: deque[tuple[float, Message]] = deque(maxlen=10_000)
        self._port = UdpPort(("127.0.0.1", 0), listen=True)
        self.url = f"udpout:127.0.0.1:{self._port.number}"
        self._codec = mav.MAVLink(None, 1, mav.MAV_COMP_ID_AUTOPILOT1)
        self._codec.robust_parsing = True
        self._outgoing: list[bytes] = []
        self._reports = self._answered = 0
        self._reported_at = -math.inf
        self._sends_attitude = False
        self._shown: tuple[int, bool] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="simulator", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        self._port.close()

    def relay(self, data: bytes) -> None:
        """Pass on packets from something else on the link, such as a gimbal."""
        self._port.write(data)

    def _run(self) -> None:
        while not self._closed.is_set():
            hurries = self.craft.busy and self._answered == self._reports and self.radio.idle
            left_s = self._reported_at + _REPORT_S / (self.speedup if hurries else 1) - time.monotonic()
            if left_s <= 0:
                self._reported_at = time.monotonic()
                self._advance()
            else:
                self._listen(min(left_s, 0.02 if self.radio.idle else 0.001))
            self.craft.stores.tick()
            # Like the real ones, it tells of a change of mode or arming at once.
            if self._shown != (self.craft.custom_mode, self.craft.armed):
                self._send_heartbeat()
            self.radio.tick()
            self._flush(sync=left_s <= 0)

    def _listen(self, timeout_s: float) -> None:
        for message in self._codec.parse_buffer(self._port.read(timeout_s)) or ():
            if message.get_type() == "PING":
                self._answered = message.seq
            else:
                self.radio.carry(message, self._take)

    def _flush(self, *, sync: bool) -> None:
        # The clock is no part of the link, so only a cut stops it.
        if sync and not self.radio.cut:
            self._outgoing.append(self._codec.ping_encode(0, self._reports, 0, 0).pack(self._codec))
        if self._outgoing:
            self._port.write(b"".join(self._outgoing))
            self._outgoing.clear()

    def _send(self, name: str, receiver: tuple[int, int] | None = None, **fields: Any) -> None:
        if receiver:
            fields |= {"target_system": receiver[0], "target_component": receiver[1]}
        message = getattr(self._codec, f"{name}_encode")(**fields)
        message.pack(self._codec)
        self._codec.seq = (self._codec.seq + 1) % 256
        self.radio.carry(message, lambda message: self._outgoing.append(message.get_msgbuf()))

    def _advance(self) -> None:
        craft = self.craft
        for _ in range(_STEPS_PER_REPORT):
            craft.step(_REPORT_S / _STEPS_PER_REPORT)
        self._reports += 1
        position = craft.position if craft.satellites else Position(0, 0)
        place = {"lat": round(position.lat * 1e7), "lon": round(position.lon * 1e7)}
        place["alt"] = round(craft.body.position[2] * 1000)
        east, north, up = (round(speed * 100) for speed in craft.body.velocity)
        # ArduPilot's rover has been seen to report its height above the sea here.
        altitude_m = craft.body.position[2] - craft.navigator.home[2] if craft.autopilot.flies else 488
        clock = {"time_boot_ms": round(craft.time_s * 1000)}
        motion = {"relative_alt": round(altitude_m * 1000), "vx": north, "vy": east, "vz": -up}
        if self._sends_attitude:
            still = dict.fromkeys(("roll", "pitch", "rollspeed", "pitchspeed", "yawspeed"), 0)
            self._send(
                "attitude", None, **clock, **still, yaw=math.radians(math.remainder(craft.heading_deg, 360))
            )
        self._send(
            "global_position_int", None, **clock, **place, **motion, hdg=int(craft.heading_deg * 100) % 36_000
        )
        if self._reports % _REPORTS_PER_HEARTBEAT == 1 or not craft.busy:
            self._send_status(place)

    def _send_status(self, place: dict[str, int]) -> None:
        craft = self.craft
        self._send_heartbeat()
        fix_type = mav.GPS_FIX_TYPE_3D_FIX if craft.satellites >= 4 else mav.GPS_FIX_TYPE_NO_FIX
        quality = {"fix_type": fix_type, "eph": 90, "epv": 130, "satellites_visible": craft.satellites}
        self._send("gps_raw_int", None, time_usec=0, vel=0, cog=0, **place, **quality)
        unmeasured = dict.fromkeys(mav.MAVLink_sys_status_message.fieldnames, 0)
        self._send("sys_status", None, **unmeasured | {"battery_remaining": round(craft.battery * 100)})
        landed = mav.MAV_LANDED_STATE_IN_AIR if craft.airborne else mav.MAV_LANDED_STATE_ON_GROUND
        self._send("extended_sys_state", vtol_state=0, landed_state=landed)
        self._send_current()

    def _send_current(self) -> None:
        craft = self.craft
        state = mav.MISSION_STATE_ACTIVE if craft.mode == Mode.MISSION else mav.MISSION_STATE_NOT_STARTED
        self._send(
            "mission_current",
            seq=craft.navigator.seq,
            total=max(0, len(craft.stores.items[Store.MISSION]) - craft.autopilot.first_seq),
            mission_state=mav.MISSION_STATE_COMPLETE if craft.navigator.complete else state,
        )

    def _send_heartbeat(self) -> None:
        craft = self.craft
        self._shown = craft.custom_mode, craft.armed
        self._send(
            "heartbeat",
            type=mav.MAV_TYPE_QUADROTOR if craft.autopilot.flies else mav.MAV_TYPE_GROUND_ROVER,
            autopilot=craft.autopilot.firmware,
            base_mode=mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * craft.armed,
            custom_mode=craft.custom_mode,
            system_status=mav.MAV_STATE_ACTIVE if craft.armed else mav.MAV_STATE_STANDBY,
        )

    def _take(self, message: Message) -> None:
        self.received.append((time.monotonic(), message))
        kind = message.get_type()
        if kind in _TRANSFER:
            self.craft.stores.take(message)
        elif kind == "HEARTBEAT":
            # A real one would leave a ground station to wait for its next.
            self._send_heartbeat()
        elif kind == "PARAM_REQUEST_READ" and message.param_id in self.craft.parameters:
            self._send_parameter(message.param_id)
        elif kind == "COMMAND_LONG":
            sender = message.get_srcSystem(), message.get_srcComponent()
            done = self._obey(message)
            results = {True: mav.MAV_RESULT_ACCEPTED, False: mav.MAV_RESULT_FAILED}
            result = mav.MAV_RESULT_UNSUPPORTED if done is None else results[done]
            self._send("command_ack", sender, command=message.command, result=result)

    def _send_parameter(self, name: str) -> None:
        value, kind = self.craft.parameters[name], mav.MAV_PARAM_TYPE_REAL32
        if self.craft.autopilot.firmware == Firmware.PX4 and isinstance(value, int):
            (value,), kind = struct.unpack("<f", struct.pack("<i", value)), mav.MAV_PARAM_TYPE_INT32
        place = {
            "param_count": len(self.craft.parameters),
            "param_index": list(self.craft.parameters).index(name),
        }
        self._send("param_value", None, param_id=name.encode(), param_value=value, param_type=kind, **place)

    def _obey(self, command: Message) -> bool | None:
        """Carry out a command. Return whether it worked, or None if it is unknown."""
        craft = self.craft
        px4 = craft.autopilot.firmware == Firmware.PX4
        match command.command:
            case mav.MAV_CMD_DO_SET_MODE:
                main, sub = int(command.param2), int(command.param3)
                return craft.set_mode(main << 16 | sub << 24 if px4 else main)
            case mav.MAV_CMD_COMPONENT_ARM_DISARM:
                return craft.arm() if command.param1 else craft.disarm()
            case mav.MAV_CMD_MISSION_START:
                return craft.set_mode(craft.autopilot.modes[Mode.MISSION]) and (not px4 or craft.arm())
            case mav.MAV_CMD_DO_SET_MISSION_CURRENT:
                craft.navigator.rewind(int(command.param1))
                self._send_current()
            case mav.MAV_CMD_DO_CHANGE_SPEED:
                craft.navigator.speed_mps = command.param2
            case mav.MAV_CMD_REQUEST_MESSAGE if command.param1 == mav.MAVLINK_MSG_ID_HOME_POSITION:
                home = {"latitude": round(craft.home.lat * 1e7), "longitude": round(craft.home.lon * 1e7)}
                unmeasured = dict.fromkeys(mav.MAVLink_home_position_message.fieldnames, 0)
                self._send("home_position", None, **unmeasured | home | {"q": [1, 0, 0, 0]})
            case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
                self._sends_attitude |= command.param1 == mav.MAVLINK_MSG_ID_ATTITUDE
                if not craft.busy:
                    self._reported_at = -math.inf
            case _:
                return None
        return True
