"""The operator's side of a flight: lines that queue, questions, and a stop that waits for nothing."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable

from waysay.vehicle.flight import Flight, Phase
from waysay.vehicle.words import control_word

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
                self._lines.append((line.strip(), self.interactive or self._flight.busy))

    def interrupt(self) -> None:
        """Act on Ctrl-C: hold, and leave unless the vehicle is still out with someone to see to it."""
        with self._lock:
            flight = self._flight
            ours = flight.phase != Phase.TAKEN_OVER
            still_out = flight.busy or (ours and flight.vehicle.airborne and not self.stopped)
            if ours:
                self._stop()
            self.quitting = not (self.interactive and still_out)

    def next_line(self, *, only_interruptions: bool) -> str | None:
        """Take the next line that is due. A stop from now on cancels whatever it leads to."""
        with self._lock:
            for entry in self._lines:
                line, interrupts = entry
                if interrupts or not only_interruptions:
                    self._lines.remove(entry)
                    self._flight.vehicle.release()
                    return line
        return None

    def ask(self, question: str) -> str | None:
        """Put a question and return the next line, or None if the operator stops or leaves."""
        self._flight.say(question)
        while not self._cut_short:
            with self._lock:
                if self._lines:
                    return self._lines.popleft()[0]
                if not self.open:
                    break
            time.sleep(POLL_S)
        return None

    def confirm(self, question: str) -> bool:
        """Ask for a yes. Anything else is a no, and for an armed vehicle it is also the next command."""
        answer = self.ask(f"{question} [y/N]")
        if answer is None and not self.open:
            self._flight.say("There is no one to answer. Give --yes to confirm in advance.")
        word = control_word(answer) if answer else "no"
        if answer and word not in ("yes", "no") and self._flight.vehicle.armed:
            with self._lock:
                self._lines.appendleft((answer, True))
        return word == "yes"

    def _stop(self) -> None:
        self._flight.stop()
        self._lines.clear()
        self.stopped = True
