"""What the vehicle last said about itself."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.landmarks import Position
from waysay.vehicle.mavlink.link import Link, Message

_STREAMS_HZ = {
    "GLOBAL_POSITION_INT": 5,
    "MISSION_CURRENT": 2,
    "GPS_RAW_INT": 1,
    "SYS_STATUS": 1,
    "EXTENDED_SYS_STATE": 1,
    "EKF_STATUS_REPORT": 1,
}
#: A packet that comes this soon after another of its type, and is numbered before it, was overtaken.
_OVERTAKING_S, _OVERTAKING_PACKETS = 0.5, 64
_FEWEST_SATELLITES = 6
_WORST_HDOP = 2.0
_UNKNOWN_HDOP = _UNKNOWN_HEADING = 0xFFFF


@dataclass(frozen=True)
class Fix:
    """A reported position, with its velocity east and north, at a time on the vehicle's clock."""

    time_s: float
    position: Position
    #: Above home. A rover's is meaningless.
    altitude_m: float
    velocity_mps: tuple[float, float]
    climb_mps: float = 0
    #: The way that it faces, clockwise from north.
    heading_deg: float | None = None

    @property
    def speed_mps(self) -> float:
        return math.hypot(*self.velocity_mps)

    @property
    def at_rest(self) -> bool:
        return self.speed_mps < 0.3 and abs(self.climb_mps) < 0.3


class Telemetry:
    """The newest message of each type. A late or repeated packet never replaces a newer one."""

    def __init__(self, link: Link):
        self.fix: Fix | None = None
        #: The autopilot's warnings, with the times at which they came.
        self.warnings: deque[tuple[float, str]] = deque(maxlen=20)
        self._link = link
        self._latest: dict[str, tuple[Message, float]] = {}
        self._heard_at = time.monotonic()
        self._blind_since: float | None = None
        self._asked_at = math.inf
        self._streams_hz = _STREAMS_HZ
        link.add_listener(self._take)

    def latest(self, kind: str) -> Message | None:
        return self._latest[kind][0] if kind in self._latest else None

    def is_newest(self, message: Message) -> bool:
        return self.latest(message.get_type()) is message

    def age_s(self, kind: str) -> float:
        """Return how long ago a type of message last came."""
        return time.monotonic() - self._latest[kind][1] if kind in self._latest else math.inf

    @property
    def blind_s(self) -> float:
        """For how long the vehicle has been heard without a position. Time with no link does not count."""
        return 0 if self._blind_since is None else self._heard_at - self._blind_since

    def wait(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Wait until something is true, and tell whether it became so in time."""
        deadline = time.monotonic() + timeout_s
        while not condition():
            self._link.check()
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        return True

    def request_streams(self) -> None:
        """Ask for the messages that are needed. The rates last until reboot: no parameter changes."""
        self._asked_at = time.monotonic()
        for kind, rate_hz in self._streams_hz.items():
            number = getattr(mav, f"MAVLINK_MSG_ID_{kind}")
            self._link.send_command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate_hz)

    def ask_for(self, kind: str, rate_hz: int) -> None:
        """Add a stream to those that are kept coming."""
        self._streams_hz = self._streams_hz | {kind: rate_hz}
        self.request_streams()

    @property
    def battery(self) -> float | None:
        """The share of its charge that the battery has left, if the vehicle measures it."""
        status = self.latest("SYS_STATUS")
        return None if status is None or status.battery_remaining < 0 else status.battery_remaining / 100

    def fix_problem(self) -> str | None:
        """Say why the position is not good enough to set out from, if it is not."""
        gps = self.latest("GPS_RAW_INT")
        estimate = self.latest("EKF_STATUS_REPORT") or self.latest("ESTIMATOR_STATUS")
        if gps is None:
            return "the vehicle reports no satellite receiver"
        if gps.fix_type < mav.GPS_FIX_TYPE_3D_FIX:
            return "it has no 3D fix"
        if gps.satellites_visible < _FEWEST_SATELLITES:
            return f"it sees {gps.satellites_visible} satellites, and needs {_FEWEST_SATELLITES}"
        if gps.eph != _UNKNOWN_HDOP and gps.eph / 100 > _WORST_HDOP:
            return f"its HDOP is {gps.eph / 100:.1f}, and must be at most {_WORST_HDOP}"
        unready = estimate is not None and not estimate.flags & mav.ESTIMATOR_POS_HORIZ_ABS
        if unready or self.fix is None or self.age_s("GLOBAL_POSITION_INT") > self._link.patience.silence_s:
            return "its position estimate is not ready"
        return None

    def _take(self, message: Message | None) -> None:
        if message is None:
            self._keep_streams_coming()
        elif not self._is_stale(message):
            self._store(message)

    def _keep_streams_coming(self) -> None:
        """Ask again if a stream is missing: the request can be lost, or undone by a ground station."""
        # PX4 has no EKF_STATUS_REPORT.
        missing_s = max(self.age_s(kind) for kind in self._streams_hz if kind != "EKF_STATUS_REPORT")
        if min(missing_s, time.monotonic() - self._asked_at) > self._link.patience.silence_s / 2:
            self.request_streams()

    def _store(self, message: Message) -> None:
        kind, now = message.get_type(), time.monotonic()
        if self._blind_since is None or now - self._heard_at > self._link.patience.silence_s / 2:
            self._blind_since = now
        self._heard_at = now
        if kind == "GLOBAL_POSITION_INT":
            # Before it has an estimate, ArduPilot reports 0, 0.
            if (message.lat, message.lon) == (0, 0) or abs(message.lat) > 90e7 or abs(message.lon) > 180e7:
                return
            self._blind_since = None
            position = Position(message.lat / 1e7, message.lon / 1e7)
            velocity = (message.vy / 100, message.vx / 100)
            altitude_m = message.relative_alt / 1000
            heading_deg = None if message.hdg == _UNKNOWN_HEADING else message.hdg / 100
            time_s, climb_mps = message.time_boot_ms / 1000, -message.vz / 100
            self.fix = Fix(time_s, position, altitude_m, velocity, climb_mps, heading_deg)
        elif kind == "STATUSTEXT" and message.severity <= mav.MAV_SEVERITY_WARNING:
            self.warnings.append((now, "".join(filter(str.isprintable, message.text))))
        self._latest[kind] = message, now

    def _is_stale(self, message: Message) -> bool:
        kind = message.get_type()
        if self.age_s(kind) > _OVERTAKING_S:
            return False
        newest = self._latest[kind][0]
        if kind == "GLOBAL_POSITION_INT":
            return bool(message.time_boot_ms <= newest.time_boot_ms)
        return bool((newest.get_seq() - message.get_seq()) % 256 < _OVERTAKING_PACKETS)
