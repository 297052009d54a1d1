"""What the flight needs of whatever understands commands, so that it need not know the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from waysay.errors import BadInput, WaysayError
from waysay.landmarks import Position
from waysay.planner import Route, Task
from waysay.vehicle.log import Point


class Declined(WaysayError):
    """The operator did not say yes."""

    exit_status = 1


@dataclass(frozen=True)
class Order:
    """An understood command."""

    readback: str
    #: Returns the planner's task under the standing rules of the moment.
    task: Callable[[], Task]
    #: Puts a proposition into words.
    describe: Callable[[str], str] = str
    #: Whatever the interpreter wants handed back in the outcome.
    source: Any = None


@dataclass(frozen=True)
class Outcome:
    """How a command ended: its first route, if it got one, and the positions reported until then."""

    command: str
    order: Order | None = None
    route: Route | None = None
    track: Sequence[Point] = ()
    #: Whether the vehicle was seen to do all of it.
    completed: bool = False
    error: WaysayError | None = None


class Interpreter(Protocol):
    def read(self, command: str, position: Position) -> Order | None:
        """Understand a command. One with no destination becomes a standing rule, and gives None."""

    def rules_alone(self) -> Order:
        """Return an order to do nothing but obey the standing rules."""

    def rules(self) -> list[str]:
        """Return the standing rules in plain English."""

    def withdraw(self, index: int) -> None: ...


def withdraw(interpreter: Interpreter, which: str) -> list[str]:
    """Withdraw the standing rule with a number, or "all", and return the lines that say so."""
    rules = interpreter.rules()
    if which != "all" and not 1 <= int(which or 0) <= len(rules):
        raise BadInput('Say "withdraw all", or "withdraw" and a number from the list that "rules" shows.')
    indexes = range(len(rules)) if which == "all" else [int(which) - 1]
    for index in reversed(indexes):
        interpreter.withdraw(index)
    return [f"Withdrawn: {rules[index]}" for index in indexes]
