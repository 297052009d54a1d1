import random
from dataclasses import replace

import pytest
import shapely

from tests.vehicle.test_files import planned
from waysay.planner import Regions
from waysay.vehicle.missions.fence import exclusion_fence, points_used, read_fence
from waysay.vehicle.missions.items import Command, Frame, Item


def blob(rng):
    x, y = rng.uniform(-150, 150), rng.uniform(-100, 100)
    bends = [(x + rng.uniform(-40, 40), y + rng.uniform(-40, 40)) for _ in range(rng.randint(2, 4))]
    return shapely.LineString(bends).buffer(12)


@pytest.mark.parametrize("seed", range(12))
def test_a_fence_fits_covers_whole_areas_and_keeps_off_the_route(seed, city):
    rng = random.Random(seed)
    route = replace(planned(city, 'F("bank" & F "cafe") & G !"park"'), acceptance_m=(2, 8)[seed % 2])
    course = shapely.LineString([(waypoint.x, waypoint.y) for waypoint in route.waypoints])
    # Cutting the route out leaves areas that hug it, with hollows on its side.
    footprints = shapely.get_parts(
        shapely.union_all([blob(rng) for _ in range(6)]).difference(course.buffer(route.acceptance_m + 2))
    )
    regions = Regions({"park": footprints}, {"park": 1})
    avoided = regions["park"]
    points = rng.choice([16, 30, 64])
    fence = exclusion_fence(replace(route, regions=regions), city.projection, points=points)

    polygons = [
        city.projection.to_metres(shapely.Polygon([c[::-1] for c in ring])) for ring in fence.polygons
    ]
    covered = [any(polygon.covers(area) for polygon in polygons) for area in shapely.get_parts(avoided)]
    assert polygons and points_used(fence.items) <= points
    assert covered.count(False) <= fence.left_out <= len(covered) - len(polygons)
    for polygon in polygons:
        assert polygon.is_valid and not polygon.exterior.is_ccw
        # A vehicle that cuts a corner by its acceptance radius must not touch the fence.
        assert polygon.distance(course) > route.acceptance_m - 0.1
        assert any(polygon.covers(area) for area in shapely.get_parts(avoided))


def test_the_whole_of_a_wide_exclusion_circle_is_kept_out_of(city):
    centre = city.projection.to_position(0, 0)
    circle = Item(Command.FENCE_EXCLUSION_CIRCLE, Frame.GLOBAL, (5000, 0, 0, 0), centre.lat, centre.lon)
    (area,) = read_fence([circle], city.projection)[1]
    assert 4999.99 < area.exterior.distance(shapely.Point(0, 0)) < 5001


def test_only_places_avoided_throughout_are_fenced(city):
    assert exclusion_fence(planned(city, '!"park" U "bank"'), city.projection).items == []
