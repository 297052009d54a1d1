"""Train the resolver's ranker on data/place-descriptions.csv, and write it into the package.

Each row describes a place among the named places nearest a centre. The ranker sees it there, on the whole
map, and with that place taken away; and it sees names from other cities, and two descriptions run together.

    python scripts/fit_ranker.py --maps ../shared/data/maps
    python scripts/fit_ranker.py --maps ../shared/data/maps --score    # on the development rows
"""

import argparse
import csv
import functools
import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch.nn.utils.rnn import pad_sequence

from waysay.errors import Refusal
from waysay.landmarks import Map, load_map
from waysay.landmarks.resolver import Resolver, ranker
from waysay.landmarks.resolver.grammar import without_article
from waysay.landmarks.resolver.ranker import Features
from waysay.landmarks.resolver.rules.finder import Finder
from waysay.landmarks.resolver.words import split
from waysay.trainer.generator.templates import templates

DESCRIPTIONS = Path(__file__).parents[1] / "data" / "place-descriptions.csv"
WIDTH, EPOCHS, BATCH = 48, 10, 64

_WORD_LISTS = ("<description>", "<look>", "<object>", "<objects>", "<kind>")

#: Figures for some candidates, and which of them is meant; -1 is none.
Sample = tuple[Features, int]


def neighbourhood(city: Map, centre: str, size: int, folder: Path) -> Map:
    """Return a map, with no coordinates, of the named places nearest one, streets aside."""
    places = [
        place
        for place in city.places
        if place.name
        and place.tags.get("highway") in (None, "bus_stop")
        and not {"boundary", "route", "waterway"} & set(place.tags)
    ]
    middle = city.places.get(centre).geometry.centroid
    nearest = sorted(places, key=lambda place: place.geometry.centroid.distance(middle))[:size]
    path = folder / f"{centre.replace('/', '-')}.json"
    path.write_text(json.dumps({place.name: dict(place.tags) for place in nearest}))
    return load_map(path)


def samples(finder: Finder, phrase: str, name: str, rng: random.Random, by_meaning: bool) -> Iterator[Sample]:
    """Yield a phrase with its place among the candidates, and without."""
    text = without_article(phrase.lower() if rng.random() < 0.5 else phrase)
    if finder.read(text).phrase.kind or not (found := Features.measure(text, finder, by_meaning=by_meaning)):
        return
    meant = np.array([bool(name) and finder.places[row].name == name for row in found.rows])
    if meant.any():
        yield found, int(meant.argmax())
    if not meant.all():
        yield replace(found, by_word=found.by_word[~meant], whole=found.whole[~meant]), -1


def look_alikes(resolver: Resolver, names: list[str], count: int) -> list[str]:
    """Return the names that are most like something on a map, without being on it."""
    likeness = {name: resolver.finder.shares(name).max() for name in names}
    return sorted((name for name in likeness if likeness[name] < 0.9), key=likeness.get)[-count:]


def read(split: str) -> dict[tuple[str, str, int], list[tuple[str, str]]]:
    """Return each neighbourhood's phrases, with the names of their places."""
    groups = defaultdict(list)
    with DESCRIPTIONS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == split:
                groups[row["map"], row["centre"], int(row["size"])].append((row["phrase"], row["place"]))
    return groups


def gather(maps: Path) -> list[Sample]:
    rng, groups, gathered = random.Random(0), read("train"), []
    whole = functools.cache(lambda name: Resolver(load_map(maps / name)))
    with tempfile.TemporaryDirectory() as scratch:
        for (map_name, centre, size), rows in track(groups.items(), "Measuring"):
            large = whole(map_name)
            small = Resolver(neighbourhood(large.city, centre, size, Path(scratch)))
            strangers = [name for key in groups if key[0] != map_name for _, name in groups[key] if name]
            cases = [(small, *row) for row in rows]
            cases += [(large, *row) for row in rows if row[1] and rng.random() < 0.35]
            cases += [(large, name, "") for name in look_alikes(large, rng.sample(strangers, 30), 15)]
            cases += [(small, name, "") for name in look_alikes(small, rng.sample(strangers, 150), 25)]
            cases += [(large, name, name) for name in sorted({name for _, name in rows if name})]
            for (first, one), (second, other) in (rng.sample(rows, 2) for _ in range(25)):
                joined = first + rng.choice((" ", " ", " and ", " or ", ", ")) + without_article(second)
                cases += [(small, joined, "")] * (one != other)
            for resolver, phrase, name in cases:
                for by_meaning in (True, False):
                    gathered += samples(resolver.finder, phrase, name, rng, by_meaning)
    return gathered


def ordinary_words() -> np.ndarray:
    """Return the words that descriptions write in lower case, and so are no one's name."""
    texts = [phrase for rows in read("train").values() for phrase, _ in rows]
    texts += [t.text for role in _WORD_LISTS for t in templates()[role]]
    return np.array(sorted({word for text in texts for word in split(text) if word.islower()}))


def loss(weights: dict[str, torch.Tensor], batch: list[Sample]) -> torch.Tensor:
    longest = max(found.by_word.shape[1] for found, _ in batch)
    padded = [np.pad(f.by_word, ((0, 0), (0, longest - f.by_word.shape[1]), (0, 0))) for f, _ in batch]
    by_word = torch.tensor(np.concatenate(padded))
    whole = torch.tensor(np.concatenate([found.whole for found, _ in batch]))
    merits = ranker.merits(weights, by_word, whole, by_word.any(-1, keepdim=True))
    rows = pad_sequence(merits.split([len(f.whole) for f, _ in batch]), batch_first=True, padding_value=-1e4)
    answers = torch.tensor([meant + 1 for _, meant in batch])
    return torch.nn.functional.cross_entropy(torch.nn.functional.pad(rows, (1, 0)), answers)


def fit(gathered: list[Sample]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    first = gathered[0][0]
    sizes = {"word1": first.by_word.shape[-1], "word2": WIDTH, "words": WIDTH, "whole": first.whole.shape[-1]}
    weights = {name: torch.randn(size + 1, WIDTH) / size**0.5 for name, size in sizes.items()}
    weights["words"] /= 4
    weights["merit"] = torch.zeros(WIDTH + 1, 1)
    optimizer = torch.optim.AdamW([w.requires_grad_() for w in weights.values()], weight_decay=0.05)
    ordered = sorted(gathered, key=lambda sample: sample[0].by_word.shape[1])
    batches = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=EPOCHS * len(batches))
    for epoch in track(range(EPOCHS), "Training"):
        random.Random(epoch).shuffle(batches)
        for batch in batches:
            loss(weights, batch).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def score(maps: Path) -> Counter[str]:
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for (map_name, centre, size), rows in read("dev").items():
            resolver = Resolver(neighbourhood(load_map(maps / map_name), centre, size, Path(scratch)))
            for phrase, name in rows:
                try:
                    found = [match.place.name for match in resolver.resolve(phrase).matches]
                except Refusal:
                    found = []
                outcome = "refused" if not found else "right" if found == [name] else "wrong"
                counts[f"{'present' if name else 'absent'}, {outcome}"] += 1
                counts["top place right"] += resolver.rank(phrase, 1)[0].place.name == name
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--maps", type=Path, required=True, help="the folder of map extracts")
    parser.add_argument("--score", action="store_true", help="score the resolver, and train nothing")
    options = parser.parse_args()
    if options.score:
        print(dict(score(options.maps)))
    else:
        np.savez_compressed(ranker.WEIGHTS, ordinary=ordinary_words(), **fit(gather(options.maps)))
