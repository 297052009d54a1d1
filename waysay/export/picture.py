"""A route as a picture: the command above, the map, and a key below."""

import io
import math
import warnings
from typing import Any

import matplotlib.style
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from shapely.geometry.base import BaseGeometry

from waysay._text import duration
from waysay.export.areas import draw_areas, label_avoided
from waysay.export.basemap import draw_basemap
from waysay.export.colours import COLOURS
from waysay.export.labels import FONT, Labels, wrapped
from waysay.export.sheet import CREDIT, Sheet
from waysay.export.track import draw_legs, draw_stops

_DPI = 150
_WIDTH_PT = 720.0
_PAD_PT = 16.0
_FOOTER_PT = 36.0
_TITLE_PT, _CAPTION_PT = 13.5, 9.5
_LEAST_VIEW_M = 260.0
_FLATTEST, _TALLEST = 0.6, 0.95
_KEY_COLUMNS = 6
_STYLE = {"font.family": FONT, "text.parse_math": False, "hatch.linewidth": 0.5, "svg.hashsalt": "waysay"}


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
    title = wrapped(sheet.title, _WIDTH_PT - 2 * _PAD_PT, _TITLE_PT, "bold")
    caption = wrapped(sheet.caption, _WIDTH_PT - 2 * _PAD_PT, _CAPTION_PT, "normal")
    header_pt = 18 * len(title) + 13.5 * len(caption) + 2 * _PAD_PT - 4
    map_pt = (north - south) * points_per_m
    height_pt = header_pt + map_pt + _FOOTER_PT

    figure = Figure(figsize=(_WIDTH_PT / 72, height_pt / 72))
    left, top = _PAD_PT / _WIDTH_PT, 1 - _PAD_PT / height_pt
    figure.text(left, top, "\n".join(title), size=_TITLE_PT, weight="bold", color=COLOURS["ink"], va="top")
    below_title = top - (18 * len(title) + 2) / height_pt
    figure.text(left, below_title, "\n".join(caption), size=_CAPTION_PT, color=COLOURS["faint ink"], va="top")

    axes = figure.add_axes((0, _FOOTER_PT / height_pt, 1, map_pt / height_pt), xticks=[], yticks=[])
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.spines[:].set_visible(False)
    draw_basemap(axes, sheet.city, view, points_per_m)
    labels = Labels(axes, view, points_per_m, track)
    key = draw_legs(axes, sheet, points_per_m) + draw_areas(axes, sheet, view)
    draw_stops(axes, sheet, labels, points_per_m)
    label_avoided(sheet, view, labels)
    _draw_scale(axes, view, points_per_m)
    _draw_footer(figure, key, _figures(sheet), height_pt)
    return figure


def _draw_footer(figure: Figure, key: list[Artist], figures: str, height_pt: float) -> None:
    left, middle = _PAD_PT / _WIDTH_PT, _FOOTER_PT / 2 / height_pt
    figure.legend(
        handles=key,
        loc="center left",
        bbox_to_anchor=(left, middle),
        ncols=len(key) if len(key) <= _KEY_COLUMNS else _KEY_COLUMNS - 2,
        frameon=False,
        fontsize=8.5,
        labelcolor=COLOURS["ink"],
        handlelength=1.7,
        handletextpad=0.5,
        columnspacing=1.2,
        borderpad=0,
        borderaxespad=0,
    )
    figure.text(
        1 - left, middle, figures, size=9, weight="bold", color=COLOURS["ink"], ha="right", va="center"
    )


def _view(track: BaseGeometry) -> BaseGeometry:
    """Return a rectangle of pleasing shape that holds the route, with room for labels."""
    west, south, east, north = track.bounds
    margin_m = 0.13 * max(east - west, north - south, _LEAST_VIEW_M)
    width_m, height_m = max(east - west + 3 * margin_m, _LEAST_VIEW_M), north - south + 2 * margin_m
    width_m = max(width_m, height_m / _TALLEST)
    height_m = max(height_m, width_m * _FLATTEST)
    x, y = (west + east) / 2, (south + north) / 2
    return shapely.box(x - width_m / 2, y - height_m / 2, x + width_m / 2, y + height_m / 2)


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
    figures = [_distance(route.length_m), duration(route.duration_s)]
    if route.vehicle == "drone":
        figures.append(f"{max(waypoint.height_m for waypoint in route.waypoints):.0f} m up")
    return "  ·  ".join(figures)


def _distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{round(metres / 1000, 2):g} km"
