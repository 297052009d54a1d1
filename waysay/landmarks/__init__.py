"""Maps and the places on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from waysay.landmarks.map import Map, load_map
    from waysay.landmarks.place import Place, Places
    from waysay.landmarks.position import Position, Projection
    from waysay.landmarks.terrain import Terrain
    from waysay.landmarks.ways import Way

__all__ = ["Map", "Place", "Places", "Position", "Projection", "Terrain", "Way", "load_map"]

_MODULES = {
    "Map": "map",
    "load_map": "map",
    "Place": "place",
    "Places": "place",
    "Position": "position",
    "Projection": "position",
    "Terrain": "terrain",
    "Way": "ways",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `waysay --help` does not wait for numpy and shapely.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
