"""What a route is to do, ticked off along the positions that the vehicle has reported."""

from collections.abc import Callable

from waysay.console.board import Json
from waysay.logic import START, Formula, always, prop, until
from waysay.logic.english import readback
from waysay.logic.rewriting import has_destination
from waysay.planner import Route
from waysay.vehicle.flying.monitor import Monitor


class Checklist:
    """The clauses of a route, standing rules included."""

    def __init__(self, route: Route, describe: Callable[[str], str]):
        left = ways_out(route)
        self._clauses = {
            clause: f"Leave {describe(left[clause])}, and stay out."
            if clause in left
            else readback(clause, describe)
            for clause in route.checked.clauses
            if not _asks_nothing(clause)
        }

    def to_json(self, monitor: Monitor | None, *, went_well: bool = False) -> Json:
        """Return each clause's state, and how many of the stops have been reached."""
        clauses = [
            {"text": text, "state": _state(clause, monitor, went_well) if monitor else "open"}
            for clause, text in self._clauses.items()
        ]
        # The page does not list the start among the stops.
        reached = sum(phrase != START for phrase in monitor.reached) if monitor else 0
        return {"clauses": clauses, "reached": reached}


def ways_out(route: Route) -> dict[Formula, str]:
    """Return each clause by which a route leaves an avoided place that it starts in, with the phrase."""
    leaving = {until(prop(phrase), always(~prop(phrase))): phrase for phrase in route.checked.propositions}
    return {clause: leaving[clause] for clause in route.checked.clauses if clause in leaving}


def _asks_nothing(part: Formula) -> bool:
    """Tell whether a clause is true on its face, as a rule about a place is while that is being left."""
    if part.op in ("|", "W"):
        return any(map(_asks_nothing, part.args))
    return part.op in ("1", "G", "&") and all(map(_asks_nothing, part.args))


def _state(clause: Formula, monitor: Monitor, went_well: bool) -> str:
    if clause in monitor.broken:
        return "broken"
    # No position can finish an avoidance or a patrol, so they are ticked only when the route is.
    if monitor.has_met(clause) or (monitor.done and went_well):
        return "met"
    return "open" if has_destination(clause) else "kept"
