"""A map's names as people say them, and which of them sound like what was heard."""

from collections.abc import Iterator, Sequence

import jellyfish
import numpy as np
import shapely
from rapidfuzz import fuzz, process

from waysay.landmarks import Map, Place, Position
from waysay.landmarks.resolver.words import LINKING, stem
from waysay.speech.lexicon import Lexicon, words_of

MOST_WORDS = 10
_NAME_KEYS = ("name:en", "alt_name", "short_name")
#: How often people say one end of a name, or just its first word, for each time that they say it all.
_END_SHARE, _WORD_SHARE = 0.15, 0.02
#: A place this far from the vehicle is half as likely to be named.
_FAR_M = 1_500
_MOST_ALIKE, _LONGEST_RUN, _FAINTEST = 6, 5, 0.4
#: Short names are like something in any sentence, so a name's likeness loses this over its length in letters.
_SHORT_PENALTY = 0.8
#: What it loses for each factor of e by which the name is less likely.
_RARE_PENALTY = 0.03
#: And for standing on words that are not in doubt, or that a name already chosen fits.
_SURE_PENALTY, _TAKEN_PENALTY = 0.2, 0.25
#: Sounds that noise makes hard to tell apart.
_ALIKE = str.maketrans("BJM0", "PXNF")


class Names:
    """The names on one map, taught ones included. Those of places `near` a position are the likeliest."""

    def __init__(self, city: Map | None, near: Position | None):
        tables = [_table(city.taught if city else ())]
        if city:
            tables.append(city.cached("speech-names-4", lambda: _table(city.places)))
        table = {column: np.concatenate([each[column] for each in tables]) for column in tables[0]}
        weights = table["share"]
        if city and near and city.has_coordinates:
            here = np.array(city.projection.to_xy(near))
            gaps_m = np.maximum(np.maximum(table["bounds"][:, :2] - here, here - table["bounds"][:, 2:]), 0)
            weights = weights / (1 + (np.hypot(*gaps_m.T) / _FAR_M) ** 2)
        # One row for each spelling, so that a street counts once however many pieces it is mapped in.
        by_weight = np.argsort(-weights, kind="stable")
        rows = by_weight[np.unique(table["letters"][by_weight], return_index=True)[1]]
        self._letters, self._sounds, names = (
            table[key][rows].tolist() for key in ("letters", "sound", "name")
        )
        self._weights = weights[rows]
        self.lexicon = Lexicon(self._letters, self._weights)
        self.by_letters: dict[str, str] = dict(zip(self._letters, names, strict=True))

    def like(self, heard: Sequence[tuple[str, float]]) -> list[str]:
        """Return the names that sound most like runs of some words, the best last.

        Each comes with a doubt, from 0 to 1. The names are spread over the doubtful ones, so that a map's
        many taverns do not crowd out the one name that sounds like the rest of the command.
        """
        words, doubts = [word for word, _ in heard], [doubt for _, doubt in heard]
        runs = [
            slice(start, end)
            for start in range(len(words))
            for end in range(start + 1, min(start + _LONGEST_RUN, len(words)) + 1)
        ]
        if not runs or not self._letters:
            return []
        letters = ["".join(words[run]) for run in runs]
        spelt = process.cdist(letters, self._letters, scorer=fuzz.ratio)
        likeness = (spelt + process.cdist(list(map(_sound, letters)), self._sounds, scorer=fuzz.ratio)) / 200
        likeness += _RARE_PENALTY * np.log(self._weights) - _SHORT_PENALTY / np.strings.str_len(self._letters)
        # Only the few best for each run can be chosen.
        most = min(_MOST_ALIKE, len(self._letters))
        rows = np.unique(np.argpartition(likeness, -most)[:, -most:])
        likeness, names = likeness[:, rows], np.array([self.by_letters[self._letters[row]] for row in rows])
        costs, lengths, chosen = _SURE_PENALTY * (1 - np.array(doubts)), np.array(list(map(len, words))), []
        for _ in range(_MOST_ALIKE):
            scores = likeness - [[np.average(costs[run], weights=lengths[run])] for run in runs]
            run, column = np.unravel_index(scores.argmax(), scores.shape)
            if scores[run, column] < _FAINTEST:
                break
            chosen.append(str(names[column]))
            costs[runs[run]] += _TAKEN_PENALTY * likeness[run, column] ** 2
            likeness[:, names == names[column]] = 0
        return chosen[::-1]


def _sound(letters: str) -> str:
    """Return a Metaphone key, with no breaks between words, since a listener who lacks the name has none."""
    return jellyfish.metaphone(letters).translate(_ALIKE)


def _table(places: Sequence[Place]) -> dict[str, np.ndarray]:
    """Return a row for each way to say each name of each place."""
    rows = [
        (place, name, "".join(words), share)
        for place in places
        for name in filter(None, dict.fromkeys([place.name, *map(place.tags.get, _NAME_KEYS)]))
        for words, share in _forms(name)
    ]
    return {
        "name": np.array([name for _, name, _, _ in rows], dtype=str),
        "letters": np.array([letters for _, _, letters, _ in rows], dtype=str),
        "sound": np.array([_sound(letters) for _, _, letters, _ in rows], dtype=str),
        "share": np.array([share for *_, share in rows], dtype=float),
        "bounds": shapely.bounds(np.array([place.geometry for place, *_ in rows], dtype=object)),
    }


def _forms(name: str) -> Iterator[tuple[tuple[str, ...], float]]:
    """Yield the ways to say a name, each with its share. "The" is left to the command."""
    written = words_of(name)
    written = written[written[:1] == ("the",) :]
    if not 0 < len(written) <= MOST_WORDS or len(name) > 8 * MOST_WORDS:
        return
    in_full = tuple(stem(word) if len(stem(word)) > len(word) else word for word in written)
    for words in {written, ("saint", *in_full[1:]) if written[0] == "st" else in_full}:
        yield words, 1
        for cut in range(1, len(words)):
            if words[cut - 1] not in LINKING:
                yield words[:cut], _END_SHARE if cut > 1 else _WORD_SHARE
            if cut < len(words) - 1 and words[cut] not in LINKING:
                yield words[cut:], _END_SHARE
