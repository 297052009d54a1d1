"""Phrases to fill the blanks with: ways to refer to places on real maps, and quantities."""

import random
import re
from collections.abc import Iterable, Mapping

from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.trainer.generator.templates import NUMBERS, choose, templates

_KIND_KEYS = ("amenity", "shop", "tourism", "leisure", "historic", "office", "railway", "power", "building")
#: How many places are whole phrases from the wording, and not put together from a map.
_DESCRIBED_SHARE = 0.45
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_LENGTH = "( metres| meters| m| m|m| feet| ft|ft| foot| metre| meter| yards)"
_QUANTITIES = {
    "height": ((10, 15, 20, 25, 30, 35, 40, 45, 50, 60, 75, 80, 90, 100, 120, 150, 200, 300), _LENGTH),
    "distance": ((5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 80, 100, 150, 200, 250, 300, 500), _LENGTH),
    "speed": (
        (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 20, 25, 30, 36),
        "( m/s| m/s|m/s| (metres|meters|feet) (per|a) second| km/h| kph| mph| knots| mps"
        "| (miles|kilometres|kilometers|km) (per|an) hour)",
    ),
    "duration": (
        (2, 3, 4, 5, 10, 15, 20, 30, 45, 60, 90, 120),
        "( seconds| seconds| minutes| minutes| s|s| sec| secs| min| mins| second| minute)",
    ),
}
_IN_WORDS = {
    "duration": "(a minute|one minute|a quarter of an hour|half an hour|"
    "half a minute|a couple of minutes|a minute and a half|1 minute)"
}


class Phrases:
    """Draws phrases. Each map lends its places as often as any other."""

    def __init__(self, cities: Iterable[Map]):
        named = [[{**p.tags, "name": p.name} for p in city.places if p.name] for city in cities]
        self._cities = [places for places in named if places]
        if not self._cities:
            raise BadInput("No place on those maps has a name to fill commands with. Give another --map.")
        streets = [tags["name"] for places in named for tags in places if "highway" in tags]
        self._streets = streets or ["Main St"]

    def draw(self, blank: str, rng: random.Random) -> tuple[str, str]:
        """Return the article, if any, and the phrase for a kind of blank."""
        if blank in _QUANTITIES:
            return "", _quantity(blank, rng)
        if blank == "place" and rng.random() < _DESCRIBED_SHARE:
            return _split(rng.choice(templates()["<description>"]).text)
        form = choose(f"<{'reference' if blank == 'place' else blank}>", rng)
        tags = self._place(rng)
        values = {
            "name": lambda: _name(tags, rng),
            "word": lambda: rng.choice(re.findall(r"\w{4,}", self._place(rng)["name"]) or ["Annex"]),
            "kind": lambda: _kind(tags, rng),
            "other": lambda: rng.choice((_name(self._place(rng), rng), "the " + choose("<kind>", rng))),
            "street": lambda: tags.get("addr:street") or rng.choice(self._streets),
            "number": lambda: tags.get("addr:housenumber") or str(rng.randint(1, 2000)),
            "detail": lambda: _detail(tags, rng),
            "distance": lambda: _quantity("distance", rng),
        }
        return _split(re.sub(r"\{(\w+)\}", lambda match: values[match[1]](), form))

    def _place(self, rng: random.Random) -> Mapping[str, str]:
        # Most speakers of English, on any map, use names in the Latin alphabet; streets would swamp the rest.
        while True:
            tags = rng.choice(rng.choice(self._cities))
            if rng.random() < (1 if tags["name"].isascii() else 0.25) * (0.3 if "highway" in tags else 1):
                return tags


def _split(words: str) -> tuple[str, str]:
    return re.findall(r"(?is)^((?:the|an?|any) )*(.*)$", " ".join(words.split()))[0]


def _name(tags: Mapping[str, str], rng: random.Random) -> str:
    names = [
        tags[key] for key in ("name", "name", "name:en", "name:en", "alt_name", "short_name") if key in tags
    ]
    words = rng.choice(names).split()[:8] or ["Annex"]
    return " ".join(words[:2] if rng.random() < 0.05 else words)


def _kind(tags: Mapping[str, str], rng: random.Random) -> str:
    kinds = [key if tags[key] == "yes" else tags[key] for key in _KIND_KEYS if key in tags]
    if not kinds or rng.random() < 0.35:
        return choose("<kind>", rng)
    kind = rng.choice(kinds).replace("_", " ")
    return kind + choose(" (shop|store|)", rng) if tags.get("shop") else kind


def _detail(tags: Mapping[str, str], rng: random.Random) -> str:
    details = [
        tags[key] for key in ("cuisine", "operator", "brand", "religion", "denomination") if key in tags
    ]
    return rng.choice(details).split(";")[0].replace("_", " ") if details else choose("<detail>", rng)


def _quantity(blank: str, rng: random.Random) -> str:
    if blank in _IN_WORDS and rng.random() < 0.2:
        return choose(_IN_WORDS[blank], rng)
    numbers, units = _QUANTITIES[blank]
    number, unit = rng.choice(numbers), choose(units, rng)
    if blank == "height" and rng.random() < 0.04:
        unit = " "
    if isinstance(number, int) and unit.startswith(" ") and rng.random() < 0.3:
        return f"{_spell(number, rng)}{unit}".strip()
    return f"{number}{unit}".strip()


def _spell(number: int, rng: random.Random) -> str:
    hundreds, rest = divmod(number, 100)
    if hundreds:
        head = choose("(a|one)", rng) if hundreds == 1 else NUMBERS[hundreds]
        return f"{head} hundred" + (f" and {_spell(rest, rng)}" if rest else "")
    if number < len(NUMBERS):
        return NUMBERS[number]
    return _TENS[number // 10] + (rng.choice(" -") + NUMBERS[number % 10] if number % 10 else "")
