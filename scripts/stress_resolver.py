"""Ask real maps for their own places in mechanical variations, and for the places of other cities.

python scripts/stress_resolver.py ../shared/data/maps/{baltimore,monaco,rome}.osm.pbf --misses
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from waysay.errors import NotFound, Refusal
from waysay.landmarks import Place, load_map
from waysay.landmarks.resolver import Resolver
from waysay.landmarks.resolver.words import fold

_KIND_KEYS = ("amenity", "shop", "tourism", "leisure", "office", "historic")


def variations(place: Place, rng: random.Random) -> Iterator[tuple[str, str]]:
    name, tags = place.name, place.tags
    yield "name", name
    yield "lower case, no punctuation", " ".join(fold(name))
    if kind := next((tags[key] for key in _KIND_KEYS if tags.get(key, "yes") != "yes"), None):
        yield "name and kind", f"{name} {kind.replace('_', ' ')}"
    if "building" in tags:
        yield "name and building", f"{name} building"
    if "addr:street" in tags:
        yield "name on street", f"{name} on {tags['addr:street']}"
    if "operator" in tags:
        yield "operator and name", f"{tags['operator']} operated {name}"
    word = max(name.split(), key=len)
    if len(word) > 5 and word.isalpha() and word.isascii():
        at = rng.randrange(1, len(word) - 1)
        slip = rng.choice(["", word[at] * 2, rng.choice("aeiourstn")])
        yield "one typo", name.replace(word, word[:at] + slip + word[at + 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--places", type=int, default=150, help="how many to draw from each map")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list each miss")
    options = parser.parse_args()

    rng = random.Random(options.seed)
    cities = [load_map(path) for path in options.maps]
    named = [[place for place in city.places if place.name] for city in cities]
    passed, asked = Counter[str](), Counter[str]()
    for city, own in zip(cities, named, strict=True):
        resolver = Resolver(city)
        counts = Counter(fold(place.name) for place in own)
        unique = [place for place in own if counts[fold(place.name)] == 1]
        trials: list[tuple[str, str, Place | None]] = [
            (test, phrase, place)
            for place in rng.sample(unique, min(options.places, len(unique)))
            for test, phrase in variations(place, rng)
        ]
        foreign = [p.name for other in named if other is not own for p in other if fold(p.name) not in counts]
        trials += [("another city's name", name, None) for name in rng.sample(foreign, options.places)]
        for test, phrase, place in trials:
            try:
                resolution = resolver.resolve(phrase)
                ok, answer = [match.place for match in resolution.matches] == [place], resolution.description
            except Refusal as refusal:
                ok, answer = place is None and isinstance(refusal, NotFound), str(refusal)
            asked[test] += 1
            passed[test] += ok
            if options.misses and not ok:
                print(f"{city.path.name[:6]} [{test}] {phrase} -> {answer}")
    for test, count in asked.items():
        print(f"{test:28} {passed[test]:4}/{count:<4} {passed[test] / count:.1%}")


if __name__ == "__main__":
    main()
