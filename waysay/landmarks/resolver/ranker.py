"""The chance that a loosely worded phrase means each place, or none on the map.

The rules of the resolver need every word accounted for. Where they find nothing, this small network, which
scripts/fit_ranker.py trains, weighs what the words that are left over are likely to be.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from waysay.landmarks.resolver.finder import Finder
from waysay.landmarks.resolver.index import Index
from waysay.landmarks.resolver.kinds import longest
from waysay.landmarks.resolver.readings import Readings
from waysay.landmarks.resolver.resemblance import Resemblance
from waysay.landmarks.resolver.selection import Selection
from waysay.landmarks.resolver.words import COMMANDING, fold, plural

WEIGHTS = Path(__file__).with_name("ranker.npz")
#: The chance that a place needs to be taken as meant. The training phrases are absent about half the time.
SURE = 0.5
_PLAUSIBLE = 0.15
# How much less of a phrase a place may account for: to tie with another, and to be a branch worth avoiding.
_TIE, _TIE_WHEN_AVOIDING = 0.01, 0.5


def merits(weights: Mapping[str, Any], by_word: Any, whole: Any, present: Any = 1.0) -> Any:
    """Return each candidate's log odds against "not on the map". Works on numpy arrays and torch tensors.

    `present` is 0 for the words that only pad a batch.
    """

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name][:-1] + weights[name][-1]

    words = layer("word2", layer("word1", by_word).clip(0)).clip(0) * present
    return layer("merit", (layer("words", words.sum(-2)) + layer("whole", whole)).clip(0))[..., 0]


def chances(text: str, finder: Finder, *, by_meaning: bool) -> Selection:
    """Return the places that a text may mean, likeliest first, with their chances as scores."""
    by_meaning &= finder.meanings.encoder.is_default  # The weights suit that encoder's cosines alone.
    figures = Resemblance.measure(text, finder, by_meaning=by_meaning) if fold(text) else None
    if not figures:
        return Selection(finder.places, np.empty(0, dtype=int), np.empty(0))
    odds = np.exp(merits(_weights(), figures.by_word, figures.whole).clip(max=30), dtype=float)
    return Selection(finder.places, figures.rows, odds / (1 + odds.sum())).keep(np.argsort(-odds))


def settle(text: str, loose: Selection | None, finder: Finder, *, generous: bool) -> Selection | None:
    """Return what a text means, given that the rules found nothing, or only a `loose` match.

    That is the named place that it most probably means and, if `generous`, any others that it well may.
    """
    if not fold(text) or (readings := finder.read(text)).kind:
        return loose  # If the map has no zoo, the nearest thing to one will not do.
    likely = chances(text, finder, by_meaning=True)
    if loose and _is_barred(readings, loose.rows[0], finder.index):
        loose = None
    if not likely or _is_barred(readings, likely.rows[0], finder.index):
        return loose
    names = np.array([match.place.name for match in likely.matches()])
    if loose and likely.scores[np.isin(names, [m.place.name for m in loose.matches()])].sum() > _PLAUSIBLE:
        return loose
    if likely.scores[0] < SURE or not names[0]:
        return None
    likely = likely.keep(likely.scores >= (_PLAUSIBLE if generous else likely.scores[0]))
    shares, chosen = finder.shares(text), dict[int, float]()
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


def _is_barred(readings: Readings, row: int, index: Index) -> bool:
    """Whether a phrase must not be taken for a place, whatever the odds."""
    phrase = readings.phrase
    name = next((each.name for each in readings.named if each.row == row), None)
    unnamed = name.said == 0 if name else np.ones(len(phrase), dtype=bool)
    (by_tags,) = readings.by_tags(np.array([row]))[-1]
    left = unnamed & (by_tags == 0) & phrase.essential
    # Passing over "avoiding", or over another place's name, would lose part of the command.
    if COMMANDING.intersection(phrase.stems_at(unnamed)):
        return True
    others = [each for each in readings.named if each.whole and index.family(each.row) not in ("way", "area")]
    if any(each.name.said.max() > 0.95 and left[each.name.said > 0].all() for each in others):
        return True
    heads = [mention for mention in longest(phrase.mentions) if mention.end == len(phrase)]
    if heads and phrase.words[-1] == plural(phrase.stems[-1]) and not (name and name.is_whole):
        return True  # "The sandy beaches" are not one place.
    if not name:
        # The "Hilton hotel" is not the only hotel on the map, though the "old hotel" is.
        return any(word in phrase.capitalised or word not in _ordinary() for word in phrase.words_at(left))
    # Thayer Avenue is not Thayer Street, and the Elmwood Park Hotel is not the park.
    is_other_kind = index.has_kind(row) and any(left[head.start : head.end].all() for head in heads)
    return is_other_kind or index.family(row) == "way"


@functools.cache
def _ordinary() -> frozenset[str]:
    return frozenset(_weights()["ordinary"].tolist())


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)
