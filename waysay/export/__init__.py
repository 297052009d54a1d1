"""A route for other programs and for people: GeoJSON, GPX, KML, pictures and a GeoDataFrame."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from waysay._files import replacing
from waysay.errors import BadInput
from waysay.export.sheet import Sheet

if TYPE_CHECKING:
    import geopandas

__all__ = ["SUFFIXES", "Sheet", "render", "save", "to_geodataframe"]

# Module and function by suffix. They are imported on use, since matplotlib alone takes half a second.
_FORMATS = {
    ".geojson": ("geojson", "to_geojson"),
    ".gpx": ("gpx", "to_gpx"),
    ".kml": ("kml", "to_kml"),
    ".png": ("picture", "to_png"),
    ".svg": ("picture", "to_svg"),
}
SUFFIXES = tuple(_FORMATS)


def render(sheet: Sheet, suffix: str) -> bytes:
    """Return the content of a file with one of SUFFIXES."""
    if suffix.lower() not in _FORMATS:
        raise BadInput(f'Cannot export a route as "{suffix}". Use one of {", ".join(SUFFIXES)}.')
    module, function = _FORMATS[suffix.lower()]
    return getattr(import_module(f"{__name__}.{module}"), function)(sheet)


def save(sheet: Sheet, path: str | os.PathLike[str]) -> None:
    """Write a file in the format that its suffix names."""
    path = Path(path)
    content = render(sheet, path.suffix)
    with replacing(path) as draft:
        draft.write_bytes(content)


def to_geodataframe(sheet: Sheet) -> "geopandas.GeoDataFrame":
    """Return the features of the GeoJSON file as a table."""
    import geopandas

    from waysay.export.geojson import features

    return geopandas.GeoDataFrame.from_features(features(sheet), crs="EPSG:4326")
