"""The chance that a loosely worded phrase means each place, or none on the map.

The rules of the resolver need every word accounted for. Where they find nothing, this small network, which
scripts/fit_ranker.py trains, weighs what the words that are left over are likely to be.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler

from waysay.landmarks.place import Place
from waysay.landmarks.resolver.index import Index, Role, texts_of
from waysay.landmarks.resolver.kinds import all_kinds, longest
from waysay.landmarks.resolver.rules.by_name import Named
from waysay.landmarks.resolver.rules.finder import Finder, Readings
from waysay.landmarks.resolver.rules.phrase import Phrase
from waysay.landmarks.resolver.selection import Selection
from waysay.landmarks.resolver.words import COMMANDING, COMPASS, STREET_TYPES, fold, plural, stem

WEIGHTS = Path(__file__).with_name("ranker.npz")
#: The chance that a place needs to be taken as meant. The training phrases are absent about half the time.
_SURE = 0.5
_PLAUSIBLE = 0.15
# How much less of a phrase a place may account for: to tie with another, and to be a branch worth avoiding.
_TIE, _TIE_WHEN_AVOIDING = 0.01, 0.5
_MOST_CANDIDATES = 8
#: On a map with no more places than this, meaning is asked about all of them.
_SMALL_MAP = 64
_ABOUT_AS_MUCH = 0.02
_SHOWN = (Role.BRAND, Role.TYPE, Role.DETAIL, Role.OPERATOR, Role.STREET)


def merits(weights: Mapping[str, Any], by_word: Any, whole: Any, present: Any = 1.0) -> Any:
    """Return each candidate's log odds against "not on the map". Works on numpy arrays and torch tensors.

    `present` is 0 for the words that only pad a batch.
    """

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name][:-1] + weights[name][-1]

    words = layer("word2", layer("word1", by_word).clip(0)).clip(0) * present
    return layer("merit", (layer("words", words.sum(-2)) + layer("whole", whole)).clip(0))[..., 0]


class Ranker:
    """Weighs phrases against the places of one finder."""

    def __init__(self, finder: Finder):
        self._finder = finder
        self.chances = functools.lru_cache(maxsize=256)(self._chances)

    def _chances(self, text: str, *, by_meaning: bool) -> Selection:
        """Return the places that a text may mean, likeliest first, with their chances as scores."""
        finder = self._finder
        by_meaning &= finder.encoder.is_default  # The weights suit that encoder's cosines alone.
        figures = Features.measure(text, finder, by_meaning=by_meaning) if fold(text) else None
        if not figures:
            return Selection(finder.places, np.empty(0, dtype=int), np.empty(0))
        odds = np.exp(merits(_weights(), figures.by_word, figures.whole).clip(max=30), dtype=float)
        return Selection(finder.places, figures.rows, odds / (1 + odds.sum())).keep(np.argsort(-odds))

    def settle(self, text: str, loose: Selection | None, *, generous: bool) -> Selection | None:
        """Return what a text means, given that the rules found nothing, or only a `loose` match.

        That is the named place that it most probably means and, if `generous`, any others that it well may.
        """
        finder = self._finder
        if not fold(text) or (readings := finder.read(text)).phrase.kind:
            return loose  # If the map has no zoo, the nearest thing to one will not do.
        shares, is_barred = finder.shares(text), functools.partial(_is_barred, readings, finder.index)
        if loose and is_barred(loose.rows[0]):
            loose = None
        # Embedding is the slow step, and is wasted if no candidate could be taken.
        if all(map(is_barred, _candidates(finder, shares, by_meaning=finder.encoder.is_default))):
            return loose
        likely = self.chances(text, by_meaning=True)
        if is_barred(likely.rows[0]):
            return loose
        names = np.array([place.name for place in likely.places])
        if loose and likely.scores[np.isin(names, [place.name for place in loose.places])].sum() > _PLAUSIBLE:
            return loose
        if likely.scores[0] < _SURE or not names[0]:
            return None
        likely = likely.keep(likely.scores >= (_PLAUSIBLE if generous else likely.scores[0]))
        chosen: dict[int, float] = {}
        for row, chance in zip(likely.rows.tolist(), likely.scores, strict=True):
            chosen |= dict.fromkeys([row, *_branches(row, shares, finder, generous=generous)], chance)
        rows, scores = np.array([*chosen]), np.array([*chosen.values()])
        return Selection(finder.places, rows, scores, is_named=True, remark=f'(the best match for "{text}")')


def _branches(row: int, shares: np.ndarray, finder: Finder, *, generous: bool) -> list[int]:
    """Return the places of a row's name that fit about as well and, if `generous`, any that tie with it."""
    name, behind = finder.places[row].name, np.where(shares > 0, shares[row] - shares, 1)
    return [
        other
        for other in np.flatnonzero(behind < (_TIE_WHEN_AVOIDING if generous else _TIE)).tolist()
        # "The crowded beach" may well be any beach.
        if (generous and behind[other] < _TIE) or (name and finder.places[other].name == name)
    ]


def _is_barred(readings: Readings, index: Index, row: int) -> bool:
    """Whether a phrase must not be taken for a place, whatever the odds."""
    phrase = readings.phrase
    name = next((each.name for each in readings.named if each.row == row), None)
    unnamed = name.said == 0 if name else np.ones(len(phrase), dtype=bool)
    (by_tags,) = readings.clues.support(np.array([row]))
    left = unnamed & (by_tags == 0) & phrase.essential
    # Passing over "avoiding", or over another place's name, would lose part of the command.
    if COMMANDING.intersection(phrase.stems_at(unnamed)):
        return True
    others = [each for each in readings.named if each.whole and index.family(each.row) not in ("way", "area")]
    if any(each.name.said.max() > 0.95 and left[each.name.said > 0].all() for each in others):
        return True
    if phrase.ends_in_kinds and not (name and name.is_whole):
        return True  # "The sandy beaches" are not one place.
    if not name:
        # The "Hilton hotel" is not the only hotel on the map, though the "old hotel" is.
        return any(word in phrase.capitalised or word not in _ordinary() for word in phrase.words_at(left))
    # Thayer Avenue is not Thayer Street, and the Elmwood Park Hotel is not the park.
    heads = [mention for mention in longest(phrase.mentions) if mention.end == len(phrase)]
    is_other_kind = index.has_kind(row) and any(left[head.start : head.end].all() for head in heads)
    return is_other_kind or index.family(row) == "way"


@dataclass(frozen=True, eq=False)
class Features:
    """Figures for each candidate row: of each word of the phrase (`by_word`), and of the `whole`."""

    rows: np.ndarray
    by_word: np.ndarray
    whole: np.ndarray

    @classmethod
    def measure(cls, text: str, finder: Finder, *, by_meaning: bool) -> Self | None:
        """Measure the places that are most like a text. `by_meaning` runs the encoder."""
        readings, shares = finder.read(text), finder.shares(text)
        if not (candidates := _candidates(finder, shares, by_meaning=by_meaning)):
            return None
        phrase, rows, places = readings.phrase, np.array([*candidates]), [*candidates.values()]
        named = {each.row: each for each in readings.named}
        names = [fold(place.name) or ("",) for place in places]
        by_word: list[ArrayLike] = [
            [named[row].name.said if row in named else np.zeros(len(phrase)) for row in candidates],
            [process.cdist(phrase.words, name, scorer=JaroWinkler.similarity).max(axis=1) for name in names],
            readings.clues.support(rows, lambda clue: clue.head),
            readings.clues.support(rows, lambda clue: clue.role in (Role.STREET, Role.NUMBER)),
            readings.clues.support(rows),
            *(np.tile(figure, (len(rows), 1)) for figure in _of_words(phrase, finder)),
        ]
        whole = [
            shares[rows],
            np.log([np.count_nonzero(shares >= share - _ABOUT_AS_MUCH) for share in shares[rows]]) / 4,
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


def _candidates(finder: Finder, shares: np.ndarray, *, by_meaning: bool) -> dict[int, Place]:
    """Return the places that account for most of a phrase, by row, one of each name."""
    everything = by_meaning and len(shares) <= _SMALL_MAP
    rows = np.flatnonzero((shares > 0) | everything)
    by_name: dict[str, tuple[int, Place]] = {}
    for row in rows[np.argsort(-shares[rows], kind="stable")][:_SMALL_MAP].tolist():
        place = finder.places[row]
        by_name.setdefault(place.name, (row, place))
        if len(by_name) == _MOST_CANDIDATES and not everything:
            break
    return dict(by_name.values())


def _of_words(phrase: Phrase, finder: Finder) -> list[np.ndarray]:
    """Describe each word by itself: whether it looks like part of a name, a description or a command."""
    at = np.arange(len(phrase))
    kinds = [(at >= mention.start) & (at < mention.end) for mention in longest(phrase.mentions)] or [at < 0]
    traits = [
        (
            word in phrase.capitalised,
            bool(phrase.capitalised) and word not in phrase.capitalised,
            not word.isalpha(),
            finder.encoder.knows(word),
            finder.encoder.knows(plural(root)),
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
    vector = finder.encoder.vector
    said = np.array([vector(text) for text in (" ".join(phrase.words), *phrase.words)])
    return np.array([[vector(text) for text in _texts(place)] for place in places]).swapaxes(0, 1) @ said.T


def _texts(place: Place) -> tuple[str, str]:
    details = [text.replace("_", " ") for role, text in texts_of(place) if role in _SHOWN]
    label = all_kinds().label(place)
    return ", ".join(filter(None, (place.name, label, *details[:5]))), label or place.name


@functools.cache
def _ordinary() -> frozenset[str]:
    return frozenset(_weights()["ordinary"].tolist())


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)
