"""A folder of described routes: the files that `waysay collect` writes, or the paper's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from waysay.errors import BadInput
from waysay.landmarks import Position, Projection
from waysay.planner.shapes import distances
from waysay.trainer.corpora import name_key
from waysay.trainer.corpora.tables import read_text
from waysay.trainer.trajectories.graph import Graph, Route

SUFFIX = ".routes.json"
MOST_LANDMARKS = 100
_PUBLISHED_TEST_CITIES = ("austin", "berkeley")
_PUBLISHED_HEADER = ["map_name", "utterance", "trajectory", "path_names", "path_idxs"]
_PUBLISHED_FIELDS = len(_PUBLISHED_HEADER)

Stored = TypeVar("Stored")
_Route = Annotated[Route, Field(min_length=2, max_length=MOST_LANDMARKS)]
_Latitude = Annotated[float, Field(ge=-90, le=90)]
_Longitude = Annotated[float, Field(ge=-180, le=180)]


@dataclass(frozen=True)
class Trajectory:
    """Someone's words for the right route, written so as to tell it from the wrong one."""

    command: str
    graph: Graph
    right: Route
    wrong: Route
    #: Whether the worker was told to keep the robot away from a landmark.
    needs_avoidance: bool = False


@dataclass(frozen=True)
class City:
    """A city's trajectories. A test city is never trained on."""

    name: str
    trajectories: tuple[Trajectory, ...]
    is_test: bool = False


class Landmark(BaseModel, frozen=True):
    name: str = Field(max_length=300)
    lat: _Latitude
    lon: _Longitude


class Pair(BaseModel, frozen=True):
    """Two routes, what it `needs` to tell them apart, and the landmarks on which that turns."""

    id: str
    right: _Route
    wrong: _Route
    needs: Literal["via", "order", "avoid"] | None = None
    keys: tuple[int, ...] = ()
    commands: tuple[str, ...] = ()


class Batch(BaseModel, frozen=True):
    """One file: a graph of landmarks and pairs of routes on it, with any descriptions of them."""

    format_version: Literal[1]
    city: str
    landmarks: tuple[Landmark, ...] = Field(min_length=2, max_length=MOST_LANDMARKS)
    edges: tuple[tuple[int, int], ...]
    pairs: tuple[Pair, ...]

    @model_validator(mode="after")
    def _check_indexes(self) -> Self:
        routes = [route for pair in self.pairs for route in (pair.right, pair.wrong)]
        if not all(0 <= i < len(self.landmarks) for ends in (*self.edges, *routes) for i in ends):
            raise ValueError("an edge or a route names a landmark that is not listed")
        if not all(self.graph.lengths_m[hop] for route in routes for hop in pairwise(route)):
            raise ValueError("a route makes a hop that is not an edge")
        return self

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.landmarks, self.edges)


class _Picture(BaseModel):
    """One entry of the paper's map data."""

    fig_name: str
    path: _Route
    alt_path: _Route
    landmark_names: tuple[str, ...] = Field(max_length=MOST_LANDMARKS)
    landmark_centers: tuple[tuple[_Latitude, _Longitude], ...]

    @model_validator(mode="after")
    def _check_indexes(self) -> Self:
        count = len(self.landmark_names)
        if len(self.landmark_centers) != count or not all(0 <= i < count for i in self.path + self.alt_path):
            raise ValueError("its landmarks, their centres and its routes do not agree")
        return self


def graph_of(landmarks: Sequence[Landmark], edges: Sequence[Sequence[int]]) -> Graph:
    """Return the graph of some landmarks, on a plane that touches the Earth at the first."""
    plane = Projection(Position(landmarks[0].lat, landmarks[0].lon))
    points = np.array([plane.to_xy(Position(each.lat, each.lon)) for each in landmarks])
    return Graph([each.name for each in landmarks], points, edges)


def read_cities(folder: Path) -> list[City]:
    """Read every city in a folder. Batches on one map are one city."""
    found: dict[str, list[Trajectory]] = {}
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        batch = read_batch(path)
        found.setdefault(name_key(batch.city), []).extend(
            Trajectory(command, batch.graph, pair.right, pair.wrong, pair.needs == "avoid")
            for pair in batch.pairs
            for command in pair.commands
        )
    tests = set()
    for path in sorted(folder.glob("ltl-osm-tsv/*.tsv")):
        rows = _read_published(path, folder / "map-data" / f"{path.stem}.json")
        found.setdefault(name_key(path.stem), []).extend(rows)
        tests |= {name_key(path.stem)}.intersection(_PUBLISHED_TEST_CITIES)
    if not any(found.values()):
        raise BadInput(
            f"{folder} holds no described routes. Name a folder written by `waysay collect import`, "
            "or one that holds ltl-osm-tsv/ and map-data/."
        )
    return [City(name, tuple(rows), name in tests) for name, rows in found.items() if rows]


def pick(cities: Sequence[City], names: Sequence[str]) -> list[City]:
    """Return the cities with some names, however those are spaced and capitalised."""
    known = [city.name for city in cities]
    if unknown := [name for name in names if name_key(name) not in known]:
        raise BadInput(f"There is no city “{unknown[0]}”. The cities are {', '.join(known)}.")
    return [city for city in cities if city.name in map(name_key, names)]


def read_batch(path: Path) -> Batch:
    return _read_json(path, TypeAdapter(Batch))


def _read_json(path: Path, form: TypeAdapter[Stored]) -> Stored:
    try:
        return form.validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format_version",) and isinstance(fault["input"], int):
            raise BadInput(f"{path} has format {fault['input']}, which needs a newer Waysay.") from error
        where = ".".join(map(str, fault["loc"]))
        raise BadInput(f"{path}{', at ' + where if where else ''}: {fault['msg']}.") from error


def _read_published(table: Path, map_data: Path) -> list[Trajectory]:
    pictures = _read_json(map_data, TypeAdapter(dict[str, _Picture])).values()
    by_name = {picture.fig_name: picture for picture in pictures}
    hops = [
        [picture.landmark_centers[end] for end in hop]
        for picture in pictures
        for hop in (*pairwise(picture.path), *pairwise(picture.alt_path))
    ]
    longest = max((np.hypot(a[0] - b[0], a[1] - b[1]) for a, b in hops), default=0)
    graphs: dict[object, Graph] = {}
    trajectories = []
    for line, (_, command, _, _, name) in _published_rows(table):
        if not (picture := by_name.get(name)):
            raise BadInput(f"{table}, line {line}: {map_data} has no picture called {name}.")
        key = (picture.landmark_names, picture.landmark_centers)
        if key not in graphs:
            # The paper's graph is not stored. It joins landmarks by their distance in raw degrees.
            degrees = np.array(picture.landmark_centers)
            edges = np.argwhere(np.triu(distances(degrees, degrees) <= longest, 1)).tolist()
            landmarks = [Landmark(name=n[:300], lat=at[0], lon=at[1]) for n, at in zip(*key, strict=True)]
            graphs[key] = graph_of(landmarks, edges)
        trajectories.append(Trajectory(command, graphs[key], picture.path, picture.alt_path))
    return trajectories


def _published_rows(table: Path) -> list[tuple[int, list[str]]]:
    """Return each row's fields. Nothing is quoted, so a row runs on until it has them all."""
    header, *lines = read_text(table).lstrip("\n").split("\n")
    if header.lower().split() != _PUBLISHED_HEADER or "\t" not in header:
        raise BadInput(f"{table} does not begin with the paper's header. Use the file as it was published.")
    rows, pending = [], ""
    for number, line in enumerate(lines, 2):
        if not (pending or line.strip()):
            continue
        pending += f" {line}"
        fields = [" ".join(field.split()) for field in pending.rstrip().split("\t")]
        if len(fields) >= _PUBLISHED_FIELDS:
            if fields[0] != "map_name":
                rows.append((number, [fields[0], " ".join(fields[1:-3]), *fields[-3:]]))
            pending = ""
    if pending:
        raise BadInput(f"{table} ends in a row that lacks its {_PUBLISHED_FIELDS} tab-separated fields.")
    return rows
