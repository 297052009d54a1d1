"""A vehicle's speeds, margins and limits, with defaults that a TOML file can change."""

import os
import tomllib
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from waysay.errors import BadInput

VEHICLES = ("drone", "ground")
MAX_BYTES = 100_000
_VERSION = 1
_LARGEST = 1e6
_MAY_BE_ZERO = ("reserve", "prison_m", "military_m", "aerodrome_m", "heliport_m", "helipad_m")
_GROUND = {"speed_mps": 1.5, "max_speed_mps": 5.0, "reach_m": 10.0, "endurance_s": 14_400.0}


@dataclass(frozen=True)
class Profile:
    """What a vehicle can do and what it keeps away from. The defaults are a small multicopter's."""

    vehicle: str = "drone"
    speed_mps: float = 8.0
    max_speed_mps: float = 15.0
    climb_mps: float = 2.5
    descent_mps: float = 1.5
    acceleration_mps2: float = 2.5
    #: The height above the ground where the command gives none, and the least and most allowed.
    height_m: float = 40.0
    floor_m: float = 5.0
    ceiling_m: float = 120.0
    #: How far a place's region extends beyond its footprint.
    reach_m: float = 12.0
    #: How far before a waypoint the autopilot may turn, and how far it may stray from a leg.
    acceptance_m: float = 2.0
    tracking_m: float = 1.0
    #: The gaps between the planned track and an obstacle, beside it and above it.
    clearance_m: float = 6.0
    vertical_clearance_m: float = 10.0
    #: The radius of open ground that taking off and landing need.
    open_ground_m: float = 3.0
    range_m: float = 5_000.0
    endurance_s: float = 1_800.0
    #: The share of the endurance that is never planned.
    reserve: float = 0.2
    #: How far a drone keeps from such places. Zero turns a rule off.
    prison_m: float = 100.0
    military_m: float = 100.0
    aerodrome_m: float = 1_500.0
    heliport_m: float = 300.0
    helipad_m: float = 100.0

    def __post_init__(self) -> None:
        if self.vehicle not in VEHICLES:
            raise BadInput(f'The vehicle must be "drone" or "ground", not {self.vehicle!r}.')
        for name in (field.name for field in fields(self) if field.name != "vehicle"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise BadInput(f"The profile's {name} must be a number, not {value!r}.")
            least = 0 if name in _MAY_BE_ZERO else 0.01
            if not least <= value <= _LARGEST:
                raise BadInput(f"The profile's {name} must be from {least} to {_LARGEST:,.0f}, not {value}.")
        if self.reserve >= 1:
            raise BadInput("The profile's reserve is a share of the endurance, so it must be below 1.")
        if self.speed_mps > self.max_speed_mps:
            raise BadInput("The profile's speed_mps is above its max_speed_mps.")
        if self.flies and self.floor_m > self.ceiling_m:
            raise BadInput("The profile's floor_m is above its ceiling_m.")
        if self.flies and self.clearance_m <= self.margin_m:
            raise BadInput("The profile's clearance_m must exceed its acceptance_m plus its tracking_m.")

    @property
    def flies(self) -> bool:
        return self.vehicle == "drone"

    @property
    def margin_m(self) -> float:
        """How deep a route goes into a region to visit, and how far it keeps from one to avoid."""
        return self.acceptance_m + self.tracking_m

    @property
    def usable_s(self) -> float:
        """The endurance less the reserve."""
        return self.endurance_s * (1 - self.reserve)


def load_profile(path: str | os.PathLike[str] | None = None, *, vehicle: str | None = None) -> Profile:
    """Return the defaults for a "drone" or "ground" vehicle, changed by a TOML file if one is given."""
    settings = {} if path is None else _read(Path(path).expanduser())
    written = settings.pop("vehicle", vehicle or "drone")
    if vehicle not in (None, written):
        raise BadInput(f"The profile {path} is for the vehicle {written!r}, not {vehicle!r}.")
    return Profile(written, **(_GROUND if written == "ground" else {}) | settings)


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"The profile {path} is over {MAX_BYTES:,} bytes long.")
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read the profile {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The profile {path} is not TOML in UTF-8: {error}.") from error
    if settings.pop("version", _VERSION) != _VERSION:
        raise BadInput(
            f"The profile {path} is not of version {_VERSION}, the only one that this release reads."
        )
    known = [field.name for field in fields(Profile)]
    for key in settings:
        if key not in known:
            nearest = get_close_matches(key, known, n=1, cutoff=0.0)[0]
            raise BadInput(f"The profile {path} has the unknown setting {key!r}. Is it {nearest}?")
    return settings
