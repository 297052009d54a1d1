"""The console with no vehicle: one command's route, kept true to the start and the rules as they change."""

import queue
from collections.abc import Callable
from functools import partial

from waysay.console.checklist import Checklist
from waysay.console.desk import Defaults, Desk, Point
from waysay.console.scene import scene_of
from waysay.errors import Ambiguous, Impossible, WaysayError
from waysay.landmarks import Position
from waysay.mission import Session
from waysay.vehicle.flying.orders import withdraw
from waysay.vehicle.prompting.words import control_word, withdrawal


class PlanningDesk(Desk):
    """Plans from a start that the operator chooses."""

    def __init__(self, open_session: Callable[..., Session], start: Position, defaults: Defaults):
        super().__init__(open_session, defaults)
        self._start = start
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        #: The last command with a destination, and how its questions were answered.
        self._command = ""
        self._answers: dict[str, int] = {}
        self.board.post(start=self._on_page(start), can_move_start=True)

    @property
    def position(self) -> Position:
        return self._start

    def run(self) -> None:
        while job := self._jobs.get():
            self.board.post(working=True)
            try:
                job()
            except Exception as error:
                self.refuse(error)
            self.board.post(working=False)

    def interrupt(self) -> bool:
        self.close()
        return True

    def close(self) -> None:
        self._jobs.put(None)

    def set_start(self, at: Point) -> None:
        self._jobs.put(partial(self._move_start, self._position_at(at)))

    def turn_down(self, error: Exception) -> None:
        self._jobs.put(partial(self._drop_route, error))

    def choose(self, question: Ambiguous) -> int | None:
        """Ask once, so that moving the start does not bring the same question back."""
        key = repr((question.phrase, question.candidates))
        if key not in self._answers and (choice := super().choose(question)) is not None:
            self._answers[key] = choice
        return self._answers.get(key)

    def _overtaken(self) -> bool:
        return not self._jobs.empty()

    def _take(self, line: str) -> None:
        if control_word(line):
            raise Impossible("There is no vehicle. Start the console with --sim or --connect URL.")
        which = withdrawal(line)
        self._jobs.put(partial(self._obey, line) if which is None else partial(self._withdraw, which))

    def _obey(self, command: str) -> None:
        earlier, self._answers = self._answers, {}
        if not self._plan(command):
            self._answers = earlier
            self._replan()

    def _withdraw(self, which: str) -> None:
        try:
            for line in withdraw(self._interpreter, which):
                self.board.say(line)
        except WaysayError as error:
            self.refuse(error)
        else:
            self._replan()

    def _move_start(self, start: Position) -> None:
        self._start = start
        self.board.post(start=self._on_page(start), notice=None)
        self.board.say(f"The start is {start}.")
        self._replan()

    def _drop_route(self, error: Exception) -> None:
        self.plan, self._command = None, ""
        self.board.post(scene=None, checklist=None)
        self.refuse(error)

    def _replan(self) -> None:
        # What was refused may have been a rule, and have been taken now that its place is taught.
        if self._command and not self._plan(self._command):
            self._command = ""

    def _plan(self, command: str) -> bool:
        """Show a command's route, or its refusal and no route. Return False if it was a rule."""
        # An old route must not be taken for the answer to a command that is still being asked about.
        self.plan = None
        self.board.post(scene=None, checklist=None)
        try:
            order = self._interpreter.read(command, self._start)
            if order is None:
                self.board.say(f"Standing rule: {self._interpreter.rules()[-1]}")
                return False
            plan = self.session.plan(
                order.source,
                start=self._start,
                altitude_m=self._defaults.altitude_m,
                finish=self._defaults.finish,
            )
        except WaysayError as error:
            self.refuse(error, command)
        else:
            self.plan = plan
            checklist = Checklist(plan.route, order.describe).to_json(None)
            self.board.post(scene=scene_of(plan), checklist=checklist, notice=None, working=False)
        self._command = command
        return True
