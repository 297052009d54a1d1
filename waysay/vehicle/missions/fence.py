"""The places that a route avoids throughout, as an exclusion fence that fits in an autopilot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from waysay.landmarks import Projection
from waysay.planner import Route
from waysay.vehicle.missions.items import Command, Frame, Item

#: PX4's limit, which is also within ArduPilot's.
USUAL_POINTS = 64
#: One fewer than MAVLink carries, so that a vertex can be recognised however a vehicle rounds it.
DECIMALS = 6
#: ArduPilot steers away from a fence at FENCE_MARGIN, 2 m by default, so the route keeps that far from it.
_GAP_M = 2.0
#: A shapely circle has 64 sides inside the true one. This much wider, it covers it.
_CIRCUMSCRIBED = 1 / math.cos(math.pi / 64)
#: A fence should not reach much further than its area does, nor take long to find.
_LONGEST_SPIKE_M = 50.0
_MOST_VERTICES = 600
_MOST_PLACES = 100
#: ArduPilot stores a polygon in 8 bytes a vertex and 2 more.
_POLYGON_OVERHEAD = 0.25
_CIRCLE_POINTS = 13 / 8
_VERTICES = (Command.FENCE_INCLUSION_VERTEX, Command.FENCE_EXCLUSION_VERTEX)
_CIRCLES = (Command.FENCE_INCLUSION_CIRCLE, Command.FENCE_EXCLUSION_CIRCLE)
_INCLUSIONS = (Command.FENCE_INCLUSION_VERTEX, Command.FENCE_INCLUSION_CIRCLE)


@dataclass(frozen=True)
class Fence:
    """Exclusion polygons as clockwise rings of (latitude, longitude), and how many areas did not fit."""

    polygons: tuple[tuple[tuple[float, float], ...], ...] = ()
    left_out: int = 0

    @property
    def summary(self) -> str:
        total = len(self.polygons) + self.left_out
        if not self.left_out:
            return f"The fence gains {total} avoided area{'s' * (total != 1)}."
        return f"The fence gains {len(self.polygons)} of {total} avoided areas, the nearest that fit."

    @property
    def items(self) -> list[Item]:
        return [
            Item(Command.FENCE_EXCLUSION_VERTEX, Frame.GLOBAL, (len(ring), 0, 0, 0), lat, lon)
            for ring in self.polygons
            for lat, lon in ring
        ]


def points_used(items: Sequence[Item]) -> float:
    """Return how much of a vehicle's fence store some items take, in vertices."""
    return sum(
        1 + _POLYGON_OVERHEAD / max(item.params[0], 1) if item.command in _VERTICES else _CIRCLE_POINTS
        for item in items
    )


def shapes_of(items: Sequence[Item]) -> list[list[Item]]:
    """Split a fence into the items of each polygon, circle and return point."""
    shapes, seq = [], 0
    while seq < len(items):
        size = max(1, int(items[seq].params[0])) if items[seq].command in _VERTICES else 1
        shapes.append(list(items[seq : seq + size]))
        seq += size
    return shapes


def read_fence(
    items: Sequence[Item], projection: Projection
) -> tuple[list[BaseGeometry], list[BaseGeometry]]:
    """Return the areas that a fence keeps a vehicle inside, and those that it keeps it out of."""
    inside: list[BaseGeometry] = []
    outside: list[BaseGeometry] = []
    for shape in shapes_of(items):
        first, points = shape[0], [projection.to_xy(item.position) for item in shape]
        areas = inside if first.command in _INCLUSIONS else outside
        if first.command in _CIRCLES:
            radius_m = first.params[0] * (1 if areas is inside else _CIRCUMSCRIBED)
            areas.append(shapely.Point(points[0]).buffer(radius_m))
        elif len(points) >= 3:
            areas.append(shapely.make_valid(Polygon(points), method="structure"))
    return inside, outside


def exclusion_fence(route: Route, projection: Projection, *, points: float = USUAL_POINTS) -> Fence:
    """Fence in as many avoided areas as `points` vertices allow, nearest to the route first.

    Each polygon covers the whole of its area, and none comes near the route or home, since a vehicle that
    touches its fence leaves the mission.
    """
    course = shapely.GeometryCollection([_line(route), shapely.Point(projection.to_xy(route.home))])
    nearest = [avoided_near(route, phrase) for phrase in route.avoided]
    areas = [area for area in shapely.get_parts(nearest) if area.area > 0]
    chosen: list[Polygon] = []
    # The vehicle cuts corners towards the fence, by up to its acceptance radius.
    gap_m = max(_GAP_M, route.acceptance_m)
    left_out = sum(max(0, len(route.regions.footprints(phrase)) - _MOST_PLACES) for phrase in route.avoided)
    for area in sorted(areas, key=course.distance):
        if any(polygon.covers(area) for polygon in chosen):
            continue
        polygon = _simplest_cover(area, course, gap_m) if points >= 4 + _POLYGON_OVERHEAD else None
        if polygon is None or _cost(polygon) > points:
            left_out += 1
        else:
            chosen.append(polygon)
            points -= _cost(polygon)
    rings = (projection.to_degrees(shapely.orient_polygons(one, exterior_cw=True)).exterior for one in chosen)
    polygons = (
        tuple((round(lat, DECIMALS), round(lon, DECIMALS)) for lon, lat in ring.coords[:-1]) for ring in rings
    )
    return Fence(tuple(polygons), left_out)


def avoided_near(route: Route, phrase: str) -> BaseGeometry:
    """Return the region of a phrase, or if it has very many places, of those nearest to the route."""
    nearest = np.argsort(shapely.distance(route.regions.footprints(phrase), _line(route)))[:_MOST_PLACES]
    return shapely.union_all(route.regions.parts(phrase, nearest.tolist()))


def _line(route: Route) -> shapely.LineString:
    return shapely.LineString([(waypoint.x, waypoint.y) for waypoint in route.waypoints])


def _cost(polygon: Polygon) -> float:
    return len(polygon.exterior.coords) - 1 + _POLYGON_OVERHEAD


def _simplest_cover(area: Polygon, course: BaseGeometry, gap_m: float) -> Polygon | None:
    """Return a polygon of few vertices that covers an area and keeps off the course, if there is one."""
    # The slack covers the rounding of vertices.
    outline = Polygon(area.buffer(0.1, join_style="mitre").exterior)
    if outline.intersects(course):
        return None
    room_m = course.distance(outline)
    spare_m = min(room_m / 4, _GAP_M / 3)
    keep_off = course.buffer(min(gap_m, room_m - spare_m))
    shapely.prepare(keep_off)
    if not outline.oriented_envelope.intersects(keep_off):
        return outline.oriented_envelope
    # Outlines of rounded regions have hundreds of vertices. Most can go at the cost of a few centimetres.
    slack_m = 3 * spare_m / 8
    rough = outline.buffer(slack_m, join_style="mitre", mitre_limit=2).simplify(0.9 * slack_m)
    ring = np.array(shapely.orient_polygons(Polygon(rough.exterior)).exterior.coords[:-1])
    if len(ring) > _MOST_VERTICES:
        return None
    while len(ring) > 4 and (simpler := _grow_by_least(ring, keep_off)) is not None:
        ring = simpler
    polygon = Polygon(ring)
    return polygon if polygon.covers(area) and not polygon.intersects(course) else None


def _grow_by_least(ring: np.ndarray, keep_off: BaseGeometry) -> np.ndarray | None:
    """Rid an anticlockwise ring of a vertex by adding the smallest triangle that may be added.

    A hollow corner is filled in, or an edge is dropped and its two neighbours extended until they meet.
    """
    before, following = np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0)
    incoming, edge = ring - before, following - ring
    outgoing = np.roll(edge, -1, axis=0)
    turn = _cross(incoming, edge)
    hollow = turn <= 0
    meet = ~hollow & (np.roll(turn, -1) > 0) & (_cross(incoming, outgoing) > 1e-9)
    stretch = _cross(edge, outgoing) / np.where(meet, _cross(incoming, outgoing), 1)
    apex = np.where(hollow[:, None], before, ring + incoming * stretch[:, None])
    added_m2 = np.abs(_cross(apex - ring, edge))
    near = hollow | (meet & (np.hypot(*(apex - ring).T) < _LONGEST_SPIKE_M))
    options = np.flatnonzero(near)[np.argsort(added_m2[near])]
    triangles = shapely.polygons(np.stack([ring, apex, following], axis=1)[options])
    for index in options[~shapely.intersects(keep_off, triangles)]:
        simpler = ring.copy()
        simpler[(index + 1) % len(ring)] = following[index] if hollow[index] else apex[index]
        simpler = np.delete(simpler, index, axis=0)
        if Polygon(simpler).is_valid:
            return simpler
    return None


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
