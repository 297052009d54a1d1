"""Telling a vehicle what to do, and seeing that it did."""

import struct
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.landmarks import Position
from waysay.vehicle.mavlink.autopilots import Mode, recognise, spell
from waysay.vehicle.mavlink.link import Link, Message, Rejected
from waysay.vehicle.mavlink.telemetry import Fix, Telemetry
from waysay.vehicle.missions.items import Firmware
from waysay.vehicle.missions.itinerary import speed_item

_PENDING = (mav.MAV_RESULT_ACCEPTED, mav.MAV_RESULT_IN_PROGRESS)
_AIRBORNE_ABOVE_M = 1.0


class Halted(VehicleFault):
    """A hold was called for before the vehicle could be set moving."""


class Vehicle:
    """The autopilot on a link. Making one waits for its heartbeat, and refuses a link with several."""

    def __init__(self, link: Link):
        self.link = link
        self.telemetry = Telemetry(link)
        # Between two of its heartbeats, any other vehicle on the link has been heard too.
        self._await_heartbeat()
        self._await_heartbeat()
        link.require_one_vehicle()
        self.autopilot = recognise(self._heartbeat)
        self.halted = False
        self._gate = threading.Lock()
        self.telemetry.request_streams()

    @property
    def _heartbeat(self) -> Message:
        return self.telemetry.latest("HEARTBEAT")

    @property
    def mode(self) -> Mode:
        return self.autopilot.mode(self._heartbeat.custom_mode)

    @property
    def armed(self) -> bool:
        return _is_armed(self._heartbeat)

    @property
    def fix(self) -> Fix:
        if self.telemetry.fix is None:
            raise VehicleFault("The vehicle has reported no position.")
        return self.telemetry.fix

    @property
    def airborne(self) -> bool:
        if not (self.autopilot.flies and self.armed):
            return False
        state = self.telemetry.latest("EXTENDED_SYS_STATE")
        if state is None or state.landed_state == mav.MAV_LANDED_STATE_UNDEFINED:
            return self.fix.altitude_m > _AIRBORNE_ABOVE_M
        return bool(state.landed_state != mav.MAV_LANDED_STATE_ON_GROUND)

    def halt(self) -> None:
        """Let nothing that arms or moves the vehicle be sent, on any thread, until `release`."""
        with self._gate:
            self.halted = True

    def release(self) -> None:
        self.halted = False

    def send_hold(self, attempt: int = 0) -> None:
        """Send one order to hold, without waiting for anything."""
        self.link.send_command(
            mav.MAV_CMD_DO_SET_MODE, *self.autopilot.mode_params(Mode.HOLD), attempt=attempt
        )

    def set_mode(self, mode: Mode) -> None:
        self._command(
            f"change to {mode.value} mode",
            mav.MAV_CMD_DO_SET_MODE,
            *self.autopilot.mode_params(mode),
            shown_by=self._is_in(mode),
        )

    def arm(self) -> None:
        """Arm, subject to all of the autopilot's own checks: the second parameter, which forces, stays 0."""
        self._command("arm", mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, shown_by=_is_armed)

    def disarm(self) -> None:
        """Disarm. Being unforced, this is refused in flight."""
        command = mav.MAV_CMD_COMPONENT_ARM_DISARM
        self._command("disarm", command, 0, shown_by=lambda beat: not _is_armed(beat), haltable=False)

    def rewind(self) -> None:
        """Make the mission's first item the next, since an upload does not."""
        # PX4 resets its jump counters only if asked. ArduPilot does so for item 0, and would start if asked.
        reset = int(self.autopilot.firmware == Firmware.PX4)
        try:
            self._command(
                "go to the first item", mav.MAV_CMD_DO_SET_MISSION_CURRENT, 0, reset, haltable=False
            )
        except Rejected as refusal:
            if refusal.result != mav.MAV_RESULT_UNSUPPORTED:
                raise
            self._rewind_by_message()

    def start(self) -> None:
        self._command("start the mission", mav.MAV_CMD_MISSION_START, shown_by=self._is_in(Mode.MISSION))

    def set_speed(self, speed_mps: float) -> None:
        self._command("set its speed", mav.MAV_CMD_DO_CHANGE_SPEED, *speed_item(speed_mps).params)

    def home(self) -> Position:
        """Ask where the autopilot's home is, which is what its heights are measured from."""
        request = (mav.MAV_CMD_REQUEST_MESSAGE, mav.MAVLINK_MSG_ID_HOME_POSITION)
        with self.link.inbox("HOME_POSITION") as inbox:
            home = self.link.ask(lambda n: self.link.send_command(*request, attempt=n), inbox, bool)
        if home is None:
            raise VehicleFault("The vehicle did not say where its home is.")
        return Position(home.latitude / 1e7, home.longitude / 1e7)

    def parameters(self, wanted: Sequence[str], optional: Sequence[str] = ()) -> Mapping[str, float]:
        """Read parameters. Those that never come are left out. "A|B" is one that goes by either name.

        An autopilot says nothing of a name that it lacks, so the `optional` ones are not waited for long.
        """
        values: dict[str, float] = {}
        everything = [*optional, *wanted]

        def missing(parameters: Sequence[str]) -> list[str]:
            groups = (parameter.split("|") for parameter in parameters)
            return [name for names in groups if not values.keys() & names for name in names]

        def request(_attempt: int) -> None:
            for name in missing(everything):
                self.link.send("param_request_read", param_id=name.encode(), param_index=-1)

        def completes(parameters: Sequence[str], message: Message) -> bool:
            value = message.param_value
            # PX4 sends an integer's own bytes in the float's place. ArduPilot converts it.
            if self.autopilot.firmware == Firmware.PX4 and message.param_type != mav.MAV_PARAM_TYPE_REAL32:
                (value,) = struct.unpack("<i", struct.pack("<f", value))
            values[message.param_id] = value
            return not missing(parameters)

        every_s = 2 * self.link.retry_s
        with self.link.inbox("PARAM_VALUE") as inbox:
            self.link.ask(request, inbox, partial(completes, wanted), every_s=every_s)
            if missing(optional):
                done = partial(completes, optional)
                self.link.ask(request, inbox, done, every_s=every_s, within_s=3 * every_s)
        return values

    def _await_heartbeat(self) -> None:
        link, wait_s = self.link, self.link.patience.contact_s
        with link.inbox("HEARTBEAT") as inbox:
            if not link.ask(lambda _: link.send_heartbeat(), inbox, bool, within_s=wait_s, every_s=1):
                raise VehicleFault(f"No autopilot was heard on {link.url} in {wait_s:g} s.")

    def _is_in(self, mode: Mode) -> Callable[[Message], bool]:
        return lambda heartbeat: self.autopilot.mode(heartbeat.custom_mode) == mode

    def _rewind_by_message(self) -> None:
        def is_rewound(current: Message) -> bool:
            # The first item may be a speed, which the vehicle passes over.
            return bool(current.seq <= self.autopilot.first_seq + 1)

        with self.link.inbox("MISSION_CURRENT") as inbox:
            if not self.link.ask(lambda _: self.link.send("mission_set_current", seq=0), inbox, is_rewound):
                raise VehicleFault("The vehicle did not go back to the mission's first item.")

    def _command(
        self,
        what: str,
        command: int,
        *params: float,
        shown_by: Callable[[Message], bool] | None = None,
        haltable: bool = True,
    ) -> None:
        """Repeat a command until it is refused, or accepted and, if it can be, shown by a heartbeat."""
        began = time.monotonic()
        result: int | None = None
        quiet_until = 0.0

        def send(attempt: int) -> None:
            with self._gate:
                if haltable and self.halted:
                    raise Halted(f"Stopped before the vehicle could {what}.")
                if time.monotonic() >= quiet_until:
                    self.link.send_command(command, *params, attempt=attempt)

        def settles(message: Message) -> bool:
            nonlocal result, quiet_until
            if message.get_type() == "HEARTBEAT":
                return shown_by is not None and shown_by(message)
            if message.command != command:
                return False
            result = message.result
            if result in _PENDING:
                # Give the next heartbeats time to show it.
                quiet_until = time.monotonic() + self.link.patience.silence_s / 2
                return shown_by is None and result == mav.MAV_RESULT_ACCEPTED
            return result != mav.MAV_RESULT_TEMPORARILY_REJECTED

        with self.link.inbox("COMMAND_ACK", "HEARTBEAT") as inbox:
            reply = self.link.ask(send, inbox, settles, every_s=self.link.retry_s)
        if reply is not None and (reply.get_type() == "HEARTBEAT" or result in _PENDING):
            return
        if result is None or result in _PENDING:
            raise VehicleFault(f"The vehicle was told to {what}, and never confirmed it.")
        # The reason comes as text, a moment before or after the refusal.
        time.sleep(self.link.retry_s)
        reasons = dict.fromkeys(text for at, text in tuple(self.telemetry.warnings) if at >= began)
        why = "; ".join(reasons).rstrip(".") or spell("MAV_RESULT", result)
        raise Rejected(f"The vehicle refused to {what}: {why}.", result)


def _is_armed(heartbeat: Message) -> bool:
    return bool(heartbeat.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
