"""The mapped area: where a file can be trusted to hold whatever is on the ground.

The nodes' bounding box is no guide, since a road or a border that touches the area comes with nodes
kilometres away. The box that a file declares is better, but an extract cut to a polygon fills only
part of it. So the area is the declared box, or else the hull of the small features, less any blank
that reaches in from outside and at which a built-up district stops dead.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from waysay.landmarks.place import Place
from waysay.landmarks.position import Position, Projection
from waysay.landmarks.reading import too_large
from waysay.landmarks.reading.extract import Box
from waysay.landmarks.reading.tags import is_building, is_ground_cover

MOST_SPAN_M = 100_000

_SMALL_FEATURE_M = 300.0
_HULL_MARGIN_M = 25.0
_CLUSTER_CELL_M = 500.0
_LEAST_CLUSTER_SHARE = 0.05
_FEWEST_FOR_CLUSTERS = 50
_FINEST_CELL_M = 10.0
_MOST_CELLS_ACROSS = 250
_BLANK_RADIUS_M = 120.0
_BLANK_MARGIN_M = 20.0
_BUILT_UP_M = 50.0
_FEWEST_BUILDINGS = 50
_LEAST_BUILT_BORDER_M = 300.0
_LEAST_BUILT_SHARE = 0.4
_LEAST_COAST_SHARE = 0.25
_LEAST_MAIN_SHARE = 0.9


def choose_projection(boxes: Sequence[Box], lons: np.ndarray, lats: np.ndarray) -> Projection:
    """Centre the plane on the declared box, or else on the data."""
    if len(boxes := _plausible(boxes)) == 1:
        west, south, east, north = boxes[0]
        return Projection(Position(lat=(south + north) / 2, lon=((west + east) / 2 + 180) % 360 - 180))
    # The lower median is a real longitude even where the data straddles the date line.
    lat, lon = np.quantile([lats, lons], 0.5, axis=1, method="lower").tolist()
    return Projection(Position(lat, lon))


def mapped_area(
    boxes: Sequence[Box], features: Sequence[Place], projection: Projection, *, whole_box: bool = False
) -> BaseGeometry:
    """Return the mapped area. `whole_box` says that the boxes are known to be filled."""
    shapes = np.array([feature.geometry for feature in features], dtype=object)
    evidence = _evidence(features, shapes)
    outlines = [shapely.segmentize(shapely.box(*box), 0.01) for box in _plausible(boxes)]
    area = shapely.union_all(projection.to_metres(np.array(outlines, dtype=object)))
    if not shapely.intersects(area, shapes).any() and not (whole_box and outlines):
        area = _hulls(evidence if len(evidence) >= _FEWEST_FOR_CLUSTERS else shapely.get_coordinates(shapes))
    if np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max() > MOST_SPAN_M:
        raise too_large(f"{MOST_SPAN_M // 1000} km across")
    return area if whole_box else _without_blanks(area, features, shapes, evidence)


def _plausible(boxes: Sequence[Box]) -> list[Box]:
    """Drop boxes that say nothing: some tools declare the whole world, or all zeros."""
    unwrapped = [(west, south, east + 360 * (east < west), north) for west, south, east, north in boxes]
    return [
        (w, s, e, n) for w, s, e, n in unwrapped if 0 < e - w < 5 and 0 < n - s < 5 and -90 <= s < n <= 90
    ]


def _evidence(features: Sequence[Place], shapes: np.ndarray) -> np.ndarray:
    """Return points that a file has only where it is filled: small features, and the junctions of roads."""
    west, south, east, north = shapely.bounds(shapes).T
    roads = np.array(["highway" in feature.tags for feature in features], dtype=bool)
    small = np.hypot(east - west, north - south) < _SMALL_FEATURE_M
    small &= shapely.get_dimensions(shapes) != 1
    vertices, counts = np.unique(shapely.get_coordinates(shapes[roads]) @ [1, 1j], return_counts=True)
    junctions = vertices[counts > 1]
    return np.concatenate([shapely.get_coordinates(shapes[small]), np.c_[junctions.real, junctions.imag]])


def _hulls(points: np.ndarray) -> BaseGeometry:
    """Return the convex hull of each sizeable cluster of points."""
    clusters = [points]
    if len(points) >= _FEWEST_FOR_CLUSTERS:
        cells = np.clip(points, -MOST_SPAN_M * 2, MOST_SPAN_M * 2) // _CLUSTER_CELL_M
        columns, rows = (cells - cells.min(axis=0)).astype(int).T
        filled = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
        filled[rows, columns] = True
        labels = ndimage.label(ndimage.binary_dilation(filled), np.ones((3, 3)))[0][rows, columns]
        sizes = np.bincount(labels)
        kept = np.flatnonzero(sizes >= _LEAST_CLUSTER_SHARE * sizes.max())
        clusters = [points[labels == label] for label in kept]
    hulls = [shapely.LineString(np.concatenate([cluster, cluster[:1]])).convex_hull for cluster in clusters]
    return shapely.union_all(shapely.buffer(hulls, _HULL_MARGIN_M, quad_segs=2))


@dataclass(frozen=True)
class _Grid:
    """Square cells over an area, with a rim wide enough to hold a blank."""

    x: np.ndarray
    y: np.ndarray
    cell_m: float

    @classmethod
    def over(cls, area: BaseGeometry) -> "_Grid":
        west, south, east, north = area.bounds
        cell_m = max(_FINEST_CELL_M, max(east - west, north - south) / _MOST_CELLS_ACROSS)
        rim_m = _BLANK_RADIUS_M + 2 * cell_m
        x, y = np.arange(west - rim_m, east + rim_m, cell_m), np.arange(south - rim_m, north + rim_m, cell_m)
        x, y = np.meshgrid(x, y)
        return cls(x, y, cell_m)

    def inside(self, *polygons: BaseGeometry) -> np.ndarray:
        mask = np.zeros(self.x.shape, dtype=bool)
        for polygon in polygons:
            west, south, east, north = polygon.bounds
            rows, columns = (
                np.searchsorted(self.y[:, 0], [south, north]),
                np.searchsorted(self.x[0], [west, east]),
            )
            window = slice(*rows), slice(*columns)
            shapely.prepare(polygon)
            mask[window] |= shapely.contains_xy(polygon, self.x[window], self.y[window])
        return mask

    def holding(self, points: np.ndarray) -> np.ndarray:
        cells = np.rint((points - [self.x[0, 0], self.y[0, 0]]) / self.cell_m).astype(int)
        columns, rows = cells[((cells >= 0) & (cells < self.x.shape[::-1])).all(axis=1)].T
        mask = np.zeros(self.x.shape, dtype=bool)
        mask[rows, columns] = True
        return mask

    def along(self, shapes: np.ndarray) -> np.ndarray:
        near = shapely.clip_by_rect(shapes, self.x[0, 0], self.y[0, 0], self.x[-1, -1], self.y[-1, -1])
        return self.holding(shapely.get_coordinates(shapely.segmentize(near, self.cell_m / 2)))

    def near(self, mask: np.ndarray, within_m: float) -> np.ndarray:
        if within_m <= self.cell_m or not mask.any():
            return ndimage.binary_dilation(mask)
        return ndimage.distance_transform_edt(~mask) * self.cell_m <= within_m

    def polygon(self, mask: np.ndarray) -> BaseGeometry:
        rows, steps = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
        strips = shapely.union_all(shapely.box(steps[::2], rows[::2], steps[1::2], rows[::2] + 1)).simplify(1)
        return shapely.transform(strips, lambda xy: (xy - 0.5) * self.cell_m + [self.x[0, 0], self.y[0, 0]])


def _without_blanks(
    area: BaseGeometry, features: Sequence[Place], shapes: np.ndarray, evidence: np.ndarray
) -> BaseGeometry:
    buildings = shapes[[is_building(feature.tags) for feature in features]]
    if len(buildings) < _FEWEST_BUILDINGS:
        return area
    grid = _Grid.over(area)
    inside, filled = grid.inside(area), grid.holding(evidence)
    if grid.near(filled, _BLANK_RADIUS_M)[inside].all():
        return area
    coast = grid.along(shapes[[feature.tags.get("natural") == "coastline" for feature in features]])
    built = grid.holding(shapely.get_coordinates(buildings))
    # A park, a lake or a field is empty because that is what is there.
    bounds = shapely.bounds(shapes)
    wide = np.flatnonzero(np.prod(bounds[:, 2:] - bounds[:, :2], axis=1) > _BLANK_RADIUS_M**2)
    cover = shapes[[row for row in wide.tolist() if is_ground_cover(features[row].tags)]]
    cover = np.where(shapely.get_dimensions(cover) == 2, cover, shapely.convex_hull(cover))
    covered = grid.inside(*cover)
    filled |= built | coast | covered
    cores = ~grid.near(filled, _BLANK_RADIUS_M)
    blank = grid.near(cores, _BLANK_RADIUS_M - _BLANK_MARGIN_M)

    labels, count = ndimage.label(blank & inside)
    border = grid.near(inside & ~blank, grid.cell_m)

    def cells_in(mask: np.ndarray) -> np.ndarray:
        return np.bincount(labels[mask], minlength=count + 1)

    reach_m = _BUILT_UP_M + _BLANK_MARGIN_M + grid.cell_m
    built_border = cells_in(border & grid.near(built, reach_m))
    unmapped = (
        (cells_in(grid.near(~inside, grid.cell_m)) > 0)
        & (cells_in(cores) > 0)
        & (built_border * grid.cell_m >= _LEAST_BUILT_BORDER_M)
        & (built_border >= _LEAST_BUILT_SHARE * cells_in(border))
        & (cells_in(border & grid.near(coast, reach_m)) < _LEAST_COAST_SHARE * cells_in(border))
    )
    unmapped[0] = False
    if not unmapped.any():
        return area
    lost = unmapped[labels]
    lost |= grid.near(lost, 3 * grid.cell_m) & ~inside
    parts = shapely.get_parts(area.difference(shapely.make_valid(grid.polygon(lost))))
    areas = shapely.area(parts)
    # Cutting to a polygon leaves one piece. Many pieces mean only that the map is sparse.
    if areas.max() < _LEAST_MAIN_SHARE * areas.sum():
        return area
    return shapely.union_all(parts[areas >= min(_BLANK_RADIUS_M**2, areas.max())])
