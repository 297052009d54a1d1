"""Measure the planner. Run from the repository's root, with Spot and networkx installed:

    python -m scripts.bench_planner safety MAPS_FOLDER      random missions, judged by Spot and dense sampling
    python -m scripts.bench_planner length                  small scenes, against brute force
    python -m scripts.bench_planner speed MAPS_FOLDER       times, and the ratio to the usual method

MAPS_FOLDER has an index.tsv with the columns `file` and `start`. Times are the process's CPU time.
"""

import argparse
import csv
import math
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scripts.planning import brute_force, usual_method
from scripts.planning.judge import verdicts
from scripts.planning.missions import Missions, random_formula
from scripts.planning.scenes import by_name, position, random_scene
from waysay.errors import Impossible, Refusal
from waysay.landmarks import Map, Position, load_map
from waysay.logic import all_of, eventually, parse, prop
from waysay.logic.rewriting import as_planned, is_patrol
from waysay.mission.session import Session
from waysay.planner import NO_ZONES, Route, Task, default_start, plan_route
from waysay.planner.explain import check_start
from waysay.planner.problem import Problem
from waysay.profile import VEHICLES, Profile, load_profile

_COMMANDS = (
    "go to {0}",
    "go to {0} and {1}",
    "go to {0}, then {1}, but keep away from {2}",
    "go to the nearest cafe, then {0}, and avoid the parks",
    "patrol {0} and {1}",
)


def maps_in(folder: Path) -> list[tuple[Path, Position]]:
    """Return the city maps, the largest file first."""
    with (folder / "index.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if "/" not in row["file"]]
    return sorted(
        ((folder / row["file"], Position.parse(row["start"])) for row in rows),
        key=lambda m: -m[0].stat().st_size,
    )


def usable_start(city: Map, start: Position, profile: Profile) -> Position:
    """Return the listed start, unless this vehicle may not set out from it."""
    task = Task(all_of([]), {})
    problem = Problem(task, task.formula, city, start, profile, NO_ZONES)
    with suppress(Impossible):
        check_start(problem)
        if problem.solve(problem.limits):
            return start
    return default_start(city, profile)


def attempt(task: Task, city: Map, start: Position, profile: Profile) -> Route | Impossible:
    try:
        return plan_route(task, city, start=start, profile=profile)
    except Impossible as refusal:
        return refusal


def timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def spread(times_s: list[float]) -> str:
    median, most = np.percentile(times_s, [50, 95]) * 1000
    return f"median {median:.0f} ms, p95 {most:.0f} ms, worst {max(times_s) * 1000:.0f} ms of {len(times_s)}"


def safety(folder: Path, count: int, seed: int) -> None:
    """Draw missions until `count` of them have routes, and judge each route."""
    maps, totals = maps_in(folder), Counter[str]()
    for path, listed in maps:
        city = load_map(path)
        for profile in (load_profile(vehicle=vehicle) for vehicle in VEHICLES):
            start, counts, times_s = usable_start(city, listed, profile), Counter[str](), []
            missions, share = Missions(city, start, 800), math.ceil(count / len(maps) / len(VEHICLES))
            for number in range(4 * share):
                name = f"{seed} {path.name} {profile.vehicle} {number}"
                task = missions.draw(random.Random(name), profile.flies)
                route, time_s = timed(attempt, task, city, start, profile)
                times_s.append(time_s)
                if isinstance(route, Impossible):
                    counts["refused"] += 1
                    wrong = [str(route)] * ("failed its check" in str(route))
                    counts["stopped by the planner's own check"] += bool(wrong)
                else:
                    wrong = list(verdicts(route, task, city, profile))
                    counts.update({"routes": 1, "broken": bool(wrong)})
                if wrong:
                    print(f"  {name}: {task.formula}: {wrong}")
                if counts["routes"] == share:
                    break
            print(f"{path.name} {profile.vehicle}: {dict(+counts)}; {spread(times_s)}", flush=True)
            totals.update(counts)
    print(dict(totals))


def against_brute_force(seeds: range) -> Iterator[tuple[str, float, float]]:
    """Yield missions on small scenes, with the planner's length and the shortest. Either may be infinite."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            rng = random.Random(seed)
            city = random_scene(rng).load(Path(folder) / "scene.osm")
            for profile in (load_profile(vehicle=vehicle) for vehicle in VEHICLES):
                formula = random_formula(rng)
                if is_patrol(formula) and len(set(formula.propositions) - {"e"}) == 1:
                    continue  # a circle is not meant to be short
                # "Come back" means to the very spot, which for brute force is the finish "home".
                finishes = ["hold"] * ("start" not in formula.propositions) + ["home"] * (
                    not is_patrol(formula)
                )
                task = Task(formula, by_name(city), 40 * profile.flies or None, finish=rng.choice(finishes))
                problem = Problem(task, as_planned(formula), city, position(0, 0), profile, NO_ZONES)
                if not math.isnan(shortest_m := brute_force.shortest_m(problem, 40)):
                    route = attempt(task, city, position(0, 0), profile)
                    length_m = route.length_m if isinstance(route, Route) else math.inf
                    yield f"{seed} {profile.vehicle} {formula} {task.finish}", length_m, shortest_m


def length(count: int, seed: int) -> None:
    excess, counts = [], Counter[str]()
    for name, length_m, shortest_m in against_brute_force(range(seed, seed + count // 2)):
        if math.isinf(shortest_m):
            counts["impossible for both" if math.isinf(length_m) else "planned only with tight margins"] += 1
        elif math.isinf(length_m):
            counts["wrongly impossible"] += 1
        elif shortest_m > 0.1:
            excess.append(length_m / shortest_m - 1)
        if length_m > 1.02 * shortest_m + 0.1:
            print(f"  {name}: {length_m:.1f} m against {shortest_m:.1f} m", flush=True)
    print(
        f"{len(excess)} routes: median {np.median(excess):+.2%}, worst {max(excess):+.2%}, "
        f"{sum(share > 0.02 for share in excess)} over 2%; {dict(counts)}"
    )


def speed(folder: Path, count: int, seed: int) -> None:
    for path, listed in maps_in(folder)[:2]:
        city = load_map(path)
        for profile in (load_profile(vehicle=vehicle) for vehicle in VEHICLES):
            start, rng = usable_start(city, listed, profile), random.Random(seed)
            missions, label = Missions(city, start), f"{path.name} {profile.vehicle}"
            tasks = [missions.draw(rng, profile.flies) for _ in range(count + 1)]
            runs = [timed(attempt, task, city, start, profile) for task in tasks][1:]
            print(f"{label}, routes: {spread([s for route, s in runs if isinstance(route, Route)])}")
            print(f"{label}, with refusals: {spread([time_s for _, time_s in runs])}")
            print(
                f"{label}, from text: {spread(_from_text(city, start, profile, missions, rng, count // 2))}"
            )
            ten = all_of(eventually(prop(str(i))) for i in range(10))
            singles = (Task(parse("F a"), {"a": (place,)}) for place in rng.sample(missions.named, 60))
            reachable = [
                t.places["a"] for t in singles if isinstance(attempt(t, city, start, profile), Route)
            ]
            tens = (zip(ten.propositions, rng.sample(reachable, 10), strict=True) for _ in range(count // 10))
            tasks = [Task(ten, dict(places)) for places in tens]
            tireless = replace(profile, endurance_s=1e5)
            runs = [timed(attempt, task, city, start, tireless) for task in tasks]
            print(
                f"{label}, ten visits: {spread([s for route, s in runs if isinstance(route, Route)])}",
                flush=True,
            )
            if not profile.flies:
                _race(city, start, profile, missions, rng)


def _from_text(
    city: Map, start: Position, profile: Profile, missions: Missions, rng: random.Random, count: int
) -> list[float]:
    """Time the whole pipeline on commands with a route. The first, which loads the models, is omitted."""
    session, times_s = Session(city, profile=profile), []
    for _ in range(10 * count):
        command = rng.choice(_COMMANDS).format(*(place.name for place in rng.sample(missions.named, 3)))
        with suppress(Refusal):
            times_s.append(timed(partial(session.plan, command, start=start))[1])
        if len(times_s) > count:
            break
    return times_s[1:]


def _named(rng: random.Random, missions: Missions, phrases: tuple[str, ...]) -> dict[str, tuple[Any, ...]]:
    return {
        phrase: (place,)
        for phrase, place in zip(phrases, rng.sample(missions.named, len(phrases)), strict=True)
    }


def _race(city: Map, start: Position, profile: Profile, missions: Missions, rng: random.Random) -> None:
    for formula in map(parse, ("F(a & F b) & G !c", "F a & F b & F c")):
        ours_s, theirs_s = [], []
        while len(ours_s) < 3:
            task = Task(formula, _named(rng, missions, formula.propositions))
            route, time_s = timed(attempt, task, city, start, profile)
            if isinstance(route, Route):
                ours_s.append(time_s)
                theirs_s.append(
                    timed(usual_method.shortest_m, Problem(task, formula, city, start, profile, NO_ZONES))[1]
                )
        ours, theirs = np.median(ours_s), np.median(theirs_s)
        print(f"  {formula}: {ours:.3f} s, the usual method {theirs:.2f} s, {theirs / ours:.0f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["safety", "length", "speed"])
    parser.add_argument("maps", type=Path, nargs="?", default=Path("../shared/data/maps"))
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.part == "safety":
        safety(options.maps, options.count or 2000, options.seed)
    elif options.part == "length":
        length(options.count or 400, options.seed)
    else:
        speed(options.maps, options.count or 100, options.seed)
