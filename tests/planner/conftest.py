from itertools import count

import numpy as np
import pytest
import shapely

from scripts.planning.scenes import by_name, position
from waysay.logic import parse
from waysay.planner import NO_ZONES, Task, plan_route
from waysay.profile import load_profile


class Planned:
    """A route, with ways of measuring it."""

    def __init__(self, route, city):
        self.route, self.city = route, city
        self.xy = np.array([(point.x, point.y) for point in route.waypoints])
        self.line = shapely.LineString(self.xy)
        self.height_m = route.waypoints[0].height_m

    def gap_m(self, name):
        return min(self.line.distance(place.geometry) for place in by_name(self.city)[name])

    def entered(self, first=0, last=None):
        """Return the places entered, in order, as in "a b a"."""
        letters = self.route.regions.trace(self.xy[first : None if last is None else last + 1])
        return " ".join("+".join(sorted(letter)) for letter in letters if letter)


@pytest.fixture
def load(tmp_path):
    numbers = count()
    return lambda scene, **options: scene.load(tmp_path / f"{next(numbers)}.osm", **options)


@pytest.fixture
def plan(load):
    """Plan a formula over the names in a scene or a map, by default for a drone that starts at the origin."""

    def planned(
        scene, formula, *, vehicle="drone", start=(0, 0), profile=None, zones=NO_ZONES, by=plan_route, **task
    ):
        city = load(scene) if hasattr(scene, "load") else scene
        task = Task(parse(str(formula)), by_name(city), **task)
        profile = profile or load_profile(vehicle=vehicle)
        return Planned(by(task, city, start=start and position(*start), profile=profile, zones=zones), city)

    return planned
