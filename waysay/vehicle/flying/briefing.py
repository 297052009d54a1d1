"""What the operator is told of a route before being asked."""

from collections.abc import Sequence

from waysay._text import duration
from waysay.landmarks.resolver.selection import describe_place
from waysay.planner import Route, Task
from waysay.vehicle.flying.orders import Quest
from waysay.vehicle.missions.fence import Fence

_ENDINGS = {
    "home": "It ends by coming home and landing.",
    "land": "It lands where the route ends.",
    "hold": "It ends in a hover. While Waysay runs, it comes home when it has only the battery to do so.",
}


def briefing(route: Route, fence: Fence, *, is_leg: bool = False) -> list[str]:
    """The end of a search's leg is not the end of the flight, so nothing is said of it."""
    name = "Next leg" if is_leg else "Route"
    lines = [
        f"{name}: {route.length_m:,.0f} m at {route.speed_mps:g} m/s, about {duration(route.duration_s)}."
    ]
    if route.laps > 1:
        lines[0] += f" {laps(route)}"
    if route.vehicle == "drone":
        highest_m = max(waypoint.height_m for waypoint in route.waypoints)
        lines.append(f"Up to {highest_m:.0f} m above the ground.")
        lines[-1] += "" if is_leg else f" {_ENDINGS[route.finish]}"
    lines += route.notes
    if fence.polygons or fence.left_out:
        lines.append(fence.summary)
    return lines


def laps(route: Route) -> str:
    """Say how long a whole patrol lasts, after figures that count one lap."""
    return f"That is with one lap. It will do {route.laps}, in about {duration(route.total_s)}."


def beyond_readback(route: Route, task: Task, rules: Sequence[str] = ()) -> list[str]:
    """Say what a readback leaves out: the standing rules, and which of "any of 6 banks" was chosen."""
    lines = [f"Standing rule {number}: {rule}" for number, rule in enumerate(rules, 1)]
    stops = route.stops(task.places)
    if any(len(task.places[phrase]) > 1 for *_, phrase in stops):
        lines.append(f"By way of: {'; '.join(describe_place(place) for _, place, _ in stops)}.")
    return lines


def search_briefing(quest: Quest, finish: str | None) -> list[str]:
    """Say what a yes to a search agrees to."""
    search = quest.search
    line = (
        f"It will search for up to {duration(search.time_limit_s)}, wherever the command, the rules and the "
        "fence allow. Each leg is planned and checked, and then started without asking. If the link is "
        "lost, it stops at the end of its leg, unless a failsafe acts."
    )
    if search.profile.flies:
        line += f" {_ENDINGS[finish or 'home']}"
    return [line, *quest.notes, *search.notes]
