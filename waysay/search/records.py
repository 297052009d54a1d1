"""What goes into a search and what comes out of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from shapely.geometry.base import BaseGeometry

from waysay.errors import BadInput
from waysay.landmarks import Place, Position
from waysay.planner import Route, Task

#: The places that each phrase of a hint means.
Hints = Mapping[str, tuple[Place, ...]]


@dataclass(frozen=True)
class Target:
    """What to find, and the hints.

    The hints in `inside` and `near` are alternatives. A `count` of None is as many as there are.
    """

    phrase: str
    count: int | None = 1
    inside: Hints = field(default_factory=dict)
    near: Hints = field(default_factory=dict)
    outside: Hints = field(default_factory=dict)


@dataclass(frozen=True)
class Detection:
    """A box in one frame, put on the ground. At a confidence of 0.5 it is as likely wrong as right."""

    phrase: str
    position: Position
    confidence: float
    #: A JPEG of the box and what is round it.
    picture: bytes | None = field(default=None, repr=False)
    #: The standard deviation of the position. By default it follows from the distance.
    error_m: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise BadInput(f"A detection's confidence must be from 0 to 1, not {self.confidence}.")
        if self.error_m is not None and not 0 <= self.error_m < math.inf:
            raise BadInput(f"A detection's error cannot be {self.error_m} m.")


@dataclass(frozen=True)
class Find:
    """An object declared found, with the belief that it is there and the most confident picture of it."""

    phrase: str
    position: Position
    confidence: float
    picture: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Move:
    """A checked route, and the task, with the trace so far, that it was planned for.

    `purpose` is "errand" for the places to visit first, "look" for a viewpoint, and "finish" for the ending.
    """

    purpose: str
    route: Route
    task: Task
    #: The way to face on arrival, for one more frame. A route of no length is a turn on the spot.
    heading_deg: float | None = None


@dataclass(frozen=True)
class Coverage:
    """What has and has not been seen, in the map's metres.

    The shares are of open ground: of all that the search takes in, and of that which each hint points to.
    """

    seen: BaseGeometry
    unseen: BaseGeometry
    open_ground_m2: float
    share: float
    hint_shares: dict[str, float]


@dataclass(frozen=True, eq=False)
class HeatMap:
    """The number of objects still expected in each square: `grid[row, column]`, row 0 southmost."""

    grid: np.ndarray
    west_m: float
    south_m: float
    spacing_m: float
