"""The observation model: the chance of a detection, what a confidence is worth, and what counts as new."""

import math

import numpy as np

from waysay.search.camera import Camera, Pose

# Less than a good detector reaches, because its misses of one object are never independent.
_BEST_CHANCE = 0.8
#: The boxes round nothing in a frame, and the chance that what was once mistaken is mistaken again.
FALSE_PER_FRAME, MISTAKEN_AGAIN = 0.2, 0.4
# No one frame is believed at odds longer than this, for or against.
_SUREST = 0.95
_LEAST_ERROR_M, _ERROR_PER_M = 0.5, 0.04
# A hovering vehicle wanders this much.
_SAME_SPOT_M, _SAME_AIM_DEG = 2.0, 10.0
# A view is wholly new once the camera has moved by this share of its distance.
_NEW_PARALLAX = 0.25


def detection_chance(distances_m: np.ndarray, camera: Camera) -> np.ndarray:
    """Return the chance that an object in plain view is detected in one frame."""
    return _BEST_CHANCE * np.maximum(1 - (distances_m / camera.range_m) ** 4, 0)


def odds_of(confidence: float) -> float:
    """Return how much likelier a box of this confidence is for the object than for something else."""
    confidence = min(confidence, _SUREST)
    return confidence / (1 - confidence)


def usual_error_m(distance_m: float) -> float:
    """Return the standard deviation of where a box lands, from errors of about 2° in the pose."""
    return _LEAST_ERROR_M + _ERROR_PER_M * distance_m


def density(gaps_m: np.ndarray | float, error_m: float) -> np.ndarray:
    """Return the probability per square metre that a box lands so far from its object."""
    return np.exp(-0.5 * np.square(gaps_m / error_m)) / (math.tau * error_m**2)


class Vantages:
    """The poses from which frames have been taken. The same view fools a detector in the same way."""

    def __init__(self, camera: Camera):
        self._camera = camera
        self._poses: list[Pose] = []
        self._eyes, self._aims = np.empty((0, 3)), np.empty((0, 3))

    def repeats(self, pose: Pose, eye: np.ndarray) -> bool:
        """Tell whether a frame has already been taken from this spot, looking this way."""
        same_spot = np.linalg.norm(self._eyes - eye, axis=1) < _SAME_SPOT_M
        return bool((self._aims[same_spot] @ pose.axes[2] > math.cos(math.radians(_SAME_AIM_DEG))).any())

    def novelty(self, eye: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return how much a view of each point counts, from 0 to 1.

        It grows with the way moved since the point was last in the picture, so that the frame rate makes
        no difference to the evidence.
        """
        moved_m = np.linalg.norm(self._eyes - eye, axis=1)
        needed_m = _NEW_PARALLAX * np.linalg.norm(points - eye, axis=1)
        result = np.ones(len(points))
        for row in np.flatnonzero(moved_m < _NEW_PARALLAX * self._camera.range_m):
            framed = self._camera.frames(self._poses[row], points - self._eyes[row])
            result[framed] = np.minimum(result[framed], moved_m[row] / needed_m[framed])
        return result

    def add(self, pose: Pose, eye: np.ndarray) -> None:
        self._poses.append(pose)
        self._eyes, self._aims = np.vstack([self._eyes, eye]), np.vstack([self._aims, pose.axes[2]])
