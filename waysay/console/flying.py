"""The console with a vehicle. The flight is the prompt's own, with the pages in place of the terminal."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from waysay.console import drawing
from waysay.console.board import Json
from waysay.console.checklist import Checklist
from waysay.console.desk import Defaults, Desk, Point
from waysay.console.scene import scene_of
from waysay.console.searching import SearchView
from waysay.errors import Impossible, VehicleFault
from waysay.landmarks import Position
from waysay.mission import Plan, Session
from waysay.mission.seeing import findings_of, keep
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Flight
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.flying.monitor import Monitor
from waysay.vehicle.flying.orders import Declined, Outcome, Trouble
from waysay.vehicle.flying.preflight import Proposal
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.prompting import words
from waysay.vehicle.prompting.conversation import POLL_S, Conversation
from waysay.vehicle.prompting.prompt import Prompt
from waysay.vehicle.sim import Simulator

if TYPE_CHECKING:
    from waysay.vehicle.flying.searching import Hunt

_AFTER_FAILURE_S = 1


@dataclass(frozen=True)
class _Showing:
    """A route that was put to the operator, as the pages have it."""

    plan: Plan
    scene: Json
    checklist: Checklist
    briefing: Sequence[str]


class FlyingDesk(Desk):
    """Flies one vehicle. `simulator` is the built-in one, if that is what it is."""

    def __init__(
        self,
        open_session: Callable[..., Session],
        vehicle: Vehicle,
        defaults: Defaults,
        *,
        simulator: Simulator | None = None,
        log_dir: Path | None = None,
    ):
        super().__init__(open_session, defaults)
        self._vehicle, self._simulator = vehicle, simulator
        #: The route on the pages, and the one that the vehicle was last started on.
        self._shown: _Showing | None = None
        self._flown: _Showing | None = None
        self.flight = Flight(vehicle, self.city, FlightLog(self.city, log_dir), self._note)
        self._conversation = Conversation(self.flight, interactive=True)
        dispatcher = Dispatcher(
            self.flight,
            self.city,
            self.session.profile,
            self.session.zones,
            self._interpreter,
            self._confirm,
            finish="hold",
            show=self._propose,
        )
        self._prompt = Prompt(dispatcher, self._conversation, self._report, self._watch)
        self._search_view = SearchView(self.city)

    @property
    def position(self) -> Position | None:
        fix = self._vehicle.telemetry.fix
        return fix.position if fix else None

    def run(self) -> None:
        """Unlike the prompt, wait out a lost link for as long as it takes."""
        while not self._conversation.quitting:
            try:
                self._prompt.run()
            except Exception as error:
                self._conversation.hear("stop")
                self.refuse(error)
                time.sleep(_AFTER_FAILURE_S)
            while self._link_lost and not self._conversation.quitting:
                self._vehicle.link.check()
                # What was asked for before the silence must not be done minutes later.
                self._conversation.next_line(only_interruptions=False)
                time.sleep(POLL_S)
            self._vehicle.link.check()

    def interrupt(self) -> bool:
        self._conversation.interrupt()
        return self._conversation.quitting

    def close(self) -> None:
        self._conversation.close()

    def save_log(self) -> None:
        self.flight.log.save()

    def parting_words(self) -> list[str]:
        return [words.STILL_ARMED] * self._vehicle.armed + self.flight.log.finish()

    def set_start(self, at: Point) -> None:
        if self._simulator is None or self._vehicle.armed:
            raise Impossible("A route starts from where the vehicle is.")
        start = self._position_at(at)
        self.say("stop")
        self._simulator.craft.carry_to(start)
        self.flight.home = self._flown = None
        self._show(None)
        self.board.say(f"The built-in vehicle stands at {start}.")

    def turn_down(self, error: Exception) -> None:
        self.refuse(error)
        # An empty line does nothing, but like any other it ends the question of the line before it.
        self._conversation.hear("")

    def track(self, first: int) -> list[list[float]]:
        lon, lat, _ = np.reshape(self.flight.log.track[first:], (-1, 3)).T
        return drawing.on_page(np.column_stack(self.city.projection.forward(lon, lat)))

    def live(self) -> Json:
        shown, home = self._shown, self.flight.home
        monitor, went_well = self._monitor_of(shown), self.flight.trouble is None
        return super().live() | {
            "vehicle": self._state(),
            "start": self._on_page(home) if home else None,
            "can_move_start": self._simulator is not None and not self._vehicle.armed,
            "checklist": shown and shown.checklist.to_json(monitor, went_well=went_well),
            "standing": ("done" if monitor.done else "started") if monitor else "proposed",
        }

    @property
    def _link_lost(self) -> bool:
        link = self._vehicle.link
        return link.silent_s > link.patience.silence_s

    def _state(self) -> Json:
        vehicle, flight, fix = self._vehicle, self.flight, self._vehicle.telemetry.fix
        state = {
            "name": vehicle.autopilot.name + " (built-in)" * (self._simulator is not None),
            "phase": flight.phase.value,
            "moving": flight.busy,
            "armed": vehicle.armed,
            "battery": vehicle.telemetry.battery,
            "reserve": self.session.profile.reserve,
            "silent_s": round(vehicle.link.silent_s) if vehicle.link.silent_s > 2 else 0,
            "link_lost": self._link_lost,
            "trouble": flight.trouble,
            "can_resume": self._prompt.can_resume,
            "can_return": vehicle.airborne if vehicle.autopilot.flies else flight.home is not None,
            "can_land": vehicle.airborne,
        }
        if fix is None:
            return state
        return state | {
            "at": self._on_page(fix.position),
            "heading": None if fix.speed_mps < 0.5 else round(math.degrees(math.atan2(*fix.velocity_mps))),
            "speed_mps": round(fix.speed_mps, 1),
            "height_m": round(flight.height_m(fix)) if vehicle.airborne else 0,
        }

    def _take(self, line: str) -> None:
        if self._link_lost and words.control_word(line) != "stop":
            self.turn_down(VehicleFault("The link is lost, so nothing was sent."))
            return
        # A route that was turned down may not obey a rule that comes after it.
        if words.control_word(line) is None:
            self._show_flown()
        self._conversation.hear(line)

    def _overtaken(self) -> bool:
        return self._conversation.preempted

    def _note(self, text: str) -> None:
        if text != words.HELP:
            self.board.say(text)

    def _propose(self, proposal: Proposal) -> None:
        order, route = proposal.order, proposal.route
        plan = self.session.plan_of(order.source, proposal.task, route)
        title = None if proposal.title == order.readback else proposal.title
        scene = scene_of(plan, title) | {"is_search": order.quest is not None and title is None}
        if not (self.flight.on_mission or self._overtaken()):
            self.board.post(notice=None)
        self._keep_flown()
        self._show(_Showing(plan, scene, Checklist(route, order.describe), proposal.notes))

    def _confirm(self, question: str) -> bool:
        details, action = self._shown.briefing if self._shown else (), question.removesuffix("?")
        asked = {"kind": "confirm", "text": question, "details": details, "options": [{"text": action}]}
        return self.board.ask(asked, self._overtaken) is not None

    def _report(self, outcome: Outcome) -> None:
        if findings := findings_of(outcome):
            self.board.say(keep(findings, self.flight.log))
        elif outcome.order:
            self.board.say(outcome.summary)
        if outcome.error is None or isinstance(outcome.error, Trouble):
            return
        turned_down = isinstance(outcome.error, Declined) and self.board.parts["notice"]
        if isinstance(outcome.error, Declined):
            self.board.say(str(outcome.error))
        else:
            self.refuse(outcome.error, "" if words.control_word(outcome.command) else outcome.command)
        # Resume would carry on with the route that is on the vehicle, so that is the one to show.
        if self._vehicle.armed or turned_down:
            self._show_flown()

    def _watch(self, hunt: "Hunt") -> None:
        if news := self._search_view.news(hunt):
            self.images = self._search_view.images
            self.board.post(search=news)

    def _monitor_of(self, showing: _Showing | None) -> Monitor | None:
        """Return the monitor that is watching a route, if it is the one that was last started."""
        progress = self.flight.progress
        watched = showing and progress and progress.monitor.route is showing.plan.route
        return progress.monitor if progress and watched else None

    def _keep_flown(self) -> None:
        if self._monitor_of(self._shown):
            self._flown = self._shown

    def _show_flown(self) -> None:
        self._keep_flown()
        self._show(self._flown)

    def _show(self, showing: _Showing | None) -> None:
        self._shown, self.plan = showing, showing.plan if showing else None
        self.board.post(scene=showing.scene if showing else None)
