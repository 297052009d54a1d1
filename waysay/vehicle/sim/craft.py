"""The simulated autopilot's state: modes, arming, battery and fence."""

import math
from collections.abc import Callable

import numpy as np
import shapely
from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.landmarks import Map, Position, Projection
from waysay.vehicle.mavlink.autopilots import Autopilot, Mode
from waysay.vehicle.mavlink.transfer import Store
from waysay.vehicle.missions.fence import read_fence
from waysay.vehicle.missions.items import Command, Firmware, Frame, Item
from waysay.vehicle.missions.stopping import BRAKING_MPS2
from waysay.vehicle.sim.body import Body, norm
from waysay.vehicle.sim.navigator import Navigator
from waysay.vehicle.sim.stores import Stores

_IDLE_DISARM_S = 10
_TURN_DEG_PER_S = 60
#: ArduCopter's LOITER, in which height follows the throttle stick. With no pilot the stick is down.
_COPTER_LOITER = 5
_ARDUPILOT_DEFAULTS = {"FENCE_ENABLE": 0, "FENCE_ACTION": 1, "FS_GCS_ENABLE": 0, "BATT_FS_LOW_ACT": 0}
_ARDUPILOT_DEFAULTS |= {"MIS_RESTART": 0, "FENCE_OPTIONS": 0, "FENCE_RADIUS": 300}
_DEFAULTS: dict[tuple[Firmware, bool], dict[str, float]] = {
    (Firmware.ARDUPILOT, True): _ARDUPILOT_DEFAULTS
    | {"FENCE_TYPE": 7, "FENCE_ALT_MAX": 100, "FENCE_AUTOENABLE": 0, "FS_OPTIONS": 16, "WPNAV_RADIUS": 200},
    (Firmware.ARDUPILOT, False): _ARDUPILOT_DEFAULTS | {"FENCE_TYPE": 6, "FS_ACTION": 2, "WP_RADIUS": 2},
}
_PX4_DEFAULTS = {
    "GF_ACTION": 2,
    "NAV_DLL_ACT": 0,
    "COM_LOW_BAT_ACT": 0,
    "GF_MAX_HOR_DIST": 0.0,
    "GF_MAX_VER_DIST": 0.0,
}


class Craft:
    """A copter or rover that stands at `start` with a full battery, disarmed and in a manual mode."""

    def __init__(
        self,
        autopilot: Autopilot,
        start: Position,
        send: Callable[..., None],
        city: Map | None,
        endurance_s: float,
    ):
        self.autopilot = autopilot
        self.projection = Projection(start)
        self.body = Body(BRAKING_MPS2["drone" if autopilot.flies else "ground"])
        self.navigator = Navigator(
            self.body, self.projection, flies=autopilot.flies, first_seq=autopilot.first_seq
        )
        self.stores = Stores(autopilot, send, lambda: self.home)
        self.parameters: dict[str, float] = dict(
            _DEFAULTS.get((autopilot.firmware, autopilot.flies), _PX4_DEFAULTS)
        )
        self.time_s = 0.0
        self.heading_deg = 0.0
        self.custom_mode = 0
        self.armed = False
        self.airborne = False
        self.battery = 1.0
        self.satellites = 14
        #: Why it will not arm, if it will not.
        self.arming_objection: str | None = None
        self._send, self._city, self._endurance_s = send, city, endurance_s
        self._ardupilot = autopilot.firmware == Firmware.ARDUPILOT
        self._armed_at_s = 0.0
        self._anchor: np.ndarray | None = None
        self._excluded = shapely.Polygon()
        self.carry_to(start)

    @property
    def mode(self) -> Mode:
        return self.autopilot.mode(self.custom_mode)

    @property
    def position(self) -> Position:
        return self.projection.to_position(*self.body.position[:2])

    @property
    def home(self) -> Item:
        position = self.projection.to_position(*self.navigator.home[:2])
        return Item(
            Command.WAYPOINT, Frame.GLOBAL, lat=position.lat, lon=position.lon, alt_m=self.navigator.home[2]
        )

    @property
    def busy(self) -> bool:
        """Whether anything would happen if time went by."""
        on_its_way = self.mode in (Mode.LAND, Mode.RETURN) or (
            self.mode == Mode.MISSION and not self.navigator.complete
        )
        return self.armed and (on_its_way or norm(self.body.velocity) > 0.05)

    def carry_to(self, position: Position) -> None:
        """Stand a disarmed vehicle somewhere else."""
        if self.armed:
            raise VehicleFault("The vehicle cannot be moved by hand while it is armed.")
        self.body.position = np.array([*self.projection.to_xy(position), 0])
        self.body.position[2] = self._ground_m()
        self.navigator.home = self.body.position

    def set_mode(self, custom_mode: int) -> bool:
        mode = self.autopilot.mode(custom_mode)
        if mode == Mode.MISSION and self.mode != mode:
            if objection := self._mission_objection():
                return self._refuse(objection)
            self._set_out()
        if custom_mode != self.custom_mode:
            self.custom_mode, self._anchor = custom_mode, None
        return True

    def arm(self) -> bool:
        if self.armed:
            return True
        if self.arming_objection or not self.satellites:
            return self._refuse(f"Arm: {self.arming_objection or 'Need Position Estimate'}")
        if self._ardupilot and self.autopilot.flies and self.mode not in (Mode.GUIDED, Mode.PILOT):
            return self._refuse("Arm: mode not armable")
        self.armed, self._armed_at_s, self.navigator.home = True, self.time_s, self.body.position
        return True

    def disarm(self) -> bool:
        if not self.airborne:
            self.armed, self.body.velocity = False, np.zeros(3)
            self.navigator.rewind()
        return not self.airborne

    def step(self, step_s: float) -> None:
        self.time_s += step_s
        if not self.armed:
            return
        self.battery = max(0, self.battery - step_s / self._endurance_s)
        if self.autopilot.flies and not self.airborne and self.mode != Mode.MISSION:
            if self.time_s - self._armed_at_s > _IDLE_DISARM_S:
                self.disarm()
            return
        self.airborne = self.autopilot.flies
        self.body.steer(self._wanted_velocity(step_s), step_s)
        self._turn(step_s)
        if self.airborne and self.body.velocity[2] < 0 and self.body.position[2] <= self._ground_m():
            self.airborne = False
            self.disarm()
        elif self.mode == Mode.MISSION and shapely.intersects_xy(self._excluded, *self.body.position[:2]):
            self._refuse("Geofence breached")
            self.set_mode(self.autopilot.modes[Mode.HOLD])

    def _turn(self, step_s: float) -> None:
        """Face the way that the mission says, or else the way that it is going."""
        wanted_deg = self.navigator.yaw_deg if self.autopilot.flies else None
        if wanted_deg is None and norm(self.body.velocity[:2]) > 0.5:
            wanted_deg = math.degrees(math.atan2(*self.body.velocity[:2]))
        if wanted_deg is not None and self.mode == Mode.MISSION:
            most_deg = _TURN_DEG_PER_S * step_s
            turn_deg = math.remainder(wanted_deg - self.heading_deg, 360)
            self.heading_deg = (self.heading_deg + max(-most_deg, min(turn_deg, most_deg))) % 360

    def _wanted_velocity(self, step_s: float) -> np.ndarray:
        body, home = self.body, self.navigator.home
        if self.mode == Mode.MISSION:
            return self.navigator.steer(step_s)
        if self.mode == Mode.RETURN and norm((home - body.position)[:2]) > 1:
            return body.follow(body.position, np.array([*home[:2], body.position[2]]), self._usual_mps, 0)
        sinks = self._ardupilot and self.custom_mode == _COPTER_LOITER
        if self.autopilot.flies and (sinks or self.mode in (Mode.LAND, Mode.RETURN)):
            return np.array([0, 0, -body.descent_mps])
        if self._anchor is None and norm(body.velocity - body.wind_mps) < 0.05:
            self._anchor = body.position
        return np.zeros(3) if self._anchor is None else body.follow(self._anchor, self._anchor, 0, 0)

    @property
    def _usual_mps(self) -> float:
        return 10 if self.autopilot.flies else 2

    def _set_out(self) -> None:
        navigator = self.navigator
        navigator.items = self.stores.items[Store.MISSION]
        if self._ardupilot:
            # ArduPilot forgets a mission's speed whenever it enters AUTO, and has one radius for all corners.
            navigator.speed_mps = self._usual_mps
            navigator.radius_m = self.parameters.get("WP_RADIUS") or self.parameters["WPNAV_RADIUS"] / 100
        navigator.speed_mps = navigator.speed_mps or self._usual_mps
        if self.parameters.get("MIS_RESTART"):
            navigator.rewind()
        navigator.set_out()

    def _mission_objection(self) -> str | None:
        moves = [item for item in self.stores.items[Store.MISSION][self.autopilot.first_seq :] if item.moves]
        if not moves:
            return "No mission"
        takes_off = moves[0].command == Command.TAKEOFF
        if self._ardupilot and self.autopilot.flies and self.armed and not self.airborne and not takes_off:
            return "Auto: Missing Takeoff Cmd"
        enforced = any(map(self.parameters.get, ("FENCE_ENABLE", "FENCE_AUTOENABLE", "GF_ACTION")))
        fence = self.stores.items[Store.FENCE] if enforced else []
        self._excluded = shapely.union_all(read_fence(fence, self.projection)[1])
        shapely.prepare(self._excluded)
        inside = any(
            shapely.intersects_xy(self._excluded, *self.projection.to_xy(item.position)) for item in moves
        )
        return "Geofence violation for waypoint" if inside and not self._ardupilot else None

    def _ground_m(self) -> float:
        if self._city is None or self._city.terrain is None or not self.autopilot.flies:
            return 0
        return float(self._city.terrain.elevation_m(*self._city.projection.to_xy(self.position)))

    def _refuse(self, text: str) -> bool:
        self._send("statustext", severity=mav.MAV_SEVERITY_CRITICAL, text=text.encode()[:50])
        return False
