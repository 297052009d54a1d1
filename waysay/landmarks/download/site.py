"""Finding the box to download."""

import json
import shutil
from dataclasses import dataclass

import shapely

from waysay.errors import BadInput
from waysay.landmarks.download.services import Report, downloads_folder, osmnx_for, url_of
from waysay.landmarks.position import Position, Projection
from waysay.landmarks.reading.extract import Box

DEFAULT_RADIUS_M = 1_000.0
MOST_AREA_KM2 = 200
_LEAST_RADIUS_M = 50.0
_LEAST_NAMED_RADIUS_M = 500.0
_FARTHEST_LATITUDE = 85


@dataclass(frozen=True)
class Site:
    """A box on the Earth, with the name that the geocoder gave it."""

    name: str
    centre: Position
    half_width_m: float
    half_height_m: float

    def __post_init__(self) -> None:
        if not min(self.half_width_m, self.half_height_m) >= _LEAST_RADIUS_M:
            raise BadInput(f"The radius must be at least {_LEAST_RADIUS_M:.0f} m.")
        if not self.area_km2 <= MOST_AREA_KM2:
            raise BadInput(
                f"{self.name} covers {self.area_km2:,.0f} km², and a download may cover {MOST_AREA_KM2}. "
                "Name a smaller place, or give a smaller --radius in metres."
            )
        west, _, east, _ = self.box()
        if abs(self.centre.lat) > _FARTHEST_LATITUDE or east - west > 180:
            raise BadInput("A site at a pole or across the 180th meridian cannot be downloaded.")

    @property
    def area_km2(self) -> float:
        return 4 * self.half_width_m * self.half_height_m / 1e6

    def box(self, margin_m: float = 0) -> Box:
        """Return the site's bounds in degrees, grown by a margin."""
        x, y = self.half_width_m + margin_m, self.half_height_m + margin_m
        west, south, east, north = Projection(self.centre).to_degrees(shapely.box(-x, -y, x, y)).bounds
        return round(west, 6), round(south, 6), round(east, 6), round(north, 6)


def find_site(where: str, *, radius_m: float | None = None, report: Report = print) -> Site:
    """Return the site round "LAT,LON", or the one that a name or an address stands for."""
    if centre := Position.parse(where):
        radius_m = DEFAULT_RADIUS_M if radius_m is None else radius_m
        return Site(str(centre), centre, radius_m, radius_m)
    if not where.strip():
        raise BadInput('Name a place, such as "Providence, RI", or give LAT,LON.')
    report(f"Looking up {where}")
    name, centre, (west, south, east, north) = _geocode(where, report)
    if radius_m is not None:
        return Site(name, centre, radius_m, radius_m)
    middle = Position(lat=(south + north) / 2, lon=(west + east) / 2)
    x, y = Projection(middle).forward([west, east, west, east], [south, south, north, north])
    half_width_m, half_height_m = (max(float(abs(axis).max()), _LEAST_NAMED_RADIUS_M) for axis in (x, y))
    return Site(name, middle, half_width_m, half_height_m)


def _geocode(where: str, report: Report) -> tuple[str, Position, Box]:
    with osmnx_for("nominatim", report) as osmnx:
        try:
            try:
                found = osmnx.geocode_to_gdf(where, which_result=1).iloc[0]
            except json.JSONDecodeError:  # osmnx does not write its cache atomically
                shutil.rmtree(downloads_folder("nominatim"), ignore_errors=True)
                found = osmnx.geocode_to_gdf(where, which_result=1).iloc[0]
        except (LookupError, TypeError, ValueError) as error:
            raise BadInput(
                f'{url_of("nominatim")} gave no place for "{where}". Add the town, or give LAT,LON.'
            ) from error
    box = found.bbox_west, found.bbox_south, found.bbox_east, found.bbox_north
    return found.get("display_name", where), Position(found.lat, found.lon), box
