"""The prompt: commands and control words, carried out one after another."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from waysay.errors import Impossible, VehicleFault, WaysayError
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.flying.orders import Declined, Outcome, Trouble, withdraw
from waysay.vehicle.mavlink.control import Halted
from waysay.vehicle.prompting.conversation import POLL_S, Conversation
from waysay.vehicle.prompting.words import HELP, STILL_ARMED, control_word, withdrawal

if TYPE_CHECKING:
    from waysay.vehicle.flying.searching import Hunt


class Prompt:
    """Serves a conversation, and gives `report` the outcome of each command and of each failure.

    `watch` is shown a search many times a second, on the thread on which it is safe to read.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        conversation: Conversation,
        report: Callable[[Outcome], None],
        watch: Callable[["Hunt"], None] = lambda _: None,
    ):
        self._watch = watch
        self._dispatcher, self._conversation, self._report = dispatcher, conversation, report
        self._flight, self._interpreter = dispatcher.flight, dispatcher.interpreter
        self._vehicle = dispatcher.flight.vehicle
        self._single = self._warned_of_quitting = False
        #: The command being carried out, and where in the log its track begins.
        self._current: Outcome | None = None
        self._track_from = 0
        #: The search, if that is what the command is.
        self._hunt: Hunt | None = None
        conversation.is_urgent = dispatcher.must_go_home

    @property
    def can_resume(self) -> bool:
        """Whether "resume" has something to carry on with."""
        hunt = self._hunt
        return not self._flight.on_mission and (bool(hunt and not hunt.over) or self._dispatcher.can_resume)

    def run(self, command: str | None = None, *, go_home_at_end: bool = False) -> None:
        """Carry out one command, or else lines until they end or say to quit."""
        flight, conversation = self._flight, self._conversation
        self._single = command is not None
        try:
            if command is not None:
                self._attempt(command, self._carry_out)
            elif conversation.interactive:
                flight.say(HELP)
            self._serve()
            is_ours = not (conversation.stopped or conversation.quitting or flight.phase == Phase.TAKEN_OVER)
            if go_home_at_end and is_ours and self._vehicle.airborne:
                self._vehicle.release()
                self._attempt("return", self._obey)
                self._serve()
            if flight.phase == Phase.HELD:
                flight.come_to_rest()
        except VehicleFault as fault:
            self._close(fault)
        self._close()
        if self._vehicle.armed and flight.phase in (Phase.HELD, Phase.FINISHED):
            flight.say(STILL_ARMED)

    def _serve(self) -> None:
        flight, conversation = self._flight, self._conversation
        while not conversation.quitting:
            self._check_link()
            if self._dispatcher.must_go_home():
                self._end_search("the battery allows no more")
                self._attempt("return", lambda _: self._dispatcher.go_home_on_low_battery())
            self._search_on()
            self._single &= not conversation.said_stop
            busy, is_open = flight.busy, conversation.open
            if flight.phase in (Phase.FINISHED, Phase.IDLE):
                self._close()
            line = conversation.next_line(only_interruptions=busy or self._single)
            while conversation.dropped:
                self._attempt(conversation.dropped.popleft(), self._keep_if_rule)
            if line is not None:
                self._attempt(line, self._obey)
            elif busy or (is_open and not self._single):
                time.sleep(POLL_S)
            elif self._single and is_open and conversation.interactive and self._vehicle.armed:
                # Someone at a terminal can see to a vehicle that has not come in.
                self._single = False
                flight.say(HELP)
            else:
                return

    def _search_on(self) -> None:
        if self._flight.phase == Phase.LOOKING and (self._hunt is None or self._hunt.over):
            # The pilot has flown the last leg of a search that had been ended.
            self._flight.end_search()
        if self._hunt is None or self._current is None:
            return
        try:
            self._hunt.advance()
        except WaysayError as error:
            self._fail(self._current.command, error)
        self._watch(self._hunt)

    def _end_search(self, why: str) -> None:
        if self._hunt:
            self._hunt.end(why)
            self._watch(self._hunt)

    def _resume(self) -> None:
        if self._hunt and not self._hunt.over:
            self._hunt.resume()
            return
        dispatcher, earlier, first = self._dispatcher, self._outcome(), len(self._flight.log.track)
        dispatcher.resume()
        # An order that had to wait for a way out has no outcome open.
        is_open = earlier is not None and earlier.order is dispatcher.order
        if self._flight.progress and not (is_open or dispatcher.homeward):
            self._follow(
                Outcome("resume", dispatcher.order, self._flight.progress.monitor.route), first, earlier
            )

    def _check_link(self) -> None:
        link = self._vehicle.link
        link.check()
        if link.silent_s > link.patience.contact_s:
            raise VehicleFault(
                f"The link has been lost for {link.silent_s:.0f} s. The vehicle is on its own."
            )

    def _attempt(self, line: str, action: Callable[[str], None]) -> None:
        flight = self._flight
        if self._current and flight.trouble:
            # The flight forgets it on moving again, which may be only to go home.
            self._current = replace(self._current, error=Trouble(flight.trouble))
        progress = flight.progress
        try:
            action(line)
        except WaysayError as error:
            self._fail(line, error)
        else:
            self._conversation.stopped &= not flight.busy
            self._warned_of_quitting &= not flight.busy
        if self._current is None and flight.progress is not progress:
            # A way home or out has no result, but it too can go wrong.
            self._follow(Outcome(line), len(flight.log.track), None)

    def _fail(self, line: str, error: WaysayError) -> None:
        self._report(Outcome(line, error=Declined(str(error)) if isinstance(error, Halted) else error))
        if self._flight.phase == Phase.HELD and self._vehicle.armed and not self._single:
            self._flight.say("Still holding. Say resume, return or land, or give a command.")

    def _obey(self, line: str) -> None:
        match control_word(line):
            case "resume":
                self._resume()
            case "return":
                self._dispatcher.go_home()
            case "land":
                self._dispatcher.land()
            case "status":
                self._flight.say(self._status())
            case "rules":
                self._list_rules()
            case "help":
                self._flight.say(HELP)
            case "quit":
                self._quit()
            case "yes" | "no":
                self._flight.say("No question is open.")
            case _ if (which := withdrawal(line)) is not None:
                for text in withdraw(self._interpreter, which):
                    self._flight.say(text)
            case _ if line:
                self._carry_out(line)

    def _carry_out(self, command: str) -> None:
        was_moving = self._flight.on_mission
        try:
            position = self._dispatcher.preflight.settle()
        except WaysayError:
            self._keep_if_rule(command)
            raise
        order = self._interpreter.read(command, position)
        if order is None:
            if self._single and not was_moving:
                raise Impossible(
                    "That is a rule with nowhere to go. Add a destination, or give it at the prompt."
                )
            self._announce_rule()
            if was_moving:
                self._resume()
            return
        earlier, first = self._outcome(), len(self._flight.log.track)
        if order.quest:
            # Only a search pays for importing what a search needs.
            from waysay.vehicle.flying.searching import Hunt

            hunt = Hunt(self._dispatcher, order)
            route = hunt.route
        else:
            hunt, route = None, self._dispatcher.carry_out(order)
        self._follow(Outcome(command, order, route), first, earlier)
        self._hunt = hunt

    def _keep_if_rule(self, line: str) -> None:
        is_command = line and control_word(line) is None and withdrawal(line) is None
        if is_command and self._interpreter.may_be_rule(line):
            fix = self._vehicle.telemetry.fix
            if self._interpreter.read(line, fix.position if fix else None) is None:
                self._announce_rule()

    def _announce_rule(self) -> None:
        rules = self._interpreter.rules()
        self._flight.say(f"Standing rule {len(rules)}: {rules[-1]}")

    def _follow(self, outcome: Outcome | None, first: int, earlier: Outcome | None) -> None:
        """Report how the earlier command ended, and follow another, whose track begins at an index."""
        self._end_search("another command took its place")
        self._current, self._track_from, self._hunt = outcome, first, None
        if earlier and (earlier.order or earlier.error):
            self._report(earlier)

    def _outcome(self, fault: WaysayError | None = None) -> Outcome | None:
        """Return how the command under way has gone so far."""
        if (outcome := self._current) is None:
            return Outcome("", error=fault) if fault else None
        completed, trouble = self._dispatcher.completed, self._flight.trouble
        if hunt := self._hunt:
            completed = hunt.search.complete
            outcome = replace(outcome, quest=hunt.quest, elapsed_s=hunt.elapsed_s)
        error = fault or (Trouble(trouble) if trouble else None if completed else outcome.error)
        track = self._flight.log.track[self._track_from :]
        return replace(outcome, track=track, completed=completed and error is None, error=error)

    def _close(self, fault: WaysayError | None = None) -> None:
        self._end_search("it was interrupted")
        self._follow(None, 0, self._outcome(fault))
        if not self._vehicle.autopilot.flies and self._flight.phase == Phase.FINISHED and not fault:
            with suppress(VehicleFault):
                self._flight.park()

    def _status(self) -> str:
        vehicle = self._vehicle
        parts = [
            self._flight.phase.value,
            "armed" if vehicle.armed else "disarmed",
            f"{vehicle.mode.value} mode",
        ]
        if fix := vehicle.telemetry.fix:
            parts += [f"at {fix.position}", f"{fix.speed_mps:.1f} m/s"]
            parts += [f"{self._flight.height_m(fix):.0f} m up"] * vehicle.airborne
        if (battery := vehicle.telemetry.battery) is not None:
            parts.append(f"battery {battery:.0%}")
        return f"{vehicle.autopilot.name}: {', '.join(parts)}."

    def _list_rules(self) -> None:
        rules = [f"{number}. {rule}" for number, rule in enumerate(self._interpreter.rules(), 1)]
        for line in rules or ["There are no standing rules."]:
            self._flight.say(line)

    def _quit(self) -> None:
        if self._flight.under_way and self._flight.phase != Phase.TAKEN_OVER:
            self._flight.stop()
            if self._conversation.interactive and not self._warned_of_quitting:
                self._warned_of_quitting = True
                self._flight.say(
                    "The vehicle is still out. Say return or land, or quit again to leave it holding."
                )
                return
        self._conversation.quitting = True
