"""What differs between firmwares and vehicles, as tables.

The numbers are from ArduPilot's mode.h, Parameters.cpp and AC_Fence.cpp, and from PX4's
px4_custom_mode.h, commander_params.c and geofence_params.c.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.vehicle.missions.items import Firmware

_COPTERS = {
    mav.MAV_TYPE_QUADROTOR,
    mav.MAV_TYPE_COAXIAL,
    mav.MAV_TYPE_HEXAROTOR,
    mav.MAV_TYPE_OCTOROTOR,
    mav.MAV_TYPE_TRICOPTER,
    mav.MAV_TYPE_DODECAROTOR,
    mav.MAV_TYPE_DECAROTOR,
    mav.MAV_TYPE_HELICOPTER,
}


class Mode(Enum):
    """The modes that Waysay tells apart. Any other belongs to the pilot."""

    HOLD = "hold"
    MISSION = "mission"
    GUIDED = "guided"
    LAND = "land"
    RETURN = "return"
    PILOT = "manual"


@dataclass(frozen=True)
class Failsafe:
    """A parameter that chooses what the vehicle does by itself, and its values in words."""

    parameter: str
    actions: Mapping[int, str]


@dataclass(frozen=True)
class Autopilot:
    """A firmware on a kind of vehicle."""

    name: str
    firmware: Firmware
    flies: bool
    modes: Mapping[Mode, int]
    #: A mode in which the vehicle may be armed and then stays still.
    arming_mode: Mode
    fence_points: int
    on_breach: Failsafe
    on_lost_link: Failsafe
    on_low_battery: Failsafe

    @property
    def first_seq(self) -> int:
        """The number of a mission's first item. ArduPilot keeps number 0 for home."""
        return 1 if self.firmware == Firmware.ARDUPILOT else 0

    def mode(self, custom_mode: int) -> Mode:
        """Read a heartbeat's mode."""
        return next((mode for mode, number in self.modes.items() if number == custom_mode), Mode.PILOT)

    def mode_params(self, mode: Mode) -> tuple[int, ...]:
        """Return DO_SET_MODE's parameters."""
        number = self.modes[mode]
        if self.firmware == Firmware.PX4:
            return mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number >> 16 & 0xFF, number >> 24
        return mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number


NOTHING = "carry on"
STRAIGHT_HOME = "go straight home, through anything in the way"
_RETRACE = f"retrace its path, or else {STRAIGHT_HOME}"
_TERMINATE = "cut its motors"
_COPTER_ACTIONS = {0: NOTHING, 3: _RETRACE, 4: "retrace its path or land", 6: STRAIGHT_HOME, 7: "hold"}
_ROVER_ACTIONS = {
    0: NOTHING,
    1: STRAIGHT_HOME,
    2: "hold",
    3: _RETRACE,
    4: "retrace its path or hold",
    5: _TERMINATE,
    6: "hold",
}

ARDUCOPTER = Autopilot(
    name="ArduPilot copter",
    firmware=Firmware.ARDUPILOT,
    flies=True,
    # Hold is BRAKE. In LOITER the height follows the throttle stick, so an unattended copter sinks.
    modes={Mode.MISSION: 3, Mode.GUIDED: 4, Mode.RETURN: 6, Mode.LAND: 9, Mode.HOLD: 17},
    arming_mode=Mode.GUIDED,
    fence_points=69,
    on_breach=Failsafe(
        "FENCE_ACTION",
        {0: NOTHING, 1: STRAIGHT_HOME, 2: "land", 3: _RETRACE, 4: "hold", 5: "retrace its path or land"},
    ),
    on_lost_link=Failsafe("FS_GCS_ENABLE", _COPTER_ACTIONS | {1: STRAIGHT_HOME, 2: STRAIGHT_HOME, 5: "land"}),
    on_low_battery=Failsafe(
        "BATT_FS_LOW_ACT", _COPTER_ACTIONS | {1: "land", 2: STRAIGHT_HOME, 5: _TERMINATE}
    ),
)
ARDUROVER = Autopilot(
    name="ArduPilot rover",
    firmware=Firmware.ARDUPILOT,
    flies=False,
    modes={Mode.HOLD: 4, Mode.MISSION: 10, Mode.RETURN: 11, Mode.GUIDED: 15},
    arming_mode=Mode.HOLD,
    fence_points=83,
    on_breach=Failsafe("FENCE_ACTION", _ROVER_ACTIONS),
    # FS_GCS_ENABLE only switches this on.
    on_lost_link=Failsafe("FS_ACTION", _ROVER_ACTIONS),
    on_low_battery=Failsafe("BATT_FS_LOW_ACT", _ROVER_ACTIONS),
)


def _px4(name: str, *, flies: bool) -> Autopilot:
    auto_modes = {Mode.HOLD: 3, Mode.MISSION: 4, Mode.RETURN: 5, Mode.LAND: 6}
    return Autopilot(
        name=name,
        firmware=Firmware.PX4,
        flies=flies,
        modes={mode: 4 << 16 | sub_mode << 24 for mode, sub_mode in auto_modes.items()},
        arming_mode=Mode.HOLD,
        fence_points=64,
        on_breach=Failsafe(
            "GF_ACTION", {0: NOTHING, 1: NOTHING, 2: "hold", 3: STRAIGHT_HOME, 4: _TERMINATE, 5: "land"}
        ),
        on_lost_link=Failsafe(
            "NAV_DLL_ACT", {0: NOTHING, 1: "hold", 2: STRAIGHT_HOME, 3: "land", 5: _TERMINATE, 6: _TERMINATE}
        ),
        on_low_battery=Failsafe(
            "COM_LOW_BAT_ACT", {0: NOTHING, 1: STRAIGHT_HOME, 2: "land", 3: STRAIGHT_HOME}
        ),
    )


PX4_COPTER = _px4("PX4 copter", flies=True)
PX4_ROVER = _px4("PX4 rover", flies=False)
AUTOPILOTS = {(one.firmware, one.flies): one for one in (ARDUCOPTER, ARDUROVER, PX4_COPTER, PX4_ROVER)}


def recognise(heartbeat: mav.MAVLink_heartbeat_message) -> Autopilot:
    """Tell firmware and vehicle from a heartbeat. Another's mode numbers would mean anything, so refuse."""
    if heartbeat.autopilot not in tuple(Firmware):
        found = spell("MAV_AUTOPILOT", heartbeat.autopilot)
        raise VehicleFault(f"This autopilot ({found}) is neither ArduPilot nor PX4.")
    if heartbeat.type not in (*_COPTERS, mav.MAV_TYPE_GROUND_ROVER):
        raise VehicleFault(f"This vehicle ({spell('MAV_TYPE', heartbeat.type)}) is not a copter or a rover.")
    return AUTOPILOTS[Firmware(heartbeat.autopilot), heartbeat.type in _COPTERS]


def spell(enum: str, value: int) -> str:
    """Put one of MAVLink's constants into words, such as "no space" for MAV_MISSION_NO_SPACE."""
    entry = mav.enums[enum].get(value)
    if entry is None:
        return f"code {value}"
    name = entry.name.removeprefix(f"{enum}_").removeprefix("MAV_MISSION_")
    return str(name.replace("_", " ").lower())
