"""What comes before and after the planner: stop and read the vehicle, then brief, ask, upload and verify."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from waysay.errors import BadInput, VehicleFault
from waysay.landmarks import Map, Position
from waysay.planner import Route, Task, Zones
from waysay.profile import Profile
from waysay.vehicle.flying.briefing import briefing
from waysay.vehicle.flying.flight import Flight, Phase
from waysay.vehicle.flying.limits import require_headroom, under_settings, within_fence
from waysay.vehicle.flying.loading import Loader, StoredFence
from waysay.vehicle.flying.monitor import Monitor
from waysay.vehicle.flying.orders import Declined, Order
from waysay.vehicle.flying.progress import Progress
from waysay.vehicle.mavlink.autopilots import Mode
from waysay.vehicle.mavlink.readiness import await_position
from waysay.vehicle.mavlink.settings import Settings
from waysay.vehicle.mavlink.transfer import first_difference
from waysay.vehicle.missions.itinerary import mission_items, turning_items


@dataclass(frozen=True)
class Situation:
    """What a plan depends on, read from a vehicle at rest."""

    position: Position
    profile: Profile
    zones: Zones
    settings: Settings
    fence: StoredFence
    #: Whether this is between two legs of a search, which the operator confirmed as a whole.
    between_legs: bool

    def has_limits_of(self, other: "Situation") -> bool:
        """Tell whether the vehicle's fence and settings allow the same routes as they did."""
        ours, theirs = (
            (one.profile, one.settings.fence_is_on, one.settings.fence_radius_m) for one in (self, other)
        )
        return ours == theirs and not first_difference(self.fence.operators, other.fence.operators)


@dataclass(frozen=True)
class Proposal:
    """A route to put to the operator, with what there is to say of it under its title."""

    title: str
    order: Order
    task: Task
    route: Route
    notes: Sequence[str] = ()
    #: Whether a search goes on from its end, and which way the vehicle is to face there.
    is_leg: bool = False
    heading_deg: float | None = None


class Preflight:
    """`confirm` puts a question, and tells whether the answer was yes. `show` is first given the proposal."""

    def __init__(
        self,
        flight: Flight,
        city: Map,
        profile: Profile,
        zones: Zones,
        confirm: Callable[[str], bool],
        show: Callable[[Proposal], None],
        *,
        upload_only: bool,
    ):
        self._flight, self._vehicle = flight, flight.vehicle
        self._city, self._profile, self._zones = city, profile, zones
        self._confirm, self._show, self._upload_only = confirm, show, upload_only
        self._loader = Loader(flight.vehicle, city.projection, flight.log, flight.say)

    def settle(self, *, between_legs: bool = False) -> Position:
        """Bring the vehicle to rest, and return where it is."""
        flight, vehicle = self._flight, self._vehicle
        if vehicle.armed and vehicle.telemetry.fix is None:
            await_position(vehicle, self._city, flight.say)
        self.require_control()
        # A vehicle left in mission mode would begin a new mission while it was still being uploaded.
        if flight.under_way or (vehicle.armed and vehicle.mode == Mode.MISSION):
            (flight.end_leg if between_legs else flight.hold)()
            flight.come_to_rest()
        await_position(vehicle, self._city, flight.say)
        flight.doing("Planning")
        if vehicle.airborne:
            flight.home = vehicle.home()
        elif flight.home is None or self._profile.flies:
            flight.home = vehicle.fix.position
        return vehicle.fix.position

    def survey(self, *, between_legs: bool = False) -> Situation:
        """Bring the vehicle to rest, and read what a plan depends on."""
        position = self.settle(between_legs=between_legs)
        settings, fence = Settings.read(self._vehicle), self._loader.stored_fence()
        zones = within_fence(
            self._zones, fence.operators, settings, self._city, self._flight.home or position
        )
        return Situation(
            position, under_settings(self._profile, settings), zones, settings, fence, between_legs
        )

    def load(self, proposal: Proposal, situation: Situation, *, ask: bool = True) -> Progress | None:
        """Brief, ask and upload. Return what to start, unless the start is left to the pilot."""
        flight, vehicle, profile, route = self._flight, self._vehicle, situation.profile, proposal.route
        if proposal.is_leg and self._upload_only:
            raise BadInput("A search chooses each leg from what it sees, so it cannot be only uploaded.")
        if route.follows_terrain:
            require_headroom(route, situation.settings)
        history = [letter.difference(route.avoided) for letter in proposal.task.history]
        items, turn_s = mission_items(route, profile, history), 0.0
        if proposal.heading_deg is not None:
            facing_deg = vehicle.fix.heading_deg or 0
            items += turning_items(route, proposal.heading_deg, facing_deg, vehicle.autopilot.firmware)
            turn_s = items[-1].params[0]
        fence = self._loader.fence_for(route, situation.fence)
        notes = [*proposal.notes, *briefing(route, fence, is_leg=proposal.is_leg)]
        proposal = replace(proposal, notes=[*notes, *situation.settings.failsafes()])
        self._show(proposal)
        if not situation.between_legs:
            self._brief(proposal, ask=ask)
        self._require_unmoved(situation)
        if flight.progress:
            flight.progress.intact = False
        flight.doing("Uploading")
        self._loader.load(route, items, situation.fence, fence)
        if not situation.between_legs:
            flight.say(f"The mission's {len(items)} items are on the vehicle, read back and the same.")
        flight.log.add_route(route, proposal.title, with_avoided=not situation.between_legs)
        if self._upload_only:
            return None
        self._require_unmoved(situation)
        describe, places = proposal.order.describe, proposal.task.places
        monitor = Monitor(
            route,
            profile,
            self._city.projection,
            vehicle.fix,
            history=history,
            describe=describe,
            places=places,
        )
        last_seq = vehicle.autopilot.first_seq + len(items) - 1
        return Progress(monitor, last_seq, is_leg=proposal.is_leg, turn_s=turn_s)

    def require_control(self) -> None:
        """Refuse to take a vehicle from its pilot."""
        flight = self._flight
        in_use = flight.under_way or (self._vehicle.armed and flight.phase == Phase.TAKEN_OVER)
        if in_use and self._vehicle.mode == Mode.PILOT:
            raise VehicleFault(
                "The pilot has control. To hand it over, switch to Guided, to Brake on an ArduPilot copter, "
                "or to Hold."
            )

    def distance_m(self, position: Position) -> float:
        """Return how far the vehicle is from a position."""
        return math.dist(*map(self._city.projection.to_xy, (position, self._vehicle.fix.position)))

    def _brief(self, proposal: Proposal, *, ask: bool) -> None:
        for line in (proposal.title, *proposal.notes):
            self._flight.say(line)
        self._vehicle.link.require_one_vehicle()
        action = "Upload" if self._upload_only else "Go" if self._vehicle.armed else "Arm and go"
        if ask and not self._confirm(f"{action}?"):
            raise Declined("Not confirmed, so nothing was sent.")

    def _require_unmoved(self, situation: Situation) -> None:
        self._vehicle.link.require_one_vehicle()
        self.require_control()
        await_position(self._vehicle, self._city, self._flight.say)
        if (moved_m := self.distance_m(situation.position)) > situation.profile.margin_m:
            raise VehicleFault(
                f"The vehicle has moved {moved_m:.0f} m since the route was planned. Give the command again."
            )
