"""A search on a vehicle: one checked leg after another, each sent and watched like any other route."""

from dataclasses import replace

from waysay.errors import Impossible, VehicleFault, WaysayError
from waysay.search import Move
from waysay.vehicle.flying import battery
from waysay.vehicle.flying.briefing import search_briefing
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.flying.orders import Order
from waysay.vehicle.flying.preflight import Situation
from waysay.vehicle.flying.spotter import Spotter
from waysay.vehicle.mavlink.control import Halted


class Hunt:
    """One search, from its confirmation to its end. All of it runs on the thread that takes commands.

    The operator confirms the search as a whole. A leg is asked about only if something has changed since.
    """

    def __init__(self, dispatcher: Dispatcher, order: Order):
        """Plan the first leg, ask, and set the vehicle going."""
        assert order.quest is not None
        self._dispatcher, self.order, self._flight = dispatcher, order, dispatcher.flight
        self._limits, self._task = dispatcher.preflight.survey(), order.task()
        situation = dispatcher.on_this_charge(self._limits)
        task = dispatcher.placed(replace(self._task, finish=self._task.finish or dispatcher.finish))
        self._finish = task.finish
        self.quest = order.quest(task, situation.position, situation.profile, situation.zones)
        self.search = self.quest.search
        self._spotter = Spotter(self._flight, self.search.camera, self.quest.eyes, fixed=self.quest.fixed)
        #: How many frames have been taken in.
        self.looks = 0
        #: Whether the vehicle has been given something else to do, or has nothing left.
        self.over = False
        self._looked = self._finishing = False
        self._finds_told = 0
        move = self.search.next_move(self._spotter.pose(), 0, self._battery_s())
        if move is None or move.purpose == "finish":
            raise Impossible(f"The search cannot begin, because {self.search.ending}.")
        self.route = move.route
        self._fly(order.readback, move, situation, *search_briefing(self.quest, self._finish))
        self._began_s = self._flight.vehicle.fix.time_s
        self._spotter.start()

    @property
    def elapsed_s(self) -> float:
        """The time since the search began, by the vehicle's clock."""
        return max(self._flight.vehicle.fix.time_s - self._began_s, 0)

    def advance(self) -> None:
        """Take in what has been seen, and if a leg is done, start the next. It never waits for a frame."""
        flight, search = self._flight, self.search
        if flight.phase == Phase.LANDING:
            self.end("the vehicle was told to land")
        elif self._dispatcher.order is not self.order:
            self.end("another command took its place")
        elif self._dispatcher.homeward and not self._finishing:
            self.end("the vehicle was sent home")
        if self.over or self._finishing:
            return
        is_looking = self._spotter.busy
        if self._take_in() and flight.phase == Phase.MOVING:
            flight.end_leg()
        if flight.phase != Phase.LOOKING:
            self._looked = False
        elif search.ending or search.complete or (self._looked and not is_looking):
            self._go_on_unasked()
        elif not self._looked:
            self._looked = True
            self._spotter.ask()

    def resume(self) -> None:
        """Carry on after a hold."""
        dispatcher, flight = self._dispatcher, self._flight
        if dispatcher.resume_as_before():
            return
        if self._finishing:
            dispatcher.resume()
        elif self.order.task() == self._task and flight.vehicle.armed and flight.trouble is None:
            flight.say("Resuming.")
            flight.look_on()
        else:
            self._go_on(dispatcher.preflight.survey())

    def end(self, why: str) -> None:
        """Stop looking, and keep what has been found. What the vehicle does is left to the caller."""
        if not self.over:
            self.over = True
            self._take_in()
            self._conclude(why)

    def _take_in(self) -> bool:
        """Update the belief, and tell whether the leg under way is no longer worth finishing."""
        if self._spotter.closed:
            return False
        should_stop = False
        for pose, detections in self._spotter.sights():
            self.search.see(pose, detections)
            self.looks += 1
            should_stop |= self.search.should_stop
        self._tell_finds()
        if (failure := self._spotter.failure) is None:
            return should_stop
        reason = failure if isinstance(failure, WaysayError) else f"{type(failure).__name__}: {failure}"
        self._conclude(f"nothing more could be seen ({str(reason).rstrip('.')})")
        return True

    def _conclude(self, why: str) -> None:
        if not self._spotter.closed:
            self._spotter.close()
            self.search.stop(why)
            self._tell_finds()
            self._flight.say(f"The search is over: {self.search.ending}.")

    def _tell_finds(self) -> None:
        finds = self.search.finds
        for find in finds[self._finds_told :]:
            self._flight.say(f"Found “{find.phrase}” at {find.position}.")
        self._finds_told = len(finds)

    def _go_on_unasked(self) -> None:
        try:
            self._go_on(self._dispatcher.preflight.survey(between_legs=True))
        except Halted:
            # A stop has said so itself. A pilot who resumed the mission resumed only that leg.
            self._flight.give_up("the search was interrupted, and goes on only if you say resume")
        except Exception:
            self._flight.give_up("the search could not go on")
            raise

    def _go_on(self, situation: Situation) -> None:
        dispatcher, search, task = self._dispatcher, self.search, self.order.task()
        if not situation.has_limits_of(self._limits):
            raise VehicleFault(
                "The vehicle's fence or settings have changed since the search began. Give the command again."
            )
        # The rules can change with no question: one is withdrawn, or the pilot resumes the mission.
        if not situation.between_legs or task != self._task:
            search.obey(replace(task, finish=self._finish, height_m=self.quest.height_m))
            now = replace(dispatcher.placed(task), history=dispatcher.history)
            if way_out := dispatcher.way_out(now, situation):
                title = "Leave by the shortest way, and go on with the search."
                self._fly(title, Move("escape", way_out, now), situation)
                self._task = task
                return
        move = search.next_move(self._spotter.pose(), self.elapsed_s, self._battery_s(), dispatcher.history)
        self._tell_finds()
        if move is None or move.purpose == "finish":
            self._conclude("it was finished")
            self._finishing = True
        if move is None:
            self.over = True
            self._flight.end_search()
        else:
            self._fly("End the search." if self._finishing else self.order.readback, move, situation)
        self._task = task

    def _fly(self, title: str, move: Move, situation: Situation, *notes: str) -> None:
        self._looked = False
        self._dispatcher.fly_leg(title, self.order, move, situation, notes)

    def _battery_s(self) -> float:
        profile = self._limits.profile
        spare_s = battery.spare_s(self._flight, profile, on_mission=False)
        if not (profile.flies and self._finish == "hold"):
            return spare_s
        # The search plans no way home from a hover, and a leg may add its own length to that way.
        return (spare_s - self._dispatcher.time_home_s(plan=False)) / 2
