"""The vehicle's parameters that bear on a mission. They are read and reported, and never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from waysay.vehicle.autopilots import ARDUCOPTER, ARDUROVER, NOTHING, Autopilot, Failsafe
from waysay.vehicle.control import Vehicle
from waysay.vehicle.items import Firmware

#: Bits of ArduPilot's FENCE_TYPE, and of its FENCE_OPTIONS.
_CEILING, _CIRCLE, _POLYGONS = 1, 2, 4
_UNION_OF_INCLUSIONS = 2
#: ArduPilot's acceptance radius goes by several names, each with its own metres to the unit.
_RADII = {"WPNAV_RADIUS": 0.01, "WP_RADIUS_M": 1, "WP_RADIUS": 1}
_ARDUPILOT = ("FENCE_ENABLE", "FENCE_TYPE", "FENCE_OPTIONS", "FENCE_RADIUS", "FS_GCS_ENABLE", "MIS_RESTART")


@dataclass(frozen=True)
class Settings:
    autopilot: Autopilot
    values: Mapping[str, float]

    @classmethod
    def read(cls, vehicle: Vehicle) -> Self:
        autopilot = vehicle.autopilot
        failsafes = (autopilot.on_breach, autopilot.on_lost_link, autopilot.on_low_battery)
        wanted: list[tuple[str, ...]] = [(failsafe.parameter,) for failsafe in failsafes]
        if autopilot.firmware == Firmware.ARDUPILOT:
            wanted += [tuple(_RADII), *((name,) for name in _ARDUPILOT)]
        if autopilot == ARDUCOPTER:
            wanted.append(("FENCE_ALT_MAX", "FENCE_ALT_MAX_M"))
        return cls(autopilot, vehicle.parameters(list(dict.fromkeys(wanted))))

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
        if self.autopilot.firmware == Firmware.PX4:
            return self.values["GF_ACTION"] != 0 if "GF_ACTION" in self.values else None
        return self._fences(_POLYGONS) if {"FENCE_ENABLE", "FENCE_TYPE"} <= self.values.keys() else None

    @property
    def unites_inclusions(self) -> bool:
        """Whether being inside any one inclusion area is enough."""
        return bool(int(self.values.get("FENCE_OPTIONS", 0)) & _UNION_OF_INCLUSIONS)

    @property
    def fence_radius_m(self) -> float | None:
        """The radius of an ArduPilot fence round home, if one is on."""
        return self.values.get("FENCE_RADIUS") if self._fences(_CIRCLE) else None

    @property
    def fence_ceiling_m(self) -> float | None:
        ceiling_m = self.values.get("FENCE_ALT_MAX", self.values.get("FENCE_ALT_MAX_M"))
        return ceiling_m if self._fences(_CEILING) else None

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
        low_battery = self._action(autopilot.on_low_battery)
        return [
            fence,
            f"If the link is lost it will {lost_link}.",
            f"On a low battery it will {low_battery}.",
        ]

    def _fences(self, kind: int) -> bool:
        return bool(self.values.get("FENCE_ENABLE") and int(self.values.get("FENCE_TYPE", 0)) & kind)

    def _action(self, failsafe: Failsafe) -> str:
        value = self.values.get(failsafe.parameter)
        if value is None:
            return f"do something unknown (it did not report {failsafe.parameter})"
        return f"{failsafe.actions.get(int(value), 'do something unknown')} ({failsafe.parameter} {value:g})"
