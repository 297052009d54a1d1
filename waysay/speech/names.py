"""Which of a map's names to put in Whisper's prompt: those nearby that sound like what was heard."""

import re

import jellyfish
import numpy as np
import shapely
from anyascii import anyascii
from rapidfuzz import fuzz, process

from waysay.landmarks import Map, Place, Position

_MOST_NAMES = 10
_MOST_WORDS = 6
_MOST_LETTERS = 60
_FAINTEST = 0.5
#: What a name's likeness loses for being far off, in full at _FAR_M.
_FAR_PENALTY, _FAR_M = 0.12, 2_000
#: Short names are like something in any sentence, so a name loses this over its length in letters.
_SHORT_PENALTY = 0.8


class Names:
    """The names on one map."""

    def __init__(self, city: Map):
        self._city = city

    def like(self, text: str, near: Position | None) -> list[str]:
        """Return the names that sound most like some run of a text's words, the best last."""
        city = self._city
        table = city.cached("speech-names-2", lambda: _table([p for p in city.places if p.name]))
        if city.taught:
            taught = _table(list(city.taught))
            table = {column: np.concatenate([taught[column], table[column]]) for column in table}
        words = _words(text)
        runs = [words[i : i + n] for i in range(len(words)) for n in range(1, _MOST_WORDS + 1)]
        if not runs or not len(table["name"]):
            return []
        spelt = process.cdist(list(map("".join, runs)), table["letters"].tolist(), scorer=fuzz.ratio)
        heard = process.cdist(list(map(_sound, runs)), table["sound"].tolist(), scorer=fuzz.ratio)
        scores = (spelt + heard).max(axis=0) / 200
        scores -= _SHORT_PENALTY / np.maximum(np.strings.str_len(table["letters"]), 1)
        if near and city.has_coordinates:
            here = np.array(city.projection.to_xy(near))
            gaps_m = np.maximum(np.maximum(table["bounds"][:, :2] - here, here - table["bounds"][:, 2:]), 0)
            scores -= _FAR_PENALTY * np.minimum(np.hypot(*gaps_m.T) / _FAR_M, 1)
        rows = np.flatnonzero(scores >= _FAINTEST)
        best = dict.fromkeys(table["name"][rows[np.argsort(-scores[rows], kind="stable")]].tolist())
        return list(best)[:_MOST_NAMES][::-1]


def _table(places: list[Place]) -> dict[str, np.ndarray]:
    """Return a row for each name, and for each end of a long one, which is often all that people say."""
    forms = [
        (place, form)
        for place in places
        if len(place.name) <= _MOST_LETTERS and (whole := _words(place.name))
        for form in ([whole, whole[:2], whole[-2:]] if len(whole) > 3 else [whole])
    ]
    places, words = [place for place, _ in forms], [form for _, form in forms]
    return {
        "name": np.array([place.name for place in places], dtype=str),
        "letters": np.array(list(map("".join, words)), dtype=str),
        "sound": np.array(list(map(_sound, words)), dtype=str),
        "bounds": shapely.bounds(np.array([place.geometry for place in places], dtype=object)),
    }


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", "").replace("&", " and "))


def _sound(words: list[str]) -> str:
    """Return a Metaphone key that ignores where words break, as a listener who lacks the name must."""
    return jellyfish.metaphone("".join(words))
