"""What every reader returns."""

from dataclasses import dataclass, field

from shapely.geometry.base import BaseGeometry

from waysay.landmarks.place import Place
from waysay.landmarks.position import Projection
from waysay.landmarks.ways import Way


@dataclass(frozen=True)
class Survey:
    """A map's contents in metres. A list of landmarks has no projection and no area."""

    features: list[Place]
    projection: Projection | None = None
    area: BaseGeometry | None = None
    ways: list[Way] = field(default_factory=list)
    barriers: dict[int, dict[str, str]] = field(default_factory=dict)
    timestamp: str = ""
    aerodromes_within_m: float = 0.0
