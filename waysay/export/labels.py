"""Text on a picture: which words a font can show, and where they fit."""

import functools
import textwrap
from typing import Any

import numpy as np
import shapely
from matplotlib import font_manager
from matplotlib.axes import Axes
from shapely.geometry.base import BaseGeometry

from waysay.export.colours import COLOURS
from waysay.export.sheet import printable
from waysay.landmarks import Place

FONT = "DejaVu Sans"  # the one that matplotlib ships, so a picture is the same on every machine
_LONGEST_LABEL = 34
_SIZE_PT = 9.0
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def label_of(place: Place, phrase: str) -> str:
    """Return a place's name, or its English name or the phrase if the font lacks the script."""
    names = (printable(name) for name in (place.name, place.tags.get("name:en", "")))
    name = next((name for name in names if name and _glyphs().issuperset(map(ord, name))), printable(phrase))
    return textwrap.wrap(name or "?", _LONGEST_LABEL, max_lines=1, placeholder="…")[0]


@functools.cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(FONT)).get_charmap())


class Labels:
    """Puts each label where it hides least of the route, the markers and the labels before it."""

    def __init__(self, axes: Axes, view: BaseGeometry, points_per_m: float, route: BaseGeometry):
        self._axes, self._view, self._m_per_point = axes, view, 1 / points_per_m
        self._route = route.buffer(3 * self._m_per_point, quad_segs=1)
        self._taken: list[BaseGeometry] = []

    def reserve(self, x: float, y: float, radius_pt: float) -> None:
        """Keep labels off a marker."""
        self._taken.append(shapely.Point(x, y).buffer(radius_pt * self._m_per_point, quad_segs=2))

    def beside(self, x: float, y: float, text: str, colour: str) -> None:
        """Label a marker."""
        half = self._half_size_m(text)
        centres = [
            np.array([x, y]) + direction * (half + gap_pt * self._m_per_point / np.hypot(*direction))
            for gap_pt in (12, 26)
            for direction in np.array(_DIRECTIONS)
        ]
        costs = [self._cost(centre, half) + 0.004 * rank for rank, centre in enumerate(centres)]
        self._write(centres[int(np.argmin(costs))], half, text, colour)

    def over(self, x: float, y: float, text: str, colour: str) -> None:
        """Label an area, if there is room."""
        half = self._half_size_m(text)
        if self._cost(np.array([x, y]), half) < 1e-6:
            self._write(np.array([x, y]), half, text, colour)

    def _half_size_m(self, text: str) -> np.ndarray:
        return np.array([0.33 * len(text) + 0.4, 0.9]) * _SIZE_PT * self._m_per_point

    def _cost(self, centre: np.ndarray, half: np.ndarray) -> float:
        box = shapely.box(*(centre - half), *(centre + half))
        hidden = shapely.area(shapely.intersection(box, self._taken)).sum() + box.difference(self._view).area
        return float(4 * hidden + box.intersection(self._route).area) / box.area

    def _write(self, centre: np.ndarray, half: np.ndarray, text: str, colour: str) -> None:
        self._taken.append(shapely.box(*(centre - half), *(centre + half)))
        plate: dict[str, Any] = {
            "boxstyle": "round,pad=0.3,rounding_size=0.45",
            "facecolor": "white",
            "alpha": 0.93,
        }
        plate |= {"edgecolor": COLOURS["building edge"], "linewidth": 0.5}
        style: dict[str, Any] = {
            "size": _SIZE_PT,
            "weight": "bold",
            "color": colour,
            "ha": "center",
            "va": "center",
        }
        self._axes.text(centre[0], centre[1], text, bbox=plate, zorder=6, **style)
