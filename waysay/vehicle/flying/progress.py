"""Telling when a mission has ended or stalled.

MISSION_ITEM_REACHED is sent once and may be lost, and ArduPilot sends none for a landing. So this goes by
the streamed MISSION_CURRENT and the position.
"""

import math

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.vehicle.flying.monitor import Monitor
from waysay.vehicle.mavlink.link import Message
from waysay.vehicle.mavlink.telemetry import Fix

#: A vehicle that has not moved this far, for this much longer than any wait of its mission, is stuck.
_STALL_M, STALL_S = 1.0, 30.0
_SETTLE_S = 0.3


class Progress:
    """The autopilot's progress through a mission whose last item has the number `last_seq`.

    A leg is a route after which a search goes on. `turn_s` is a wait at its end, beyond the route's own.
    """

    def __init__(self, monitor: Monitor, last_seq: int, *, is_leg: bool = False, turn_s: float = 0):
        self.monitor, self.is_leg = monitor, is_leg
        self._last_wait_s = monitor.route.waypoints[-1].wait_s + turn_s
        #: Whether the mission on the vehicle is still this one, and unfinished.
        self.intact = True
        self.was_airborne = False
        self._last_seq, self._total = last_seq, 0
        self._on_last_item = False
        self._longest_wait_s = max(waypoint.wait_s for waypoint in monitor.route.waypoints)
        self.restart_clock()

    def restart_clock(self) -> None:
        self._time_s = self._moved_at_s = self._at_speed_s = -math.inf
        self._moved_to = self.monitor.point

    def see(self, fix: Fix, *, airborne: bool) -> None:
        """Take in a position that the monitor has seen."""
        first, self._time_s = self._time_s == -math.inf, fix.time_s
        self.was_airborne |= airborne
        if first or not (fix.at_rest and self.at_end):
            self._at_speed_s = fix.time_s
        if first or math.dist(self.monitor.point, self._moved_to) > _STALL_M:
            self._moved_to, self._moved_at_s = self.monitor.point, fix.time_s

    def follow(self, current: Message) -> None:
        """Take in a MISSION_CURRENT."""
        complete = current.mission_state == mav.MISSION_STATE_COMPLETE
        self._on_last_item |= complete or current.seq >= self._last_seq
        self.intact &= self._total in (0, current.total)
        self._total = current.total

    @property
    def near_end(self) -> bool:
        course = self.monitor.course
        return math.dist(self.monitor.point[:2], course.points[-1, :2]) <= course.corridor_m

    @property
    def at_end(self) -> bool:
        return self._on_last_item and self.near_end

    @property
    def arrived(self) -> bool:
        """Whether the vehicle has rested at the last waypoint for as long as it was to wait there."""
        return (
            not self.monitor.route.lands and self._time_s - self._at_speed_s >= self._last_wait_s + _SETTLE_S
        )

    @property
    def stalled(self) -> bool:
        return self._time_s - self._moved_at_s > self._longest_wait_s + STALL_S
