"""Talking to the terminal. Results go to stdout; progress, questions and warnings go to stderr."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from waysay._text import without_controls
from waysay.errors import Ambiguous, Refusal

if TYPE_CHECKING:
    from rich.progress import Progress


class _Status:
    """A line that the next one replaces. Rich's spinner would fight a download's bar, or a question."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, text: str) -> None:
        text = without_controls(text)[: shutil.get_terminal_size().columns - 1]
        print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(text)

    def clear(self) -> None:
        if self._width:
            self.show("")


_status = _Status()


def say(*lines: str) -> None:
    """Print lines of the result."""
    _status.clear()
    for line in lines:
        print(without_controls(line), flush=True)


def note(*lines: str) -> None:
    """Print lines that are not part of the result."""
    _status.clear()
    for line in lines:
        print(without_controls(line), file=sys.stderr, flush=True)


def say_json(result: Any) -> None:
    """Print one line of JSON."""
    _status.clear()
    print(json.dumps(result), flush=True)


def doing(what: str) -> None:
    """Show someone at a terminal what is being waited for, until something is next printed."""
    if sys.stderr.isatty():
        _status.show(f"{what}...")


@contextmanager
def working(what: str) -> Iterator[None]:
    """Show what is being waited for during a block, and leave no trace of it."""
    doing(what)
    try:
        yield
    finally:
        _status.clear()


def progress() -> "Progress":
    """Return a progress bar on stderr, which shows its tasks' descriptions as plain text."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    time = TimeRemainingColumn(elapsed_when_finished=True)
    return Progress(label, BarColumn(), MofNCompleteColumn(), time, console=Console(stderr=True))


def ask(question: Ambiguous) -> int | None:
    """Put a numbered question, if someone is at the terminal, and return the index of the answer."""
    if not (sys.stdin.isatty() and sys.stderr.isatty() and question.candidates):
        return None
    note(*choices(question))
    numbers = [str(number + 1) for number in range(len(question.candidates))]
    while True:
        print("Number, or Enter for none: ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip()
        if not answer or answer in numbers:
            return numbers.index(answer) if answer else None


def choices(question: Ambiguous) -> list[str]:
    """Return a question and its numbered candidates, as lines."""
    return [question.question, *(f"  {number}. {text}" for number, text in enumerate(question.answers, 1))]


def report_refusal(command: str, refusal: Refusal, *, as_json: bool) -> None:
    """Say why a command was refused."""
    if as_json:
        say_json(refusal.to_json(command))
    else:
        note(str(refusal))
