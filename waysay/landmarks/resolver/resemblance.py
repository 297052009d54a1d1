"""How a phrase resembles each of a few places, as figures for the ranker to weigh."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler

from waysay.landmarks.place import Place
from waysay.landmarks.resolver.finder import Finder
from waysay.landmarks.resolver.kinds import all_kinds, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.readings import Named, Readings
from waysay.landmarks.resolver.wording import Role, texts_of
from waysay.landmarks.resolver.words import COMMANDING, COMPASS, STREET_TYPES, fold, plural, stem

_MOST_CANDIDATES = 8
#: On a map with no more places than this, meaning is asked about all of them.
_SMALL_MAP = 64
_TIE = 0.02
_SHOWN = (Role.BRAND, Role.TYPE, Role.DETAIL, Role.OPERATOR, Role.STREET)


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Figures for each candidate row: of each word of the phrase (`by_word`), and of the `whole`."""

    rows: np.ndarray
    by_word: np.ndarray
    whole: np.ndarray

    @classmethod
    def measure(cls, text: str, finder: Finder, *, by_meaning: bool) -> Self | None:
        """Measure the places that are most like a text, one of each name. `by_meaning` runs the encoder."""
        readings, shares = finder.read(text), finder.shares(text)
        candidates = _candidates(finder, shares, everything=by_meaning and len(shares) <= _SMALL_MAP)
        if not candidates:
            return None
        phrase, rows, places = readings.phrase, np.array([*candidates]), [*candidates.values()]
        named = {each.row: each for each in readings.named}
        names = [fold(place.name) or ("",) for place in places]
        by_word: list[ArrayLike] = [
            [named[row].name.said if row in named else np.zeros(len(phrase)) for row in candidates],
            [process.cdist(phrase.words, name, scorer=JaroWinkler.similarity).max(axis=1) for name in names],
            *readings.by_tags(rows),
            *(np.tile(figure, (len(rows), 1)) for figure in _of_words(readings, finder)),
        ]
        whole = [
            shares[rows],
            np.log((shares >= shares[rows, None] - _TIE).sum(axis=1)) / 4,
            np.full(len(rows), np.log(len(shares)) / 10),
            finder.index.standing[rows],
            *np.transpose([_of_place(row, place, finder) for row, place in candidates.items()]),
            *np.transpose([_of_name(named.get(row)) for row in candidates]),
            *np.transpose([_spelling(phrase, name) for name in names]),
        ]
        cosines = (
            _cosines(phrase, places, finder) if by_meaning else np.zeros((2, len(rows), 1 + len(phrase)))
        )
        by_word += [*cosines[:, :, 1:], np.full((len(rows), len(phrase)), by_meaning)]
        whole += [*cosines[:, :, 0], np.full(len(rows), by_meaning)]
        return cls(rows, np.stack(by_word, -1, dtype=np.float32), np.stack(whole, -1, dtype=np.float32))


def _candidates(finder: Finder, shares: np.ndarray, *, everything: bool) -> dict[int, Place]:
    rows = np.arange(len(shares)) if everything else np.flatnonzero(shares)
    by_name: dict[str, tuple[int, Place]] = {}
    for row in rows[np.argsort(-shares[rows], kind="stable")][:_SMALL_MAP].tolist():
        place = finder.places[row]
        by_name.setdefault(place.name, (row, place))
        if len(by_name) == _MOST_CANDIDATES and not everything:
            break
    return dict(by_name.values())


def _of_words(readings: Readings, finder: Finder) -> list[np.ndarray]:
    """Describe each word by itself: whether it looks like part of a name, a description or a command."""
    phrase = readings.phrase
    at = np.arange(len(phrase))
    kinds = [(at >= mention.start) & (at < mention.end) for mention in longest(phrase.mentions)] or [at < 0]
    traits = [
        (
            word in phrase.capitalised,
            bool(phrase.capitalised) and word not in phrase.capitalised,
            not word.isalpha(),
            finder.knows(word),
            finder.knows(plural(root)),
            word.endswith("s") and word != root,
            root in finder.index.word_ids,
            root in COMMANDING,
            root in STREET_TYPES or root in COMPASS,
            root == "and",
            before in ("on", "at", "in"),
            before in ("with", "that", "for", "where", "which"),
        )
        for before, word, root in zip(
            ("", *phrase.words), phrase.words, map(stem, phrase.words), strict=False
        )
    ]
    places = [at == 0, at == len(phrase) - 1, np.any(kinds, axis=0), kinds[-1]]
    return [phrase.weights, phrase.essential, *places, *np.transpose(traits)]


def _of_place(row: int, place: Place, finder: Finder) -> tuple[bool, ...]:
    family = finder.index.family(row)
    return (
        not place.name,
        finder.index.has_kind(row),
        family in ("way", "area", "water"),
        family in ("stop", "rail"),
        "addr:street" in place.tags,
        "brand" in place.tags,
    )


def _of_name(named: Named | None) -> tuple[float, ...]:
    if not named:
        return (0,) * 8
    name = named.name
    ends = (name.has_first_word, name.has_last_word, name.lacks_telling_word)
    return (named.score, named.sound, named.role > Role.ALIAS, name.coverage, name.disorder > 0, *ends)


def _spelling(phrase: Phrase, name: tuple[str, ...]) -> tuple[float, ...]:
    said, written = "".join(phrase.words), "".join(name)
    initials = "".join(word[:1] for word in name)
    return (
        fuzz.ratio(said, written) / 100,
        fuzz.partial_ratio(said, written) / 100 * min(1, len(written) / 8),
        any(len(word) > 1 and word in initials for word in phrase.words),
        np.log(len(name)) / 2,
    )


def _cosines(phrase: Phrase, places: list[Place], finder: Finder) -> np.ndarray:
    """Compare the phrase, and each of its words, with each place's full text and with its kind alone."""
    vector = finder.meanings.vector
    said = np.array([vector(text) for text in (" ".join(phrase.words), *phrase.words)])
    return np.array([[vector(text) for text in _texts(place)] for place in places]).swapaxes(0, 1) @ said.T


def _texts(place: Place) -> tuple[str, str]:
    details = [text.replace("_", " ") for role, text in texts_of(place) if role in _SHOWN]
    label = all_kinds().label(place)
    return ", ".join(filter(None, (place.name, label, *details[:5]))), label or place.name
