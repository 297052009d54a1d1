"""Carrying out a mission's items."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from waysay.landmarks import Projection
from waysay.vehicle.missions.items import Command, Item
from waysay.vehicle.sim.body import Body, norm

_STOPPED_M = 0.3
#: A mission that jumps this often with no waypoint between is looping on the spot.
_MOST_JUMPS_AT_ONCE = 100


class Navigator:
    """Steers a body through items, cutting each corner by the acceptance radius."""

    def __init__(self, body: Body, projection: Projection, *, flies: bool, first_seq: int):
        self.items: Sequence[Item] = ()
        self.seq = first_seq
        self.speed_mps = 0.0
        #: The radius to use, or None to take each waypoint's own as PX4 does.
        self.radius_m: float | None = None
        #: The way to face, if the mission says.
        self.yaw_deg: float | None = None
        self.complete = False
        self.home = np.zeros(3)
        self._body, self._projection, self._flies, self._first_seq = body, projection, flies, first_seq
        self._jumps: Counter[int] = Counter()
        self._start = self._end = self._next = body.position
        self._waited_s = 0.0

    def rewind(self, seq: int = 0) -> None:
        self.seq, self.complete = max(seq, self._first_seq), False
        self._jumps.clear()

    def set_out(self) -> None:
        """Head for the current item straight from here."""
        self._end = self._body.position
        self._begin_leg()

    def steer(self, step_s: float) -> np.ndarray:
        """Return the velocity to aim for, and move on to the next item when this one is done."""
        body = self._body
        if self.complete:
            return body.follow(self._end, self._end, self.speed_mps, 0)
        item = self.items[self.seq]
        gap = self._end - body.position
        if item.command == Command.LAND and norm(gap[:2]) < 1:
            return np.array([*gap[:2], -body.descent_mps])
        radius_m = self.radius_m or item.params[1] or 10
        stops = item.command != Command.WAYPOINT or item.params[0] > 0 or self._next is self._end
        wanted = body.follow(
            self._start, self._end, self.speed_mps, 0 if stops else self._corner_mps(radius_m)
        )
        passed = not stops and gap @ (self._end - self._start) < 0
        if passed or norm(gap) <= (_STOPPED_M + norm(body.wind_mps) if stops else radius_m):
            self._waited_s += step_s
            if self._waited_s >= item.params[0]:
                self.seq += 1
                self._begin_leg()
        return wanted

    def _corner_mps(self, radius_m: float) -> float:
        """Return the speed at which the turn fits the radius, and the next leg is long enough to slow on."""
        incoming, outgoing = self._end - self._start, self._next - self._end
        cosine = incoming @ outgoing / max(norm(incoming) * norm(outgoing), 1e-9)
        half_turn_sine = math.sqrt(max(1 - cosine, 1e-6) / 2)
        turning_mps = 0.5 * math.sqrt(self._body.acceleration_mps2 * radius_m) / half_turn_sine
        return min(turning_mps, self._body.approach_mps(norm(outgoing), 0))

    def _begin_leg(self) -> None:
        self._waited_s, self.yaw_deg = 0.0, None
        seq = self._next_move(self.seq, act=True)
        if seq is None:
            self.seq, self.complete = len(self.items) - 1, True
            return
        self.seq = seq
        if self.radius_m is None and not math.isnan(self.items[seq].params[3]):
            self.yaw_deg = self.items[seq].params[3]
        self._start, self._end = self._end, self._target(self.items[seq], self._end)
        following = self._next_move(seq + 1, act=False)
        is_waypoint = following is not None and self.items[following].command == Command.WAYPOINT
        self._next = self._target(self.items[following or 0], self._end) if is_waypoint else self._end

    def _next_move(self, seq: int, *, act: bool) -> int | None:
        """Find the next item that is a place to go to, acting on those before it or only looking."""
        for _ in range(len(self.items) + _MOST_JUMPS_AT_ONCE):
            if seq >= len(self.items):
                break
            item = self.items[seq]
            if item.moves:
                return seq
            if act and item.command == Command.CHANGE_SPEED:
                self.speed_mps = item.params[1]
            if item.command == Command.YAW and act:
                self.yaw_deg = item.params[0]
            if item.command == Command.JUMP and (item.params[1] < 0 or self._jumps[seq] < item.params[1]):
                self._jumps[seq] += act
                seq = int(item.params[0])
            else:
                seq += 1
        return None

    def _target(self, item: Item, origin: np.ndarray) -> np.ndarray:
        x, y = origin[:2] if item.command == Command.TAKEOFF else self._projection.to_xy(item.position)
        keeps_height = item.command == Command.LAND or not self._flies
        return np.array([x, y, origin[2] if keeps_height else self.home[2] + item.alt_m])
