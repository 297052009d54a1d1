"""Where a vehicle can stand: the default start, a start near a place, and somewhere to land."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import Impossible
from waysay.landmarks import Map, Place, Position
from waysay.planner.world.keepout import Keepout, too_near
from waysay.planner.world.limits import inside_of, limits_of
from waysay.planner.world.network import network_of
from waysay.planner.world.obstacles import Kind, obstacles_of
from waysay.planner.world.zones import NO_ZONES, Zones
from waysay.profile import Profile

_CACHE_NAME = "planner-start-v2"
_FIRST_LOOK_M, _GRID = 60.0, 40
_FARTHEST_FROM_PLACE_M = 500.0
_HALF_ROAD_M = 6.0
# The sea is mapped only by its shore, so a spot counts as land only if something stands about as near.
_LAND_SIGNS = (Kind.BUILDING, Kind.ROAD, Kind.TREE, Kind.GREEN)


def default_start(city: Map, profile: Profile, zones: Zones = NO_ZONES) -> Position:
    """Return open ground near the map's centre, and if possible out of the parks, which are often avoided."""

    def find() -> dict[str, np.ndarray]:
        inside = inside_of(city, zones)
        if inside.is_empty:
            raise Impossible("The site's boundary lies wholly off this map.")
        centre = inside.centroid if inside.contains(inside.centroid) else inside.point_on_surface()
        diagonal_m = 2 * shapely.minimum_bounding_radius(inside)
        for limits in (limits_of(city, profile, zones), []):
            for off_green, farthest_m in ((True, 400), (False, diagonal_m)):
                spots = open_spots(city, profile, zones, centre, farthest_m, limits, off_green=off_green)
                if len(spots):
                    return {"xy": spots[0]}
        raise Impossible("No open ground was found on this map. Give a start as LAT,LON.")

    settings = (
        profile.vehicle,
        profile.clearance_m,
        profile.open_ground_m,
        profile.reach_m,
        profile.margin_m,
    )
    rules = [limit.distance_m for limit in limits_of(city, profile, zones)]
    name = "-".join(map(str, (_CACHE_NAME, *settings, *rules)))
    return city.projection.to_position(*(city.cached(name, find) if zones == NO_ZONES else find())["xy"])


def open_ground_near(place: Place, city: Map, profile: Profile, zones: Zones = NO_ZONES) -> Position:
    """Return the open ground, or for a ground robot the point of a way, that is nearest a place."""
    assert place.geometry is not None
    centre = place.geometry.point_on_surface()
    if is_own_spot(place, city, profile):
        return city.projection.to_position(centre.x, centre.y)
    spots = open_spots(city, profile, zones, centre, _FARTHEST_FROM_PLACE_M, limits_of(city, profile, zones))
    if not len(spots):
        raise Impossible(
            f"There is no open ground to start from within {_FARTHEST_FROM_PLACE_M:.0f} m of "
            f"{place.name or place.id}. Give a start as LAT,LON."
        )
    return city.projection.to_position(*spots[0])


def is_own_spot(place: Place, city: Map, profile: Profile) -> bool:
    """Tell whether a place is a point that the user chose, such as a pad, on which a drone may stand.

    The user has seen it, so the usual gaps from roads, trees and fences are waived.
    """
    spot, obstacles = place.geometry, obstacles_of(city)
    if not (
        profile.flies and place.is_taught and isinstance(spot, shapely.Point) and [*place.tags] == ["name"]
    ):
        return False
    is_wet = len(obstacles.near(spot, profile.open_ground_m, obstacles.kind == Kind.WATER))
    return not (is_wet or what_is_in_the_way(city, profile, np.array(spot.coords[0])))


def open_spots(
    city: Map,
    profile: Profile,
    zones: Zones,
    centre: BaseGeometry,
    farthest_m: float,
    keepouts: Sequence[Keepout],
    *,
    off_green: bool = False,
) -> np.ndarray:
    """Return points where the vehicle can stand, the nearest to a point first. There may be none."""
    radius_m = min(_FIRST_LOOK_M, farthest_m)
    while True:
        points = _candidates(city, profile, centre, radius_m)
        points = points[shapely.contains(inside_of(city, zones), points)]
        points = points[~too_near(points, keepouts, extra_m=1.0)]
        points = points[_are_open(city, profile, points, off_green)] if len(points) else points
        if len(points) or radius_m >= farthest_m:
            return shapely.get_coordinates(
                points[np.argsort(shapely.distance(centre, points), kind="stable")]
            )
        radius_m = min(2 * radius_m, farthest_m)


def what_is_in_the_way(city: Map, profile: Profile, point: np.ndarray) -> str | None:
    """Name what would stop a drone from taking off at a point. Trees are left to the pilot's eye."""
    obstacles, here = obstacles_of(city), shapely.points(point)
    rows = obstacles.near(here, profile.open_ground_m, obstacles.of_kind([Kind.BUILDING, Kind.STRUCTURE]))
    # A lamp or a bridge that stands low can be seen and stood beside or on.
    rows = rows[(obstacles.kind[rows] == Kind.BUILDING) | (obstacles.height_m[rows] > 25)]
    return obstacles.describe(rows[0]) if len(rows) else None


def _candidates(city: Map, profile: Profile, centre: BaseGeometry, radius_m: float) -> np.ndarray:
    if profile.flies:
        steps_m = np.linspace(-radius_m, radius_m, _GRID + 1)
        x, y = np.meshgrid(steps_m, steps_m)
        return shapely.points(
            np.c_[x.ravel(), y.ravel()][np.hypot(x, y).ravel() <= radius_m] + centre.coords[0]
        )
    network = network_of(city)
    edges = network.tree.query(centre, "dwithin", distance=radius_m)
    lines = network.lines[edges[network.joinable(0)[edges]]]
    return np.concatenate(
        [shapely.get_point(shapely.shortest_line(lines, centre), 0), shapely.centroid(lines)]
    )


def _are_open(city: Map, profile: Profile, points: np.ndarray, off_green: bool) -> np.ndarray:
    obstacles, frame = obstacles_of(city), shapely.multipoints(points).envelope
    gaps_m = {Kind.GREEN: profile.reach_m + 2 * profile.margin_m} if off_green else {}
    if profile.flies:
        gaps_m |= dict.fromkeys(
            (Kind.BUILDING, Kind.STRUCTURE), max(profile.clearance_m + 1, profile.open_ground_m)
        )
        gaps_m |= dict.fromkeys((Kind.TREE, Kind.WATER, Kind.SHORE, Kind.BARRIER), profile.open_ground_m)
        gaps_m[Kind.ROAD] = _HALF_ROAD_M + profile.open_ground_m
    is_open, tree = np.ones(len(points), dtype=bool), shapely.STRtree(points)
    for kind, gap_m in gaps_m.items():
        shapes = obstacles.shapes(obstacles.near(frame, gap_m, obstacles.kind == kind))
        is_open[tree.query(shapes, "dwithin", distance=gap_m)[1]] = False
    if profile.flies and len(shores := np.flatnonzero(obstacles.kind == Kind.SHORE)):
        signs = obstacles.shapes(obstacles.near(frame, 100, obstacles.of_kind(_LAND_SIGNS)))
        to_sign = shapely.shortest_line(points[is_open], shapely.GeometryCollection(list(signs)))
        crosses = shapely.intersects(shapely.GeometryCollection(list(obstacles.shapes(shores))), to_sign)
        is_open[is_open] = ~crosses & ~shapely.is_missing(to_sign)
    return is_open
