"""What a route is to do, ticked off along the positions that the vehicle has reported."""

from collections.abc import Callable
from functools import reduce

from waysay.console.board import Json
from waysay.console.scene import sheet_of
from waysay.logic import TRUE, Formula
from waysay.logic.english import readback
from waysay.logic.rewriting import has_destination
from waysay.mission import Plan
from waysay.vehicle.monitor import Monitor
from waysay.vehicle.stopping import after


class Checklist:
    """The clauses of a plan, standing rules included, and its stops."""

    def __init__(self, plan: Plan, describe: Callable[[str], str]):
        self._clauses = {clause: readback(clause, describe) for clause in plan.route.checked.clauses}
        self._stops = [phrase for _, _, phrase in sheet_of(plan).stops()]
        self._earlier = len(plan.task.history)

    def to_json(self, monitor: Monitor | None, *, went_well: bool = False) -> Json:
        """Return each clause's state, and how many of the stops have been reached, in their order."""
        reached = 0
        for letter in monitor.history[self._earlier :] if monitor else ():
            while reached < len(self._stops) and self._stops[reached] in letter:
                reached += 1
                # A second visit to the same place needs a second entry.
                if self._stops[reached : reached + 1] == [self._stops[reached - 1]]:
                    break
        clauses = [
            {"text": text, "state": _state(clause, monitor, went_well) if monitor else "open"}
            for clause, text in self._clauses.items()
        ]
        return {"clauses": clauses, "reached": reached}


def _state(clause: Formula, monitor: Monitor, went_well: bool) -> str:
    if clause in monitor.broken:
        return "broken"
    if reduce(after, monitor.history[:], clause) == TRUE:
        return "met"
    # No position can finish an avoidance or a patrol, so they are ticked only when the route is.
    if monitor.done and went_well:
        return "met"
    return "open" if has_destination(clause) else "kept"
