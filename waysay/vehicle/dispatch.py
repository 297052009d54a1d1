"""From an order to a moving vehicle: plan from where it is, ask, upload, verify, start."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from waysay import planner
from waysay.errors import Impossible, Refusal, VehicleFault
from waysay.landmarks import Map, Position
from waysay.logic.rewriting import always_avoided
from waysay.planner import Route, Task
from waysay.profile import Profile
from waysay.vehicle import battery
from waysay.vehicle.autopilots import Mode
from waysay.vehicle.briefing import briefing
from waysay.vehicle.flight import Flight, Phase
from waysay.vehicle.itinerary import mission_items
from waysay.vehicle.limits import under_settings, within_fence
from waysay.vehicle.loading import Loader, StoredFence
from waysay.vehicle.monitor import Letter, Monitor
from waysay.vehicle.orders import Declined, Interpreter, Order
from waysay.vehicle.progress import Progress
from waysay.vehicle.readiness import await_position, require_one_vehicle
from waysay.vehicle.settings import Settings


@dataclass(frozen=True)
class _Situation:
    """What a plan depends on, read from a vehicle at rest."""

    position: Position
    profile: Profile
    zones: planner.Zones
    settings: Settings
    fence: StoredFence
    #: Whether there is time to ask the operator.
    ask: bool = True


@dataclass(frozen=True)
class _Sortie:
    """An order on one route. `task` is what the order and the standing rules came to at the time."""

    order: Order
    task: Task
    progress: Progress
    #: Whether what is left of the order is only to go home.
    homeward: bool = False
    #: On the way out of an avoided place, which comes before the order's own route: the trace until then.
    before_way_out: tuple[Letter, ...] | None = None

    @property
    def history(self) -> tuple[Letter, ...]:
        return (*(self.before_way_out or ()), *self.monitor.history)

    @property
    def monitor(self) -> Monitor:
        return self.progress.monitor


class Dispatcher:
    """Gives one vehicle its routes. `confirm` puts a question, and tells whether the answer was yes.

    `finish` is how a drone's mission ends where the command does not say. `show` is given each route
    that is about to be put to the operator.
    """

    def __init__(
        self,
        flight: Flight,
        city: Map,
        profile: Profile,
        zones: planner.Zones,
        interpreter: Interpreter,
        confirm: Callable[[str], bool],
        *,
        finish: str | None = None,
        upload_only: bool = False,
        show: Callable[[str, Order, Task, Route], None] | None = None,
    ):
        self.flight, self.interpreter, self.finish = flight, interpreter, finish
        self._vehicle, self._city, self._profile, self._zones = flight.vehicle, city, profile, zones
        self._confirm, self._upload_only, self._show = confirm, upload_only, show
        self._loader = Loader(flight.vehicle, city.projection, flight.log, flight.say)
        #: The order in force, on its latest route and on its latest route that was not the way home.
        self._latest: _Sortie | None = None
        self._outward: _Sortie | None = None
        self._battery_acted = False
        self._failsafes_told: list[str] = []
        self._way_home_s: tuple[Position, float] | None = None

    @property
    def completed(self) -> bool:
        """Whether the last order has been carried out, the way home apart."""
        return self._outward is not None and (self._outward.monitor.done or self._outward.monitor.homeward)

    def settle(self) -> Position:
        """Bring the vehicle to rest, and return where it is."""
        flight, vehicle = self.flight, self._vehicle
        if vehicle.armed and vehicle.telemetry.fix is None:
            await_position(vehicle, self._city, flight.say)
        self._require_control()
        # A vehicle left in mission mode would begin a new mission while it was still being uploaded.
        if flight.under_way or (vehicle.armed and vehicle.mode == Mode.MISSION):
            flight.hold()
            flight.come_to_rest()
        await_position(vehicle, self._city, flight.say)
        if vehicle.airborne:
            flight.home = vehicle.home()
        elif flight.home is None or self._profile.flies:
            flight.home = vehicle.fix.position
        return vehicle.fix.position

    def carry_out(self, order: Order) -> Route:
        """Set the vehicle going on a new order."""
        return self._fly(order, ())

    def resume(self) -> None:
        """Carry on after a hold: as before if nothing has changed, or else by a new route."""
        flight, sortie = self.flight, self._latest
        if flight.phase == Phase.MOVING:
            raise Impossible("The vehicle is already under way.")
        if sortie is None or (sortie.monitor.done and sortie.before_way_out is None):
            raise Impossible("There is no mission to resume. Give a command.")
        self.settle()
        unchanged = (
            flight.progress is sortie.progress
            and sortie.progress.intact
            and sortie.order.task() == sortie.task
        )
        # An autopilot resumes straight for its next waypoint, which is safe only from on the route.
        on_route = self._vehicle.armed and sortie.monitor.course.off_m <= self._profile.margin_m
        if unchanged and on_route and Settings.read(self._vehicle).resumes:
            flight.say("Resuming.")
            flight.resume()
        elif sortie.homeward or sortie.monitor.homeward:
            self.go_home()
        else:
            self._fly(sortie.order, sortie.history)

    def go_home(self, *, ask: bool = True) -> None:
        """Go home by a route that obeys the standing rules, and whatever the last order forbids."""
        situation = replace(self._survey(), ask=ask)
        if self._profile.flies and not self._vehicle.airborne:
            raise Impossible("The drone is on the ground.")
        order, task = self._homeward()
        route = self._plan(planner.plan_way_home, order, task, situation)
        if progress := self._load("Go home.", order, task, route, situation):
            self._latest = _Sortie(order, order.task(), progress, homeward=True)
            self.flight.start(progress)

    def go_home_on_low_battery(self) -> None:
        """Go home without asking, which was agreed to with the mission. If stopped, it does not insist."""
        self._battery_acted = True
        self.flight.say("There is only the battery to get home, so the drone is going home.")
        self._vehicle.release()
        self.go_home(ask=False)

    def land(self) -> None:
        if not self._vehicle.airborne:
            raise Impossible("The vehicle is on the ground.")
        self._require_control()
        self.flight.land()

    def must_go_home(self) -> bool:
        """Tell whether a drone has only the battery to get home."""
        flight, profile = self.flight, self._profile
        moving = flight.phase == Phase.MOVING
        waiting = flight.phase in (Phase.HELD, Phase.FINISHED)
        if self._battery_acted or not (self._vehicle.airborne and flight.home and (moving or waiting)):
            return False
        if moving and flight.progress and flight.progress.monitor.homeward:
            return False
        spare_s = battery.spare_s(profile, battery.charge(flight, profile), on_mission=moving)
        return spare_s <= self._time_home_s(plan=waiting)

    def _fly(self, order: Order, history: tuple[Letter, ...]) -> Route:
        situation = self._survey()
        charge = battery.charge(self.flight, self._profile)
        situation = replace(situation, profile=battery.on_this_charge(situation.profile, charge))
        task = replace(self._placed(order.task()), history=history)
        chosen = task.finish is not None
        task = replace(task, finish=task.finish or self.finish)
        route = self._plan(planner.plan_route, order, task, situation)
        if route.laps and self._profile.flies and task.finish and not chosen:
            # A patrol uses up the battery, so there would be nothing left to hold with.
            task = replace(task, finish=None)
            route = self._plan(planner.plan_route, order, task, situation)
        if progress := self._load(order.readback, order, task, route, situation):
            self._latest = self._outward = _Sortie(order, order.task(), progress)
            self._battery_acted = False
            self.flight.start(progress)
        return route

    def _homeward(self) -> tuple[Order, Task]:
        order = self._latest.order if self._latest else self.interpreter.rules_alone()
        history = self._latest.history if self._latest else ()
        return order, replace(self._placed(order.task()), finish="home", history=history)

    def _require_control(self) -> None:
        flight = self.flight
        in_use = flight.under_way or (self._vehicle.armed and flight.phase == Phase.TAKEN_OVER)
        if in_use and self._vehicle.mode == Mode.PILOT:
            raise VehicleFault(
                "The pilot has control. To hand it over, switch to Guided, to Brake on an ArduPilot copter, "
                "or to Hold."
            )

    def _survey(self) -> _Situation:
        position = self.settle()
        settings, fence = Settings.read(self._vehicle), self._loader.stored_fence()
        zones = within_fence(self._zones, fence.operators, settings, self._city, self.flight.home or position)
        return _Situation(position, under_settings(self._profile, settings), zones, settings, fence)

    def _placed(self, task: Task) -> Task:
        """Return a task for a vehicle that may already have set out."""
        if self._profile.flies and not self._vehicle.airborne:
            return task
        airborne_m = max(0, self.flight.height_m(self._vehicle.fix)) if self._profile.flies else None
        return replace(task, home=self.flight.home, airborne_m=airborne_m)

    def _plan(self, plan: Callable[..., Route], order: Order, task: Task, situation: _Situation) -> Route:
        """Plan. If a vehicle that has set out is somewhere that it may not be, offer the shortest way out."""

        def planned(plan: Callable[..., Route]) -> Route:
            return plan(
                task, self._city, start=situation.position, profile=situation.profile, zones=situation.zones
            )

        try:
            return planned(plan)
        except Impossible as refusal:
            if not self._vehicle.armed:
                raise
            try:
                way_out = planned(planner.plan_way_out)
            except Impossible:
                raise refusal from None
            first = way_out.waypoints[0]
            if way_out.regions.letter_at(first.x, first.y).isdisjoint(always_avoided(task.formula)):
                raise
            self.flight.say(str(refusal))
            title = "Leave by the shortest way, and hold."
            if progress := self._load(title, order, replace(task, history=()), way_out, situation):
                homeward = plan is planner.plan_way_home
                self._latest = _Sortie(order, order.task(), progress, homeward, before_way_out=task.history)
                self._battery_acted = False
                self.flight.start(progress)
            raise Impossible(
                "The vehicle is taking the shortest way out first. Once it holds, say resume."
            ) from None

    def _load(
        self, title: str, order: Order, task: Task, route: Route, situation: _Situation
    ) -> Progress | None:
        """Brief, ask and upload. Return what to start, unless the start is left to the pilot."""
        flight, vehicle, profile = self.flight, self._vehicle, situation.profile
        if self._show:
            self._show(title, order, task, route)
        # A rule binds from when it is given, so an earlier visit does not break it.
        history = [letter.difference(route.avoided) for letter in task.history]
        items = mission_items(route, profile, history)
        fence = self._loader.fence_for(route, situation.fence)
        failsafes = situation.settings.failsafes()
        news = failsafes if failsafes != self._failsafes_told else []
        for line in [title, *briefing(route, fence), *news]:
            flight.say(line)
        self._failsafes_told = failsafes
        require_one_vehicle(vehicle)
        action = "Upload" if self._upload_only else "Go" if vehicle.armed else "Arm and go"
        if situation.ask and not self._confirm(f"{action}?"):
            raise Declined("Not confirmed, so nothing was sent.")
        self._require_unmoved(situation)
        if flight.progress:
            flight.progress.intact = False
        self._loader.load(route, items, situation.fence, fence)
        flight.say(f"The mission's {len(items)} items are on the vehicle, read back and the same.")
        flight.log.add_route(route, title)
        if self._upload_only:
            return None
        self._require_unmoved(situation)
        monitor = Monitor(
            route,
            profile,
            self._city.projection,
            vehicle.fix,
            history=history,
            describe=order.describe,
            places=task.places,
        )
        return Progress(monitor, vehicle.autopilot.first_seq + len(items) - 1)

    def _require_unmoved(self, situation: _Situation) -> None:
        require_one_vehicle(self._vehicle)
        self._require_control()
        await_position(self._vehicle, self._city, self.flight.say)
        moved_m = self._distance_m(situation.position)
        if moved_m > situation.profile.margin_m:
            raise VehicleFault(
                f"The vehicle has moved {moved_m:.0f} m since the route was planned. Give the command again."
            )

    def _distance_m(self, position: Position) -> float:
        return math.dist(*map(self._city.projection.to_xy, (position, self._vehicle.fix.position)))

    def _time_home_s(self, *, plan: bool) -> float:
        profile, fix = self._profile, self._vehicle.fix
        if self._way_home_s and self._distance_m(self._way_home_s[0]) <= profile.margin_m:
            return self._way_home_s[1]
        distance_m = self._distance_m(self.flight.home or fix.position)
        time_s = battery.rough_time_home_s(profile, distance_m, fix.altitude_m)
        if plan and fix.at_rest:
            _, task = self._homeward()
            with suppress(Refusal):
                route = planner.plan_way_home(
                    task, self._city, start=fix.position, profile=profile, zones=self._zones
                )
                time_s = route.duration_s
            self._way_home_s = fix.position, time_s
        return time_s
