"""The shortest route that obeys a formula, for a drone or a ground robot, and the check of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from waysay.planner.regions import Regions
    from waysay.planner.route import Route, Waypoint
    from waysay.planner.task import Task

__all__ = ["Regions", "Route", "Task", "Waypoint"]

_MODULES = {
    "Regions": "regions",
    "Route": "route",
    "Task": "task",
    "Waypoint": "route",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `waysay --help` does not wait for numpy and shapely.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
