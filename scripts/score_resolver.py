"""Score the resolver on a CSV of map,phrase,place, with each phrase both visited and avoided.

`place` is a name, a `key=value` for a whole kind, or empty for a place that is not on the map.

    python scripts/score_resolver.py data/place-phrases.csv --maps ../shared/data --misses
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from waysay.errors import NotFound, Refusal
from waysay.landmarks import Place, load_map
from waysay.landmarks.resolver import Resolver


def is_meant(place: Place, label: str) -> bool:
    key, _, value = label.partition("=")
    return place.name == label or (bool(value) and place.tags.get(key) == value)


def judge(resolver: Resolver, phrase: str, label: str) -> tuple[dict[str, bool], str, float]:
    """Return the checks that a phrase passes or fails, the answer given, and the CPU seconds taken."""
    began = time.process_time()
    try:
        resolution = resolver.resolve(phrase)
    except Refusal as refusal:
        places, answer, absent = [], str(refusal), isinstance(refusal, NotFound)
    else:
        places, absent = [match.place for match in resolution.matches], False
        answer = f"{resolution.description} {[place.name for place in places[:4]]}"
    seconds = time.process_time() - began
    if not label:
        return {"absent, not found": absent}, answer, seconds
    meant = [is_meant(place, label) for place in places]
    try:
        shunned = [is_meant(match.place, label) for match in resolver.resolve(phrase, avoided=True).matches]
    except Refusal:
        shunned = []
    checks = {
        "top place right": is_meant(resolver.rank(phrase, 1)[0].place, label),
        "resolved to just that": bool(meant) and all(meant),
        "not resolved wrongly": not meant or any(meant),
        "avoided, or refused": not shunned or any(shunned),
        "avoided, and just that": bool(shunned) and all(shunned),
    }
    return checks, answer, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("phrases", type=Path)
    parser.add_argument("--maps", type=Path, required=True, help="a folder under which the maps lie")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    options = parser.parse_args()

    by_map = defaultdict(list)
    with options.phrases.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            by_map[row["map"]].append((row["phrase"], row["place"]))
    passed, asked, times_s = Counter[str](), Counter[str](), []
    for name, rows in by_map.items():
        city = load_map(None if name == "sample" else next(options.maps.rglob(name)))
        resolver = Resolver(city)
        resolver.fit(["warm up"])
        for phrase, label in rows:
            checks, answer, seconds = judge(resolver, phrase, label)
            times_s.append(seconds)
            asked.update(checks.keys())
            passed.update(check for check, ok in checks.items() if ok)
            if options.misses and not all(checks.values()):
                marks = "".join("." if ok else "x" for ok in checks.values())
                print(f"{marks:5} {name}: {phrase} = {label or 'absent'} -> {answer}")
    for check, count in asked.items():
        print(f"{check:32} {passed[check]:4}/{count:<4} {passed[check] / count:.1%}")
    median_ms, slow_ms = 1000 * np.percentile(times_s, [50, 95])
    print(f"CPU time a phrase: median {median_ms:.1f} ms, 95th percentile {slow_ms:.1f} ms")


if __name__ == "__main__":
    main()
