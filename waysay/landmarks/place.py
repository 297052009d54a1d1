"""Places, and a table of them that builds only the ones asked for."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

#: How the id of a place that the user taught begins.
TAUGHT = "taught/"


@dataclass(frozen=True, slots=True)
class Place:
    """A thing on the map. Two places are equal when their ids are.

    `name` is "" if it has none. `geometry` is valid, in the map's metres, and None only on a map
    that has no coordinates.
    """

    id: str
    name: str = field(compare=False)
    tags: Mapping[str, str] = field(compare=False, repr=False)
    geometry: BaseGeometry | None = field(default=None, compare=False, repr=False)

    @property
    def is_taught(self) -> bool:
        return self.id.startswith(TAUGHT)


class Places(Sequence[Place]):
    """Places in a fixed order, held as the flat arrays that the cache stores.

    Indexing costs microseconds, whatever the size of the map. Iterating unpacks the whole table, once.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]):
        self.arrays = dict(arrays)

    @classmethod
    def of(cls, places: Iterable[Place]) -> Self:
        """Pack places into a table."""
        places = list(places)
        geometries = np.array([place.geometry for place in places], dtype=object)
        encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        records = [encode([place.id, place.name, dict(place.tags)]).encode() + b"," for place in places]
        shapes = [wkb or b"" for wkb in shapely.to_wkb(geometries)]
        return cls._packed(records, shapes, shapely.bounds(geometries))

    def take(self, rows: Sequence[int]) -> Self:
        """Return a table of some rows, without unpacking them."""
        records, shapes = ([column[row] for row in rows] for column in map(self._column, ("record", "shape")))
        return self._packed(records, shapes, self.bounds[list(rows)])

    @classmethod
    def _packed(cls, records: list[bytes], shapes: list[bytes], bounds: np.ndarray) -> Self:
        arrays = {"bounds": bounds}
        arrays["records"], arrays["record_starts"] = _pack(records)
        arrays["shapes"], arrays["shape_starts"] = _pack(shapes)
        return cls(arrays)

    def __len__(self) -> int:
        return len(self.bounds)

    @overload
    def __getitem__(self, index: int) -> Place: ...
    @overload
    def __getitem__(self, index: slice) -> list[Place]: ...
    def __getitem__(self, index: int | slice) -> Place | list[Place]:
        row = range(len(self))[index]
        if isinstance(row, range):
            return [self[each] for each in row]
        id_, name, tags = json.loads(self._bytes("record", row)[:-1])
        return Place(id_, name, tags, shapely.from_wkb(self._bytes("shape", row) or None))

    def __iter__(self) -> Iterator[Place]:
        return iter(self._all)

    @property
    def bounds(self) -> np.ndarray:
        """One row of (min x, min y, max x, max y) for each place."""
        return self.arrays["bounds"]

    @cached_property
    def geometries(self) -> np.ndarray:
        """Every geometry, as an array for shapely's vectorised functions."""
        return self.geometries_at(np.arange(len(self)))

    def geometries_at(self, rows: np.ndarray) -> np.ndarray:
        """Return some rows' geometries, at a cost that does not grow with the map."""
        data, starts = self.arrays["shapes"].data, self.arrays["shape_starts"]
        spans = zip(starts[rows].tolist(), starts[rows + 1].tolist(), strict=True)
        return shapely.from_wkb(np.array([bytes(data[a:b]) or None for a, b in spans], dtype=object))

    def rows_in(self, bounds: Sequence[float]) -> np.ndarray:
        """Return the indexes of the places whose boxes meet (min x, min y, max x, max y)."""
        meets = (self.bounds[:, :2] <= bounds[2:]) & (self.bounds[:, 2:] >= bounds[:2])
        return np.flatnonzero(meets.all(axis=1))

    def get(self, place_id: str) -> Place | None:
        """Return the place with an id, if there is one."""
        # JSON escapes the quotes inside a string, so this can match only at the start of a record.
        offset = self.arrays["records"].tobytes().find(f"[{json.dumps(place_id)},".encode())
        return None if offset < 0 else self[int(np.searchsorted(self.arrays["record_starts"], offset))]

    @cached_property
    def _all(self) -> list[Place]:
        records: list[Any] = json.loads(b"[" + self.arrays["records"][:-1].tobytes() + b"]")
        return [
            Place(id_, name, tags, geometry)
            for (id_, name, tags), geometry in zip(records, self.geometries, strict=True)
        ]

    def _column(self, column: str) -> list[bytes]:
        data, starts = self.arrays[f"{column}s"].tobytes(), self.arrays[f"{column}_starts"].tolist()
        return [data[start:end] for start, end in pairwise(starts)]

    def _bytes(self, column: str, row: int) -> bytes:
        start, end = self.arrays[f"{column}_starts"][row : row + 2]
        return self.arrays[f"{column}s"][start:end].tobytes()


def _pack(items: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    return np.frombuffer(b"".join(items), dtype=np.uint8), np.cumsum([0, *map(len, items)])
