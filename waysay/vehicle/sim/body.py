"""A point that moves within limits of speed and acceleration."""

import math
from dataclasses import dataclass, field

import numpy as np

#: How hard an error of position is corrected, in m/s for each metre.
_GAIN = 1.0
#: Plans to brake more gently than it can, so that it need never overshoot.
_BRAKING_SHARE = 0.85
_LAG_S = 0.4


def _zero() -> np.ndarray:
    return np.zeros(3)


def norm(vector: np.ndarray) -> float:
    return math.hypot(*vector)


@dataclass
class Body:
    """Positions and velocities are east, north and up from where it first stood."""

    acceleration_mps2: float
    climb_mps: float = 2.5
    descent_mps: float = 1.5
    position: np.ndarray = field(default_factory=_zero)
    velocity: np.ndarray = field(default_factory=_zero)
    #: A push that the autopilot fights only as it fights any error, so that it leaves an offset.
    wind_mps: np.ndarray = field(default_factory=_zero)

    def steer(self, wanted: np.ndarray, step_s: float) -> None:
        """Accelerate towards a velocity for one step."""
        change = wanted + self.wind_mps - self.velocity
        self.velocity = self.velocity + change * min(1, self.acceleration_mps2 * step_s / (norm(change) or 1))
        self.position = self.position + self.velocity * step_s

    def follow(self, start: np.ndarray, end: np.ndarray, cruise_mps: float, arrival_mps: float) -> np.ndarray:
        """Return the velocity that keeps to a leg and reaches its end at a given speed."""
        length_m = norm(end - start)
        along = (end - start) / length_m if length_m > 1e-6 else _zero()
        left_m = float((end - self.position) @ along)
        aside = end - along * left_m - self.position
        limits = [cruise_mps / max(norm(along[:2]), 1e-6), self.approach_mps(abs(left_m), arrival_mps)]
        limits.append((self.climb_mps if along[2] > 0 else self.descent_mps) / max(abs(along[2]), 1e-6))
        correction = aside * min(_GAIN, self.approach_mps(norm(aside), 0) / (norm(aside) or 1))
        # Asking for much more speed at once would leave no acceleration for keeping to the line.
        limits.append(abs(float((self.velocity - self.wind_mps) @ along)) + self.acceleration_mps2 * _LAG_S)
        return along * math.copysign(min(limits), left_m) + correction

    def approach_mps(self, distance_m: float, arrival_mps: float) -> float:
        """Return the greatest speed from which it can slow to another within a distance."""
        braking_mps2 = _BRAKING_SHARE * self.acceleration_mps2
        # Allowing for a lag makes the speed fall in step with the last of the distance, with no overshoot.
        lag_mps = braking_mps2 * _LAG_S
        return math.sqrt((arrival_mps + lag_mps) ** 2 + 2 * braking_mps2 * distance_m) - lag_mps
