"""A flight at a terminal: its threads, and what it prints."""

import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from waysay.cli import find, output
from waysay.cli.attending import attend, on_signals
from waysay.errors import Ambiguous, BadInput, Refusal, VehicleFault
from waysay.landmarks import Map
from waysay.mission import Session
from waysay.mission.interpreter import SessionInterpreter
from waysay.mission.seeing import Seeing, findings_of, keep
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Flight
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.flying.orders import Outcome, Trouble
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.prompting.conversation import Conversation
from waysay.vehicle.prompting.prompt import Prompt

if TYPE_CHECKING:
    from waysay.mission.findings import Findings

_INTERRUPTED = 130


class Cockpit:
    """The main thread only prints, saves the log and takes Ctrl-C. Input and planning have one each.

    So a blocked terminal cannot stall the link, and a busy planner cannot delay a stop.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        city: Map,
        log_dir: Path | None,
        *,
        as_json: bool,
        tell_finds: Callable[["Findings"], None] | None = None,
    ):
        self._as_json, self._tell_finds = as_json, tell_finds or partial(find.report, as_json=as_json)
        self._printing: queue.Queue[Callable[[], None]] = queue.Queue()
        self._flight = Flight(vehicle, city, FlightLog(city, log_dir), self._note, self._doing)
        self._conversation = Conversation(
            self._flight, interactive=sys.stdin is not None and sys.stdin.isatty()
        )
        self._status = 0
        self._interrupted = False

    def choose(self, question: Ambiguous) -> int | None:
        """Put a numbered question through the conversation, which has the keyboard."""
        if not (self._conversation.interactive and question.candidates):
            return None
        for line in output.choices(question):
            self._note(line)
        return self._conversation.choose(len(question.candidates))

    def fly(
        self,
        session: Session,
        command: str | None,
        *,
        altitude_m: float | None,
        finish: str | None,
        yes: bool,
        seeing: Seeing | None,
        is_ltl: bool = False,
        is_search: bool = False,
        upload_only: bool = False,
    ) -> int:
        """Carry out a command, or serve the prompt, and return the exit status."""
        conversation = self._conversation
        interpreter = SessionInterpreter(
            session,
            altitude_m=altitude_m,
            finish=finish,
            ltl=command if is_ltl else None,
            search=command if is_search else None,
            seeing=seeing,
            unattended=yes and not conversation.interactive,
        )
        holds = command is None and not upload_only
        dispatcher = Dispatcher(
            self._flight,
            session.city,
            session.profile,
            session.zones,
            interpreter,
            (lambda _: True) if yes else conversation.confirm,
            finish="hold" if holds else None,
            upload_only=upload_only,
        )
        prompt = Prompt(dispatcher, conversation, partial(self._report, session))

        def work() -> None:
            try:
                prompt.run(command, go_home_at_end=holds and yes and finish is None)
            except BaseException:
                # Nothing is watching over the battery or taking commands any more.
                conversation.interrupt()
                raise

        # With the terminal gone, or in a background job that reads it, the flight still needs watching.
        on_signals(SIGINT=self._interrupt, SIGTERM=self._quit, SIGHUP=None, SIGTTIN=None)
        threading.Thread(target=conversation.listen, args=(_lines(),), daemon=True).start()
        try:
            attend(work, self._flight.log.save, self._printing)
        finally:
            output.note(*self._flight.log.finish())
        if self._interrupted and conversation.quitting:
            return _INTERRUPTED
        at_prompt = command is None and conversation.interactive
        return 0 if at_prompt and self._status != VehicleFault.exit_status else self._status

    def _interrupt(self) -> None:
        self._interrupted = True
        self._conversation.interrupt()

    def _quit(self) -> None:
        self._interrupted = True
        self._conversation.close()

    def _note(self, text: str) -> None:
        self._printing.put(partial(output.note, text))

    def _doing(self, text: str) -> None:
        self._printing.put(partial(output.doing, text))

    def _report(self, session: Session, outcome: Outcome) -> None:
        error = outcome.error
        result = error.to_json(outcome.command) if isinstance(error, Refusal) else None
        if findings := findings_of(outcome):
            self._printing.put(partial(self._hand_over, findings))
        elif outcome.order and outcome.route:
            plan = session.plan_of(outcome.order.source, outcome.order.task(), outcome.route)
            result = plan.to_json() | {"track": outcome.track, "completed": outcome.completed}
            if error:
                result["message"] = str(error)
            if not self._as_json:
                self._printing.put(partial(output.say, outcome.summary))
        if error:
            self._status = max(self._status, error.exit_status)
            if not (isinstance(error, Trouble) or (self._as_json and isinstance(error, Refusal))):
                self._note(str(error))
        if result and self._as_json:
            self._printing.put(partial(output.say_json, result))

    def _hand_over(self, findings: "Findings") -> None:
        self._note(keep(findings, self._flight.log))
        try:
            self._tell_finds(findings)
        except BadInput as error:
            # The vehicle may still be out.
            self._status = max(self._status, error.exit_status)
            output.note(str(error))


def _lines() -> Iterator[str]:
    if sys.stdin is None:
        return
    # Unbuffered, because a thread that is blocked in a buffered read aborts Python's shutdown.
    with suppress(OSError):
        for line in getattr(sys.stdin.buffer, "raw", sys.stdin.buffer):
            yield line.decode("utf-8-sig", "replace")
