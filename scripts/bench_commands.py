"""Time every command and API call on the sample map, on a large one, and on nine of those side by side.

Each is also given as a ratio to `import osmnx`, which any script built on that peer pays before it starts.
It needs the extras `speech` and `train`, and espeak-ng.

    python scripts/bench_commands.py ../shared/data/maps/vancouver.osm.pbf
"""

import argparse
import csv
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import osmium

import waysay

KINDS = ("cafe", "pharmacy", "bank", "library", "hotel", "bakery", "pub", "museum", "cinema", "supermarket")
SEARCH = "find a red car near a library"
_MOST_RUNS, _ENOUGH_S = 5, 5.0

#: Is given a command that no earlier run had, so that nothing is answered from memory.
Job = Callable[[str], object]


def commands(count: int) -> list[tuple[str, str]]:
    """Return commands with their formulas."""
    picks = (random.Random(seed).sample(KINDS, 3) for seed in range(count))
    return [(f"go to a {a}, then a {b}, avoiding any {c}", f"F({a} & F {b}) & G !{c}") for a, b, c in picks]


def cli(arguments: str, *, lines: int = 0, **variables: str) -> Job:
    """Return a job that runs `waysay`, with the command for {} and a new folder for {new}."""

    def run(command: str) -> None:
        new = Path(tempfile.mkdtemp(dir="."))
        words = [word.format(command, new=new) for word in shlex.split(arguments)]
        done = subprocess.run(
            [sys.executable, "-m", "waysay", *words],
            input="\n".join(text for text, _ in commands(lines)),
            capture_output=True,
            text=True,
            env=os.environ | {name: value.format(new=new) for name, value in variables.items()},
        )
        if done.returncode > (1 if lines else 0):
            raise RuntimeError(f"waysay {shlex.join(words)} failed: {done.stderr}")

    return run


def start_console(options: str) -> None:
    line = [sys.executable, "-m", "waysay", "console", "--sim", "--no-speech", *shlex.split(options)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as console:
        if not console.stdout.readline():
            raise SystemExit("waysay console printed no address")
        console.kill()


def write_table(path: str, rows: list[tuple[str, ...]]) -> None:
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def write_results(count: int) -> None:
    """Answer the crowd tasks in tasks/ by naming each route's landmarks."""
    batch = json.loads(Path("tasks/tasks.json").read_text())
    rows = [("AssignmentId", "AssignmentStatus", "Input.task_id", "Answer.description")]
    for number in range(count):
        pair = batch["pairs"][number % len(batch["pairs"])]
        names = " then ".join(batch["landmarks"][stop]["name"] for stop in pair["right"][1:])
        rows.append((str(number), "Approved", pair["id"], f"Go to {names}"))
    write_table(f"results-{count}.csv", rows)


def without_a_map() -> dict[str, list[Job]]:
    """Each job at a usual size, and at ten times that."""
    cli("collect tasks --count 100")("")
    for count in (100, 1000):
        write_table(f"{count}.csv", [("command", "ltl"), *commands(count)])
        write_results(count)

    def sized(arguments: str) -> list[Job]:
        return [cli(arguments.replace("N", str(count))) for count in (100, 1000)]

    twelve = "go to the " + ", then the ".join([*KINDS, "zoo", "pier"])
    return {
        "`--help`": [cli("--help")],
        "`setup`, with nothing to fetch": [cli("setup")],
        "`translate`": [cli("translate {}")],
        "`translate`, 100 commands": [cli("translate", lines=count) for count in (100, 1000)],
        "`waysay.translate`, 3 places; 12": [waysay.translate, lambda _: waysay.translate(twelve)],
        "`eval`, 100 rows": sized("eval N.csv"),
        "`train`, 10 steps": [cli(f"train 100.csv --steps {steps} -o {{new}}") for steps in (10, 100)],
        "`collect tasks`, 100": sized("collect tasks --count N -o {new}"),
        "`collect import`, 100 answers": sized("collect import results-N.csv -o routes-N"),
        "`train --trajectories`, 100 answers, 10 steps": sized(
            "train --trajectories routes-N --steps 10 -o {new}"
        ),
        "`eval --trajectories`, 100 answers": sized("eval --trajectories routes-N"),
    }


def on_a_map(path: Path | None) -> dict[str, Job]:
    option = f" --map {shlex.quote(str(path))}" if path else ""
    session = waysay.Session(waysay.load_map(path))
    city, plan = session.city, session.plan("go to a bank, then a hotel, avoiding the parks")
    exports = " ".join(f"-o route.{suffix}" for suffix in ("plan", "waypoints", "geojson", "gpx", "kml"))
    pad = str(session.locate(None)).replace(" ", "")
    arguments = {
        "`ground`": "ground {}",
        "`plan`": "plan {}",
        "`plan`, five files": f"plan {{}} --flat-ground {exports}",
        "`plan`, a picture": "plan {} -o route.png",
        "`plan`, ground robot": f"plan {{}} --vehicle ground --start {pad}",
        "`plan --audio`": "plan --audio command.wav",
        "`map info`": "map info",
        "`map find`": "map find pharmacy",
        "`fly --sim --upload-only`": "fly {} --sim --yes --upload-only",
        "`fly --sim`, the whole flight": "fly {} --sim --yes",
        "`find --sim`, 300 s of searching": f"find '{SEARCH}' --sim --time-limit 300",
        "`collect tasks`, 10": "collect tasks --count 10 -o {new}",
    }
    return {
        "`plan`, the first time on a map": cli("plan {}" + option, WAYSAY_CACHE_DIR="{new}"),
        **{name: cli(line + option) for name, line in arguments.items()},
        "`plan`, 100 commands": cli("plan --json" + option, lines=100),
        "`map teach`": cli(f"map teach pad {pad}" + option, WAYSAY_DATA_DIR="{new}"),
        "`console`, until it serves": lambda _: start_console(option),
        "`waysay.load_map`": lambda _: waysay.load_map(path),
        "`waysay.ground`": partial(waysay.ground, city=city),
        "`waysay.plan`": partial(waysay.plan, city=city),
        "`waysay.find`, 300 s of searching": lambda _: waysay.find(SEARCH, city, time_limit_s=300),
        "`Session.ground`": session.ground,
        "`Session.plan`": session.plan,
        "`Plan.save`": lambda _: plan.save("route.plan", flat_ground=True),
        "`Plan.to_geodataframe`": lambda _: plan.to_geodataframe(),
        "`Map.landmarks`": lambda _: waysay.load_map(path).landmarks,
    }


def tile(path: Path, tiled: Path) -> None:
    """Write a map three times across and three times up."""
    city = waysay.load_map(path)
    west, south, east, north = city.projection.to_degrees(city.area).bounds
    # The middle tile is the map itself, so that the same commands start from the same place.
    steps = [(x, y) for x in range(-1, 2) for y in range(-1, 2)]
    shifts = np.array(steps) * [east - west, north - south]
    header = osmium.io.Header()
    low, high = shifts.min(axis=0) + [west, south], shifts.max(axis=0) + [east, north]
    header.add_box(osmium.osm.Box(*low, *high))
    with osmium.SimpleWriter(tiled, header=header) as writer:
        for kind in (osmium.osm.NODE, osmium.osm.WAY, osmium.osm.RELATION):
            for number, (dx, dy) in enumerate(shifts.tolist()):
                offset = number * 10**11
                for each in osmium.FileProcessor(path, kind):
                    if each.is_node():
                        parts = {"location": (each.lon + dx, each.lat + dy)}
                    elif each.is_way():
                        parts = {"nodes": [node.ref + offset for node in each.nodes]}
                    else:
                        parts = {"members": [(one.type, one.ref + offset, one.role) for one in each.members]}
                    writer.add(each.replace(id=each.id + offset, **parts))


def median_s(job: Job, first: int) -> float:
    times_s: list[float] = []
    for command, _ in commands(first + _MOST_RUNS)[first:]:
        began = time.perf_counter()
        job(command)
        times_s.append(time.perf_counter() - began)
        # One slow run may be the first use of a cache.
        if len(times_s) > 2 and sum(times_s) > _ENOUGH_S or times_s[-1] > 4 * _ENOUGH_S:
            break
    return statistics.median(times_s)


def cell(job: Job, first: int, peer_s: float) -> str:
    try:
        spent_s = median_s(job, first)
    except RuntimeError as refusal:
        print(refusal, file=sys.stderr)
        return "refused"
    return f"{spent_s:.2g} s ({spent_s / peer_s:.2g})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("large", type=Path, help="a large map, as .osm.pbf")
    parser.add_argument("--only", default="", help="time only the rows whose names match this pattern")
    options = parser.parse_args()
    large = options.large.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WAYSAY_DATA_DIR=folder, WAYSAY_CACHE_DIR=folder)
        subprocess.run(["espeak-ng", "-w", "command.wav", "go to a bank, then a cafe"], check=True)
        tile(large, Path("tiled.osm.pbf"))
        columns = [on_a_map(path) for path in (None, large, Path("tiled.osm.pbf"))]
        rows = without_a_map() | {name: [column[name] for column in columns] for name in columns[0]}
        peer_s = median_s(lambda _: subprocess.run([sys.executable, "-c", "import osmnx"], check=True), 0)
        print(f"`import osmnx` takes {peer_s:.2f} s.\n")
        for number, (name, jobs) in enumerate(rows.items()):
            if re.search(options.only, name):
                cells = (cell(job, number * _MOST_RUNS, peer_s) for job in jobs)
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
