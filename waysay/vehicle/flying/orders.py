"""What the flight needs of whatever understands commands, so that it need not know the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from waysay.errors import BadInput, VehicleFault, WaysayError
from waysay.landmarks import Position
from waysay.planner import Route, Task, Zones
from waysay.profile import Profile
from waysay.vehicle.flying.log import Point

if TYPE_CHECKING:
    from waysay.search import Detection, Pose, Search


class Declined(WaysayError):
    """The operator did not say yes."""

    exit_status = 1


class Trouble(VehicleFault):
    """What went wrong in flight. The operator was told when it did."""


class Eyes(Protocol):
    """A camera and a detector, or a simulation of them."""

    #: Whether they are of use while the vehicle moves, and whether from a pose that it has since left.
    in_motion: bool
    in_hindsight: bool

    def look(self, pose: "Pose", time_s: float, *, at_rest: bool) -> "list[Detection] | None":
        """Return what is seen, or None if there was no frame to be had in passing."""


@dataclass(frozen=True)
class Quest:
    """A search that is ready to begin, and what it sees with."""

    search: "Search"
    eyes: Eyes
    #: What the operator should know of those.
    notes: tuple[str, ...] = ()
    #: Whether the camera tilts with the vehicle.
    fixed: bool = False
    #: The height that was asked for, or that the eyes need.
    height_m: float | None = None
    #: What there is to find, if the eyes are simulated.
    hidden: tuple[tuple[str, Position], ...] | None = None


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
    #: For a command to find something: sets the search up for a vehicle as it stands.
    quest: Callable[[Task, Position, Profile, Zones], Quest] | None = None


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
    #: The search, if that is what it was, and its time by the vehicle's clock.
    quest: Quest | None = None
    elapsed_s: float = 0

    @property
    def summary(self) -> str:
        """The result of an order, in a line."""
        assert self.order is not None
        state = "Done" if self.completed else "Not finished" if self.track else "Uploaded"
        return f"{state}: {self.order.readback}"


class Interpreter(Protocol):
    def read(self, command: str, position: Position | None) -> Order | None:
        """Understand a command. One with no destination becomes a standing rule, and gives None."""

    def may_be_rule(self, command: str) -> bool:
        """Tell whether a command has no destination, or is too unclear to say."""

    def rules_alone(self) -> Order:
        """Return an order to do nothing but obey the standing rules."""

    def rules(self) -> list[str]:
        """Return the standing rules in plain English."""

    def withdraw(self, index: int) -> None: ...


def withdraw(interpreter: Interpreter, which: str) -> list[str]:
    """Withdraw a standing rule by its number or its words, or "all", and return the lines that say so."""
    rules = interpreter.rules()
    indexes = [index for index, rule in enumerate(rules) if which in (str(index + 1), rule)][:1]
    if which == "all":
        indexes = list(range(len(rules)))
    elif not indexes:
        raise BadInput('Say "withdraw all", or "withdraw" and a number from the list that "rules" shows.')
    for index in reversed(indexes):
        interpreter.withdraw(index)
    return [f"Withdrawn: {rules[index]}" for index in indexes]
