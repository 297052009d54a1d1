"""The operator's side of a flight: lines that queue, questions, and a stop that waits for nothing."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from waysay.vehicle.flying.flight import Flight, Phase
from waysay.vehicle.prompting.words import control_word

POLL_S = 0.02


class Conversation:
    """Lines come in on one thread and are taken on another, so planning can never delay a stop."""

    def __init__(self, flight: Flight, *, interactive: bool):
        self.interactive = interactive
        #: Whether more lines may come.
        self.open = True
        self.quitting = False
        #: Whether the last thing that the operator did was to stop the vehicle, and whether by saying so.
        self.stopped = self.said_stop = False
        #: Tells whether something has come up that cannot wait for the answer to a question.
        self.is_urgent: Callable[[], bool] = lambda: False
        self._flight = flight
        #: Each line, and whether it interrupts a mission. Those that a script sent ahead wait their turn.
        self._lines: deque[tuple[str, bool]] = deque()
        #: Lines that a stop or a take-over has cancelled. Any rule among them must still stand.
        self.dropped: deque[str] = deque()
        self._lock = threading.Lock()

    @property
    def preempted(self) -> bool:
        """Whether a question should be dropped, because of a stop, something urgent or a newer line."""
        return self._cut_short or bool(self._lines)

    @property
    def _cut_short(self) -> bool:
        return self._flight.vehicle.halted or self.quitting or self.is_urgent()

    def listen(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                self.hear(line)
        finally:
            self.open = False

    def hear(self, line: str) -> None:
        with self._lock:
            if control_word(line) == "stop":
                self.said_stop = True
                self._stop()
            else:
                knowing = self._flight.busy or self._flight.phase == Phase.TAKEN_OVER
                self._lines.append((line.strip(), self.interactive or knowing))

    def interrupt(self) -> None:
        """Act on Ctrl-C: hold, and leave unless the vehicle is still out with someone to see to it."""
        with self._lock:
            flight = self._flight
            ours = flight.phase != Phase.TAKEN_OVER
            still_out = flight.busy or (ours and flight.vehicle.airborne and not self.stopped)
            if ours:
                self._stop()
            self.quitting = not (self.interactive and still_out)

    def close(self) -> None:
        """Hold, and leave even if the vehicle is still out."""
        self.interrupt()
        self.quitting = True

    def next_line(self, *, only_interruptions: bool) -> str | None:
        """Take the next line that is due. A stop from now on cancels whatever it leads to."""
        with self._lock:
            taken_over = self._flight.phase == Phase.TAKEN_OVER
            for line, interrupts in tuple(self._lines):
                if taken_over and not interrupts:
                    # It would take the vehicle from a pilot or a failsafe, of which its writer knew nothing.
                    self._lines.remove((line, interrupts))
                    self.dropped.append(line)
                    self._flight.say(f"Not carried out: “{line}”")
                elif interrupts or not only_interruptions:
                    self._lines.remove((line, interrupts))
                    self._flight.vehicle.release()
                    return line
        return None

    def confirm(self, question: str) -> bool:
        """Ask for a yes."""
        return self._ask(f"{question} [y/N]", ["yes"]) is not None

    def choose(self, count: int) -> int | None:
        """Ask for a number from 1, and return it as an index."""
        return self._ask("Number, or Enter for none:", [str(index + 1) for index in range(count)])

    def _ask(self, question: str, answers: Sequence[str]) -> int | None:
        """Return which answer the next line is. Any other is a no, and to an armed vehicle a command too."""
        self._flight.say(question)
        while not (self._cut_short or self._lines):
            if not (self.open or self._lines):
                self._flight.say("There is no one to answer. Give --yes to confirm in advance.")
                return None
            time.sleep(POLL_S)
        if self._cut_short:
            return None
        with self._lock:
            line = self._lines.popleft()[0] if self._lines else ""
            if (answer := control_word(line) or line) in answers:
                return answers.index(answer)
            if answer not in ("", "no") and self._flight.vehicle.armed:
                self._lines.appendleft((line, True))
        return None

    def _stop(self) -> None:
        self._flight.stop()
        self.dropped += [line for line, _ in self._lines]
        self._lines.clear()
        self.stopped = True
