"""The vehicle's side of the mission protocol, with each firmware's habits."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.vehicle.mavlink.autopilots import Autopilot
from waysay.vehicle.mavlink.link import Message
from waysay.vehicle.mavlink.transfer import Store, item_fields, item_from
from waysay.vehicle.missions.items import Command, Firmware, Frame, Item

_GIVE_UP_S = 8
_PX4_POSITION_FRAMES = (0, 3, 5, 6)


@dataclass
class _Upload:
    store: Store
    count: int
    sender: tuple[int, int]
    items: list[Item]
    progressed_at: float
    asked_at: float = 0


class Stores:
    """A mission and a fence. `send` takes a message's name, its receiver, and its fields."""

    def __init__(self, autopilot: Autopilot, send: Callable[..., None], home: Callable[[], Item]):
        self._ardupilot = autopilot.firmware == Firmware.ARDUPILOT
        self.items: dict[Store, list[Item]] = {Store.MISSION: [home()] * self._ardupilot, Store.FENCE: []}
        items = (650 if autopilot.flies else 655) if self._ardupilot else 500
        self.capacity = {Store.MISSION: items, Store.FENCE: autopilot.fence_points}
        #: Returns a MAV_MISSION_RESULT for an item, to make the vehicle choosier than its firmware.
        self.objection: Callable[[Item], int] = lambda _: mav.MAV_MISSION_ACCEPTED
        self._send, self._home = send, home
        self._upload: _Upload | None = None
        self._last_upload: _Upload | None = None

    def take(self, message: Message) -> None:
        """Handle one of the protocol's messages."""
        sender = message.get_srcSystem(), message.get_srcComponent()
        if message.mission_type not in tuple(Store):
            self._ack(sender, message.mission_type, mav.MAV_MISSION_UNSUPPORTED)
            return
        store = Store(message.mission_type)
        match message.get_type():
            case "MISSION_COUNT":
                self._begin(_Upload(store, message.count, sender, [], time.monotonic()))
            case "MISSION_ITEM_INT":
                self._receive(message, store, sender)
            case "MISSION_REQUEST_LIST" | "MISSION_REQUEST_INT" if self._upload:
                self._ack(sender, store, mav.MAV_MISSION_DENIED)
            case "MISSION_REQUEST_LIST":
                self._send("mission_count", sender, count=len(self.items[store]), mission_type=store)
            case "MISSION_REQUEST_INT" if message.seq < len(self.items[store]):
                is_home = self._ardupilot and (store, message.seq) == (Store.MISSION, 0)
                fields = item_fields(self._home() if is_home else self.items[store][message.seq])
                self._send(
                    "mission_item_int", sender, seq=message.seq, current=0, mission_type=store, **fields
                )

    def tick(self) -> None:
        """Ask again for an item that has not come, or give up."""
        if (upload := self._upload) is None:
            return
        if time.monotonic() - upload.progressed_at > _GIVE_UP_S:
            self._end(upload, mav.MAV_MISSION_OPERATION_CANCELLED)
        elif time.monotonic() - upload.asked_at > (1 if self._ardupilot else 0.25):
            self._ask(upload)

    def _begin(self, upload: _Upload) -> None:
        if self._upload and self._upload.sender != upload.sender:
            self._ack(upload.sender, upload.store, mav.MAV_MISSION_DENIED)
        elif upload.count > self.capacity[upload.store]:
            self._ack(upload.sender, upload.store, mav.MAV_MISSION_NO_SPACE)
        else:
            self._upload = upload
            if self._writes_in_place(upload):
                del self.items[Store.MISSION][upload.count :]
            self._ask(upload)

    def _receive(self, message: Message, store: Store, sender: tuple[int, int]) -> None:
        upload = self._upload
        if upload is None or (upload.store, upload.sender) != (store, sender):
            last = self._last_upload
            repeated = not self._ardupilot and last and (last.store, last.count) == (store, message.seq + 1)
            self._ack(sender, store, mav.MAV_MISSION_ACCEPTED if repeated else mav.MAV_MISSION_ERROR)
        elif message.seq != len(upload.items):
            if self._ardupilot:
                self._ack(sender, store, mav.MAV_MISSION_INVALID_SEQUENCE)
        elif result := self._judge(item := item_from(message)) or self.objection(item):
            self._end(upload, result)
        else:
            upload.items.append(_as_ardupilot_stores(item) if self._ardupilot else item)
            upload.progressed_at = time.monotonic()
            if self._writes_in_place(upload):
                self.items[store][message.seq : message.seq + 1] = upload.items[-1:]
            self._ask(upload)

    def _writes_in_place(self, upload: _Upload) -> bool:
        """Tell whether a failure leaves a mixture of the old list and the new."""
        return self._ardupilot and upload.store == Store.MISSION

    def _judge(self, item: Item) -> int:
        if self._ardupilot:
            for index, value in enumerate(item.params):
                if math.isnan(value) and not (index == 3 and item.moves):
                    return int(mav.MAV_MISSION_INVALID_PARAM1 + index)
        elif item.command in (Command.JUMP, Command.CHANGE_SPEED):
            if item.frame != Frame.MISSION:
                return int(mav.MAV_MISSION_UNSUPPORTED)
            if item.command == Command.JUMP and item.params[1] < 0:
                return int(mav.MAV_MISSION_INVALID_PARAM2)
        elif item.frame not in _PX4_POSITION_FRAMES:
            return int(mav.MAV_MISSION_UNSUPPORTED_FRAME)
        return int(mav.MAV_MISSION_ACCEPTED)

    def _ask(self, upload: _Upload) -> None:
        if len(upload.items) == upload.count:
            self.items[upload.store], self._last_upload = upload.items, upload
            self._end(upload, mav.MAV_MISSION_ACCEPTED)
            return
        upload.asked_at = time.monotonic()
        name = "mission_request" if self._ardupilot else "mission_request_int"
        self._send(name, upload.sender, seq=len(upload.items), mission_type=upload.store)

    def _end(self, upload: _Upload, result: int) -> None:
        self._upload = None
        self._ack(upload.sender, upload.store, result)

    def _ack(self, receiver: tuple[int, int], store: int, result: int) -> None:
        self._send("mission_ack", receiver, type=result, mission_type=store)


def _as_ardupilot_stores(item: Item) -> Item:
    frame = {6: 3, 2: 0}.get(item.frame, item.frame)
    if not item.moves:
        return replace(item, frame=frame)
    params = (int(item.params[0]), 0, 0, int(item.command == Command.LAND))
    return replace(item, frame=frame, params=params, alt_m=int(item.alt_m * 100) / 100)
