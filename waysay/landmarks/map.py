"""A map, read once and then served from the cache a part at a time."""

import hashlib
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.errors import BadInput
from waysay.landmarks.cache import Arrays, Cache
from waysay.landmarks.place import Place, Places
from waysay.landmarks.position import Position, Projection
from waysay.landmarks.reading import check_file
from waysay.landmarks.taught import taught_places
from waysay.landmarks.terrain import Terrain, read_terrain
from waysay.landmarks.ways import Way, unpack_barriers, unpack_ways

if TYPE_CHECKING:
    import geopandas

SAMPLE_MAP = Path(__file__).parents[1] / "assets" / "helsinki.osm.pbf"


def load_map(
    path: str | os.PathLike[str] | None = None, *, terrain: str | os.PathLike[str] | None = None
) -> "Map":
    """Load a map file, or the sample map of central Helsinki.

    `terrain` is a GeoTIFF or .hgt file of ground elevations. By default it is the file that
    `waysay map get` leaves beside a map, if there is one.
    """
    path = SAMPLE_MAP if path is None else Path(path).expanduser()
    city = Map(path)
    if terrain is None and terrain_beside(path).is_file():
        terrain = terrain_beside(path)
    if terrain is not None:
        city.terrain = read_terrain(Path(terrain).expanduser(), city.projection, city.area, city.cached)
    return city


def terrain_beside(path: Path) -> Path:
    """Return where a map's own terrain is kept: site.terrain.tif for site.osm.pbf."""
    return path.with_name(f"{path.stem.removesuffix('.osm')}.terrain.tif")


class Map:
    """The places, obstacles and ways of one area. Geometry is in the metres of `projection`."""

    def __init__(self, path: Path):
        self.path = path
        self.terrain: Terrain | None = None
        self._digest = _digest(path)
        self._cache = Cache(self._digest)
        self._loaded: dict[str, Arrays] = {}
        self._summary = self._part("summary")

    def __repr__(self) -> str:
        return f"Map({str(self.path)!r})"

    @property
    def has_coordinates(self) -> bool:
        """False for a list of landmarks, on which phrases can be grounded but no route planned."""
        return "origin" in self._summary

    @cached_property
    def projection(self) -> Projection:
        """The plane on which this map's geometry lies."""
        self._require_coordinates()
        return Projection(Position(*self._summary["origin"].tolist()))

    @cached_property
    def area(self) -> BaseGeometry:
        """The polygon, or polygons, within which the file is taken to hold everything that is mapped."""
        self._require_coordinates()
        return shapely.from_wkb(self._summary["area"].tobytes())

    @property
    def timestamp(self) -> datetime | None:
        """When the data was taken from OpenStreetMap, or else its newest edit, if the file says."""
        text = self._summary["timestamp"].item()
        return datetime.fromisoformat(text) if text else None

    @property
    def aerodromes_within_m(self) -> float:
        """How far beyond the area the file is known to hold every aerodrome and heliport."""
        return float(self._summary["aerodromes_within_m"])

    @cached_property
    def features(self) -> Places:
        """Every tagged object, including those that lie partly or wholly outside the area."""
        return Places(self._part("features"))

    @cached_property
    def places(self) -> Places:
        """What a person might refer to: anything with a name, a kind or an address. A street is one place."""
        return Places(self._part("places"))

    @cached_property
    def taught(self) -> tuple[Place, ...]:
        """The user's own places that lie on this map. They are not in `places`, nor in any cache."""
        return taught_places(self)

    @cached_property
    def ways(self) -> tuple[Way, ...]:
        """Every road and path."""
        return unpack_ways(self._part("ways"))

    @cached_property
    def barriers(self) -> Mapping[int, Mapping[str, str]]:
        """The tags, by node id, of each node that may stop a ground robot, such as a gate or a lift."""
        return unpack_barriers(self._part("ways"))

    @cached_property
    def landmarks(self) -> "geopandas.GeoDataFrame":
        """The taught and the named places, by id, in longitude and latitude."""
        import geopandas

        places = [*self.taught, *(place for place in self.places if place.name)]
        geometries = np.array([place.geometry for place in places], dtype=object)
        if self.has_coordinates:
            geometries = self.projection.to_degrees(geometries)
        columns = {
            "id": [place.id for place in places],
            "name": [place.name for place in places],
            "tags": [dict(place.tags) for place in places],
        }
        return geopandas.GeoDataFrame(columns, geometry=geometries, crs="EPSG:4326").set_index("id")

    def cached(self, name: str, build: Callable[[], Mapping[str, np.ndarray]]) -> Arrays:
        """Return arrays derived from this map's content, calling `build` only if they are not on disk.

        The name must cover everything else that they depend on, such as a version or a model.
        """
        if name not in self._loaded:
            arrays = self._cache.read(name)
            if arrays is None:
                arrays = dict(build())
                self._cache.write(name, arrays)
            self._loaded[name] = arrays
        return self._loaded[name]

    def _part(self, part: str) -> Arrays:
        name = f"map-{part}"
        if name not in self._loaded:
            arrays = self._cache.read(name)
            self._loaded.update(self._prepare() if arrays is None else {name: arrays})
        return self._loaded[name]

    def _prepare(self) -> dict[str, Arrays]:
        from waysay.landmarks.reading.prepare import prepare

        parts = {f"map-{part}": arrays for part, arrays in prepare(self.path).items()}
        if _digest(self.path) != self._digest:
            raise BadInput(f"The map {self.path} changed while it was in use. Load it again.")
        for name, arrays in parts.items():
            self._cache.write(name, arrays)
        return parts

    def _require_coordinates(self) -> None:
        if not self.has_coordinates:
            raise BadInput(
                f"{self.path} lists landmarks with no coordinates, so it serves only `waysay ground`. "
                "Use an OpenStreetMap file, such as one from `waysay map get`."
            )


def _digest(path: Path) -> str:
    try:
        check_file(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadInput(f"Cannot read the map {path}: {error.strerror}.") from error
