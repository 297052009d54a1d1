"""What the planner is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from waysay.errors import BadInput
from waysay.landmarks import Place, Position
from waysay.logic import START, Formula

FINISHES = ("home", "hold", "land")
_LARGEST = 1e6


@dataclass(frozen=True)
class Task:
    """A formula as said, the places at which each proposition is true, and the command's modifiers.

    The proposition "start" needs no places: it is true at `home`, or else where the route starts.
    """

    formula: Formula
    places: Mapping[str, tuple[Place, ...]]
    height_m: float | None = None
    ceiling_m: float | None = None
    floor_m: float | None = None
    speed_mps: float | None = None
    keep_away_m: Mapping[str, float] = field(default_factory=dict)
    wait_s: Mapping[str, float] = field(default_factory=dict)
    #: One of FINISHES. By default a drone goes home and a ground robot holds.
    finish: str | None = None
    #: Where the vehicle first set out, if it has since moved.
    home: Position | None = None
    #: The drone's height above the ground, if it is already flying.
    airborne_m: float | None = None
    #: The trace so far of this same formula, which the route is to continue.
    history: tuple[frozenset[str], ...] = ()

    def __post_init__(self) -> None:
        if self.finish not in (None, *FINISHES):
            raise BadInput(f"The finish must be home, hold or land, not {self.finish!r}.")
        for phrase in self.formula.propositions:
            if phrase != START and not self.places.get(phrase):
                raise BadInput(f'No place is given for "{phrase}".')
        amounts = [
            ("height", self.height_m),
            ("ceiling", self.ceiling_m),
            ("floor", self.floor_m),
            ("speed", self.speed_mps),
            *(("distance to keep", metres) for metres in self.keep_away_m.values()),
            *(("wait", seconds) for seconds in self.wait_s.values()),
        ]
        for what, amount in amounts:
            if amount is not None and not 0 <= amount <= _LARGEST:
                raise BadInput(f"The {what} cannot be {amount}.")
