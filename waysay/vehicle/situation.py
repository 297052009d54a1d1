"""What the dispatcher keeps in mind: how the vehicle stands, and the order that it is carrying out."""

from dataclasses import dataclass

from waysay.landmarks import Position
from waysay.planner import Task, Zones
from waysay.profile import Profile
from waysay.vehicle.loading import StoredFence
from waysay.vehicle.monitor import Letter, Monitor
from waysay.vehicle.orders import Order
from waysay.vehicle.progress import Progress
from waysay.vehicle.settings import Settings
from waysay.vehicle.transfer import first_difference


@dataclass(frozen=True)
class Situation:
    """What a plan depends on, read from a vehicle at rest."""

    position: Position
    profile: Profile
    zones: Zones
    settings: Settings
    fence: StoredFence
    #: Whether there is time to ask the operator.
    ask: bool = True
    #: Whether this is between two legs of a search, for which the operator was briefed as a whole.
    between_legs: bool = False

    def has_limits_of(self, other: "Situation") -> bool:
        """Tell whether the vehicle's fence and settings allow the same routes as they did."""
        ours, theirs = (
            (one.profile, one.settings.fence_is_on, one.settings.fence_radius_m) for one in (self, other)
        )
        return ours == theirs and not first_difference(self.fence.operators, other.fence.operators)


@dataclass(frozen=True)
class Sortie:
    """An order on one route. `task` is what the order and the standing rules came to at the time."""

    order: Order
    task: Task
    progress: Progress
    #: Whether what is left of the order is only to go home.
    homeward: bool = False
    #: On the way out of an avoided place, which comes before the order's own route: the trace until then.
    before_way_out: tuple[Letter, ...] | None = None

    @property
    def history(self) -> tuple[Letter, ...]:
        return (*(self.before_way_out or ()), *self.monitor.history)

    @property
    def is_done(self) -> bool:
        return self.monitor.done and self.before_way_out is None

    @property
    def monitor(self) -> Monitor:
        return self.progress.monitor
