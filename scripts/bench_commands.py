"""Time every command and API call on a small map, a large one, and at ten times the usual size.

Each is also given as a ratio to `import osmnx`, which any script built on that peer pays before it starts.

    python scripts/bench_commands.py ../shared/data/maps/vancouver.osm.pbf
"""

import argparse
import csv
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import waysay

KINDS = ("cafe", "pharmacy", "bank", "library", "hotel", "bakery", "pub", "museum", "cinema", "supermarket")
ERRAND = "go to a pharmacy, then a cafe, avoiding the schools"
SEARCH = "find a red car near a library"


def commands(count: int) -> list[tuple[str, str]]:
    """Return commands with their formulas."""
    picks = (random.Random(seed).sample(KINDS, 3) for seed in range(count))
    return [(f"go to a {a}, then a {b}, avoiding any {c}", f"F({a} & F {b}) & G !{c}") for a, b, c in picks]


def run(folder: str, arguments: str, lines: int = 0) -> None:
    stdin = "\n".join(command for command, _ in commands(lines))
    line = [sys.executable, "-m", "waysay", *shlex.split(arguments)]
    done = subprocess.run(line, input=stdin, capture_output=True, text=True, cwd=folder)
    if done.returncode > (1 if lines else 0):
        raise SystemExit(f"waysay {arguments} failed: {done.stderr}")


def without_a_map(folder: str) -> dict[str, Callable[[], object]]:
    cli = partial(partial, run, folder)
    for count in (100, 1000):
        with Path(folder, f"{count}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("command", "ltl"), *commands(count)])
    twelve = "go to the " + ", then the ".join([*KINDS, "zoo", "pier"])
    return {
        "`--help`": cli("--help"),
        "`translate`": cli(f"translate '{ERRAND}'"),
        "`translate`, 1,000 commands": cli("translate", 1000),
        "`eval`, 100 rows": cli("eval 100.csv"),
        "`eval`, 1,000 rows": cli("eval 1000.csv"),
        "`train`, 10 steps": cli("train 100.csv --steps 10 -o model"),
        "`waysay.translate`": partial(waysay.translate, ERRAND),
        "`waysay.translate`, 12 places": partial(waysay.translate, twelve),
    }


def on_a_map(folder: str, path: Path | None) -> dict[str, Callable[[], object]]:
    def cli(arguments: str, lines: int = 0) -> Callable[[], None]:
        return partial(run, folder, arguments + (f" --map {shlex.quote(str(path))}" if path else ""), lines)

    session = waysay.Session(waysay.load_map(path))
    plan = session.plan("go to a bank, then a hotel, avoiding the parks")
    exports = " ".join(f"-o route.{suffix}" for suffix in ("plan", "waypoints", "geojson", "gpx", "kml"))
    return {
        "`ground`": cli(f"ground '{ERRAND}'"),
        "`plan`": cli(f"plan '{ERRAND}'"),
        "`plan`, five files": cli(f"plan '{ERRAND}' --flat-ground {exports}"),
        "`plan`, a picture": cli(f"plan '{ERRAND}' -o route.png"),
        "`plan`, ground robot": cli(f"plan '{ERRAND}' --vehicle ground"),
        "`plan`, 100 commands": cli("plan --json", 100),
        "`map info`": cli("map info"),
        "`map find`": cli("map find pharmacy"),
        "`map teach`": cli(f"map teach pad{bool(path)} {session.locate(None)}".replace(", ", ",")),
        "`map forget`": cli(f"map forget pad{bool(path)}"),
        "`fly --sim --upload-only`": cli(f"fly '{ERRAND}' --sim --yes --upload-only"),
        "`find --sim`": cli(f"find '{SEARCH}' --sim --time-limit 300"),
        "`collect tasks`, 10": cli(
            f"collect tasks --count 10 --image-url https://example.org -o t{bool(path)}"
        ),
        "`Session.ground`": partial(session.ground, ERRAND),
        "`Session.plan`": partial(session.plan, "go to a pub, then a library, avoiding the schools"),
        "`waysay.plan`": partial(
            waysay.plan, "go to a museum, then a bank, avoiding the schools", session.city
        ),
        "`Plan.save`": partial(plan.save, Path(folder, "route.plan"), flat_ground=True),
        "`Plan.to_geodataframe`": plan.to_geodataframe,
        "`Map.landmarks`": lambda: session.city.landmarks,
    }


def seconds(job: Callable[[], object], clock: Callable[[], float]) -> float:
    began = clock()
    job()
    return clock() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("large", type=Path, help="a large map")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    timed = partial(seconds, clock=(lambda: sum(os.times()[:4])) if options.cpu else time.perf_counter)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WAYSAY_DATA_DIR"] = folder
        small, large = on_a_map(folder, None), on_a_map(folder, options.large.resolve())
        peer_s = timed(partial(subprocess.run, [sys.executable, "-c", "import osmnx"], check=True))
        print(f"`import osmnx` takes {peer_s:.2f} s.\n")

        def cell(job: Callable[[], object]) -> str:
            spent_s = timed(job)
            return f"{spent_s:.2f} s ({spent_s / peer_s:.2f})"

        for name, job in without_a_map(folder).items():
            print(f"| {name} | {cell(job)} |", flush=True)
        for name in small:
            print(f"| {name} | {cell(small[name])} | {cell(large[name])} |", flush=True)


if __name__ == "__main__":
    main()
