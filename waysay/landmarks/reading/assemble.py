"""From nodes, ways and relations to shapes in metres."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from waysay.landmarks.place import Place
from waysay.landmarks.position import Projection
from waysay.landmarks.reading import DOWNLOAD_AERODROMES_M, DOWNLOAD_GENERATOR
from waysay.landmarks.reading.area import choose_projection, mapped_area
from waysay.landmarks.reading.extract import Extract, Member, Tags
from waysay.landmarks.reading.rings import Edge, repair
from waysay.landmarks.reading.survey import Survey
from waysay.landmarks.reading.tags import is_area, is_area_relation, is_building, name_of, restricts_passage
from waysay.landmarks.ways import Way

_FEWEST_CLIPPED_WAYS = 20
_MOST_LOOSE_NODES = 1_000
_MOST_LOOSE_SHARE = 0.1


def assemble(extract: Extract) -> Survey:
    """Give every tagged object the best geometry that the file allows."""
    nodes = _Nodes(extract)
    ways = _Ways(extract, nodes)
    whole, cut = _shape_ways(extract, ways)
    features = [*_shape_nodes(extract, nodes), *whole]
    _check_whole(extract, nodes, ways)
    known = list(_rough_outlines(extract, ways, cut))
    if not features and not known:
        raise ValueError("it holds no tagged objects")
    downloaded = extract.generator == DOWNLOAD_GENERATOR
    area = mapped_area(extract.boxes, [*features, *known], nodes.projection, whole_box=downloaded)
    edge = Edge(area, clipped=len(ways.incomplete) >= _FEWEST_CLIPPED_WAYS)
    for id_ in cut:
        tags = extract.way_tags[id_]
        features.append(_feature(f"way/{id_}", tags, edge.close(ways.ring(id_), building=is_building(tags))))
    features += _shape_relations(extract, ways, edge, features)
    return Survey(
        features,
        nodes.projection,
        area,
        ways=[
            Way(f"way/{id_}", tags, ways.node_ids[run], ways.xy[run])
            for id_, tags in extract.way_tags.items()
            if "highway" in tags
            for run in ways.runs(id_)
            if run.stop - run.start > 1
        ],
        barriers={id_: tags for id_, tags in extract.node_tags.items() if restricts_passage(tags)},
        timestamp=extract.timestamp,
        aerodromes_within_m=DOWNLOAD_AERODROMES_M if downloaded else 0.0,
    )


class _Nodes:
    """Where each node is."""

    def __init__(self, extract: Extract):
        lons, lats = np.array(extract.lons), np.array(extract.lats)
        located = (np.abs(lons) <= 180) & (np.abs(lats) <= 90)
        if not located.any():
            raise ValueError(
                "it has no nodes with coordinates (in Overpass, end with `out body; >; out skel;`)"
            )
        self.ids, first = np.unique(np.array(extract.node_ids)[located], return_index=True)
        lons, lats = lons[located][first], lats[located][first]
        self.projection: Projection = choose_projection(extract.boxes, lons, lats)
        self.xy = np.column_stack(self.projection.forward(lons, lats))

    def rows(self, ids: np.ndarray) -> np.ndarray:
        """Return where each id is in `ids`, or a neighbouring row if it is absent."""
        return np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)

    def locate(self, ids: np.ndarray) -> np.ndarray:
        """Return a row of x and y for each id, NaN for a node that the file lacks."""
        rows = self.rows(ids)
        return np.where((self.ids[rows] == ids)[:, None], self.xy[rows], np.nan)


class _Ways:
    """Every way's nodes, end to end in one array."""

    def __init__(self, extract: Extract, nodes: _Nodes):
        self.node_ids = np.fromiter(chain.from_iterable(extract.way_nodes.values()), dtype=np.int64)
        self.xy = nodes.locate(self.node_ids)
        starts = np.cumsum([0, *map(len, extract.way_nodes.values())])
        self.spans = dict(zip(extract.way_nodes, pairwise(starts.tolist()), strict=True))
        missing = np.flatnonzero(np.isnan(self.xy[:, 0]))
        ids = np.array(list(extract.way_nodes), dtype=np.int64)
        self.incomplete = set(ids[np.searchsorted(starts, missing, side="right") - 1].tolist())

    def runs(self, id_: int) -> list[slice]:
        """Return the stretches of a way whose nodes are all present."""
        if id_ not in self.spans:
            return []
        start, end = self.spans[id_]
        if id_ not in self.incomplete:
            return [slice(start, end)]
        gaps = [start - 1, *(start + np.flatnonzero(np.isnan(self.xy[start:end, 0]))).tolist(), end]
        return [slice(before + 1, after) for before, after in pairwise(gaps) if after - before > 1]

    def ring(self, id_: int) -> list[np.ndarray]:
        """Return a way's runs of points, with the two joined that meet where a closed way starts."""
        runs = [self.xy[run] for run in self.runs(id_)]
        if len(runs) > 1 and (runs[0][0] == runs[-1][-1]).all():
            return [np.concatenate([runs[-1], runs[0][1:]]), *runs[1:-1]]
        return runs

    def lines(self, id_: int) -> BaseGeometry:
        """Return what is present of a way, as lines or, failing those, a point."""
        runs = [self.xy[run] for run in self.runs(id_)]
        lines = [run for run in runs if (run != run[0]).any()]
        if not lines:
            return shapely.Point(runs[0][0])
        return shapely.LineString(lines[0]) if len(lines) == 1 else shapely.MultiLineString(lines)

    def gather(self, ids: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the points of complete ways, and for each point the position in `ids` of its way."""
        starts, ends = np.array([self.spans[id_] for id_ in ids], dtype=np.int64).reshape(-1, 2).T
        owners = np.repeat(np.arange(len(ids)), ends - starts)
        shifts = ends - np.cumsum(ends - starts)
        return self.xy[np.arange(len(owners)) + shifts[owners]], owners


def _check_whole(extract: Extract, nodes: _Nodes, ways: _Ways) -> None:
    """Refuse a file that parses but has lost its buildings, and so would look like open ground."""
    shapeless = sum(not ways.runs(id_) for id_ in extract.way_tags)
    if shapeless > len(extract.way_tags) / 2:
        raise ValueError("most of its ways lack their nodes (in Overpass, end with `out body; >; out skel;`)")
    # A PBF file cut between two blocks is still valid. Ways come after nodes, so it is ways that go.
    used = np.zeros(len(nodes.ids), dtype=bool)
    used[nodes.rows(ways.node_ids)] = True
    loose = np.count_nonzero(~used) - len(extract.node_tags)
    if loose > max(_MOST_LOOSE_NODES, len(used) * _MOST_LOOSE_SHARE):
        raise ValueError(f"it seems to be cut short or filtered, as {loose:,} of its nodes belong to no way")


def _feature(id_: str, tags: Tags, geometry: BaseGeometry) -> Place:
    return Place(id_, name_of(tags), tags, geometry)


def _shape_nodes(extract: Extract, nodes: _Nodes) -> Iterator[Place]:
    xy = nodes.locate(np.array(list(extract.node_tags), dtype=np.int64))
    located = ~np.isnan(xy[:, 0])
    ids = np.array(list(extract.node_tags), dtype=np.int64)[located].tolist()
    for id_, point in zip(ids, shapely.points(xy[located]), strict=True):
        yield _feature(f"node/{id_}", extract.node_tags[id_], point)


def _shape_ways(extract: Extract, ways: _Ways) -> tuple[list[Place], list[int]]:
    """Return the ways that need nothing more, and the ids of the areas whose outlines have gaps."""
    rings: list[int] = []
    lines: list[int] = []
    cut: list[int] = []
    shapes: dict[int, BaseGeometry] = {}
    for id_, tags in extract.way_tags.items():
        if not ways.runs(id_):
            continue
        refs, complete = extract.way_nodes[id_], id_ not in ways.incomplete
        closed = len(refs) > 3 and refs[0] == refs[-1]
        if is_area(tags, closed=closed):
            (rings if closed and complete else cut).append(id_)
        elif complete and len(refs) > 1:
            lines.append(id_)
        else:
            shapes[id_] = ways.lines(id_)
    if rings:
        points, owners = ways.gather(rings)
        polygons = shapely.polygons(shapely.linearrings(points, indices=owners))
        invalid = ~shapely.is_valid(polygons)
        polygons[invalid] = [repair(polygon) for polygon in polygons[invalid]]
        shapes.update(zip(rings, polygons, strict=True))
    if lines:
        points, owners = ways.gather(lines)
        shapes.update(
            zip(lines, shapely.make_valid(shapely.linestrings(points, indices=owners)), strict=True)
        )
    return [_feature(f"way/{id_}", extract.way_tags[id_], shape) for id_, shape in shapes.items()], cut


def _rough_outlines(extract: Extract, ways: _Ways, cut: Sequence[int]) -> Iterator[Place]:
    """Yield hulls that stand in for the areas which cannot be closed until the map's edge is known."""
    outlines = [([id_], extract.way_tags[id_]) for id_ in cut]
    for members, tags in extract.relations.values():
        if is_area_relation(tags):
            outlines.append(([member.ref for member in members if member.type == "way"], tags))
    for ids, tags in outlines:
        if runs := [ways.xy[run] for id_ in ids for run in ways.runs(id_)]:
            yield _feature("", tags, shapely.LineString(np.concatenate([*runs, runs[0]])).convex_hull)


def _shape_relations(extract: Extract, ways: _Ways, edge: Edge, features: Iterable[Place]) -> list[Place]:
    shapes = {feature.id: feature.geometry for feature in features}
    relations = []
    for id_, (members, tags) in extract.relations.items():
        if is_area_relation(tags):
            shape = _multipolygon(members, ways, edge, building=is_building(tags))
            if not shape.is_empty:
                shapes[f"relation/{id_}"] = shape
                relations.append(_feature(f"relation/{id_}", tags, shape))
    # A campus, or a building in parts, is the sum of members that are features in their own right.
    for id_, (members, tags) in extract.relations.items():
        if tags.get("type") in ("site", "building") and len(tags) > 1:
            parts = np.array([shapes.get(f"{member.type}/{member.ref}") for member in members], dtype=object)
            dimensions = shapely.get_dimensions(parts)
            if (highest := dimensions.max(initial=-1)) >= 0:
                shape = shapely.union_all(parts[dimensions == highest])
                relations.append(_feature(f"relation/{id_}", tags, shape))
    return relations


def _multipolygon(members: Sequence[Member], ways: _Ways, edge: Edge, *, building: bool) -> BaseGeometry:
    outer: list[np.ndarray] = []
    inner: list[np.ndarray] = []
    for member in dict.fromkeys(members):
        if member.type == "way":
            (inner if member.role == "inner" else outer).extend(ways.ring(member.ref))
    return edge.multipolygon(outer, inner, building=building)
