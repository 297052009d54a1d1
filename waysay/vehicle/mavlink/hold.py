"""Making sure that an order to hold arrives, without fighting a pilot."""

import time

from waysay.vehicle.mavlink.autopilots import Mode
from waysay.vehicle.mavlink.control import Vehicle


class HoldOrder:
    """An order to hold, repeated until the heartbeat shows it."""

    def __init__(self, vehicle: Vehicle):
        self._vehicle = vehicle
        self._given_at: float | None = None
        self._sent_at, self._attempts = 0.0, 0
        self._confirmed = False
        self._from_mode = Mode.MISSION

    @property
    def given(self) -> bool:
        return self._given_at is not None

    @property
    def fresh(self) -> bool:
        """Whether a start that was sent before the hold could still arrive after it."""
        return (
            self._given_at is not None and time.monotonic() - self._given_at < 2 * self._vehicle.link.retry_s
        )

    def give(self) -> None:
        self._given_at, self._attempts, self._confirmed = time.monotonic(), 0, False
        self._from_mode = self._vehicle.mode
        self._send()

    def withdraw(self) -> None:
        self._given_at = None

    def insist(self) -> None:
        if self._given_at is None or not self._vehicle.armed:
            return
        vehicle, now = self._vehicle, time.monotonic()
        # In a long silence a pilot may have taken over, so an old order waits to see the mode again.
        unseen_s = min(now - self._given_at, vehicle.telemetry.age_s("HEARTBEAT"))
        is_due = (
            now - self._sent_at >= vehicle.link.retry_s and unseen_s < vehicle.link.patience.silence_s / 2
        )
        if vehicle.mode == Mode.HOLD:
            self._confirmed = not self.fresh
        elif is_due and not self._confirmed:
            self._send()

    def overruled_by(self, mode: Mode) -> bool:
        """Tell whether a mode is someone else's doing, rather than a sign that the hold has not arrived."""
        return mode != Mode.HOLD and (self._confirmed or mode not in (Mode.MISSION, self._from_mode))

    def _send(self) -> None:
        self._vehicle.send_hold(self._attempts)
        self._sent_at, self._attempts = time.monotonic(), self._attempts + 1
