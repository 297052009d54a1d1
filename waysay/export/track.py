"""The route itself: its legs, arrows, start and numbered stops."""

import math
from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from shapely.geometry.base import BaseGeometry

from waysay.export.colours import COLOURS
from waysay.export.labels import Labels, label_of
from waysay.export.sheet import Sheet

_ARROW_SPACING_PT = 110.0
_ARROW = np.array([6.5, -5 + 5j, -2, -5 - 5j])  # in points, pointing along the real axis
_MARKER_PT = 9.0
_MOST_LABELS = 24
_LEGS: dict[str, dict[str, Any]] = {
    "route": {"linewidth": 3.0},
    "lap": {"linewidth": 3.0},
    "way home": {"linewidth": 1.7, "linestyle": (0, (2.2, 2.0))},
}


def draw_legs(axes: Axes, sheet: Sheet, points_per_m: float) -> list[Artist]:
    """Draw each leg, and return their entries in the key."""
    key: list[Artist] = []
    above: list[BaseGeometry] = []
    for name, leg in sheet.legs().items():
        line = shapely.LineString([(waypoint.x, waypoint.y) for waypoint in leg])
        style = {"color": COLOURS[name], "solid_capstyle": "round", "dash_capstyle": "round", **_LEGS[name]}
        # The way home often retraces the way out, so each leg goes under those before it.
        level = 4 - 0.3 * len(above)
        axes.plot(*line.xy, color="white", linewidth=style["linewidth"] + 2.4, alpha=0.9, zorder=level)
        axes.plot(*line.xy, zorder=level + 0.1, **style)
        for arrow in _arrows(line, above, points_per_m):
            outline: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.6, "zorder": level + 0.2}
            axes.fill(arrow.real, arrow.imag, facecolor=COLOURS[name], **outline)
        above.append(line)
        key.append(
            Line2D([], [], label=f"Lap × {sheet.route.laps}" if name == "lap" else name.capitalize(), **style)
        )
    return key


def draw_stops(axes: Axes, sheet: Sheet, labels: Labels, points_per_m: float) -> None:
    """Mark the start and number the stops. Stops that would overlap share a marker."""
    start = sheet.route.waypoints[0]
    for size, colour in ((15, "white"), (12, COLOURS["ink"]), (4, "white")):
        axes.plot(start.x, start.y, "o", markersize=size, markeredgewidth=0, color=colour, zorder=5)
    labels.reserve(start.x, start.y, _MARKER_PT)
    markers: dict[tuple[float, float], dict[int, str]] = {}
    for number, (waypoint, place, phrase) in enumerate(sheet.stops(), start=1):
        spot = waypoint.x, waypoint.y
        near = (each for each in markers if math.dist(each, spot) * points_per_m < 1.5 * _MARKER_PT)
        markers.setdefault(next(near, spot), {})[number] = label_of(place, phrase)
    for (x, y), stops in markers.items():
        numbers = list(stops)
        shape = "circle,pad=0.3" if len(numbers) == 1 else "round,pad=0.3,rounding_size=0.7"
        disc = {"boxstyle": shape, "facecolor": COLOURS["visit"], "edgecolor": "white", "linewidth": 1.5}
        text = ",".join(map(str, numbers[:3])) + "…" * (len(numbers) > 3)
        axes.text(
            x,
            y,
            text,
            size=9,
            weight="bold",
            color="white",
            ha="center",
            va="center_baseline",
            bbox=disc,
            zorder=7,
        )
        labels.reserve(x, y, _MARKER_PT + 2.5 * (len(text) - 1))
    for (x, y), stops in list(markers.items())[:_MOST_LABELS]:
        for name in list(dict.fromkeys(stops.values()))[:3]:
            labels.beside(x, y, name, COLOURS["ink"])
    labels.beside(start.x, start.y, "Start", COLOURS["ink"])


def _arrows(line: shapely.LineString, above: list[BaseGeometry], points_per_m: float) -> list[np.ndarray]:
    """Return arrowheads along a line, as complex corners, except where another leg would half hide them."""
    count, arrows = round(line.length * points_per_m / _ARROW_SPACING_PT), []
    for along_m in (np.arange(count) + 0.5) * line.length / max(count, 1):
        ends = line.interpolate(along_m + np.array([-3, 3]) / points_per_m)
        behind, tip = shapely.get_coordinates(ends) @ [1, 1j]
        if not shapely.dwithin(ends[0], above, _MARKER_PT / points_per_m).any():
            arrows.append((behind + tip) / 2 + (tip - behind) / 6 * _ARROW)
    return arrows
