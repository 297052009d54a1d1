"""From an image and a phrase to boxes with confidences, or to nothing, which is the usual case."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from PIL import Image
from scipy.special import expit, logit

from waysay.errors import Impossible
from waysay.search.vision.colours import colour_match
from waysay.search.vision.kinds import describe
from waysay.search.vision.models import CLASS_MODEL, TEXT_MODEL, Proposals, load_model

LEAST_CONFIDENCE = 0.2
#: A box that shares this much of the smaller's area with a likelier one is the same thing, or a part of it.
_SAME_THING = 0.7
_MOST_BOXES = 50
#: Tiles overlap by at least this share of their side, so that a small thing is whole in one of them.
_OVERLAP = 0.1


@dataclass(frozen=True)
class Box:
    """Part of an image, in pixels from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float
    confidence: float

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom


class Detector:
    """A model, by its name on Hugging Face or from a folder, whose boxes are checked for colour."""

    def __init__(self, name: str | None = None):
        self._model = load_model(name or CLASS_MODEL)
        self._is_chosen = name is not None
        self.name, self.least_share = self._model.name, self._model.least_share

    def suited_to(self, phrases: Sequence[str]) -> "Detector":
        """Return a detector that can see the phrases, or refuse. The default gives way to one that can."""
        try:
            for phrase in phrases:
                self._model.query(phrase)
        except Impossible:
            if self._is_chosen:
                raise
            return Detector(TEXT_MODEL).suited_to(phrases)
        return self

    def detect(self, image: Image.Image, phrase: str, *, tiles: int = 1) -> list[Box]:
        """Return the boxes that may hold what a phrase describes, the likeliest first.

        For things too small to be seen in the whole image, it is read in parts, `tiles` from side to side.
        """
        return self.detect_each(image, [phrase], tiles=tiles)[0]

    def detect_each(self, image: Image.Image, phrases: Sequence[str], *, tiles: int = 1) -> list[list[Box]]:
        """Do the same for several phrases, with one pass over the image where the model allows."""
        image, model = image.convert("RGB"), self._model
        queries = [model.query(phrase) for phrase in phrases]
        # Each family has its own scale. Shifting the log-odds puts an even chance at a half for all of them.
        shift = logit(model.even_score)
        least_score = float(expit(logit(LEAST_CONFIDENCE) + shift))
        found: list[list[Proposals]] = [[] for _ in phrases]
        for tile in _tiles(image.size, tiles):
            proposals = model.propose(image.crop(tile), queries, least_score)
            for earlier, (corners, scores) in zip(found, proposals, strict=True):
                earlier.append((corners + np.tile(tile[:2], 2), expit(logit(scores) - shift)))
        return [_boxes(image, phrase, parts) for phrase, parts in zip(phrases, found, strict=True)]


def _tiles(size: tuple[int, int], across: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield the whole image, for what is near, and then any tiles."""
    yield 0, 0, *size
    if across > 1:
        side = min(math.ceil(size[0] / (across - (across - 1) * _OVERLAP)), *size)
        starts = [
            np.linspace(
                0, whole - side, 1 + math.ceil((whole / side - 1) / (1 - _OVERLAP)), dtype=int
            ).tolist()
            for whole in size
        ]
        yield from ((left, top, left + side, top + side) for left, top in product(*starts))


def _boxes(image: Image.Image, phrase: str, parts: Sequence[Proposals]) -> list[Box]:
    """Keep one box for each thing, and mark down those of the wrong colour."""
    corners, scores = map(np.concatenate, zip(*parts, strict=True))
    corners = np.clip(corners, 0, np.tile(image.size, 2))
    shapes = shapely.box(*corners.T)
    areas = shapely.area(shapes)
    kept: list[int] = []
    for index in np.argsort(-scores):
        shared = shapely.area(shapely.intersection(shapes[index], shapes[kept]))
        if areas[index] >= 1 and (shared < _SAME_THING * np.minimum(areas[index], areas[kept])).all():
            kept.append(index)
    colours, boxes = describe(phrase).colours, []
    for index in kept[:_MOST_BOXES]:
        left, top, right, bottom = corners[index].tolist()
        confidence = float(scores[index]) * colour_match(image, corners[index], colours)
        if confidence >= LEAST_CONFIDENCE:
            boxes.append(Box(left, top, right, bottom, confidence))
    return sorted(boxes, key=lambda box: -box.confidence)
