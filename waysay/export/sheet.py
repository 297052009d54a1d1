"""What every export shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from waysay.landmarks import Map, Place
    from waysay.planner import Route, Waypoint, Zones
    from waysay.profile import Profile

CREDIT = "Map data © OpenStreetMap contributors (ODbL)"

Role = Literal["visit", "avoid", "other"]


@dataclass(frozen=True)
class Sheet:
    """A route on its map, with the places that each phrase means. The title is usually the command."""

    route: "Route"
    city: "Map"
    places: Mapping[str, Sequence["Place"]]
    title: str = "Route"
    caption: str = ""
    #: With these, a picture also shows the obstacles and the zones that the route goes round.
    profile: "Profile | None" = None
    zones: "Zones | None" = None

    def role(self, phrase: str) -> Role:
        """Say what the route does about a phrase. "other" is an option not taken, or a passing rule."""
        if phrase in self.route.avoided:
            return "avoid"
        return "visit" if any(phrase in waypoint.visits for waypoint in self.route.waypoints) else "other"

    def stops(self) -> list[tuple["Waypoint", "Place", str]]:
        """Return each visit in order: the waypoint, the place that it is made to, and the phrase."""
        return self.route.stops(self.places)

    def legs(self) -> dict[str, Sequence["Waypoint"]]:
        """Return those of "route", "lap" and "way home" that there are. Each starts where the last ends."""
        route = self.route
        lap_from = route.mission_end if route.loop_from is None else route.loop_from
        legs = {
            "route": route.waypoints[: lap_from + 1],
            "lap": route.waypoints[lap_from : route.mission_end + 1],
            "way home": route.waypoints[route.mission_end :],
        }
        # A route that never leaves its start is still drawn, as a line of no length.
        return {name: leg for name, leg in legs.items() if len(leg) > 1} or {"route": route.waypoints[:1] * 2}
