"""The MAVLink link: one reader, our heartbeat, and questions that are repeated until answered."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.vehicle.mavlink.ports import open_port

#: ArduPilot's lost-link failsafe watches for this system.
OUR_SYSTEM = 255
#: Ground stations are component 190. Being another keeps their replies apart from ours.
OUR_COMPONENT = mav.MAV_COMP_ID_USER1
_TICK_S = 0.05
_SLOWEST_RETRY_S = 1.5

Message = Any


class Rejected(VehicleFault):
    """The vehicle turned down a command or a transfer, with a MAV_RESULT or a MAV_MISSION_RESULT."""

    def __init__(self, message: str, result: int):
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Patience:
    """How long to wait, in seconds."""

    #: Before asking again, at the least. On a slow radio the wait grows with the round trip.
    retry_s: float = 0.25
    #: Before giving up on an answer. ArduPilot abandons a transfer after 8 s.
    answer_s: float = 10
    #: Without a word from the autopilot, before the link counts as lost.
    silence_s: float = 5
    #: For a first heartbeat, or for a lost link to come back.
    contact_s: float = 30
    #: For a position that is good enough to start from.
    fix_s: float = 60


class Link:
    """A connection to the one autopilot at `url`, or to the one with the given system id."""

    def __init__(self, url: str, *, system: int | None = None, patience: Patience | None = None):
        self.url = url
        self.patience = patience or Patience()
        #: The autopilot's system and component, once it has been heard.
        self.target: tuple[int, int] | None = None
        #: The systems of other autopilots that were heard though none had been chosen.
        self.strangers: set[int] = set()
        self._wanted_system = system
        self._heard_at = time.monotonic()
        self._broken: str | None = None
        self._round_trips_s: deque[float] = deque(maxlen=8)
        self._listeners: tuple[Callable[[Message | None], None], ...] = ()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._port = open_port(url)
        self._codec = mav.MAVLink(self._port, OUR_SYSTEM, OUR_COMPONENT)
        self._codec.robust_parsing = True
        self._reader = threading.Thread(target=self._read, name="link", daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._reader.join()
        self._port.close()

    @property
    def silent_s(self) -> float:
        """How long it is since the autopilot was heard."""
        return time.monotonic() - self._heard_at

    @property
    def retry_s(self) -> float:
        """How long to wait before asking again, so that retries do not flood a slow radio."""
        # The shortest recent trip is the one that no lost packet lengthened.
        trip_s = min(tuple(self._round_trips_s), default=0)
        return max(self.patience.retry_s, min(2 * trip_s, _SLOWEST_RETRY_S))

    def check(self) -> None:
        """Raise if the link can never work again."""
        if self._broken:
            raise VehicleFault(f"The link to {self.url} broke: {self._broken}.")

    def require_one_vehicle(self) -> None:
        """Refuse to guess between vehicles."""
        if self.strangers and self.target:
            systems = ", ".join(map(str, sorted({self.target[0], *self.strangers})))
            raise VehicleFault(
                f"Several vehicles are on this link (systems {systems}). Choose one with --system."
            )

    def add_listener(self, listener: Callable[[Message | None], None]) -> None:
        """Call `listener` on the reading thread with each message from the autopilot, and None each tick."""
        with self._lock:
            self._listeners += (listener,)

    def remove_listener(self, listener: Callable[[Message | None], None]) -> None:
        with self._lock:
            self._listeners = tuple(other for other in self._listeners if other != listener)

    def send(self, name: str, **fields: Any) -> None:
        """Send a message, named as in pymavlink, to the autopilot. It may be lost, like any packet."""
        system, component = self.target or (0, 0)
        self._broadcast(name, target_system=system, target_component=component, **fields)

    def send_command(self, command: int, *params: float, attempt: int = 0) -> None:
        """Send a MAV_CMD once. Parameters that are not given are 0."""
        fields = {f"param{number}": value for number, value in enumerate((*params, *[0] * 7)[:7], 1)}
        self.send("command_long", command=command, confirmation=min(attempt, 255), **fields)

    def send_heartbeat(self) -> None:
        ours = {"type": mav.MAV_TYPE_GCS, "autopilot": mav.MAV_AUTOPILOT_INVALID}
        self._broadcast("heartbeat", **ours, base_mode=0, custom_mode=0, system_status=mav.MAV_STATE_ACTIVE)

    @contextmanager
    def inbox(self, *types: str) -> Iterator[queue.SimpleQueue[Message]]:
        """Collect the messages of some types that arrive during the block."""
        arrived: queue.SimpleQueue[Message] = queue.SimpleQueue()

        def collect(message: Message | None) -> None:
            if message is not None and message.get_type() in types:
                arrived.put(message)

        self.add_listener(collect)
        try:
            yield arrived
        finally:
            self.remove_listener(collect)

    def ask(
        self,
        send: Callable[[int], None],
        inbox: queue.SimpleQueue[Message],
        answers: Callable[[Message], bool],
        *,
        within_s: float | None = None,
        every_s: float = 0,
    ) -> Message | None:
        """Call `send` with the number of the attempt until an answer comes. Return None if none does."""
        began = time.monotonic()
        deadline = began + (within_s or self.patience.answer_s)
        attempt = 0
        while time.monotonic() < deadline:
            self.check()
            send(attempt)
            attempt += 1
            again_at = min(deadline, time.monotonic() + max(every_s, self.retry_s))
            while (left_s := again_at - time.monotonic()) > 0:
                with suppress(queue.Empty):
                    if answers(message := inbox.get(timeout=left_s)):
                        if not every_s:
                            self._round_trips_s.append(time.monotonic() - began)
                        return message
        return None

    def _broadcast(self, name: str, **fields: Any) -> None:
        with self._lock:
            try:
                getattr(self._codec, f"{name}_send")(**fields)
            except OSError as error:
                self._broken = self._broken or str(error.strerror or error)

    def _read(self) -> None:
        tick_at = beat_at = 0.0
        try:
            while not self._closed.is_set():
                now = time.monotonic()
                if now >= beat_at:
                    beat_at = now + 1
                    self.send_heartbeat()
                if now >= tick_at:
                    tick_at = now + _TICK_S
                    self._tell(None)
                for message in self._codec.parse_buffer(self._port.read(_TICK_S)) or ():
                    self._receive(message)
        except Exception as error:
            # Whoever waits on this thread must hear that it has gone, whatever the cause.
            self._broken = str(getattr(error, "strerror", None) or error) or repr(error)

    def _receive(self, message: Message) -> None:
        sender = message.get_srcSystem(), message.get_srcComponent()
        if message.get_type() == "HEARTBEAT" and _is_autopilot(message):
            if self.target is None and self._wanted_system in (None, sender[0]):
                self.target = sender
            elif self.target and self._wanted_system is None and sender[0] != self.target[0]:
                self.strangers.add(sender[0])
        if sender != self.target or not _is_for_us(message):
            return
        self._heard_at = time.monotonic()
        self._tell(message)
        # TIMESYNC goes unanswered: PX4 would mix our clock with that of a companion computer on the link.
        if message.get_type() == "PING" and message.target_system == 0:
            self.send("ping", time_usec=message.time_usec, seq=message.seq)

    def _tell(self, message: Message | None) -> None:
        for listener in self._listeners:
            listener(message)


def _is_autopilot(heartbeat: Message) -> bool:
    # Some gimbals and ground stations name an autopilot all the same, so their type counts too.
    others = (mav.MAV_TYPE_GCS, mav.MAV_TYPE_GIMBAL, mav.MAV_TYPE_CAMERA, mav.MAV_TYPE_ONBOARD_CONTROLLER)
    return heartbeat.autopilot != mav.MAV_AUTOPILOT_INVALID and heartbeat.type not in others


def _is_for_us(message: Message) -> bool:
    system, component = getattr(message, "target_system", 0), getattr(message, "target_component", 0)
    return system in (0, OUR_SYSTEM) and component in (0, OUR_COMPONENT)
