"""What the search needs to know about where a vehicle can go."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from shapely.geometry.base import BaseGeometry

from waysay.planner.shapes import distances
from waysay.planner.world.keepout import Keepout

Walls = tuple[Keepout, ...]


@dataclass(frozen=True, eq=False)
class Site:
    """A few neighbouring points at which a route may stop, all in the cell of one letter."""

    points: np.ndarray
    letter: int
    #: The other letters within the margin. A site has some only where the route has no choice, as at home.
    nearby: tuple[int, ...] = ()


@dataclass(frozen=True)
class Legs:
    """The shortest way from each point of one site to each of another. Infinite where there is none."""

    lengths_m: np.ndarray
    path: Callable[[int, int], np.ndarray]

    @classmethod
    def straight(cls, sources: np.ndarray, targets: np.ndarray) -> "Legs":
        return cls(distances(sources, targets), lambda i, j: np.array([sources[i], targets[j]]))

    def reversed(self) -> "Legs":
        return Legs(self.lengths_m.T, lambda i, j: self.path(j, i)[::-1])


class Space(Protocol):
    """Free space, less the keepouts that hold throughout. `walls` are those that hold for one leg."""

    #: The greatest length of a gate, in margins.
    gate_margins: float
    #: Whether a route may go straight between any two points with nothing in between.
    any_angle: bool
    keepouts: Sequence[Keepout]

    def entrance(self, point: np.ndarray, walls: Walls) -> np.ndarray | None:
        """Return the nearest point of free space that the vehicle can reach from where it stands."""

    def stops(self, core: BaseGeometry) -> list[np.ndarray]:
        """Return, in groups of neighbours, the points at which a route can just touch an area."""

    def legs(self, first: Site, second: Site, walls: Walls) -> Iterator[Legs]:
        """Yield ever better lower bounds on the ways between two sites. The last is the shortest ways."""

    def hops(self, first: Site, second: Site, longest_m: float) -> list[tuple[int, int, np.ndarray]]:
        """Return short direct paths between two sites that face each other across an edge."""
