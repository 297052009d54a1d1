"""A task's picture: the landmarks on their map, the route to describe and the route to rule out."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from PIL import Image, PngImagePlugin

from waysay._files import replacing
from waysay.export.basemap import draw_basemap
from waysay.export.colours import COLOURS
from waysay.export.labels import FONT, Labels
from waysay.export.sheet import CREDIT
from waysay.landmarks import Map
from waysay.trainer.trajectories.dataset import Batch, Pair

_SIDE_PT = 648.0
_DPI = 110
_MARKER_PT = 9.0
# The wrong route bows a little, so that it shows where the two share a hop.
_BOW = 0.12
_STYLE: list[Any] = ["default", {"font.family": FONT, "text.parse_math": False}]


class Pictures:
    """Draws the map and places its labels once. Each pair of routes goes between the two."""

    def __init__(self, city: Map, batch: Batch):
        degrees = np.array([(each.lon, each.lat) for each in batch.landmarks])
        self._points = np.column_stack(city.projection.forward(*degrees.T))
        low, high = self._points.min(axis=0), self._points.max(axis=0)
        half_m = (high - low) / 2 + (high - low).max() * np.array([0.25, 0.1])
        view = shapely.box(*((low + high) / 2 - half_m), *((low + high) / 2 + half_m))
        points_per_m = _SIDE_PT / (2 * half_m.max())
        west, south, east, north = view.bounds
        with matplotlib.style.context(_STYLE):
            figure = Figure(figsize=tuple(2 * half_m * points_per_m / 72), dpi=_DPI)
            self._canvas = FigureCanvasAgg(figure)
            self._axes: Axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
            self._axes.set(xlim=(west, east), ylim=(south, north))
            draw_basemap(self._axes, city, view, points_per_m)
            self._axes.text(east, south, CREDIT + " ", size=6.5, ha="right", va="bottom")
            hops = shapely.union_all([_swept(*self._points[list(edge)]) for edge in batch.edges])
            labels = Labels(self._axes, view, points_per_m, hops)
            for x, y in self._points:
                labels.reserve(x, y, _MARKER_PT)
            for (x, y), landmark in zip(self._points, batch.landmarks, strict=True):
                labels.beside(x, y, landmark.name, COLOURS["ink"])
            # A label that was pushed aside must not be taken for its neighbour's.
            self._names = names = self._axes.texts[-len(self._points) :]
            ties = [(point, name.get_position()) for point, name in zip(self._points, names, strict=True)]
            self._axes.add_collection(LineCollection(ties, color=COLOURS["ink"], linewidth=0.7, zorder=5))
            self._axes.plot(*self._points.T, "o", color=COLOURS["ink"], markersize=_MARKER_PT - 2, zorder=7)
            for name in names:
                name.set_animated(True)  # Left out here, to be drawn over each pair of routes.
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(figure.bbox)

    def save(self, pair: Pair, path: Path) -> None:
        self._canvas.restore_region(self._background)
        with matplotlib.style.context(_STYLE):
            for artist in self._routes(pair):
                self._axes.draw_artist(artist)
                artist.remove()
            for name in self._names:
                self._axes.draw_artist(name)
        credit = PngImagePlugin.PngInfo()
        credit.add_text("Copyright", CREDIT)
        # With a palette, a picture is a third of the size, and is written in a third of the time.
        picture = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        with replacing(path) as draft:
            picture.quantize(method=Image.Quantize.FASTOCTREE).save(draft, pnginfo=credit, compress_level=2)

    def _routes(self, pair: Pair) -> Iterator[Artist]:
        wrong = {"color": COLOURS["avoid"], "linewidth": 1.5, "linestyle": (0, (3, 2))}
        styles = [
            (pair.wrong, {**wrong, "connectionstyle": f"arc3,rad={_BOW}"}),
            (pair.right, {"color": COLOURS["route"], "linewidth": 3}),
        ]
        for route, style in styles:
            for ends in pairwise(self._points[list(route)].tolist()):
                arrow = FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=17, shrinkA=7, shrinkB=7)
                arrow.set(**style)
                yield self._axes.add_artist(arrow)
        marks = [(pair.right[0], "o", "visit", 14), (pair.right[-1], "*", "route", 22)]
        marks += [(key, "X", "avoid", 16) for key in pair.keys if pair.needs == "avoid"]
        for landmark, marker, colour, size_pt in marks:
            x, y = self._points[landmark]
            yield from self._axes.plot(x, y, marker, color=COLOURS[colour], markersize=size_pt, mec="white")


def _swept(first: np.ndarray, last: np.ndarray) -> shapely.Polygon:
    """Return the ground that a hop's arrows can cover, bowed either way."""
    middle, aside = (first + last) / 2, _BOW * (last - first)[::-1] * (1, -1)
    return shapely.Polygon([first, middle + aside * 0.7, last, middle - aside * 0.7])
