"""The vehicle's parameters that bear on a mission. They are read and reported, and never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, ARDUROVER, NOTHING, Autopilot, Failsafe
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.missions.items import Firmware

#: Bits of ArduPilot's FENCE_TYPE, FENCE_OPTIONS and FS_OPTIONS.
_CEILING, _CIRCLE, _POLYGONS = 1, 2, 4
_UNION_OF_INCLUSIONS = 2
_MISSION_OUTLASTS_LINK = 2
#: ArduPilot's acceptance radius goes by several names, each with its own metres to the unit.
_RADII = {"WPNAV_RADIUS": 0.01, "WP_RADIUS_M": 1, "WP_RADIUS": 1}
_ARDUPILOT = ("FENCE_ENABLE", "FENCE_TYPE", "FENCE_RADIUS", "FS_GCS_ENABLE", "MIS_RESTART", "|".join(_RADII))


@dataclass(frozen=True)
class Settings:
    autopilot: Autopilot
    values: Mapping[str, float]

    @classmethod
    def read(cls, vehicle: Vehicle) -> Self:
        autopilot = vehicle.autopilot
        failsafes = (autopilot.on_breach, autopilot.on_lost_link, autopilot.on_low_battery)
        wanted, newer = {failsafe.parameter for failsafe in failsafes}, []
        if autopilot.firmware == Firmware.PX4:
            wanted |= {"GF_MAX_HOR_DIST", "GF_MAX_VER_DIST"}
        else:
            wanted |= set(_ARDUPILOT)
            newer += ["FENCE_OPTIONS"]
        if autopilot == ARDUCOPTER:
            wanted |= {"FENCE_ALT_MAX|FENCE_ALT_MAX_M"}
            newer += ["FENCE_AUTOENABLE", "FS_OPTIONS"]
        return cls(autopilot, vehicle.parameters(sorted(wanted), optional=newer))

    @property
    def acceptance_m(self) -> float:
        """The radius by which the autopilot cuts corners whatever a mission says, or 0."""
        return max(
            (self.values[name] * unit_m for name, unit_m in _RADII.items() if name in self.values), default=0
        )

    @property
    def resumes(self) -> bool:
        """Whether going back to mission mode carries on, rather than heading straight for the first item."""
        return self.autopilot.firmware == Firmware.PX4 or self.values.get("MIS_RESTART") == 0

    @property
    def fence_is_on(self) -> bool | None:
        """Whether the vehicle watches its fence's polygons and circles. None if it did not say."""
        said = "GF_ACTION" in self.values or {"FENCE_ENABLE", "FENCE_TYPE"} <= self.values.keys()
        return self._fences(_POLYGONS) if said else None

    @property
    def unites_inclusions(self) -> bool:
        """Whether being inside any one inclusion area is enough."""
        return self._has_bit("FENCE_OPTIONS", _UNION_OF_INCLUSIONS)

    @property
    def fence_radius_m(self) -> float | None:
        """How far from home the fence lets the vehicle go, if it says."""
        return self._limit_m(_CIRCLE, "FENCE_RADIUS", "GF_MAX_HOR_DIST")

    @property
    def fence_ceiling_m(self) -> float | None:
        """How far above home the fence lets a drone go, if it says."""
        names = ("FENCE_ALT_MAX", "FENCE_ALT_MAX_M", "GF_MAX_VER_DIST") if self.autopilot.flies else ()
        return self._limit_m(_CEILING, *names)

    def failsafes(self) -> list[str]:
        """Say whether the fence is enforced, and what follows a breach, a lost link or a low battery."""
        autopilot = self.autopilot
        breach = self._action(autopilot.on_breach)
        if self.fence_is_on is None:
            fence = "The vehicle did not say whether it enforces its fence."
        elif not self.fence_is_on and autopilot.firmware == Firmware.ARDUPILOT:
            fence = (
                "The vehicle will NOT enforce its fence: that needs FENCE_ENABLE 1, and 4 in FENCE_TYPE. "
                f"If it did, on a breach it would {breach}."
            )
        elif breach.startswith(NOTHING):
            fence = f"The vehicle will NOT enforce its fence: on a breach it will {breach}."
        else:
            fence = f"The vehicle will enforce its fence: on a breach it will {breach}."
        lost_link = self._action(autopilot.on_lost_link)
        # A rover has a switch apart from its action, and with 2 it makes an exception of missions.
        if autopilot == ARDUROVER and (switch := self.values.get("FS_GCS_ENABLE")) in (0, 2):
            lost_link = f"{NOTHING} (FS_GCS_ENABLE {switch:g})"
        elif self._has_bit("FS_OPTIONS", _MISSION_OUTLASTS_LINK):
            lost_link = f"{NOTHING} (FS_OPTIONS {self.values['FS_OPTIONS']:g})"
        low_battery = self._action(autopilot.on_low_battery)
        return [
            fence,
            f"If the link is lost it will {lost_link}.",
            f"On a low battery it will {low_battery}.",
        ]

    def _fences(self, kind: int) -> bool:
        """Tell whether a kind of fence is watched in flight."""
        if self.autopilot.firmware == Firmware.PX4:
            return self.values.get("GF_ACTION") != 0
        enabled = self.values.get("FENCE_ENABLE") or self.values.get("FENCE_AUTOENABLE")
        return bool(enabled) and self._has_bit("FENCE_TYPE", kind)

    def _limit_m(self, kind: int, *names: str) -> float | None:
        # To PX4, 0 or less means no limit.
        limits_m = (self.values[name] for name in names if self.values.get(name, 0) > 0)
        return next(limits_m, None) if self._fences(kind) else None

    def _has_bit(self, name: str, bit: int) -> bool:
        return bool(int(self.values.get(name, 0)) & bit)

    def _action(self, failsafe: Failsafe) -> str:
        value = self.values.get(failsafe.parameter)
        if value is None:
            return f"do something unknown (it did not report {failsafe.parameter})"
        return f"{failsafe.actions.get(int(value), 'do something unknown')} ({failsafe.parameter} {value:g})"
