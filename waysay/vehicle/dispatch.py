"""From an order to a moving vehicle: plan from where it is, ask, upload, verify, start."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from waysay import planner
from waysay.errors import BadInput, Impossible, Refusal, VehicleFault
from waysay.landmarks import Map, Position
from waysay.logic.rewriting import always_avoided
from waysay.planner import Route, Task
from waysay.profile import Profile
from waysay.search import Move
from waysay.vehicle import battery
from waysay.vehicle.autopilots import Mode
from waysay.vehicle.briefing import beyond_readback, briefing
from waysay.vehicle.flight import Flight, Phase
from waysay.vehicle.itinerary import mission_items, turning_items
from waysay.vehicle.landing import hazard_below
from waysay.vehicle.limits import under_settings, within_fence
from waysay.vehicle.loading import Loader
from waysay.vehicle.monitor import Letter, Monitor
from waysay.vehicle.orders import Declined, Interpreter, Order
from waysay.vehicle.progress import Progress
from waysay.vehicle.readiness import await_position, require_one_vehicle
from waysay.vehicle.settings import Settings
from waysay.vehicle.situation import Situation, Sortie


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
        self._latest: Sortie | None = None
        self._outward: Sortie | None = None
        self._battery_acted = False
        self._way_home_s: tuple[Position, float] | None = None

    @property
    def completed(self) -> bool:
        """Whether the last order has been carried out, the way home apart."""
        return self._outward is not None and (self._outward.monitor.done or self._outward.monitor.homeward)

    @property
    def order(self) -> Order | None:
        """The order in force."""
        return self._latest.order if self._latest else None

    @property
    def history(self) -> tuple[Letter, ...]:
        """The trace of the order in force."""
        return self._latest.history if self._latest else ()

    @property
    def homeward(self) -> bool:
        """Whether all that is left of the order in force is to go home."""
        return self._latest is not None and (self._latest.homeward or self._latest.monitor.homeward)

    def settle(self, *, between_legs: bool = False) -> Position:
        """Bring the vehicle to rest, and return where it is."""
        flight, vehicle = self.flight, self._vehicle
        if vehicle.armed and vehicle.telemetry.fix is None:
            await_position(vehicle, self._city, flight.say)
        self._require_control()
        # A vehicle left in mission mode would begin a new mission while it was still being uploaded.
        if flight.under_way or (vehicle.armed and vehicle.mode == Mode.MISSION):
            (flight.end_leg if between_legs else flight.hold)()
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
        sortie = self._latest
        if sortie is None or sortie.is_done:
            raise Impossible("There is no mission to resume. Give a command.")
        if sortie.order.quest and not self.homeward:
            raise Impossible("The search is over. Say return or land, or give a command.")
        if self.resume_as_before():
            return
        if self.homeward:
            self.go_home()
        else:
            self._fly(sortie.order, sortie.history)

    def resume_as_before(self) -> bool:
        """Carry on with the mission that is on the vehicle if it is still right, and tell whether it is."""
        flight, sortie = self.flight, self._latest
        assert sortie is not None
        if flight.on_mission:
            raise Impossible("The vehicle is already under way.")
        self.settle()
        unchanged = (
            flight.progress is sortie.progress
            and sortie.progress.intact
            and sortie.order.task() == sortie.task
        )
        # An autopilot resumes straight for its next waypoint, which is safe only from on the route.
        on_route = self._vehicle.armed and sortie.monitor.course.off_m <= self._profile.margin_m
        if not (unchanged and on_route and Settings.read(self._vehicle).resumes):
            return False
        flight.say("Resuming.")
        flight.resume()
        return True

    def fly_leg(
        self, title: str, order: Order, move: Move, situation: Situation, notes: Sequence[str] = ()
    ) -> None:
        """Set the vehicle going on one move of a search. `notes` are added to the briefing."""
        if self._upload_only:
            raise BadInput("A search chooses each leg from what it sees, so it cannot be only uploaded.")
        escapes = move.purpose == "escape"
        task = replace(move.task, history=()) if escapes else move.task
        is_leg = move.purpose != "finish"
        progress = self._load(title, order, task, move.route, situation, is_leg, move.heading_deg, notes)
        assert progress is not None
        homeward = not is_leg and move.route.finish == "home"
        before = move.task.history if escapes else None
        self._latest = self._outward = Sortie(order, order.task(), progress, homeward, before)
        self._battery_acted = False
        self.flight.start(progress)

    def go_home(self, *, ask: bool = True) -> None:
        """Go home by a route that obeys the standing rules, and whatever the last order forbids."""
        situation = replace(self.survey(), ask=ask)
        if self._profile.flies and not self._vehicle.airborne:
            raise Impossible("The drone is on the ground.")
        order, task = self._homeward()
        route = self._plan(planner.plan_way_home, order, task, situation)
        if progress := self._load("Go home.", order, task, route, situation):
            self._latest = Sortie(order, order.task(), progress, homeward=True)
            self.flight.start(progress)

    def go_home_on_low_battery(self) -> None:
        """Go home without asking, which was agreed to with the mission. If stopped, it does not insist."""
        self._battery_acted = True
        self.flight.say("There is only the battery to get home, so the drone is going home.")
        self._vehicle.release()
        self.go_home(ask=False)

    def land(self) -> None:
        """Descend on the spot. Over something that the map shows, hold instead, until told a second time."""
        flight, fix = self.flight, self._vehicle.fix
        if not self._vehicle.airborne:
            raise Impossible("The vehicle is on the ground.")
        self._require_control()
        insists = flight.phase == Phase.LANDING or flight.landing_refused
        if not insists and (hazard := hazard_below(self._city, self._profile, fix, flight.home)):
            flight.landing_refused = True
            flight.hold()
            raise Impossible(f"The map shows {hazard} below. Say land again to come down all the same.")
        flight.land()

    def must_go_home(self) -> bool:
        """Tell whether a drone has only the battery to get home."""
        flight, profile = self.flight, self._profile
        moving = flight.phase == Phase.MOVING
        waiting = flight.phase in (Phase.HELD, Phase.FINISHED, Phase.LOOKING)
        if self._battery_acted or not (self._vehicle.airborne and flight.home and (moving or waiting)):
            return False
        if moving and flight.progress and flight.progress.monitor.homeward:
            return False
        spare_s = battery.spare_s(profile, battery.charge(flight, profile), on_mission=moving)
        return spare_s <= self.time_home_s(plan=waiting)

    def _fly(self, order: Order, history: tuple[Letter, ...]) -> Route:
        situation = self.on_this_charge(self.survey())
        task = replace(self.placed(order.task()), history=history)
        chosen = task.finish is not None
        task = replace(task, finish=task.finish or self.finish)
        route = self._plan(planner.plan_route, order, task, situation)
        if route.laps and self._profile.flies and task.finish and not chosen:
            # A patrol uses up the battery, so there would be nothing left to hold with.
            task = replace(task, finish=None)
            route = self._plan(planner.plan_route, order, task, situation)
        notes = beyond_readback(route, task, self.interpreter.rules())
        if progress := self._load(order.readback, order, task, route, situation, notes=notes):
            self._latest = self._outward = Sortie(order, order.task(), progress)
            self._battery_acted = False
            self.flight.start(progress)
        return route

    def _homeward(self) -> tuple[Order, Task]:
        order = self.order or self.interpreter.rules_alone()
        return order, replace(self.placed(order.task()), finish="home", history=self.history)

    def _require_control(self) -> None:
        flight = self.flight
        in_use = flight.under_way or (self._vehicle.armed and flight.phase == Phase.TAKEN_OVER)
        if in_use and self._vehicle.mode == Mode.PILOT:
            raise VehicleFault(
                "The pilot has control. To hand it over, switch to Guided, to Brake on an ArduPilot copter, "
                "or to Hold."
            )

    def survey(self, *, between_legs: bool = False) -> Situation:
        """Bring the vehicle to rest, and read what a plan depends on."""
        position = self.settle(between_legs=between_legs)
        settings, fence = Settings.read(self._vehicle), self._loader.stored_fence()
        zones = within_fence(self._zones, fence.operators, settings, self._city, self.flight.home or position)
        profile = under_settings(self._profile, settings)
        return Situation(position, profile, zones, settings, fence, not between_legs, between_legs)

    def on_this_charge(self, situation: Situation) -> Situation:
        """Return a situation whose profile has only the endurance that the battery has left."""
        charge = battery.charge(self.flight, self._profile)
        return replace(situation, profile=battery.on_this_charge(situation.profile, charge))

    def placed(self, task: Task) -> Task:
        """Return a task for a vehicle that may already have set out."""
        if self._profile.flies and not self._vehicle.airborne:
            return task
        airborne_m = max(0, self.flight.height_m(self._vehicle.fix)) if self._profile.flies else None
        return replace(task, home=self.flight.home, airborne_m=airborne_m)

    def _plan(self, plan: Callable[..., Route], order: Order, task: Task, situation: Situation) -> Route:
        """Plan. If a vehicle that has set out is somewhere that it may not be, offer the shortest way out."""
        try:
            return self._planned(plan, task, situation)
        except Impossible as refusal:
            if (way_out := self.way_out(task, situation)) is None:
                raise
            self.flight.say(str(refusal))
            title = "Leave by the shortest way, and hold."
            if progress := self._load(title, order, replace(task, history=()), way_out, situation):
                homeward = plan is planner.plan_way_home
                self._latest = Sortie(order, order.task(), progress, homeward, before_way_out=task.history)
                self._battery_acted = False
                self.flight.start(progress)
            raise Impossible(
                "The vehicle is taking the shortest way out first. Once it holds, say resume."
            ) from None

    def way_out(self, task: Task, situation: Situation) -> Route | None:
        """Return the shortest way out, if a vehicle that has set out is in a place that is avoided."""
        with suppress(Impossible):
            if self._vehicle.armed:
                route = self._planned(planner.plan_way_out, task, situation)
                first = route.waypoints[0]
                if route.regions.letter_at(first.x, first.y).intersection(always_avoided(task.formula)):
                    return route
        return None

    def _planned(self, plan: Callable[..., Route], task: Task, situation: Situation) -> Route:
        return plan(
            task, self._city, start=situation.position, profile=situation.profile, zones=situation.zones
        )

    def _load(
        self,
        title: str,
        order: Order,
        task: Task,
        route: Route,
        situation: Situation,
        is_leg: bool = False,
        heading_deg: float | None = None,
        notes: Sequence[str] = (),
    ) -> Progress | None:
        """Brief, ask and upload. Return what to start, unless the start is left to the pilot."""
        flight, vehicle, profile = self.flight, self._vehicle, situation.profile
        if self._show:
            self._show(title, order, task, route)
        # A rule binds from when it is given, so an earlier visit does not break it.
        history = [letter.difference(route.avoided) for letter in task.history]
        items = mission_items(route, profile, history)
        turn_s = 0.0
        if heading_deg is not None:
            items += turning_items(
                route, heading_deg, vehicle.fix.heading_deg or 0, vehicle.autopilot.firmware
            )
            turn_s = items[-1].params[0]
        fence = self._loader.fence_for(route, situation.fence)
        lines = [title, *notes, *briefing(route, fence, is_leg=is_leg), *situation.settings.failsafes()]
        for line in () if situation.between_legs else lines:
            flight.say(line)
        require_one_vehicle(vehicle)
        action = "Upload" if self._upload_only else "Go" if vehicle.armed else "Arm and go"
        if situation.ask and not self._confirm(f"{action}?"):
            raise Declined("Not confirmed, so nothing was sent.")
        self._require_unmoved(situation)
        if flight.progress:
            flight.progress.intact = False
        self._loader.load(route, items, situation.fence, fence)
        if not situation.between_legs:
            flight.say(f"The mission's {len(items)} items are on the vehicle, read back and the same.")
        flight.log.add_route(route, title, with_avoided=not situation.between_legs)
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
        return Progress(monitor, vehicle.autopilot.first_seq + len(items) - 1, is_leg=is_leg, turn_s=turn_s)

    def _require_unmoved(self, situation: Situation) -> None:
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

    def time_home_s(self, *, plan: bool) -> float:
        """Estimate how long the way home takes, with `plan` by planning it."""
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
