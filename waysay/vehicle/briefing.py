"""What the operator is told of a route before being asked."""

from waysay.planner import Route
from waysay.vehicle.fence import Fence
from waysay.vehicle.orders import Quest

_ENDINGS = {
    "home": "It ends by coming home and landing.",
    "land": "It lands where the route ends.",
    "hold": "It ends in a hover. While Waysay runs, it comes home when it has only the battery to do so.",
}


def briefing(route: Route, fence: Fence, *, is_leg: bool = False) -> list[str]:
    """The end of a search's leg is not the end of the flight, so nothing is said of it."""
    name = "Next leg" if is_leg else "Route"
    lines = [f"{name}: {route.length_m:,.0f} m at {route.speed_mps:g} m/s, about {route.duration_s:,.0f} s."]
    if route.laps:
        lines[0] += f" That is with one lap, and it will do {route.laps}."
    if route.vehicle == "drone":
        highest_m = max(waypoint.height_m for waypoint in route.waypoints)
        lines.append(f"Up to {highest_m:.0f} m above the ground.")
        lines[-1] += "" if is_leg else f" {_ENDINGS[route.finish]}"
    lines += route.notes
    if fence.polygons or fence.left_out:
        lines.append(fence.summary)
    return lines


def search_briefing(quest: Quest, finish: str | None) -> list[str]:
    """Say what a yes to a search agrees to."""
    search = quest.search
    minutes, seconds = divmod(round(search.time_limit_s), 60)
    line = (
        f"It will search for up to {minutes} min {seconds} s, wherever the command, the rules and the fence "
        "allow. Each leg is planned and checked, and then started without asking. If the link is "
        "lost, it stops at the end of its leg, unless a failsafe acts."
    )
    if search.profile.flies:
        line += f" {_ENDINGS[finish or 'home']}"
    return [line, *quest.notes, *search.notes]
