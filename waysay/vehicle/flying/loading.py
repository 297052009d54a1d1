"""Putting a route on a vehicle without losing what was there, or leaving half of anything."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import VehicleFault
from waysay.landmarks import Projection
from waysay.planner import Route
from waysay.vehicle.flying.log import FlightLog, flights_folder
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.mavlink.link import Rejected
from waysay.vehicle.mavlink.transfer import Store, download, first_difference, upload
from waysay.vehicle.missions.fence import DECIMALS, Fence, exclusion_fence, points_used, shapes_of
from waysay.vehicle.missions.items import Item, with_home

#: The fence store of PX4's smallest builds.
_FEWEST_FENCE_POINTS = 16


@dataclass(frozen=True)
class StoredFence:
    """A vehicle's fence, and the part of it that Waysay did not put there. None if it cannot store one."""

    items: Sequence[Item] | None
    operators: Sequence[Item] = ()


class Loader:
    def __init__(self, vehicle: Vehicle, projection: Projection, log: FlightLog, say: Callable[[str], None]):
        self._vehicle, self._link, self._projection = vehicle, vehicle.link, projection
        self._log, self._say = log, say
        #: The first item of each store that is not the vehicle's own record of home.
        self._first = {Store.MISSION: vehicle.autopilot.first_seq, Store.FENCE: 0}
        #: What this run last put in each store, which is not worth saving.
        self._own: dict[Store, Sequence[Item]] = {}

    def stored_fence(self) -> StoredFence:
        try:
            items = download(self._link, Store.FENCE)
        except Rejected:
            return StoredFence(None)
        theirs = [item for shape in shapes_of(items) if not _marker(shape).exists() for item in shape]
        return StoredFence(items, theirs)

    def fence_for(self, route: Route, stored: StoredFence, capacity: int | None = None) -> Fence:
        """Return the exclusions that fit beside the operator's own fence."""
        capacity = 0 if stored.items is None else capacity or self._vehicle.autopilot.fence_points
        return exclusion_fence(route, self._projection, points=capacity - points_used(stored.operators))

    def load(self, route: Route, items: Sequence[Item], stored: StoredFence, fence: Fence) -> None:
        """Save what the vehicle holds, then upload and verify the fence and the mission."""
        self._log.make_folder()
        mission = download(self._link, Store.MISSION)
        self._back_up(Store.MISSION, mission, route)
        # The operator may have drawn a fence in a ground station while the question was open.
        if stored.items is not None and first_difference(stored.items, download(self._link, Store.FENCE)):
            raise VehicleFault(
                "The vehicle's fence changed after the route was planned. Give the command again."
            )
        changed: dict[Store, Sequence[Item]] = {}
        try:
            if stored.items is not None and first_difference([*stored.operators, *fence.items], stored.items):
                self._back_up(Store.FENCE, stored.items, route)
                changed[Store.FENCE] = stored.items
                self._load_fence(route, stored, fence)
            changed[Store.MISSION] = mission
            self._upload(Store.MISSION, with_home(items, route.home) if self._first[Store.MISSION] else items)
        except VehicleFault as fault:
            raise VehicleFault(f"{fault} Nothing was started. {self._restore(changed)}") from fault
        self._vehicle.rewind()

    def _load_fence(self, route: Route, stored: StoredFence, fence: Fence) -> None:
        for polygon in shapes_of(fence.items):
            # Without its marker a polygon is taken for the operator's and kept, which is the safe mistake.
            with suppress(OSError):
                _marker(polygon).parent.mkdir(parents=True, exist_ok=True)
                _marker(polygon).touch()
        items = [*stored.operators, *fence.items]
        try:
            self._upload(Store.FENCE, items)
        except Rejected as rejection:
            can_shrink = fence.items and len(items) > _FEWEST_FENCE_POINTS
            if rejection.result != mav.MAV_MISSION_NO_SPACE or not can_shrink:
                raise
            smaller = self.fence_for(route, stored, max(len(items) // 2, _FEWEST_FENCE_POINTS))
            self._say(f"The vehicle's fence store is small. {smaller.summary}")
            self._load_fence(route, stored, smaller)

    def _upload(self, store: Store, items: Sequence[Item]) -> None:
        upload(self._link, store, items, first=self._first[store])
        self._own[store] = items

    def _back_up(self, store: Store, items: Sequence[Item], route: Route) -> None:
        first = self._first[store]
        if items[first:] and first_difference(self._own.get(store, ()), items, first=first):
            path = self._log.back_up(store.noun, items if first else with_home(items, route.home))
            self._say(f"The vehicle's previous {store.noun} is saved in {path}.")

    def _restore(self, previous: dict[Store, Sequence[Item]]) -> str:
        """Put back what the vehicle held, since a failed upload can leave a mixture. Say how that went."""
        with suppress(VehicleFault):
            if self._link.silent_s < self._link.patience.silence_s:
                for store, items in reversed(previous.items()):
                    self._upload(store, items)
                return "The vehicle holds what it held before."
        return "The vehicle may hold part of a mission or fence: do not start it before uploading again."


def _marker(shape: Sequence[Item]) -> Path:
    """Return the empty file that says that a polygon is Waysay's, for a later flight to replace."""
    corners = [(int(item.command), round(item.lat, DECIMALS), round(item.lon, DECIMALS)) for item in shape]
    return flights_folder() / "own-fences-v1" / hashlib.sha256(repr(corners).encode()).hexdigest()[:32]
