"""What the operator is told of a route before being asked."""

from waysay.planner import Route
from waysay.vehicle.fence import Fence

_ENDINGS = {
    "home": "It ends by coming home and landing.",
    "land": "It lands where the route ends.",
    "hold": "It ends in a hover. While Waysay runs, it comes home when it has only the battery to do so.",
}


def briefing(route: Route, fence: Fence) -> list[str]:
    lines = [f"Route: {route.length_m:,.0f} m at {route.speed_mps:g} m/s, about {route.duration_s:,.0f} s."]
    if route.laps:
        lines[0] += f" That is with one lap, and it will do {route.laps}."
    if route.vehicle == "drone":
        highest_m = max(waypoint.height_m for waypoint in route.waypoints)
        lines.append(f"Up to {highest_m:.0f} m above the ground. {_ENDINGS[route.finish]}")
    lines += route.notes
    if fence.polygons or fence.left_out:
        lines.append(fence.summary)
    return lines
