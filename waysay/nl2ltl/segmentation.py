"""Choosing the likeliest ways to cut a command into spans, with the map's help where there is one."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from waysay.nl2ltl.tokens import SPANS, TAGS, Span, Words

#: How well each phrase describes something on the map, from 0 to 1.
Fit = Callable[[list[str]], Sequence[float]]

#: A way to cut a command into spans, and its probability.
Cut = tuple[float, tuple[Span, ...]]

_MOST_CUTS = 6
_MOST_SPANS = 80
_LONGEST_SPAN = 30
# A span, or a whole cut, this much less likely than the best (in natural logarithms) is not considered.
_SPAN_MARGIN = 9.0
_CUT_MARGIN = 4.0
#: What a place that fits nothing on the map costs, in the same units.
FIT_WEIGHT = 13.0
#: What a phrase gains by being said elsewhere in the command too.
REPEAT_BONUS = 2.0
#: What words that were not marked gain by naming a place on the map.
OVERLOOKED_BONUS = 2.0
#: What it costs to let the map unmark a marked word.
TRIM_COST = 4.0
_GOOD_FIT = 0.85


def segment(words: Words, scores: np.ndarray, fit: Fit | None = None) -> list[Cut]:
    """Return the best cuts with their probabilities, best first, given each word's tag scores."""
    regrets = scores - scores.max(axis=1, keepdims=True)
    spans = _candidates(regrets)
    phrases = {span: words.phrase(span).casefold() for span in spans if span.tag == "place"}
    said = Counter(phrases.values())
    for span, phrase in phrases.items():
        spans[span] += REPEAT_BONUS * (said[phrase] > 1)
    leaving = regrets[:, TAGS.index("other")]
    if fit:
        # Or else "Elm Street Clinic", if it is not on the map, would shrink to the "Clinic" that is.
        leaving = leaving - TRIM_COST * (leaving < 0)
        for span, gain in _rescoring(phrases, regrets, fit).items():
            spans[span] += gain

    best: list[list[Cut]] = [[(0.0, ())]]
    for end, other in enumerate(leaving.tolist(), 1):
        options = [(score + other, cut) for score, cut in best[-1]]
        for span in (span for span in spans if span.end == end):
            options += [(score + spans[span], (*cut, span)) for score, cut in best[span.start]]
        best.append(heapq.nlargest(_MOST_CUTS, options, key=lambda option: option[0]))
    top = best[-1][0][0]
    total = sum(math.exp(score - top) for score, _ in best[-1])
    return [(math.exp(score - top) / total, cut) for score, cut in best[-1] if score > top - _CUT_MARGIN]


def _rescoring(phrases: dict[Span, str], regrets: np.ndarray, fit: Fit) -> dict[Span, float]:
    """Return what the map adds to spans' scores. It can move a place's edges, or find one more."""
    rivals = {a: [b for b in phrases if a.start < b.end and b.start < a.end] for a in phrases}
    plain = regrets.argmax(axis=1) == TAGS.index("other")
    overlooked = {span for span in phrases if plain[span.start : span.end].all()}
    doubtful = [span for span in phrases if len(rivals[span]) > 1 or span in overlooked]
    fits = dict(zip(doubtful, fit([phrases[span] for span in doubtful]), strict=True))
    return {
        span: FIT_WEIGHT * (fits[span] - max(fits[rival] for rival in rivals[span]))
        + OVERLOOKED_BONUS * (span in overlooked and fits[span] > _GOOD_FIT)
        for span in doubtful
    }


def _candidates(regrets: np.ndarray) -> dict[Span, float]:
    """Return the spans worth considering, each with the sum of its words' scores."""
    found = []
    for tag in SPANS:
        opens, continues = (regrets[:, TAGS.index(name)].tolist() for name in (tag, "+" + tag))
        # Ending a span costs at least what the next word loses by not continuing it.
        stops = [*np.delete(regrets, TAGS.index("+" + tag), axis=1).max(axis=1).tolist(), 0.0]
        for start, score in enumerate(opens):
            for end in range(start + 1, min(start + _LONGEST_SPAN, len(opens)) + 1):
                if score < -_SPAN_MARGIN:
                    break
                if score + stops[end] >= -_SPAN_MARGIN:
                    found.append((score + stops[end], score, Span(start, end, tag)))
                score += continues[end] if end < len(opens) else 0
    return {span: score for _, score, span in heapq.nlargest(_MOST_SPANS, found, key=lambda item: item[0])}
