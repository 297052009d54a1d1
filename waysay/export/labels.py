"""Text on a picture: which words a font can show, and where they fit."""

import functools
import textwrap
from typing import Any, Literal

import numpy as np
import shapely
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.textpath import text_to_path
from shapely.geometry.base import BaseGeometry

from waysay._text import printable
from waysay.export.colours import COLOURS
from waysay.landmarks import Place

FONT = "DejaVu Sans"  # the one that matplotlib ships, so a picture is the same on every machine
_LONGEST_LABEL = 34
_SIZE_PT = 9.0
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def label_of(place: Place, phrase: str) -> str:
    """Name a place in English if the map does, or by its phrase if the font lacks the script."""
    names = (printable(name) for name in (place.tags.get("name:en", ""), place.name))
    name = next((name for name in names if name and _glyphs().issuperset(map(ord, name))), printable(phrase))
    return textwrap.wrap(name or "?", _LONGEST_LABEL, max_lines=1, placeholder="…")[0]


def wrapped(text: str, width_pt: float, size_pt: float, weight: Literal["normal", "bold"]) -> list[str]:
    """Break text into at most three lines that fit a width."""
    for characters in range(160, 10, -4):
        lines = textwrap.wrap(printable(text[:1_000]), characters, max_lines=3, placeholder=" …")
        if all(_width_pt(line, size_pt, weight) <= width_pt for line in lines):
            break
    return lines


def _width_pt(text: str, size_pt: float, weight: Literal["normal", "bold"]) -> float:
    font = font_manager.FontProperties(family=FONT, weight=weight, size=size_pt)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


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
        centres = self._around(np.array([x, y]), half)
        costs = [self._cost(centre, half) + 0.004 * rank for rank, centre in enumerate(centres)]
        self._write(centres[int(np.argmin(costs))], half, text, colour)

    def on(self, shape: BaseGeometry, text: str, colour: str) -> bool:
        """Label a shape if there is room, and say whether there was. A small one is not covered up."""
        half, spot = self._half_size_m(text), shapely.get_coordinates(shape.point_on_surface())[0]
        for centre in [spot] if shape.area > 6 * half.prod() else self._around(spot, half)[:4]:
            if self._cost(centre, half) < 1e-6:
                self._write(centre, half, text, colour)
                return True
        return False

    def _around(self, spot: np.ndarray, half: np.ndarray) -> list[np.ndarray]:
        return [
            spot + direction * (half + gap_pt * self._m_per_point / np.hypot(*direction))
            for gap_pt in (11, 26)
            for direction in np.array(_DIRECTIONS)
        ]

    def _half_size_m(self, text: str) -> np.ndarray:
        return np.array([_width_pt(text, _SIZE_PT, "bold") / 2 + 4, 0.9 * _SIZE_PT]) * self._m_per_point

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
