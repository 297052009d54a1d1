"""MAVLink's mission protocol: https://mavlink.io/en/services/mission.html."""

import time
from collections.abc import Sequence
from enum import IntEnum
from functools import partial
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.vehicle.mavlink.autopilots import spell
from waysay.vehicle.mavlink.link import Link, Message, Rejected
from waysay.vehicle.missions.items import Frame, Item

_ATTEMPTS = 3
#: Refusals that another attempt may not meet, such as while a second ground station is uploading.
_PASSING = (mav.MAV_MISSION_ERROR, mav.MAV_MISSION_DENIED, mav.MAV_MISSION_OPERATION_CANCELLED)
#: Stop answering a vehicle that has asked for the items this many times over.
_MOST_REQUESTS_PER_ITEM = 20


class Store(IntEnum):
    """MAV_MISSION_TYPE."""

    MISSION = 0
    FENCE = 1

    @property
    def noun(self) -> str:
        return self.name.lower()


def item_fields(item: Item) -> dict[str, Any]:
    """Return an item as the fields of MISSION_ITEM_INT."""
    scale = _coordinate_scale(item.command, item.frame)
    params = {f"param{number}": value for number, value in enumerate(item.params, 1)}
    place = {"x": round(item.lat * scale), "y": round(item.lon * scale), "z": item.alt_m}
    return {"command": item.command, "frame": item.frame, "autocontinue": item.autocontinue} | params | place


def item_from(message: Message) -> Item:
    """Read a MISSION_ITEM_INT."""
    scale = _coordinate_scale(message.command, message.frame)
    params = (message.param1, message.param2, message.param3, message.param4)
    place = (message.x / scale, message.y / scale, message.z)
    return Item(message.command, message.frame, params, *place, autocontinue=bool(message.autocontinue))


def _coordinate_scale(command: int, frame: int) -> float:
    # The frame alone cannot tell, since ArduPilot reads back a command that has no place in frame 0.
    has_place = getattr(mav.enums["MAV_CMD"].get(command), "has_location", True)
    return 1e7 if has_place and frame != Frame.MISSION else 1


def download(link: Link, store: Store) -> list[Item]:
    """Read a vehicle's mission or fence."""
    with link.inbox("MISSION_COUNT", "MISSION_ITEM_INT", "MISSION_ACK") as inbox:

        def is_count(message: Message) -> bool:
            if message.get_type() == "MISSION_ACK" and message.type == mav.MAV_MISSION_UNSUPPORTED:
                raise Rejected(f"The vehicle cannot store a {store.noun}.", message.type)
            return bool(message.get_type() == "MISSION_COUNT" and message.mission_type == store)

        def is_item(seq: int, message: Message) -> bool:
            if message.get_type() != "MISSION_ITEM_INT" or message.seq != seq:
                return False
            # PX4 before 1.15 labels a fence's items as a mission's.
            return bool(message.mission_type == store or (store == Store.FENCE and message.command >= 5000))

        def request_item(seq: int, _attempt: int) -> None:
            link.send("mission_request_int", seq=seq, mission_type=store)

        count = link.ask(lambda _: link.send("mission_request_list", mission_type=store), inbox, is_count)
        if count is None:
            raise VehicleFault(f"The vehicle did not answer when asked for its {store.noun}.")
        items = []
        for seq in range(count.count):
            message = link.ask(partial(request_item, seq), inbox, partial(is_item, seq))
            if message is None:
                raise VehicleFault(
                    f"The vehicle stopped answering at item {seq + 1} of {count.count} "
                    f"while its {store.noun} was being read."
                )
            items.append(item_from(message))
    link.send("mission_ack", type=mav.MAV_MISSION_ACCEPTED, mission_type=store)
    return items


def upload(link: Link, store: Store, items: Sequence[Item], *, first: int = 0) -> None:
    """Replace a vehicle's mission or fence, and return only once it has been read back and found the same.

    Items before `first` are the vehicle's to overwrite. After a failure it may hold part of the new list.
    """
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _send(link, store, items)
            difference = first_difference(items, download(link, store), first=first)
            if difference:
                raise VehicleFault(f"The {store.noun} read back is not the one sent: {difference}.")
            return
        except VehicleFault as fault:
            final = isinstance(fault, Rejected) and fault.result not in _PASSING
            if final or not attempts_left or link.silent_s > link.patience.silence_s:
                raise
            # Let late replies to this attempt go by.
            time.sleep(2 * link.retry_s)


def first_difference(sent: Sequence[Item], stored: Sequence[Item], *, first: int = 0) -> str | None:
    """Say how what a vehicle stores differs from what it was sent, if it does."""
    if len(sent[first:]) != len(stored[first:]):
        return f"it has {len(stored)} items, not {len(sent)}"
    changed = (seq for seq in range(first, len(sent)) if not sent[seq].matches(stored[seq]))
    return next((f"item {seq + 1} differs" for seq in changed), None)


def _send(link: Link, store: Store, items: Sequence[Item]) -> None:
    """Announce the items and answer the vehicle's requests for them."""
    seq: int | None = None

    def at_last_item() -> bool:
        return not items or seq == len(items) - 1

    def send(_attempt: int) -> None:
        if seq is None:
            link.send("mission_count", count=len(items), mission_type=store)
        else:
            link.send("mission_item_int", seq=seq, current=0, mission_type=store, **item_fields(items[seq]))

    def is_answer(message: Message) -> bool:
        if message.mission_type != store:
            return False
        if message.get_type() != "MISSION_ACK":
            return bool(message.seq < len(items))
        if message.type == mav.MAV_MISSION_ACCEPTED:
            return at_last_item()
        # ArduPilot says this of a repeated item, and then goes on.
        return bool(message.type != mav.MAV_MISSION_INVALID_SEQUENCE)

    with link.inbox("MISSION_REQUEST", "MISSION_REQUEST_INT", "MISSION_ACK") as inbox:
        for _ in range(_MOST_REQUESTS_PER_ITEM * (len(items) + 1)):
            reply = link.ask(send, inbox, is_answer)
            if reply is None or reply.get_type() == "MISSION_ACK":
                break
            seq = reply.seq
        else:
            raise VehicleFault(f"The vehicle keeps asking for the same items of the {store.noun}.")
    # If the last acknowledgement is lost, a repeat of the item draws silence or ERROR. Reading back decides.
    if at_last_item() and (reply is None or reply.type in (mav.MAV_MISSION_ACCEPTED, mav.MAV_MISSION_ERROR)):
        return
    step = f"the {store.noun}" if seq is None else f"item {seq + 1} of {len(items)} of the {store.noun}"
    if reply is None:
        raise VehicleFault(f"The vehicle stopped answering while {step} was being sent.")
    if reply.type == mav.MAV_MISSION_NO_SPACE:
        raise Rejected(f"The vehicle has no space for a {store.noun} of {len(items)} items.", reply.type)
    raise Rejected(f"The vehicle rejected {step}: {spell('MAV_MISSION_RESULT', reply.type)}.", reply.type)
