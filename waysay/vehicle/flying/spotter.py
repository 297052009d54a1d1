"""Looking through a vehicle's camera, on a thread of its own, because a detector takes seconds."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from scipy.spatial.transform import Rotation

from waysay.errors import VehicleFault
from waysay.search import Camera, Detection, Pose
from waysay.vehicle.flying.flight import Flight, Phase
from waysay.vehicle.flying.orders import Eyes
from waysay.vehicle.mavlink.link import Message

#: Between looks on the way, by the vehicle's clock.
_EVERY_S = 1.0
_LOWEST_M = 3.0
_ATTITUDE_HZ = 10
_POLL_S = 0.02


class Spotter:
    """Looks as often as it can while a vehicle moves, and once more whenever it is asked to.

    A camera on a gimbal stays level. One that is `fixed` tilts with the vehicle.
    """

    def __init__(self, flight: Flight, camera: Camera, eyes: Eyes, *, fixed: bool = False):
        self._flight, self._camera, self._eyes, self._fixed = flight, camera, eyes, fixed
        self._link, self._telemetry = flight.vehicle.link, flight.vehicle.telemetry
        self._passed: deque[tuple[Pose, float]] = deque(maxlen=None if eyes.in_hindsight else 1)
        self._passed_s = -math.inf
        self._seen: deque[tuple[Pose, list[Detection]]] = deque()
        #: What ended the looking, if something did.
        self.failure: Exception | None = None
        self._asked, self._closed = threading.Event(), threading.Event()
        if fixed:
            self._telemetry.ask_for("ATTITUDE", _ATTITUDE_HZ)
            self._telemetry.wait(lambda: self._telemetry.latest("ATTITUDE"), self._link.patience.answer_s)

    @property
    def busy(self) -> bool:
        """Whether the look that was asked for is still to come."""
        return self._asked.is_set()

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def start(self) -> None:
        self._link.add_listener(self._note_pose)
        # A daemon thread that is inside torch when Python exits aborts the process.
        threading.Thread(target=self._run, name="spotter", daemon=False).start()

    def close(self) -> None:
        self._closed.set()
        self._link.remove_listener(self._note_pose)

    def ask(self) -> None:
        """Have a look taken from where the vehicle now stands."""
        self._asked.set()

    def sights(self) -> Iterator[tuple[Pose, list[Detection]]]:
        """Yield what has been seen since the last call."""
        while self._seen:
            yield self._seen.popleft()

    def pose(self) -> Pose:
        """Return the camera's pose now."""
        vehicle = self._flight.vehicle
        fix, attitude = vehicle.fix, self._telemetry.latest("ATTITUDE")
        is_stale = self._telemetry.age_s("ATTITUDE") > self._link.patience.silence_s
        if fix.heading_deg is None or (self._fixed and is_stale):
            raise VehicleFault("The vehicle does not say how it points, so what it sees cannot be placed.")
        height_m = max(self._flight.height_m(fix), 0) if vehicle.airborne else 0
        pose = self._camera.pose(fix.position, height_m, fix.heading_deg)
        return tilted(pose, attitude) if self._fixed else pose

    def _note_pose(self, message: Message | None) -> None:
        flight, fix = self._flight, self._telemetry.fix
        if not (self._eyes.in_motion and fix and flight.phase == Phase.MOVING):
            return
        # A real frame is taken when its pose is, so that pose must be the newest.
        is_due = fix.time_s >= self._passed_s + (_EVERY_S if self._eyes.in_hindsight else 1e-3)
        if is_due and (fix.altitude_m >= _LOWEST_M or not flight.vehicle.autopilot.flies):
            self._passed_s = fix.time_s
            with suppress(VehicleFault):
                self._passed.append((self.pose(), fix.time_s))

    def _run(self) -> None:
        try:
            while threading.main_thread().is_alive() and not self._closed.wait(
                0 if self._passed else _POLL_S
            ):
                if self._passed:
                    pose, time_s = self._passed.popleft()
                    if self._eyes.in_hindsight or self._is_current(time_s):
                        self._look(pose, time_s, at_rest=False)
                elif self._asked.is_set():
                    self._look(self.pose(), self._flight.vehicle.fix.time_s, at_rest=True)
                    self._asked.clear()
        except Exception as error:
            self.failure = error

    def _is_current(self, time_s: float) -> bool:
        is_recent = self._telemetry.age_s("GLOBAL_POSITION_INT") < _EVERY_S
        return is_recent and self._flight.vehicle.fix.time_s - time_s < _EVERY_S / 2

    def _look(self, pose: Pose, time_s: float, *, at_rest: bool) -> None:
        if (detections := self._eyes.look(pose, time_s, at_rest=at_rest)) is not None:
            self._seen.append((pose, detections))


def tilted(pose: Pose, attitude: Message) -> Pose:
    """Return the pose of a camera that is fixed to a vehicle with an ATTITUDE."""
    body = Rotation.from_euler("ZYX", [attitude.yaw, attitude.pitch, attitude.roll])
    # Exactly straight down, heading and roll could not be told apart.
    mount = Rotation.from_euler("Y", max(pose.pitch_deg, -89.99), degrees=True)
    heading_deg, pitch_deg, roll_deg = (body * mount).as_euler("ZYX", degrees=True).tolist()
    return replace(pose, heading_deg=heading_deg % 360, pitch_deg=pitch_deg, roll_deg=roll_deg)
