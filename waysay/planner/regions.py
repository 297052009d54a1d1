"""Where each proposition is true."""

from collections.abc import Iterator, Mapping

import shapely
from shapely.geometry.base import BaseGeometry


class Regions(Mapping[str, BaseGeometry]):
    """Each proposition's region, in the map's metres."""

    def __init__(self, shapes: Mapping[str, BaseGeometry]):
        self._shapes = dict(shapes)

    def __getitem__(self, phrase: str) -> BaseGeometry:
        return self._shapes[phrase]

    def __iter__(self) -> Iterator[str]:
        return iter(self._shapes)

    def __len__(self) -> int:
        return len(self._shapes)

    def letter_at(self, x: float, y: float) -> frozenset[str]:
        """Return the propositions that are true at a point."""
        return frozenset(phrase for phrase, shape in self.items() if shapely.intersects_xy(shape, x, y))
