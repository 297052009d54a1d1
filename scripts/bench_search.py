"""Measure the search on real maps, with the simulated detector. Run from the repository's root:

    python -m scripts.bench_search rivals MAPS_FOLDER     with a true hint, beside other searchers
    python -m scripts.bench_search hints MAPS_FOLDER      true, either/or, no and false hints
    python -m scripts.bench_search objects MAPS_FOLDER    one to five objects

MAPS_FOLDER has an index.tsv with the columns `file` and `start`. Decision times are the process's CPU time.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from scripts.bench_planner import maps_in
from scripts.searching import figures, rivals
from scripts.searching.episodes import DRONE, Episode, Outcome, episodes

#: The search's constants were chosen on the first maps, and its figures are measured on the second.
MAPS = {
    "development": ("leeds", "tokyo", "lima", "moscow", "austin"),
    "test": (
        *("providence_brown", "nyc_lower_east_side", "baltimore", "waterloo_on", "london_moorgate"),
        *("berkeley_uk", "singapore", "monaco", "rome", "hanoi"),
    ),
}
_FIRST_SEED = {"development": 10_000, "test": 0}


def beside_rivals(all_episodes: Iterable[Episode]) -> None:
    outcomes, sweeps_s = defaultdict(list), []
    for episode in all_episodes:
        search, run, area = episode.search, episode.run, episode.hinted_area
        for name, outcome in {
            "Waysay": run(search()),
            "lawnmower": run(rivals.lawnmower(search(), area)),
            "greedy": run(rivals.greedy(search())),
            "random": run(rivals.at_random(search(), area, episode.seed)),
            "knows the answer": run(search("answer")),
            "fixed observation model": run(search(), rivals.at_face_value),
        }.items():
            outcomes[name].append(outcome)
        sweeps_s.append(rivals.one_sweep_s(search(), area))
    show(outcomes)
    ours_s = [outcome.time_s for outcome in outcomes["Waysay"]]
    print(
        f"One whole sweep: {figures.mean(sweeps_s)} s. Waysay over that: {figures.ratio(ours_s, sweeps_s)}."
    )


def by_hint(all_episodes: Iterable[Episode]) -> None:
    outcomes = defaultdict(list)
    for episode in all_episodes:
        for hint in ("true", "either", "none", "false"):
            outcomes[hint].append(episode.run(episode.search(hint)))
    show(outcomes)


def by_number(all_episodes: Iterable[Episode]) -> None:
    outcomes = defaultdict(list)
    for episode in all_episodes:
        outcomes[len(episode.hidings)].append(episode.run(episode.search()))
    print("| Objects | Found | Time to find all, s | Decision: median, 95th percentile, worst, ms |")
    for number, group in sorted(outcomes.items()):
        found = figures.share(round(sum(one.found for one in group) * number), len(group) * number)
        print(f"| {number} | {found} | {figures.mean([one.time_s for one in group])} | {_decisions(group)} |")


def show(outcomes: Mapping[str, Sequence[Outcome]]) -> None:
    print("| | Found | Wrong | Mean, s | Median | Mean when found | First row's over it | Decision, ms |")
    first_s = [one.time_s for one in next(iter(outcomes.values()))]
    for name, group in outcomes.items():
        times_s = [one.time_s for one in group]
        cells = [
            figures.share(sum(one.found == 1 for one in group), len(group)),
            sum(one.wrong for one in group),
            figures.mean(times_s),
            f"{np.median(times_s):.0f}",
            f"{np.mean([one.time_s for one in group if one.found == 1]):.0f}",
            figures.ratio(first_s, times_s),
            _decisions(group),
        ]
        print("|", " | ".join(map(str, [name, *cells])), "|")


def _decisions(group: Sequence[Outcome]) -> str:
    times_ms = np.concatenate([one.decisions_ms for one in group])
    return ", ".join(f"{ms:.0f}" for ms in np.percentile(times_ms, [50, 95, 100]))


def _counted(all_episodes: Iterable[Episode]) -> Iterator[Episode]:
    for episode in all_episodes:
        print(f"Seed {episode.seed}, on {episode.city.path.name}", file=sys.stderr)
        yield episode


def main() -> None:
    benchmarks = {"rivals": beside_rivals, "hints": by_hint, "objects": by_number}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--split", choices=MAPS, default="test")
    options = parser.parse_args()
    maps = [pair for pair in maps_in(options.folder) if pair[0].name.split(".")[0] in MAPS[options.split]]
    seeds = range(_FIRST_SEED[options.split], _FIRST_SEED[options.split] + options.count)
    objects = (lambda seed: 1 + seed % 5) if options.benchmark == "objects" else (lambda seed: 1)
    benchmarks[options.benchmark](_counted(episodes(maps, seeds, DRONE, objects)))


if __name__ == "__main__":
    main()
