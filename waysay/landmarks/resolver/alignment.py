"""Laying a map's texts against a phrase, word to word."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, Index
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.spelling import Link

_NAMES_TRIED, _HOLDERS_TRIED, _DETAILS_TRIED = 24, 200, 16


@dataclass(frozen=True, eq=False)
class Alignment:
    """`said` is how well a text gives each word of a phrase, and `coverage` how much of the text is used.

    `unsaid` are the text's other stems. `disorder` and `gaps` count the words said out of turn and the
    places where some are skipped.
    """

    text_id: int
    said: np.ndarray
    coverage: float
    unsaid: tuple[str, ...]
    lacks_telling_word: bool
    disorder: int
    gaps: int
    has_first_word: bool
    has_last_word: bool

    @property
    def is_whole(self) -> bool:
        """Whether all of the text is said, but for a word like "the" or "building"."""
        return self.coverage > 0.9


def align_texts(
    phrase: Phrase, links: Iterable[Link], index: Index
) -> tuple[list[Alignment], list[Alignment]]:
    """Align the names, and then the other texts, that share most with a phrase."""
    by_word: dict[int, list[Link]] = defaultdict(list)
    for link in links:
        by_word[link.word_id].append(link)
    shared = np.zeros(len(index.texts))
    for word_id, each in by_word.items():
        if index.weights[word_id] > LINKING_WEIGHT or not phrase.essential.any():
            shared[index.word_texts[word_id]] += index.weights[word_id] * max(x.similarity for x in each)
    texts = np.flatnonzero(shared)
    promise = shared[texts] / phrase.weights.sum() + 0.5 * shared[texts] / index.text_weights[texts]
    texts = texts[np.argsort(-promise, kind="stable")]
    all_names = texts[index.is_name[texts]]
    names = all_names[:_NAMES_TRIED].tolist()
    if phrase.weights.max() > COMMON_WEIGHT:
        # Names that hold the whole phrase are all tried, so that no branch of a chain is missed.
        holders = all_names[shared[all_names] > 0.95 * phrase.weights.sum()]
        names = list(dict.fromkeys(names + holders[:_HOLDERS_TRIED].tolist()))
    details = texts[index.is_detail[texts]][:_DETAILS_TRIED].tolist()
    aligned = {text: _align(text, by_word, len(phrase), index) for text in {*names, *details}}
    return [aligned[text] for text in names], [aligned[text] for text in details]


def _align(text_id: int, links: Mapping[int, Sequence[Link]], length: int, index: Index) -> Alignment:
    word_ids = index.text_words[text_id].tolist()
    weights = index.weights[word_ids].tolist()
    taken = _pair_off(word_ids, weights, links)
    said = np.zeros(length)
    for link in taken.values():
        said[link.start : link.end] = link.similarity
    placed = [at for at in sorted(taken) if weights[at] > LINKING_WEIGHT]
    unsaid = [at for at in range(len(word_ids)) if at not in taken and weights[at] > LINKING_WEIGHT]
    return Alignment(
        text_id,
        said,
        coverage=sum(weights[at] for at in taken) / sum(weights),
        unsaid=tuple(index.words[word_ids[at]] for at in unsaid),
        lacks_telling_word=any(weights[at] > COMMON_WEIGHT for at in unsaid),
        disorder=sum(taken[after].start < taken[before].start for before, after in pairwise(placed)),
        gaps=sum(any(before < at < after for at in unsaid) for before, after in pairwise(placed)),
        has_first_word=bool(placed) and all(at > placed[0] for at in unsaid),
        has_last_word=bool(placed) and all(at < placed[-1] for at in unsaid),
    )


def _pair_off(
    word_ids: list[int], weights: list[float], links: Mapping[int, Sequence[Link]]
) -> dict[int, Link]:
    """Give each position in a text at most one link, and each said word at most one position, best first."""
    options = [
        (at, link)
        for at, word_id in enumerate(word_ids)
        for link in links.get(word_id, ())
        if not link.run or tuple(word_ids[at - link.part :][: len(link.run)]) == link.run
    ]
    taken: dict[int, Link] = {}

    def preference(option: tuple[int, Link]) -> tuple[float, ...]:
        # Of two equal words, as in "Main St at High St", take the one in step with those already placed.
        at, link = option
        steps = (abs(at - other - link.start + its.start) + abs(at - other) for other, its in taken.items())
        return -link.similarity, -weights[at], min(steps, default=0), at, link.start

    while options:
        at, link = min(options, key=preference)
        taken[at] = link
        options = [(other, its) for other, its in options if other != at and not its.excludes(link)]
    return taken
