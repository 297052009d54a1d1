"""The camera's frustum, and where it was when it took a frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from waysay.errors import BadInput
from waysay.landmarks import Position
from waysay.profile import Profile

_LONGEST_RANGE_M = 200.0


@dataclass(frozen=True)
class Pose:
    """Where the camera is and how it points.

    Heading is clockwise from north, pitch is negative downwards, and roll is positive right side down.
    """

    position: Position
    #: Of the lens, above the ground.
    height_m: float
    heading_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0

    @cached_property
    def axes(self) -> np.ndarray:
        """The picture's right, its down and the line of sight, as rows of (east, north, up)."""
        heading, pitch, roll = map(math.radians, (self.heading_deg, self.pitch_deg, self.roll_deg))
        east, north = math.sin(heading), math.cos(heading)
        level = [
            [north, -east, 0.0],
            [east * math.sin(pitch), north * math.sin(pitch), -math.cos(pitch)],
            [east * math.cos(pitch), north * math.cos(pitch), math.sin(pitch)],
        ]
        turn = [[math.cos(roll), math.sin(roll), 0], [-math.sin(roll), math.cos(roll), 0], [0, 0, 1]]
        return np.array(turn) @ np.array(level)


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that faces the way the vehicle does. The defaults are a small multicopter's."""

    #: The field of view from side to side, and the picture's width over its height.
    fov_deg: float = 70.0
    aspect: float = 4 / 3
    #: How it is mounted: 0 is level, and -90 straight down.
    pitch_deg: float = -60.0
    #: The distance beyond which the detector is taken to see nothing.
    range_m: float = 80.0
    #: How far the lens is above a vehicle's own height, which for a ground robot is zero.
    mount_m: float = 0.0
    #: Whether it can face any way while the vehicle stays put. On a robot that steers like a car it cannot.
    pans: bool = True
    #: Whether it takes frames on the way, and not only at each viewpoint.
    in_motion: bool = True

    def __post_init__(self) -> None:
        for what, value, least, most in (
            ("field of view", self.fov_deg, 10, 150),
            ("aspect", self.aspect, 0.25, 4),
            ("pitch", self.pitch_deg, -90, 30),
            ("range", self.range_m, 5, _LONGEST_RANGE_M),
            ("mounting height", self.mount_m, 0, 10),
        ):
            if not least <= value <= most:
                raise BadInput(f"The camera's {what} must be from {least:g} to {most:g}, not {value:g}.")

    @property
    def half_size(self) -> tuple[float, float]:
        """Half the picture's width and height, at a distance of one."""
        half_width = math.tan(math.radians(self.fov_deg) / 2)
        return half_width, half_width / self.aspect

    def pose(self, position: Position, height_m: float, heading_deg: float) -> Pose:
        """Return the camera's pose on a level vehicle."""
        return Pose(position, height_m + self.mount_m, heading_deg, self.pitch_deg)

    def rays(self, pose: Pose, across: ArrayLike, down: ArrayLike) -> np.ndarray:
        """Return the (east, north, up) through points of the picture, from 0 to 1 from its top left.

        Each ray is one long along the line of sight.
        """
        half_width, half_height = self.half_size
        x, y = (2 * np.asarray(across) - 1) * half_width, (2 * np.asarray(down) - 1) * half_height
        return np.stack(np.broadcast_arrays(x, y, 1.0), axis=-1) @ pose.axes

    def frames(self, pose: Pose, offsets_m: np.ndarray) -> np.ndarray:
        """Tell which points, as rows of (east, north, up) from the lens, are in the picture."""
        right, down, ahead = pose.axes @ offsets_m.T
        half_width, half_height = self.half_size
        return (np.abs(right) < half_width * ahead) & (np.abs(down) < half_height * ahead)


def default_camera(profile: Profile) -> Camera:
    """Return a camera that looks ahead and down from a drone, or straight ahead from a ground robot."""
    return Camera() if profile.flies else Camera(pitch_deg=0.0, range_m=40.0, mount_m=1.0)
