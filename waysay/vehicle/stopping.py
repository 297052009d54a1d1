"""How far a vehicle travels after it is told to hold, and what it would meet on the way."""

import math
from functools import lru_cache

import numpy as np
import shapely

from waysay.logic import FALSE, Formula
from waysay.logic.progression import progress
from waysay.planner import Regions
from waysay.profile import Profile

#: ArduPilot's simulated copter took 20 m to stop from 10 m/s, and its rover 11 m from 5 m/s.
BRAKING_MPS2 = {"drone": 2.5, "ground": 1.1}
#: The time between two reports of position.
REACTION_S = 0.2
_SAMPLE_M = 0.5

after = lru_cache(maxsize=4096)(progress)


def stopping_distance_m(speed_mps: float, profile: Profile) -> float:
    """Return the distance from where a hold is called for to where the vehicle comes to rest."""
    braking_mps2 = min(profile.acceleration_mps2, BRAKING_MPS2[profile.vehicle])
    return speed_mps * REACTION_S + speed_mps**2 / (2 * braking_mps2)


def letters_along(regions: Regions, start: np.ndarray, end: np.ndarray) -> list[frozenset[str]]:
    """Return the sets of true propositions along a straight line, one for each change."""
    x, y = np.linspace(start[:2], end[:2], math.ceil(math.dist(start[:2], end[:2]) / _SAMPLE_M) + 1).T
    shapes = list(regions.values())
    shapely.prepare(shapes)
    inside = shapely.intersects_xy(np.array(shapes, dtype=object), x[:, None], y[:, None])
    changes = np.r_[True, (inside[1:] != inside[:-1]).any(axis=1)]
    return [
        frozenset(name for name, true in zip(regions, row, strict=True) if true) for row in inside[changes]
    ]


def first_breach(
    rest: Formula, regions: Regions, start: np.ndarray, end: np.ndarray
) -> frozenset[str] | None:
    """Return the letter at which going straight on would break what is left of a formula, if it would."""
    for letter in letters_along(regions, start, end):
        rest = after(rest, letter)
        if rest == FALSE:
            return letter
    return None
