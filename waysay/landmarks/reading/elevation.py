"""An elevation raster, resampled onto a map's plane."""

import math
import warnings
from pathlib import Path

import numpy as np
import rasterio
from rasterio import warp, windows
from rasterio.transform import Affine
from shapely.geometry.base import BaseGeometry

from waysay.errors import BadInput
from waysay.landmarks.position import Projection

_MARGIN_M = 100.0
_MOST_CELLS_ACROSS = 2_000
_FINEST_SPACING_M = 2.0
_COARSEST_SPACING_M = 15.0
# No dry ground lies outside these, so anything that does is a sea bed or an undeclared "no data" value.
_LOWEST_M, _HIGHEST_M = -450.0, 9_000.0
_METRE_NAMES = {"m", "metre", "metres", "meter", "meters"}
_FOOT_NAMES = {"ft", "foot", "feet", "us survey foot", "us-ft", "ftus"}
_FOOT_M = 0.3048


def resample(path: Path, projection: Projection, area: BaseGeometry) -> dict[str, np.ndarray]:
    """Return `grid_m`, NaN where unknown, and its `frame`: the south-west point and the spacing."""
    # Naming the driver keeps GDAL from formats, such as VRT, that can point at other files or at URLs.
    driver = "SRTMHGT" if path.suffix.lower() == ".hgt" else "GTiff"
    west, south, east, north = np.add(area.bounds, [-_MARGIN_M, -_MARGIN_M, _MARGIN_M, _MARGIN_M])
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.open(path.absolute(), driver=driver) as source,
        ):
            elevations_m, transform = _read(source, projection, (west, south, east, north))
            span_m = max(east - west, north - south)
            spacing_m = np.clip(_pixel_m(source) / 2, _FINEST_SPACING_M, _COARSEST_SPACING_M)
            spacing_m = max(spacing_m, span_m / _MOST_CELLS_ACROSS)
            shape = math.ceil((north - south) / spacing_m) + 1, math.ceil((east - west) / spacing_m) + 1
            top_m = south + (shape[0] - 0.5) * spacing_m
            grid_m = np.full(shape, np.nan, dtype=np.float32)
            warp.reproject(
                elevations_m,
                grid_m,
                src_transform=transform,
                src_crs=source.crs,
                src_nodata=np.nan,
                dst_transform=Affine(spacing_m, 0, west - spacing_m / 2, 0, -spacing_m, top_m),
                dst_crs=projection.crs,
                dst_nodata=np.nan,
                resampling=warp.Resampling.bilinear,
            )
        if np.isnan(grid_m).all():
            raise windows.WindowError
    except windows.WindowError as error:
        raise BadInput(f"The terrain file {path} has no elevations for this map's area.") from error
    except rasterio.errors.RasterioError as error:
        form = "tile named for its corner, like N60E024.hgt" if driver == "SRTMHGT" else "GeoTIFF"
        raise BadInput(f"The terrain file {path} is damaged, or is not a {form}.") from error
    except ValueError as error:
        raise BadInput(f"Cannot use the terrain file {path}: {error}.") from error
    return {"grid_m": grid_m[::-1], "frame": np.array([west, south, spacing_m])}


def _read(
    source: rasterio.DatasetReader, projection: Projection, bounds_m: tuple[float, ...]
) -> tuple[np.ndarray, Affine]:
    """Return the pixels under the bounds, in metres, with their transform."""
    if not source.crs or source.transform.is_identity:
        raise ValueError("it does not say where on the Earth it lies")
    if source.count >= 3 and source.dtypes[0] == "uint8":
        raise ValueError("it is a picture, not a grid of elevations")
    left, bottom, right, top = warp.transform_bounds(projection.crs, source.crs, *bounds_m)
    if not np.isfinite([left, bottom, right, top]).all():
        raise windows.WindowError
    columns, rows = ~source.transform * (np.array([left, left, right, right]), np.array([bottom, top] * 2))
    window = windows.Window.from_slices(
        (math.floor(rows.min()) - 2, math.ceil(rows.max()) + 2),
        (math.floor(columns.min()) - 2, math.ceil(columns.max()) + 2),
        boundless=True,
    ).intersection(windows.Window(0, 0, source.width, source.height))
    shape = min(window.height, 2 * _MOST_CELLS_ACROSS), min(window.width, 2 * _MOST_CELLS_ACROSS)
    values = source.read(1, window=window, out_shape=shape, masked=True, out_dtype="float32").filled(np.nan)
    elevations_m = (values * source.scales[0] + source.offsets[0]) * _unit_m(source)
    elevations_m[(elevations_m < _LOWEST_M) | (elevations_m > _HIGHEST_M)] = np.nan
    scale = Affine.scale(window.width / shape[1], window.height / shape[0])
    return elevations_m, source.window_transform(window) * scale


def _unit_m(source: rasterio.DatasetReader) -> float:
    unit = (source.units[0] or "").lower()
    if unit in _FOOT_NAMES:
        return _FOOT_M
    if unit in _METRE_NAMES or not (unit or source.crs.linear_units.lower() in _FOOT_NAMES):
        return 1.0
    raise ValueError(
        "its heights may be in feet or metres; say which with `gdal_edit -units ft` or `-units m`"
    )


def _pixel_m(source: rasterio.DatasetReader) -> float:
    """Return about how far apart the raster's rows are."""
    return source.res[1] * (111_000 if source.crs.is_geographic else source.crs.linear_units_factor[1])
