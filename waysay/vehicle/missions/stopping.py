"""How far a vehicle travels after it is told to hold, and what it would meet on the way."""

from functools import lru_cache

import numpy as np

from waysay.logic import FALSE, TRUE, Formula
from waysay.logic.progression import progress, safety_part
from waysay.planner import Regions
from waysay.profile import Profile

#: ArduPilot's simulated copter took 20 m to stop from 10 m/s, and its rover 11 m from 5 m/s.
BRAKING_MPS2 = {"drone": 2.5, "ground": 1.1}
#: The time between two reports of position.
REACTION_S = 0.2

after = lru_cache(maxsize=4096)(progress)


@lru_cache(maxsize=4096)
def forbids_nothing(rest: Formula) -> bool:
    return safety_part(rest) == TRUE


def stopping_distance_m(speed_mps: float, profile: Profile) -> float:
    """Return the distance from where a hold is called for to where the vehicle comes to rest."""
    braking_mps2 = min(profile.acceleration_mps2, BRAKING_MPS2[profile.vehicle])
    return speed_mps * REACTION_S + speed_mps**2 / (2 * braking_mps2)


def first_breach(
    rest: Formula, regions: Regions, start: np.ndarray, end: np.ndarray
) -> frozenset[str] | None:
    """Return the letter at which going straight on would break what is left of a formula, if it would."""
    if forbids_nothing(rest):
        return None
    for letter in regions.trace([start, end]):
        rest = after(rest, letter)
        if rest == FALSE:
            return letter
    return None
