"""The areas that shaped a route: its command's regions, the obstacles and the no-fly limits."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from shapely.geometry.base import BaseGeometry

from waysay.export.colours import COLOURS
from waysay.export.labels import Labels, label_of
from waysay.export.shapes import fill
from waysay.export.sheet import Role, Sheet
from waysay.planner import NO_ZONES, Regions
from waysay.planner.world.limits import limits_of
from waysay.planner.world.obstacles import obstacles_of

_MOST_LABELS = 3
# Growing and merging more regions than this takes seconds, and their margins would be too thin to see.
_MOST_REGIONS = 1_500


def _tinted(colour: str, opacity: float, **style: Any) -> dict[str, Any]:
    return {
        "facecolor": (COLOURS[colour], opacity),
        "edgecolor": (COLOURS[colour], 0.75),
        "linewidth": 0.9,
        **style,
    }


def draw_areas(axes: Axes, sheet: Sheet, view: BaseGeometry) -> list[Artist]:
    """Draw each kind of area that is in view, and return their entries in the key."""
    layers = [
        ("Too tall", too_tall(sheet, view), {"facecolor": COLOURS["obstacle"], "linewidth": 0}),
        ("No-go zone", limits(sheet, view), _tinted("limit", 0.12, hatch="\\\\\\")),
        ("Also named", _regions(sheet, "other", view), _tinted("other", 0.2, linestyle=(0, (3, 2)))),
        ("Keep out", _regions(sheet, "avoid", view), _tinted("avoid", 0.13, hatch="////")),
        ("Visit", _regions(sheet, "visit", view), _tinted("visit", 0.28)),
    ]
    key: list[Artist] = []
    for name, shapes, style in layers:
        if shapely.intersects(view, shapes).any():
            fill(axes, shapes, zorder=2, **style)
            key.insert(0, Patch(label=name, **style))
    return key


def label_avoided(sheet: Sheet, view: BaseGeometry, labels: Labels) -> None:
    """Name the largest of the avoided places, each name once."""
    for phrase in sheet.route.avoided:
        places = sheet.places.get(phrase, ())
        shapes = np.array([place.geometry for place in places], dtype=object)
        rows = np.flatnonzero(shapely.intersects(view, shapes))
        written: set[str] = set()
        for row in rows[np.argsort(-shapely.area(shapes[rows]), kind="stable")][: 4 * _MOST_LABELS]:
            name, visible = label_of(places[row], phrase), shapes[row].intersection(view)
            wanted = name not in written and len(written) < _MOST_LABELS
            if wanted and labels.on(visible, name, COLOURS["avoid"]):
                written.add(name)


def region_in(regions: Regions, phrase: str, view: BaseGeometry) -> list[BaseGeometry]:
    """Return what is in view of the region against which a route was checked."""
    rows = regions.rows_near(phrase, view)
    if len(rows) <= _MOST_REGIONS:
        return [shapely.union_all(regions.parts(phrase, rows))]
    return list(shapely.buffer(regions.footprints(phrase)[rows], 1, quad_segs=1))


def _regions(sheet: Sheet, role: Role, view: BaseGeometry) -> Sequence[BaseGeometry]:
    regions = sheet.route.regions
    phrases = [phrase for phrase in sheet.places if phrase in regions and sheet.role(phrase) == role]
    return [shape for phrase in phrases for shape in region_in(regions, phrase, view)]


def too_tall(sheet: Sheet, view: BaseGeometry) -> Sequence[BaseGeometry]:
    """Return what the drone may not cross at its height, which explains most of its turns."""
    if sheet.profile is None or not sheet.profile.flies:
        return []
    obstacles = obstacles_of(sheet.city)
    height_m = min(waypoint.height_m for waypoint in sheet.route.waypoints)
    tall = obstacles.taller_than(height_m - sheet.profile.vertical_clearance_m)
    return list(obstacles.shapes(obstacles.near(view, 0, tall)))


def limits(sheet: Sheet, view: BaseGeometry) -> Sequence[BaseGeometry]:
    """Return the user's zones and the distances kept round sensitive sites, merged."""
    return [shapely.union_all(list(_limit_outlines(sheet, view)))]


def _limit_outlines(sheet: Sheet, view: BaseGeometry) -> Iterator[BaseGeometry]:
    if sheet.profile is None:
        return
    zones = sheet.zones or NO_ZONES
    # The first limit is the edge of the map, which the base map shows.
    for keepout in limits_of(sheet.city, sheet.profile, zones)[1:]:
        yield from keepout.outlines(keepout.near(view, keepout.extent_m))
    if zones.boundary is not None:
        yield view.difference(zones.boundary)
