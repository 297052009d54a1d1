"""Choosing the likeliest ways to cut a command into spans, with the map's help where there is one."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from waysay.nl2ltl.tokens import SPANS, TAGS, Span, Words


class Gazetteer(Protocol):
    """What a map knows that helps to tell where a place's phrase starts and ends."""

    def fit(self, phrases: Sequence[str]) -> Sequence[float]:
        """Say how well each phrase describes something on the map, from 0 to 1."""

    def is_name(self, phrase: str) -> bool:
        """Tell, in microseconds, whether a phrase is a name on the map to the letter."""


#: A way to cut a command into spans, and its probability.
Cut = tuple[float, tuple[Span, ...]]

_MOST_CUTS = 6
_MOST_SPANS = 120
_LONGEST_SPAN, _LONGEST_NAME = 30, 6
# A span, or a whole cut, this much less likely than the best (in natural logarithms) is not considered.
_SPAN_MARGIN = 10.0
_CUT_MARGIN = 4.0
#: What a place costs that fits nothing on the map where a rival fits, in the same units.
FIT_WEIGHT = 13.0
#: What it costs besides, if it runs over a comma.
COMMA_WEIGHT = 20.0
#: What a phrase gains by being said elsewhere in the command too, between other words.
REPEAT_BONUS = 3.0
#: What words that were not marked gain by naming a place on the map.
OVERLOOKED_BONUS = 3.0
#: What it costs to let the map unmark a marked word.
TRIM_COST = 4.0
#: What it costs to put two places side by side, in a command whose writer uses commas.
TOUCH_COST = 8.0
#: How much of the tagger's doubt still counts against words that are a name to the letter.
NAME_DOUBT = 0.35
_GOOD_FIT = 0.85


def segment(words: Words, scores: np.ndarray, gazetteer: Gazetteer | None = None) -> list[Cut]:
    """Return the best cuts with their probabilities, best first, given each word's tag scores."""
    regrets = scores - scores.max(axis=1, keepdims=True)
    names = _names(words, regrets, gazetteer) if gazetteer else {}
    spans = _candidates(regrets) | names
    phrases = {span: words.phrase(span).casefold() for span in spans if span.tag == "place"}
    for span in _repeated(phrases, words):
        # "One Penn Plaza and Two Penn Plaza" does not say "Penn Plaza" twice.
        spans[span] += REPEAT_BONUS * (not any(name != span and _holds(name, span) for name in names))
    leaving, touching = regrets[:, TAGS.index("other")], 0.0
    if gazetteer:
        # Or else "Elm Street Clinic", if it is not on the map, would shrink to the "Clinic" that is,
        # or fall into the street and the clinic.
        leaving = leaving - TRIM_COST * (leaving < 0)
        touching = TOUCH_COST * ("," in words.text)
        for span, gain in _rescoring(phrases, regrets, gazetteer).items():
            spans[span] += gain

    def touches(cut: tuple[Span, ...], span: Span) -> bool:
        return bool(cut) and cut[-1].end == span.start and cut[-1].tag == span.tag == "place"

    best: list[list[Cut]] = [[(0.0, ())]]
    for end, other in enumerate(leaving.tolist(), 1):
        options = [(score + other, cut) for score, cut in best[-1]]
        for span in (span for span in spans if span.end == end):
            options += [
                (score + spans[span] - touching * touches(cut, span), (*cut, span))
                for score, cut in best[span.start]
            ]
        best.append(heapq.nlargest(_MOST_CUTS, options, key=lambda option: option[0]))
    top = best[-1][0][0]
    total = sum(math.exp(score - top) for score, _ in best[-1])
    return [(math.exp(score - top) / total, cut) for score, cut in best[-1] if score > top - _CUT_MARGIN]


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _names(words: Words, regrets: np.ndarray, gazetteer: Gazetteer) -> dict[Span, float]:
    """Return the map's names of several words. The tagger cannot know that "words worth" is one."""
    opens, continues = (regrets[:, TAGS.index(tag)] for tag in ("place", "+place"))
    found = {}
    for start in range(len(words)):
        for end in range(start + 2, min(start + _LONGEST_NAME, len(words)) + 1):
            span = Span(start, end, "place")
            phrase = words.phrase(span)
            if phrase[0].isalnum() and phrase[-1].isalnum() and gazetteer.is_name(phrase):
                found[span] = NAME_DOUBT * float(opens[start] + continues[start + 1 : end].sum())
    return found


def _repeated(phrases: dict[Span, str], words: Words) -> list[Span]:
    """Return the spans that are said again, and are not just part of something longer that is."""
    before, after = defaultdict(set), defaultdict(set)
    for span, phrase in phrases.items():
        before[phrase].add(tuple(re.findall(r"\w+", words.text[: words.bounds[span.start][0]].lower())[-2:]))
        after[phrase].add(tuple(re.findall(r"\w+", words.text[words.bounds[span.end - 1][1] :].lower())[:1]))
    return [span for span, phrase in phrases.items() if len(before[phrase]) > 1 and len(after[phrase]) > 1]


def _rescoring(phrases: dict[Span, str], regrets: np.ndarray, gazetteer: Gazetteer) -> dict[Span, float]:
    """Return what the map adds to spans' scores. It can move a place's edges, or find one more."""
    rivals = {a: [b for b in phrases if a.start < b.end and b.start < a.end] for a in phrases}
    plain = regrets.argmax(axis=1) == TAGS.index("other")
    overlooked = {span for span in phrases if plain[span.start : span.end].all()}
    doubtful = [span for span in phrases if len(rivals[span]) > 1 or span in overlooked]
    fits = dict(zip(doubtful, gazetteer.fit([phrases[span] for span in doubtful]), strict=True))
    # Cutting "Eiffel Tower" in two must gain nothing by the "Tower", since "Eiffel" still fits nothing.
    local = {span: max(fits[rival] for rival in rivals[span]) for span in doubtful}
    best = {a: max(local[b] for b in rivals[a] if _holds(b, a)) for a in doubtful}
    return {
        span: FIT_WEIGHT * (fits[span] - best[span])
        - COMMA_WEIGHT * (1 - fits[span]) * (", " in phrases[span])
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
