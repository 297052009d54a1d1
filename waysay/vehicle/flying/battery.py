"""How much a battery allows."""

from dataclasses import replace

from waysay.errors import VehicleFault
from waysay.profile import Profile
from waysay.vehicle.flying.flight import Flight

#: With less than this share of the battery above the reserve, nothing sets out.
_LEAST_CHARGE = 0.05
#: How much longer than the straight line the way home is taken to be, until it is planned.
DETOUR = 1.5
#: The time allowed for planning, uploading and starting the way home.
_TURNAROUND_S = 20


def on_this_charge(flight: Flight, profile: Profile) -> Profile:
    """Return the profile with only the endurance that the battery has left. The reserve stays as long."""
    charge = _charge(flight, profile)
    if charge < profile.reserve + _LEAST_CHARGE:
        raise VehicleFault(
            f"The battery is too low to set out: {charge:.0%} is left, "
            f"and {profile.reserve:.0%} is the reserve."
        )
    return replace(profile, endurance_s=profile.endurance_s * charge, reserve=profile.reserve / charge)


def spare_s(flight: Flight, profile: Profile, *, on_mission: bool) -> float:
    """Return how long a way home the battery still allows."""
    # A mission was planned down to the reserve, so it is cut short only once it has eaten well into that.
    reserve = profile.reserve / 2 if on_mission else profile.reserve
    return (_charge(flight, profile) - reserve) * profile.endurance_s - _TURNAROUND_S


def _charge(flight: Flight, profile: Profile) -> float:
    """Return the share of the battery that is left, by the clock if the vehicle does not measure it."""
    measured = flight.vehicle.telemetry.battery
    return 1 - flight.flown_s / profile.endurance_s if measured is None else measured
