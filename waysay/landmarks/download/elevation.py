"""A site's terrain, from the Copernicus GLO-30 tiles: https://registry.opendata.aws/copernicus-dem/

They are used because they give the surface of water. Sources that give the sea bed would have a drone
hold its height above that.
"""

import math
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
import rasterio.merge
import requests

from waysay._files import replacing, write_files
from waysay.errors import BadInput
from waysay.landmarks.download.services import (
    TIMEOUT_S,
    USER_AGENT,
    Report,
    downloads_folder,
    reaching,
    url_of,
)
from waysay.landmarks.download.site import Site

CREDIT = (
    "produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH "
    "2014-2018 provided under COPERNICUS by the European Union and ESA; all rights reserved"
)
_MARGIN_M = 300.0
_MOST_TILE_BYTES = 200_000_000


def download_terrain(site: Site, path: Path, *, report: Report = print) -> None:
    """Write a GeoTIFF of the ground under a site."""
    west, south, east, north = box = site.box(_MARGIN_M)
    corners = product(range(math.floor(south), math.ceil(north)), range(math.floor(west), math.ceil(east)))
    tiles = [tile for lat, lon in corners if (tile := _tile(lat, lon, report))]
    if not tiles:
        raise BadInput("The Copernicus elevation model has no tile there.")
    try:
        pixels, transform = rasterio.merge.merge(
            tiles, bounds=_on_pixels(box, tiles[0]), nodata=np.nan, dtype="float32"
        )
    except rasterio.errors.RasterioError as error:
        for tile in tiles:
            tile.unlink(missing_ok=True)
        raise BadInput("An elevation tile was damaged and has been thrown away. Try again.") from error
    _, height, width = pixels.shape
    layout = {"width": width, "height": height, "count": 1, "dtype": "float32", "compress": "deflate"}
    # In memory, because GDAL can close a file on a full disk without saying that its end is missing.
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", crs="EPSG:4326", transform=transform, nodata=np.nan, **layout) as file:
            file.write(pixels)
            file.update_tags(TIFFTAG_COPYRIGHT=CREDIT)
        write_files({path: memory.read()})


def _on_pixels(box: tuple[float, ...], tile: Path) -> tuple[float, ...]:
    """Move a box onto a tile's pixel edges, so that cropping shifts no slope sideways."""
    with rasterio.open(tile, driver="GTiff") as source:
        return source.window_bounds(source.window(*box).round_offsets().round_lengths())


def _tile(lat: int, lon: int, report: Report) -> Path | None:
    """Return the one-degree tile with this south-west corner. There is none for the open sea."""
    corner = f"{'S' if lat < 0 else 'N'}{abs(lat):02}_00_{'W' if lon < 0 else 'E'}{abs(lon):03}_00"
    name = f"Copernicus_DSM_COG_10_{corner}_DEM"
    path = downloads_folder("terrain") / f"{name}.tif"
    if _is_geotiff(path):
        return path
    url = f"{url_of('terrain')}/{name}/{name}.tif"
    with reaching("terrain"):
        response = requests.get(url, headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT_S, stream=True)
        if response.status_code == 404:
            return None
        response.raise_for_status()
    with response, replacing(path) as draft:
        # A network error is an OSError too, so it is caught before `replacing` can take it for the disk's.
        with draft.open("wb") as file, reaching("terrain"):
            for chunk in response.iter_content(1 << 18):
                file.write(chunk)
                report(f"Downloading terrain: {file.tell() / 1e6:.0f} MB")
                if file.tell() > _MOST_TILE_BYTES:
                    raise BadInput(f"{url} is far too large for an elevation tile.")
        if not _is_geotiff(draft):
            raise BadInput(f"{url} is not a GeoTIFF.")
    return path


def _is_geotiff(path: Path) -> bool:
    try:
        rasterio.open(path, driver="GTiff").close()
    except rasterio.errors.RasterioError:
        return False
    return True
