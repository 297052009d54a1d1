"""Arrays derived from a map, kept on disk under a digest of the map's content."""

import functools
import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np

from waysay._files import replacing
from waysay.errors import BadInput
from waysay.landmarks.folders import cache_folder

Arrays = dict[str, np.ndarray]

VERSION = 1
MAPS_KEPT = 64


class Cache:
    """One map's folder of .npz files. A file that is missing or damaged reads as None."""

    def __init__(self, content_digest: str):
        self.key = hashlib.sha256(f"{content_digest} {_reader_digest()}".encode()).hexdigest()[:32]
        self.folder = cache_folder() / f"maps-v{VERSION}" / self.key
        with suppress(OSError):
            os.utime(self.folder)

    def read(self, name: str) -> Arrays | None:
        """Return what was stored under a name."""
        try:
            with self._path(name).open("rb") as stream, np.load(stream, allow_pickle=False) as file:
                arrays = {key: file[key] for key in file.files}
            # The zip's checksums cover each array; this label covers the list of them, and whose they are.
            return arrays if arrays.pop("_label").item() == self._label(name, arrays) else None
        except Exception:  # damage surfaces as almost any error from zipfile or numpy
            return None

    def write(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Store arrays under a name. A full or read-only disk costs only speed."""
        if any(np.asarray(array).dtype.hasobject for array in arrays.values()):
            raise TypeError(f"{name} holds Python objects, which only pickle could store")
        contents: dict = {**arrays, "_label": np.array(self._label(name, arrays))}
        with suppress(OSError, BadInput):
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
                self._drop_least_recently_used()
            with replacing(self._path(name), durable=False) as draft:
                np.savez(draft, **contents)

    def _path(self, name: str) -> Path:
        return self.folder / f"{quote(name, safe='')}.npz"

    def _label(self, name: str, arrays: Mapping[str, np.ndarray]) -> str:
        return " ".join([self.key, name, *sorted(arrays)])

    def _drop_least_recently_used(self) -> None:
        folders = sorted(self.folder.parent.iterdir(), key=lambda folder: folder.stat().st_mtime)
        for folder in folders[:-MAPS_KEPT]:
            shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _reader_digest() -> str:
    """Digest the code that prepares a map, so that no upgrade can be served an older reading."""
    package = Path(__file__).parent
    sources = [package / "place.py", package / "position.py", package / "ways.py"]
    sources += sorted((package / "reading").glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
