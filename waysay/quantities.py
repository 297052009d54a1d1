"""Numbers with units, as people say them: "100 ft", "thirty metres", "half a minute"."""

import re
from dataclasses import dataclass

from text_to_num import alpha2digit

_LENGTHS_M = {
    r"m|met(?:er|re)s?|mtrs?": 1.0,
    r"ft|feet|foot|['’′]": 0.3048,
    r"yds?|yards?": 0.9144,
    r"kms?|kilomet(?:er|re)s?": 1000.0,
    r"mi|miles?": 1609.344,
}
_DURATIONS_S = {r"s|secs?|seconds?": 1.0, r"mins?|minutes?": 60.0, r"h|hrs?|hours?": 3600.0}
_SPEEDS_MPS = {r"mps": 1.0, r"kph|kmh|kmph": 1 / 3.6, r"mph": 0.44704, r"kts?|kn|knots?": 1852 / 3600}
_FRACTIONS = {r"half (?:of )?(?:an? )?": "0.5 ", r"(?:a )?quarter (?:of )?(?:an? )?": "0.25 "}


@dataclass(frozen=True)
class Quantity:
    """A "length" in metres, a "duration" in seconds, a "speed" in metres a second, or a bare "number"."""

    kind: str
    value: float
    #: The size of the unit that it was said in.
    unit: float = 1.0


def read_quantity(text: str) -> Quantity | None:
    """Read a number and its unit, or return None if the text is anything else."""
    text = re.sub(r"(?<=[\da-z])-(?=[a-z])", " ", text.lower().strip())
    text, halves = re.subn(r" and a half\b(?! (?:dozen|hundred|thousand))", "", text)
    for words, digits in {**_FRACTIONS, r"(?:a )?couple (?:of )?": "2 ", r"an? ": "one "}.items():
        text = re.sub(f"^{words}", digits, text)
    if not text[:1].isdigit():
        # Left alone, "second" would be read as an ordinal.
        text = alpha2digit(text.replace("second", "sec"), "en", threshold=0)
    text = re.sub(r"^[1-9]\d{0,2}(?:,\d{3})+(?!\d)", lambda thousands: thousands[0].replace(",", ""), text)
    match = re.fullmatch(r"(\d{1,9}(?:[.,]\d+)?) ?(.*?)\.?", text)
    if not match:
        return None
    number, unit = float(match[1].replace(",", ".")) + halves / 2, match[2]
    if not unit:
        return Quantity("number", number)
    for kind, units in (("length", _LENGTHS_M), ("duration", _DURATIONS_S), ("speed", _SPEEDS_MPS)):
        if size := _size(unit, units):
            return Quantity(kind, number * size, size)
    rate = re.fullmatch(r"(.+?)(?: ?/ ?| per | an? )(.+)", unit)
    if rate and (length := _size(rate[1], _LENGTHS_M)) and (duration := _size(rate[2], _DURATIONS_S)):
        return Quantity("speed", number * length / duration, length / duration)
    return None


def read_length_m(text: str) -> float | None:
    """Read a length in metres, or return None if the text is not one."""
    quantity = read_quantity(text)
    return quantity.value if quantity and quantity.kind == "length" else None


def _size(unit: str, units: dict[str, float]) -> float | None:
    return next((size for spelling, size in units.items() if re.fullmatch(spelling, unit)), None)
