"""Which route a vehicle gets next: an order's own, what is left of it, the way out or the way home."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from waysay import planner
from waysay.errors import Impossible, Refusal
from waysay.landmarks import Map, Position
from waysay.logic.rewriting import always_avoided, as_planned
from waysay.planner import Route, Task
from waysay.profile import Profile
from waysay.search import Move
from waysay.vehicle.flying import battery
from waysay.vehicle.flying.briefing import beyond_readback
from waysay.vehicle.flying.flight import Flight, Phase
from waysay.vehicle.flying.landing import hazard_below
from waysay.vehicle.flying.monitor import Letter, Monitor, excused
from waysay.vehicle.flying.orders import Interpreter, Order
from waysay.vehicle.flying.preflight import Preflight, Proposal, Situation
from waysay.vehicle.mavlink.settings import Settings


@dataclass(frozen=True)
class _Sortie:
    """An order on one route. `task` is what the order and the standing rules came to at the time."""

    order: Order
    task: Task
    monitor: Monitor
    #: Whether what is left of the order is only to go home.
    homeward: bool
    #: On the way out of an avoided place, which comes before the order's own route: the trace until then.
    before_way_out: tuple[Letter, ...] | None

    @property
    def is_done(self) -> bool:
        return self.monitor.done and self.before_way_out is None


class Dispatcher:
    """Gives one vehicle its routes. `finish` is how a drone's mission ends where the command does not say."""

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
        show: Callable[[Proposal], None] = lambda _: None,
    ):
        self.flight, self.interpreter, self.finish = flight, interpreter, finish
        self.preflight = Preflight(flight, city, profile, zones, confirm, show, upload_only=upload_only)
        self._vehicle, self._city, self._profile, self._zones = flight.vehicle, city, profile, zones
        #: The order in force, on its latest route and on its latest route that was not the way home.
        self._latest: _Sortie | None = None
        self._outward: _Sortie | None = None
        self._battery_acted = False
        #: Where the way home was last planned from, under which order and rules, and how long it takes.
        self._way_home: tuple[Position, object, float] | None = None

    @property
    def completed(self) -> bool:
        """Whether the last order has been carried out, the way home apart."""
        return self._outward is not None and (self._outward.is_done or self._outward.monitor.homeward)

    @property
    def order(self) -> Order | None:
        """The order in force."""
        return self._latest.order if self._latest else None

    @property
    def history(self) -> tuple[Letter, ...]:
        """The trace of the order in force."""
        if (sortie := self._latest) is None:
            return ()
        trace = [*(sortie.before_way_out or ()), *sortie.monitor.history]
        return excused(trace, as_planned(sortie.order.task().formula))

    @property
    def homeward(self) -> bool:
        """Whether all that is left of the order in force is to go home."""
        return self._latest is not None and (self._latest.homeward or self._latest.monitor.homeward)

    @property
    def can_resume(self) -> bool:
        """Whether something is left of the order in force, a search apart, armed or not."""
        sortie = self._latest
        return sortie is not None and not sortie.is_done and (self.homeward or not sortie.order.quest)

    def carry_out(self, order: Order, history: tuple[Letter, ...] = ()) -> Route:
        """Set the vehicle going on an order, or on what a trace leaves of it."""
        situation = self.on_this_charge(self.preflight.survey())
        task = replace(self.placed(order.task()), history=history)
        chosen = task.finish is not None
        task = replace(task, finish=task.finish or self.finish)
        route = self._plan(planner.plan_route, order, task, situation)
        if route.laps and self._profile.flies and task.finish and not chosen:
            # A patrol uses up the battery, so there would be nothing left to hold with.
            task = replace(task, finish=None)
            route = self._plan(planner.plan_route, order, task, situation)
        notes = beyond_readback(route, task, self.interpreter.rules())
        self._set_out(Proposal(order.readback, order, task, route, notes), situation)
        return route

    def resume(self) -> None:
        """Carry on after a hold: as before if nothing has changed, or else by a new route."""
        sortie = self._latest
        if sortie is None or sortie.is_done:
            raise Impossible("There is no mission to resume. Give a command.")
        if not self.can_resume:
            raise Impossible("The search is over. Say return or land, or give a command.")
        if self.resume_as_before():
            return
        if self.homeward:
            self.go_home()
        else:
            self.carry_out(sortie.order, self.history)

    def resume_as_before(self) -> bool:
        """Carry on with the mission that is on the vehicle if it is still right, and tell whether it is."""
        flight, sortie, progress = self.flight, self._latest, self.flight.progress
        assert sortie is not None
        if flight.on_mission:
            raise Impossible("The vehicle is already under way.")
        self.preflight.settle()
        is_loaded = progress is not None and progress.monitor is sortie.monitor and progress.intact
        # An autopilot resumes straight for its next waypoint, which is safe only from on the route.
        on_route = self._vehicle.armed and sortie.monitor.course.off_m <= self._profile.margin_m
        unchanged = sortie.order.task() == sortie.task
        if not (is_loaded and on_route and unchanged and Settings.read(self._vehicle).resumes):
            return False
        flight.say("Resuming.")
        flight.resume()
        return True

    def fly_leg(
        self, title: str, order: Order, move: Move, situation: Situation, notes: Sequence[str] = ()
    ) -> None:
        """Set the vehicle going on one move of a search. `notes` are added to the briefing."""
        is_leg = move.purpose != "finish"
        proposal = Proposal(title, order, move.task, move.route, notes, is_leg, move.heading_deg)
        homeward = not is_leg and move.route.finish == "home"
        self._set_out(proposal, situation, homeward=homeward, escapes=move.purpose == "escape")

    def go_home(self, *, ask: bool = True) -> None:
        """Go home by a route that obeys the standing rules, and whatever the last order forbids."""
        situation = self.preflight.survey()
        if self._profile.flies and not self._vehicle.airborne:
            raise Impossible("The drone is on the ground.")
        order, task = self._homeward()
        route = self._plan(planner.plan_way_home, order, task, situation, ask=ask)
        notes = beyond_readback(route, task, self.interpreter.rules())
        self._set_out(Proposal("Go home.", order, task, route, notes), situation, homeward=True, ask=ask)

    def land(self) -> None:
        """Descend on the spot. Over something that the map shows, hold instead, until told a second time."""
        flight, fix = self.flight, self._vehicle.fix
        if not self._vehicle.airborne:
            raise Impossible("The vehicle is on the ground.")
        self.preflight.require_control()
        insists = flight.phase == Phase.LANDING or flight.landing_refused
        if not insists and (hazard := hazard_below(self._city, self._profile, fix, flight.home)):
            flight.landing_refused = True
            flight.hold()
            raise Impossible(f"The map shows {hazard} below. Say land again to come down all the same.")
        flight.land()

    def must_go_home(self) -> bool:
        """Tell whether a drone has only the battery to get home."""
        flight = self.flight
        moving = flight.phase == Phase.MOVING
        waiting = flight.phase in (Phase.HELD, Phase.FINISHED, Phase.LOOKING)
        if self._battery_acted or not (self._vehicle.airborne and flight.home and (moving or waiting)):
            return False
        if moving and flight.progress and flight.progress.monitor.homeward:
            return False
        return battery.spare_s(flight, self._profile, on_mission=moving) <= self.time_home_s(plan=waiting)

    def go_home_on_low_battery(self) -> None:
        """Go home without asking, which was agreed to with the mission. If stopped, it does not insist."""
        self._battery_acted = True
        self.flight.say("There is only the battery to get home, so the drone is going home.")
        self._vehicle.release()
        self.go_home(ask=False)

    def time_home_s(self, *, plan: bool) -> float:
        """Estimate how long the way home takes, with `plan` by planning it."""
        profile, fix = self._profile, self._vehicle.fix
        if self._way_home and self.preflight.distance_m(self._way_home[0]) <= profile.margin_m:
            _, in_force, time_s = self._way_home
            if in_force == (self.order, self.interpreter.rules()):
                return time_s
        # The way home is flown at the speed that the order asks for.
        speed_mps = self._latest.monitor.route.speed_mps if self._latest else profile.speed_mps
        distance_m = self.preflight.distance_m(self.flight.home or fix.position)
        time_s = battery.DETOUR * distance_m / speed_mps + fix.altitude_m / profile.descent_mps
        if plan and fix.at_rest:
            _, task = self._homeward()
            with suppress(Refusal):
                time_s = planner.plan_way_home(
                    task, self._city, start=fix.position, profile=profile, zones=self._zones
                ).duration_s
            self._way_home = fix.position, (self.order, self.interpreter.rules()), time_s
        return time_s

    def on_this_charge(self, situation: Situation) -> Situation:
        """Return a situation whose profile has only the endurance that the battery has left."""
        return replace(situation, profile=battery.on_this_charge(self.flight, situation.profile))

    def placed(self, task: Task) -> Task:
        """Return a task for a vehicle that may already have set out."""
        if self._profile.flies and not self._vehicle.airborne:
            return task
        airborne_m = max(0, self.flight.height_m(self._vehicle.fix)) if self._profile.flies else None
        return replace(task, home=self.flight.home, airborne_m=airborne_m)

    def way_out(self, task: Task, situation: Situation) -> Route | None:
        """Return the shortest way out, if a vehicle that has set out is in a place that is avoided."""
        with suppress(Impossible):
            if self._vehicle.armed:
                route = self._planned(planner.plan_way_out, task, situation)
                first = route.waypoints[0]
                if route.regions.letter_at(first.x, first.y).intersection(always_avoided(task.formula)):
                    return route
        return None

    def _homeward(self) -> tuple[Order, Task]:
        order = self.order or self.interpreter.rules_alone()
        return order, replace(self.placed(order.task()), finish="home", history=self.history)

    def _plan(
        self, plan: Callable[..., Route], order: Order, task: Task, situation: Situation, *, ask: bool = True
    ) -> Route:
        """Plan. If a vehicle that has set out is somewhere that it may not be, offer the shortest way out."""
        try:
            return self._planned(plan, task, situation)
        except Impossible as refusal:
            if (way_out := self.way_out(task, situation)) is None:
                raise
            self.flight.say(str(refusal))
        proposal = Proposal("Leave by the shortest way, and stop.", order, task, way_out)
        self._set_out(proposal, situation, homeward=plan is planner.plan_way_home, escapes=True, ask=ask)
        raise Impossible("The shortest way out comes first. Once the vehicle has stopped, say resume.")

    def _planned(self, plan: Callable[..., Route], task: Task, situation: Situation) -> Route:
        return plan(
            task, self._city, start=situation.position, profile=situation.profile, zones=situation.zones
        )

    def _set_out(
        self,
        proposal: Proposal,
        situation: Situation,
        *,
        homeward: bool = False,
        escapes: bool = False,
        ask: bool = True,
    ) -> None:
        order, before_way_out = proposal.order, proposal.task.history if escapes else None
        if escapes:
            # A way out has a formula of its own, which begins where it does.
            proposal = replace(proposal, task=replace(proposal.task, history=()))
        if (progress := self.preflight.load(proposal, situation, ask=ask)) is None:
            return
        self._latest = _Sortie(order, order.task(), progress.monitor, homeward, before_way_out)
        self._outward = self._outward if homeward else self._latest
        self._battery_acted &= homeward and not escapes
        self.flight.start(progress)
