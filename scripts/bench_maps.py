"""Measure reading maps: against osmnx, and as maps grow.

    python scripts/bench_maps.py ../shared/data/maps [--peer-map baltimore] [--only peer|growth]

The folder holds .osm.pbf files. Each measurement is a fresh process with its own cache folder. Times are
CPU seconds, so that other work on the machine counts for little. Runs on Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(reader: str, path: str) -> None:
    """Read one file in this process, and print what that took beyond importing the reader."""
    if reader == "waysay":
        import waysay.landmarks.reading.prepare  # noqa: F401
        from waysay.landmarks import load_map

        steps = [load_map]
    else:
        import osmnx

        # Between them these give what load_map does: features with geometry, and a network of ways.
        steps = [
            osmnx.features_from_xml,
            lambda path: osmnx.graph_from_xml(path, simplify=False, retain_all=True),
        ]
    before_mb, marks, results = _resident_mb("VmRSS"), [time.process_time()], []
    for step in steps:
        results.append(step(path))
        marks.append(time.process_time())
    took = {
        "s": marks[-1] - marks[0],
        "first_step_s": marks[1] - marks[0],
        "mb": _resident_mb("VmHWM") - before_mb,
    }
    print(json.dumps(took))


def _resident_mb(field: str) -> float:
    (line,) = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def _environment(folder: str) -> dict[str, str]:
    return {**os.environ, "WAYSAY_CACHE_DIR": f"{folder}/cache", "WAYSAY_DATA_DIR": f"{folder}/data"}


def first_load(reader: str, path: Path) -> dict[str, float]:
    """Run `measure` with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--measure", reader, str(path)]
        return json.loads(subprocess.check_output(command, env=_environment(folder)))


def against_osmnx(pbf: Path) -> None:
    """osmnx reads only XML, so the map is converted, and Waysay reads both forms."""
    import osmium

    with tempfile.TemporaryDirectory() as folder:
        xml, source = Path(folder) / "map.osm", osmium.FileProcessor(pbf)
        with osmium.SimpleWriter(xml, header=source.header) as writer:
            for item in source:
                writer.add(item)
        peer = first_load("osmnx", xml)
        peer_s, features_s = peer["s"], peer["first_step_s"]
        print(f"First load of {pbf.name}")
        print(f"  osmnx, XML   {peer_s:6.2f} s {peer['mb']:5.0f} MB  ({features_s:.2f} s without the graph)")
        for form, path in (("XML", xml), ("PBF", pbf)):
            ours = first_load("waysay", path)
            ratios = f"{peer_s / ours['s']:.1f}x as fast ({features_s / ours['s']:.1f}x)"
            print(f"  Waysay, {form}  {ours['s']:6.2f} s {ours['mb']:5.0f} MB  {ratios}")


def growth(paths: list[Path]) -> None:
    """Print each map's cost, and the power of its size that fits them: 1 is linear."""
    import numpy as np
    import osmium

    rows = []
    print(f"{'First load':<30}{'objects':>9}{'s':>7}{'MB':>6}")
    for path in paths:
        objects, took = sum(1 for _ in osmium.FileProcessor(path)), first_load("waysay", path)
        rows.append((objects, took["s"], took["mb"]))
        print(f"  {path.name:<28}{objects:9,}{took['s']:7.2f}{took['mb']:6.0f}")
    objects, *costs = np.log(rows).T
    for name, cost in zip(("Time", "Memory"), costs, strict=True):
        print(f"  {name} grows as size to the power {np.polyfit(objects, cost, 1)[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-map", default="baltimore", help="the map for osmnx to read")
    parser.add_argument("--only", choices=("peer", "growth"))
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.osm.pbf"), key=lambda path: path.stat().st_size)
    if options.only in (None, "peer"):
        against_osmnx(options.folder / f"{options.peer_map}.osm.pbf")
    if options.only in (None, "growth"):
        growth(paths)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*sys.argv[2:])
    else:
        main()
