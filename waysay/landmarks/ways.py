"""Roads and paths with the nodes that join them: the raw material of a ground robot's graph."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass(frozen=True, eq=False)
class Way:
    """An unbroken run of a way that has a `highway` tag. Ways are joined only where they share a node id.

    A way that lost nodes at the edge of the extract gives one Way for each run, all with the same id.
    """

    id: str
    tags: Mapping[str, str]
    node_ids: np.ndarray
    xy: np.ndarray


def pack_ways(ways: Sequence[Way], barriers: Mapping[int, Mapping[str, str]]) -> dict[str, np.ndarray]:
    """Flatten ways and barrier nodes for the cache."""
    return {
        "ways": _to_bytes([[way.id, way.tags] for way in ways]),
        "starts": np.cumsum([0, *(len(way.node_ids) for way in ways)]),
        "node_ids": np.concatenate([np.empty(0, np.int64), *(way.node_ids for way in ways)]),
        "xy": np.concatenate([np.empty((0, 2)), *(way.xy for way in ways)]),
        "barriers": _to_bytes(list(barriers.items())),
    }


def unpack_ways(arrays: Mapping[str, np.ndarray]) -> tuple[Way, ...]:
    """Rebuild the ways that `pack_ways` flattened."""
    records, spans = json.loads(arrays["ways"].tobytes()), pairwise(arrays["starts"].tolist())
    return tuple(
        Way(id_, tags, arrays["node_ids"][start:end], arrays["xy"][start:end])
        for (id_, tags), (start, end) in zip(records, spans, strict=True)
    )


def unpack_barriers(arrays: Mapping[str, np.ndarray]) -> dict[int, dict[str, str]]:
    """Rebuild the barrier nodes that `pack_ways` flattened."""
    return dict(json.loads(arrays["barriers"].tobytes()))


def _to_bytes(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)
