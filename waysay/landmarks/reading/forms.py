"""Choosing the reader for a file."""

import json
from pathlib import Path

from waysay.errors import BadInput
from waysay.landmarks.place import Place
from waysay.landmarks.reading.assemble import assemble
from waysay.landmarks.reading.pbf import read_pbf
from waysay.landmarks.reading.survey import Survey


def read_survey(path: Path) -> Survey:
    try:
        if path.suffix == ".json":
            return Survey(
                [
                    Place(f"landmark/{n}", n, {**t, "name": n})
                    for n, t in json.loads(path.read_bytes()).items()
                ]
            )
        return assemble(read_pbf(path))
    except (RuntimeError, ValueError) as error:
        raise BadInput(f"Cannot read the map {path}: {error}.") from error
