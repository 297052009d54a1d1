"""Where a vehicle is along its route, and how far off it."""

import math

import numpy as np

from waysay.planner import Route
from waysay.profile import Profile
from waysay.vehicle.missions.itinerary import travelled

#: How much further than the planner's margin a vehicle may stray before it is held.
_SLACK_M = 2.0
#: A heading this close to a leg's is that leg's, with steering noise.
_SAME_HEADING = math.cos(math.radians(20))


class Course:
    """The legs of a route in the order flown, with take-off, laps and landing. Points are x, y, altitude."""

    def __init__(self, route: Route, profile: Profile, here: np.ndarray):
        points = [(w.x, w.y, w.altitude_m) for w in travelled(route)]
        last = route.waypoints[-1]
        landing = [(last.x, last.y, last.altitude_m - last.height_m)] if route.lands else []
        self.points = np.array([here, *points, *landing]) * (1, 1, profile.flies)
        self.corridor_m = profile.margin_m + _SLACK_M
        if profile.flies:
            self.corridor_m = min(self.corridor_m, profile.clearance_m, profile.vertical_clearance_m)
        #: The leg under way, which ends at the point after it.
        self.leg = 0
        self.off_m = 0.0
        self._route = route
        self._margin_m = profile.margin_m
        self._vectors = np.diff(self.points, axis=0)
        self._lengths_m = np.maximum(np.linalg.norm(self._vectors, axis=1), 1e-9)
        self._starts_m = np.r_[0, np.cumsum(self._lengths_m)]
        self._headings = self._vectors[:, :2] / np.maximum(np.hypot(*self._vectors[:, :2].T), 1e-9)[:, None]

    def locate(self, point: np.ndarray, heading: np.ndarray, travelled_m: float) -> np.ndarray:
        """Take in a position, reached by travelling at most so far. Return the heading, less any noise."""
        behind_m = self._starts_m[self.leg] - 2 * self.corridor_m
        ahead_m = self._starts_m[self.leg + 1] + 2 * self.corridor_m + travelled_m
        first, last = np.searchsorted(self._starts_m[:-1], (behind_m, ahead_m), side="right")
        legs = np.arange(max(first - 1, 0), last)
        offsets, vectors = point - self.points[legs], self._vectors[legs]
        shares = np.clip((offsets * vectors).sum(axis=1) / self._lengths_m[legs] ** 2, 0, 1)
        gaps_m = np.linalg.norm(offsets - shares[:, None] * vectors, axis=1)
        agreement = self._headings[legs] @ heading
        self.off_m = float(gaps_m.min())

        along_m = self._starts_m[legs] + shares * self._lengths_m[legs]
        in_reach = along_m <= along_m[self.leg - legs[0]] + travelled_m + 4 * self.corridor_m
        near = (gaps_m <= self.corridor_m) & (legs >= self.leg) & in_reach
        # A route often comes back along the way that it went, so the heading tells such legs apart.
        choices = legs[near & (agreement > -_SAME_HEADING)]
        if len(choices):
            self.leg = int(choices[0])
        while self.leg + 1 < len(self._vectors) and self._is_near(point, self.leg + 1):
            self.leg += 1

        agreement[gaps_m > self._margin_m] = -1
        return self._headings[legs[agreement.argmax()]] if agreement.max() >= _SAME_HEADING else heading

    @property
    def lap(self) -> int:
        """The number of the lap under way, or last made. It is 0 before the first."""
        route = self._route
        if route.loop_from is None or route.loop_from == route.mission_end:
            return 0
        legs_in = self.leg - route.loop_from - 1  # the first leg leads to the first waypoint
        return min(max(1 + legs_in // (route.mission_end - route.loop_from), 0), route.laps)

    @property
    def is_covered(self) -> bool:
        """Whether the vehicle has been seen along all of the legs, a landing apart."""
        left = self._vectors[self.leg + 1 :, :2]
        return bool(np.hypot(*left.T).sum() <= 4 * self.corridor_m)

    def _is_near(self, point: np.ndarray, index: int) -> bool:
        return math.dist(point, self.points[index]) <= self._margin_m
