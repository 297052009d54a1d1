"""The limits that a vehicle's own fence and parameters put on a plan."""

from collections.abc import Sequence
from dataclasses import replace

import shapely

from waysay.errors import Impossible
from waysay.landmarks import Map, Position
from waysay.planner import Route, Zones
from waysay.profile import Profile
from waysay.vehicle.mavlink.settings import Settings
from waysay.vehicle.missions.fence import read_fence
from waysay.vehicle.missions.items import Item


def under_settings(profile: Profile, settings: Settings) -> Profile:
    """Return a profile that allows for how early the autopilot turns, and for its fence's ceiling."""
    if (wider_m := settings.acceptance_m - profile.acceptance_m) > 0:
        profile = replace(
            profile, acceptance_m=settings.acceptance_m, clearance_m=profile.clearance_m + wider_m
        )
    if settings.fence_ceiling_m is not None:
        ceiling_m = min(profile.ceiling_m, settings.fence_ceiling_m - profile.margin_m)
        if ceiling_m < profile.floor_m:
            raise Impossible(
                f"The vehicle's fence, at {settings.fence_ceiling_m:g} m, is too low to fly under."
            )
        profile = replace(profile, ceiling_m=ceiling_m, height_m=min(profile.height_m, ceiling_m))
    return profile


def require_headroom(route: Route, settings: Settings) -> None:
    """Refuse a route that a hill lifts through the fence, whose ceiling is above home, not the ground."""
    highest_m, ceiling_m = max(one.altitude_m for one in route.waypoints), settings.fence_ceiling_m
    if ceiling_m is not None and highest_m + route.acceptance_m > ceiling_m:
        raise Impossible(
            f"The route climbs to {highest_m:.0f} m above home, and the vehicle's fence is at "
            f"{ceiling_m:g} m. Fly lower, or raise the fence."
        )


def within_fence(zones: Zones, fence: Sequence[Item], settings: Settings, city: Map, home: Position) -> Zones:
    """Add the operator's fence to the zones, since a breach would end the mission.

    A fence that is switched off may be left over from another site, and so is not planned for.
    """
    inside, outside = read_fence(() if settings.fence_is_on is False else fence, city.projection)
    if inside and settings.unites_inclusions:
        inside = [shapely.union_all(inside)]
    if settings.fence_radius_m:
        inside.append(shapely.Point(city.projection.to_xy(home)).buffer(settings.fence_radius_m))
    if zones.boundary is not None:
        inside.append(zones.boundary)
    no_fly = (
        *zones.no_fly,
        *(("an exclusion of the vehicle's fence", area) for area in outside if area.area),
    )
    return Zones(no_fly, shapely.intersection_all(inside) if inside else None)
