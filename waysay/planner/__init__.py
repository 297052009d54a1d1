"""The shortest route that obeys a formula, for a drone or a ground robot, and the check of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from waysay.logic.rewriting import has_destination
    from waysay.planner.open_ground import default_start, open_ground_near
    from waysay.planner.planning import plan_route, plan_way_home, plan_way_out
    from waysay.planner.regions import Regions
    from waysay.planner.route import Route, Waypoint
    from waysay.planner.task import Task
    from waysay.planner.zones import NO_ZONES, Zones, read_zones

__all__ = [
    "NO_ZONES",
    "Regions",
    "Route",
    "Task",
    "Waypoint",
    "Zones",
    "default_start",
    "has_destination",
    "open_ground_near",
    "plan_route",
    "plan_way_home",
    "plan_way_out",
    "read_zones",
]

_MODULES = {
    "logic.rewriting": ("has_destination",),
    "planner.open_ground": ("default_start", "open_ground_near"),
    "planner.planning": ("plan_route", "plan_way_home", "plan_way_out"),
    "planner.regions": ("Regions",),
    "planner.route": ("Route", "Waypoint"),
    "planner.task": ("Task",),
    "planner.zones": ("NO_ZONES", "Zones", "read_zones"),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `waysay --help` does not wait for numpy and shapely.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"waysay.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
