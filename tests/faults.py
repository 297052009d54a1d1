"""Faults for tests to cause."""

import os
from contextlib import contextmanager
from itertools import count

import pytest

from waysay.errors import BadInput


@contextmanager
def full_disk(after_bytes=100):
    """Have the system fail every write past so many bytes of a file, from Python or from a C library."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (after_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def ctrl_c(*, at_file=1):
    """Interrupt a write when its draft is on the disk, and has still to take the old file's place."""
    written = count(1)

    def fsync(_):
        if next(written) == at_file:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        yield


def assert_harmless(write, folder, *, after_bytes=100, files=1):
    """Assert that a full disk gives one line, and that neither it nor Ctrl-C changes anything in a folder."""

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(BadInput, match=r"\ACannot write .*File too large.*\Z"), full_disk(after_bytes):
        write()
    assert contents() == before
    with pytest.raises(KeyboardInterrupt), ctrl_c(at_file=files):
        write()
    assert contents() == before
