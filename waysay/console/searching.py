"""A search as the page shows it: the belief as a heat map, the finds, and what has been covered."""

import hashlib
import io
import math
import time
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import Image

from waysay.console import drawing
from waysay.console.board import Json
from waysay.landmarks import Map
from waysay.search import Find, HeatMap

if TYPE_CHECKING:
    from waysay.vehicle.flying.searching import Hunt

_EVERY_S = 1.0
_SPACING_M = 8
#: The colours span this many powers of ten below the likeliest square, and are clear below that.
_DECADES = 1.5
#: So many squares may be off the scale, or one sighting would wash out all the rest.
_PEAK_SQUARES = 10
#: Red, green, blue and opacity, from the least likely to the most. The page's key has the same.
_RAMP = ((255, 224, 102, 0), (255, 194, 51, 110), (242, 112, 36, 150), (196, 24, 84, 180))


class SearchView:
    """Keeps what was last shown, because coverage and the heat map cost too much to redo for every frame."""

    def __init__(self, city: Map):
        #: What the last two showings name, since a page may be one behind.
        self.images: dict[str, bytes] = {}
        self._city = city
        self._latest: dict[str, bytes] = {}
        self._shown: tuple[object, ...] = ()
        self._looks, self._shown_at = 0, -math.inf

    def news(self, hunt: "Hunt") -> Json | None:
        """Return the search anew, if it has changed enough."""
        from waysay.mission.findings import Findings

        search = hunt.search
        state = (hunt, search.ending, len(search.finds))
        is_due = hunt.looks != self._looks and time.monotonic() - self._shown_at > _EVERY_S
        if state == self._shown and not is_due:
            return None
        self._shown, self._looks, self._shown_at = state, hunt.looks, time.monotonic()
        earlier, self._latest = self._latest, {}
        findings = Findings.of(hunt.order.source, search, (), hunt.elapsed_s)
        heat = search.heat_map(_SPACING_M)
        warmth = _warmth(heat)
        result = {
            "over": search.ending is not None,
            "box": _box(heat, warmth > 0.6) if heat.grid.any() else None,
            "heat": {"url": self._serve(_painted(warmth), ".png"), "box": _box(heat, np.ones_like(warmth))},
            "finds": [self._find(find) for find in findings.finds],
            "lines": findings.summary()[len(findings.finds) :] if search.ending else findings.covered(),
        }
        self.images = earlier | self._latest
        return result

    def _find(self, find: Find) -> Json:
        return {
            "phrase": find.phrase,
            "at": drawing.on_page(self._city.projection.to_xy(find.position)),
            "text": f"{find.confidence:.0%} sure, at {find.position}",
            "picture": find.picture and self._serve(find.picture, ".jpg"),
        }

    def _serve(self, image: bytes, suffix: str) -> str:
        name = hashlib.sha256(image).hexdigest()[:16] + suffix
        self._latest[name] = image
        return f"images/{name}"


def _warmth(heat: HeatMap) -> np.ndarray:
    """Return from 0 to 1 for each square, on a logarithmic scale."""
    top = np.sort(heat.grid, axis=None)[-_PEAK_SQUARES:][0]
    shares = heat.grid / (top or heat.grid.max() or 1)
    return 1 + np.log10(shares.clip(10**-_DECADES, 1)) / _DECADES


def _painted(warmth: np.ndarray) -> bytes:
    stops, file = np.linspace(0, 1, len(_RAMP)), io.BytesIO()
    channels = [np.interp(warmth[::-1], stops, channel) for channel in np.transpose(_RAMP)]
    Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def _box(heat: HeatMap, squares: np.ndarray) -> list[float]:
    """Return the left, top, right and bottom on the page of some squares."""
    cells = np.argwhere(squares)[:, ::-1]
    corners = np.array([cells.min(axis=0), cells.max(axis=0) + 1]) * heat.spacing_m
    return drawing.box_on_page(shapely.points(corners + (heat.west_m, heat.south_m)))
