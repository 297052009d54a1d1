"""Positions on the Earth, and the plane in metres on which a map is worked."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from waysay.errors import BadInput

_EQUATORIAL_RADIUS_M = 6_378_137.0
_POLAR_RADIUS_M = 6_356_752.314245
_SEMI_AXES_M = np.array([_EQUATORIAL_RADIUS_M, _EQUATORIAL_RADIUS_M, _POLAR_RADIUS_M])

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+))°?"
_LAT_LON = re.compile(rf"\(?{_NUMBER}(?:\s*,\s*|\s+){_NUMBER}\)?")


@dataclass(frozen=True)
class Position:
    """A point on WGS 84, in degrees."""

    lat: float
    lon: float

    def __post_init__(self) -> None:
        if not (-90 <= self.lat <= 90 and -180 <= self.lon <= 180):
            raise BadInput(
                f"{self.lat},{self.lon} is not a position: give latitude (-90 to 90), "
                "then longitude (-180 to 180)."
            )

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read "LAT,LON". Return None for text of any other shape, such as the name of a place."""
        match = _LAT_LON.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
        return cls(float(match[1]), float(match[2])) if match else None

    def __str__(self) -> str:
        return f"{self.lat:.6f},{self.lon:.6f}"


@dataclass(frozen=True)
class Projection:
    """Metres east (x) and north (y) on the plane that touches the ellipsoid at `origin`.

    This is PROJ's `ortho`, written out because importing pyproj would take a tenth of a cached run.
    Lengths are true to 1 part in 30,000 at 50 km from the origin.
    """

    origin: Position

    @property
    def crs(self) -> str:
        """The same plane as a PROJ string."""
        return f"+proj=ortho +lat_0={self.origin.lat} +lon_0={self.origin.lon} +datum=WGS84 +units=m"

    def to_xy(self, position: Position) -> tuple[float, float]:
        """Return a position's place on the plane."""
        x, y = self.forward(position.lon, position.lat)
        return float(x), float(y)

    def to_position(self, x: float, y: float) -> Position:
        """Return the position of a point on the plane."""
        lon, lat = self.inverse(x, y)
        return Position(lat=float(lat), lon=float(lon))

    def forward(self, lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Turn arrays of longitude and latitude into arrays of x and y."""
        centre, east, north, up = self._frame
        offset = _earth_centred(lon, lat) - centre
        x, y = offset @ east, offset @ north
        # The far side of the Earth would fold back onto the map, so it is spread out beyond the rim.
        depth = -(offset @ up)
        rim = depth / np.maximum(np.hypot(x, y), 1e-9)
        stretch = np.where(depth > _EQUATORIAL_RADIUS_M, rim, 1.0)
        return x * stretch, y * stretch

    def inverse(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Turn arrays of x and y into arrays of longitude and latitude."""
        centre, east, north, up = self._frame
        on_plane = centre + np.multiply.outer(x, east) + np.multiply.outer(y, north)
        # Drop straight down to the ellipsoid, which is the unit sphere once each axis is scaled.
        point, direction = on_plane / _SEMI_AXES_M, up / _SEMI_AXES_M
        a, b, c = direction @ direction, point @ direction, (point**2).sum(axis=-1) - 1
        height_m = (b - np.sqrt(np.maximum(b * b - a * c, 0))) / a
        normal = (on_plane - np.multiply.outer(height_m, up)) / _SEMI_AXES_M**2
        lon = np.arctan2(normal[..., 1], normal[..., 0])
        lat = np.arctan2(normal[..., 2], np.hypot(normal[..., 0], normal[..., 1]))
        return np.degrees(lon), np.degrees(lat)

    def to_metres(self, geometry: Any) -> Any:
        """Project a shapely geometry, or an array of them, from longitude and latitude."""
        return shapely.transform(geometry, lambda xy: np.column_stack(self.forward(*xy.T)))

    def to_degrees(self, geometry: Any) -> Any:
        """Return a shapely geometry, or an array of them, to longitude and latitude."""
        return shapely.transform(geometry, lambda xy: np.column_stack(self.inverse(*xy.T)))

    @cached_property
    def _frame(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        up = _vertical(self.origin.lon, self.origin.lat)
        east = _vertical(self.origin.lon + 90, 0)
        return _earth_centred(self.origin.lon, self.origin.lat), east, np.cross(up, east), up


def _vertical(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _earth_centred(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    scaled = _vertical(lon, lat) * _SEMI_AXES_M
    return scaled * _SEMI_AXES_M / np.linalg.norm(scaled, axis=-1, keepdims=True)
