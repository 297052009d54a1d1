"""A route as a picture: the command above, the map, and a key below."""

import io
import math
import textwrap
import warnings
from typing import Any

import matplotlib.style
import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from shapely.geometry.base import BaseGeometry

from waysay.export.basemap import draw_basemap
from waysay.export.colours import COLOURS
from waysay.export.labels import FONT, Labels, label_of
from waysay.export.shapes import fill
from waysay.export.sheet import CREDIT, Role, Sheet, printable

_DPI = 150
_WIDTH_PT = 720.0
_PAD_PT = 16.0
_FOOTER_PT = 34.0
_LEAST_VIEW_M = 260.0
_FLATTEST, _TALLEST = 0.56, 0.95
_ARROW_SPACING_PT = 95.0
_MOST_STOP_LABELS = 24
_MOST_AREA_LABELS = 4
_STYLE = {"font.family": FONT, "text.parse_math": False, "hatch.linewidth": 0.5, "svg.hashsalt": "waysay"}

_REGIONS: dict[Role, tuple[str, dict[str, Any]]] = {
    "other": ("Also named", {"facecolor": (COLOURS["other"], 0.2), "linestyle": (0, (3, 2))}),
    "avoid": ("Keep out", {"facecolor": (COLOURS["avoid"], 0.13), "hatch": "////"}),
    "visit": ("Visit", {"facecolor": (COLOURS["visit"], 0.28)}),
}
_LEGS: dict[str, dict[str, Any]] = {
    "way home": {"linewidth": 1.7, "linestyle": (0, (2.2, 2.0))},
    "route": {"linewidth": 3.0},
    "lap": {"linewidth": 3.0},
}


def to_png(sheet: Sheet) -> bytes:
    """Return a picture 1,500 pixels wide."""
    return _render(sheet, format="png", metadata={"Copyright": CREDIT}, pil_kwargs={"compress_level": 3})


def to_svg(sheet: Sheet) -> bytes:
    """Return the same picture as vectors."""
    return _render(sheet, format="svg", metadata={"Date": None, "Rights": CREDIT})


def _render(sheet: Sheet, **options: Any) -> bytes:
    output = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a title may be in any script
        _figure(sheet).savefig(output, dpi=_DPI, **options)
    return output.getvalue()


def _figure(sheet: Sheet) -> Figure:
    track = shapely.MultiLineString([[(each.x, each.y) for each in leg] for leg in sheet.legs().values()])
    view = _view(track)
    west, south, east, north = view.bounds
    points_per_m = _WIDTH_PT / (east - west)
    title = textwrap.wrap(printable(sheet.title), 82, max_lines=3, placeholder=" …")
    caption = textwrap.wrap(printable(sheet.caption), 128, max_lines=3, placeholder=" …")
    header_pt = 18 * len(title) + 13.5 * len(caption) + 2 * _PAD_PT - 4
    map_pt = (north - south) * points_per_m
    height_pt = header_pt + map_pt + _FOOTER_PT

    figure = Figure(figsize=(_WIDTH_PT / 72, height_pt / 72))
    left, top = _PAD_PT / _WIDTH_PT, 1 - _PAD_PT / height_pt
    figure.text(left, top, "\n".join(title), size=13.5, weight="bold", color=COLOURS["ink"], va="top")
    below_title = top - (18 * len(title) + 2) / height_pt
    figure.text(left, below_title, "\n".join(caption), size=9.5, color=COLOURS["faint ink"], va="top")

    axes = figure.add_axes((0, _FOOTER_PT / height_pt, 1, map_pt / height_pt), xticks=[], yticks=[])
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.spines[:].set_visible(False)
    draw_basemap(axes, sheet.city, view, points_per_m)
    labels = Labels(axes, view, points_per_m, track)
    key = _draw_regions(axes, sheet, view)
    key = _draw_legs(axes, sheet, points_per_m) + key
    _draw_stops(axes, sheet, labels, points_per_m)
    _label_avoided(sheet, view, labels)
    _draw_scale(axes, view, points_per_m)

    middle = _FOOTER_PT / 2 / height_pt
    spacing = {
        "handlelength": 1.7,
        "handletextpad": 0.5,
        "columnspacing": 1.2,
        "borderpad": 0,
        "borderaxespad": 0,
    }
    figure.legend(
        handles=key,
        loc="center left",
        bbox_to_anchor=(left, middle),
        ncols=len(key),
        frameon=False,
        fontsize=8.5,
        labelcolor=COLOURS["ink"],
        **spacing,
    )
    figure.text(
        1 - left,
        middle,
        _figures(sheet),
        size=9,
        weight="bold",
        color=COLOURS["ink"],
        ha="right",
        va="center",
    )
    return figure


def _view(track: BaseGeometry) -> BaseGeometry:
    """Return a rectangle of pleasing shape that holds the route, with room for labels."""
    west, south, east, north = track.bounds
    margin_m = 0.13 * max(east - west, north - south, _LEAST_VIEW_M)
    width_m, height_m = max(east - west + 3 * margin_m, _LEAST_VIEW_M), north - south + 2 * margin_m
    width_m = max(width_m, height_m / _TALLEST)
    height_m = max(height_m, width_m * _FLATTEST)
    x, y = (west + east) / 2, (south + north) / 2
    return shapely.box(x - width_m / 2, y - height_m / 2, x + width_m / 2, y + height_m / 2)


def _draw_regions(axes: Axes, sheet: Sheet, view: BaseGeometry) -> list[Artist]:
    """Draw the regions against which the route was checked, and return their entries in the key."""
    key: list[Artist] = []
    for role, (name, style) in _REGIONS.items():
        regions = [
            sheet.route.regions[phrase]
            for phrase in sheet.places
            if phrase in sheet.route.regions and sheet.role(phrase) == role
        ]
        if shapely.intersects(view, regions).any():
            style = {"edgecolor": (COLOURS[role], 0.75), "linewidth": 0.9, **style}
            fill(axes, regions, zorder=2, **style)
            key.insert(0, Patch(label=name, **style))
    return key


def _draw_legs(axes: Axes, sheet: Sheet, points_per_m: float) -> list[Artist]:
    key: list[Artist] = []
    for name, leg in sheet.legs().items():
        points = np.array([(waypoint.x, waypoint.y) for waypoint in leg])
        style = {"color": COLOURS[name], "solid_capstyle": "round", "dash_capstyle": "round", **_LEGS[name]}
        # The way home often retraces the way out, and so goes under it.
        level = 3.0 if name == "way home" else 4.0
        axes.plot(*points.T, color="white", linewidth=style["linewidth"] + 2.4, alpha=0.9, zorder=level)
        axes.plot(*points.T, zorder=level + 0.1, **style)
        _draw_arrows(axes, shapely.LineString(points), COLOURS[name], points_per_m, level + 0.2)
        label = f"Lap × {sheet.route.laps}" if name == "lap" else name.capitalize()
        key.append(Line2D([], [], label=label, **style))
    return key


def _draw_arrows(
    axes: Axes, line: shapely.LineString, colour: str, points_per_m: float, level: float
) -> None:
    count = round(line.length * points_per_m / _ARROW_SPACING_PT)
    for along_m in (np.arange(count) + 0.5) * line.length / max(count, 1):
        behind, tip = shapely.get_coordinates(
            line.interpolate([along_m - 3 / points_per_m, along_m + 3 / points_per_m])
        )
        heading = (tip - behind) @ [1, 1j]
        corners = (behind + tip) @ [0.5, 0.5j] + heading * np.array([1.1, -0.8 + 0.85j, -0.35, -0.8 - 0.85j])
        axes.fill(
            corners.real, corners.imag, facecolor=colour, edgecolor="white", linewidth=0.6, zorder=level
        )


def _draw_stops(axes: Axes, sheet: Sheet, labels: Labels, points_per_m: float) -> None:
    """Mark the start and number the stops. Visits to one place, if they would overlap, share a marker."""
    start = sheet.route.waypoints[0]
    axes.plot(
        start.x,
        start.y,
        "o",
        markersize=12,
        color=COLOURS["ink"],
        markeredgecolor="white",
        markeredgewidth=1.5,
        zorder=5,
    )
    axes.plot(start.x, start.y, "o", markersize=3, color="white", zorder=5)
    labels.reserve(start.x, start.y, 8)
    markers: dict[tuple[float, float, str], list[int]] = {}
    for number, (waypoint, place, phrase) in enumerate(sheet.stops(), start=1):
        name = label_of(place, phrase)
        near = (
            each
            for each in markers
            if each[2] == name and math.dist(each[:2], (waypoint.x, waypoint.y)) * points_per_m < 18
        )
        markers.setdefault(next(near, (waypoint.x, waypoint.y, name)), []).append(number)
    for (x, y, _), numbers in markers.items():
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
        labels.reserve(x, y, 7 + 2.5 * len(text))
    for x, y, name in list(markers)[:_MOST_STOP_LABELS]:
        labels.beside(x, y, name, COLOURS["ink"])
    labels.beside(start.x, start.y, "Start", COLOURS["ink"])


def _label_avoided(sheet: Sheet, view: BaseGeometry, labels: Labels) -> None:
    for phrase in sheet.route.avoided:
        places = sheet.places.get(phrase, ())
        visible = shapely.intersection(view, [place.geometry for place in places])
        for row in np.argsort(-shapely.area(visible), kind="stable")[:_MOST_AREA_LABELS]:
            if not visible[row].is_empty:
                spot = visible[row].point_on_surface()
                labels.over(spot.x, spot.y, label_of(places[row], phrase), COLOURS["avoid"])


def _draw_scale(axes: Axes, view: BaseGeometry, points_per_m: float) -> None:
    """Draw a scale bar in one corner and the map's credit in the other."""
    west, south, east, _ = view.bounds
    power = 10 ** math.floor(math.log10((east - west) / 6))
    length_m = max(step * power for step in (1, 2, 5) if step * power <= (east - west) / 6)
    x, y, tick = west + _PAD_PT / points_per_m, south + 10 / points_per_m, 4 / points_per_m
    axes.plot(
        [x, x, x + length_m, x + length_m],
        [y + tick, y, y, y + tick],
        color=COLOURS["ink"],
        linewidth=1,
        zorder=8,
    )
    axes.text(
        x + length_m / 2, y + tick, _distance(length_m), size=8, color=COLOURS["ink"], ha="center", zorder=8
    )
    plate = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 2.5}
    axes.text(
        east - tick,
        south + tick,
        CREDIT,
        size=6.5,
        color=COLOURS["faint ink"],
        ha="right",
        bbox=plate,
        zorder=8,
    )


def _figures(sheet: Sheet) -> str:
    route = sheet.route
    minutes, seconds = divmod(round(route.duration_s), 60)
    figures = [_distance(route.length_m), f"{minutes} min {seconds} s" if minutes else f"{seconds} s"]
    if route.vehicle == "drone":
        figures.append(f"{max(waypoint.height_m for waypoint in route.waypoints):.0f} m up")
    return "  ·  ".join(figures)


def _distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{round(metres / 1000, 2):g} km"
