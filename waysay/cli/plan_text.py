"""A grounding and a plan, as lines for a person."""

from typing import TYPE_CHECKING

from waysay._text import duration

if TYPE_CHECKING:
    from waysay.mission import Grounding, Plan

_MOST_NAMES = 5


def of_grounding(grounding: "Grounding") -> list[str]:
    """Return the readback, the formula and each phrase's places."""
    lines = [grounding.readback, f"Formula: {grounding.formula}"]
    for phrase, places in grounding.places.items():
        names = [f"{place.name} [{place.id}]".strip() for place in places[:_MOST_NAMES]]
        more = [f"and {len(places) - _MOST_NAMES} more"] if len(places) > _MOST_NAMES else []
        lines.append(f"  {phrase}: {', '.join(names + more)}")
    return lines


def of_plan(plan: "Plan") -> list[str]:
    """Return what was understood, the rules, the places chosen, and the route's length and time."""
    from waysay.vehicle.flying import briefing

    route = plan.route
    parts = [f"{route.length_m:,.0f} m", duration(route.duration_s)]
    if plan.profile.flies:
        parts.append(f"{max(waypoint.height_m for waypoint in route.waypoints):.0f} m above the ground")
    if route.home_from is not None:
        parts.append("with the way home")
    figures = f"Route: {', '.join(parts)}."
    if route.laps > 1:
        figures += f" {briefing.laps(route)}"
    beyond = briefing.beyond_readback(route, plan.task, [rule.readback for rule in plan.rules])
    return [*of_grounding(plan.grounding), *beyond, figures]
