import os
import subprocess
import sys

import numpy as np
import pytest

from tests.landmarks.scenes import village
from waysay.errors import BadInput
from waysay.landmarks import load_map


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def path(tmp_path, cache):
    return village().save(tmp_path / "a.osm")


def contents(city):
    return [(each.id, each.tags, each.geometry.wkb) for each in [*city.places, *city.features]], len(
        city.ways
    )


def test_a_copy_of_a_map_shares_what_was_derived_from_it(path, tmp_path):
    load_map(path).cached("mine", lambda: {"a": np.arange(3)})
    copy = village().save(tmp_path / "copy.osm")
    assert load_map(copy).cached("mine", lambda: pytest.fail("built twice"))["a"].tolist() == [0, 1, 2]


def test_an_edit_is_seen_even_with_the_same_size_and_time(path):
    load_map(path)
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"St Anne", b"St Jude"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_map(path).places.get("way/1").name == "St Jude"


def test_any_damage_to_the_cache_is_mended(path, cache):
    expected, random = contents(load_map(path)), np.random.default_rng(2)
    files = sorted(cache.rglob("*.npz"))
    assert len(files) == 4
    for trial in range(120):
        file = files[trial % 4]
        damaged = bytearray(file.read_bytes())
        at = random.integers(len(damaged))
        damaged[at] ^= 0xFF
        file.write_bytes([damaged, damaged[:at], files[trial % 4 - 1].read_bytes()][trial % 3])
        assert contents(load_map(path)) == expected


def test_a_cache_that_cannot_be_written_costs_only_time(path, cache):
    cache.write_text("a file where the folder should be")
    assert len(load_map(path).places) == 6


def test_a_map_that_changes_under_a_lost_cache_is_not_mixed_with_the_old(path, cache):
    load_map(path)
    city = load_map(path)
    next(cache.rglob("map-places.npz")).unlink()
    path.write_bytes(path.read_bytes().replace(b"St Anne", b"St Jude"))
    with pytest.raises(BadInput, match="changed"):
        _ = city.places


def test_a_cached_map_loads_without_the_heavy_libraries(path):
    load_map(path)
    code = f"import sys, waysay.landmarks as l; list(l.load_map({str(path)!r}).places); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "shapely" in loaded and not {"osmium", "scipy", "pyproj", "pandas", "rasterio"} & set(loaded)
