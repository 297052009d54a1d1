"""Reading map files. Only `prepare` is heavy, and it runs only when the cache has nothing."""

import stat
from pathlib import Path

from waysay.errors import BadInput

# A file from `waysay map get` names this generator, which promises that its box is filled and that it
# holds the aerodromes this far beyond it.
DOWNLOAD_GENERATOR = "waysay map get 1"
DOWNLOAD_AERODROMES_M = 10_000.0

MOST_NODES = 3_000_000
MOST_TEXT_BYTES = 400_000_000
# Each holds about MOST_NODES, so that a whole country is refused before any of it is read.
_MOST_PACKED_BYTES = {".pbf": 40_000_000, ".bz2": 60_000_000, ".gz": 80_000_000}


def check_file(path: Path) -> None:
    """Refuse what is not a file, is empty, or is too large to plan on."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadInput(f"The map {path} is not a file.")
    if status.st_size == 0:
        raise BadInput(f"The map {path} is empty.")
    limit = _MOST_PACKED_BYTES.get(path.suffix.lower(), MOST_TEXT_BYTES)
    if status.st_size > limit:
        raise too_large(f"{limit // 1_000_000} MB")


def too_large(limit: str) -> BadInput:
    """Return the refusal of a map that is past a limit."""
    return BadInput(
        f"The map is over the limit of {limit}. Crop it to your site with "
        "`osmium extract --bbox WEST,SOUTH,EAST,NORTH --set-bounds IN -o site.osm.pbf`, "
        "or download the site with `waysay map get LAT,LON --radius 1000`."
    )
