"""A phrase, cut into weighted words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Self

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, VAGUE_WEIGHT, Index
from waysay.landmarks.resolver.kinds import Mention, all_kinds, longest
from waysay.landmarks.resolver.words import ARTICLES, fold, split, stem


@dataclass(frozen=True, eq=False)
class Phrase:
    """`essential` marks the words that a place must account for. `mentions` are the kinds asked for."""

    text: str
    words: tuple[str, ...]
    stems: tuple[str, ...]
    weights: np.ndarray
    essential: np.ndarray
    mentions: tuple[Mention, ...]
    capitalised: frozenset[str]

    @classmethod
    def read(cls, text: str, index: Index, guesses: Sequence[Mention] = ()) -> Self:
        """Read text against a map's words. `guesses` are kinds that it may ask for in unlisted words."""
        words = fold(text)
        stems = tuple(map(stem, words))
        mentions = (*all_kinds().mentions(stems), *guesses)
        mentions += tuple(_said_twice(longest(mentions)))
        weights = np.array([index.weight(word) for word in stems])
        for mention in longest(mentions):
            if mention.end - mention.start > 1:
                weights[mention.start : mention.end] = COMMON_WEIGHT
        if len(words) > 1 and len(words[-1]) == 1:
            weights[-1] = max(weights[-1], COMMON_WEIGHT)  # the "A" of "Block A" is no article
        essential = weights > VAGUE_WEIGHT
        if not essential.any():
            essential = weights > LINKING_WEIGHT
        capitalised = frozenset(word.lower() for word in split(text) if not word.islower())
        return cls(text, words, stems, weights, essential, mentions, capitalised)

    def __len__(self) -> int:
        return len(self.words)

    def stems_at(self, mask: np.ndarray) -> tuple[str, ...]:
        """Return the stems that a mask marks."""
        return tuple(compress(self.stems, mask))

    def words_at(self, mask: np.ndarray) -> tuple[str, ...]:
        """Return the words that a mask marks."""
        return tuple(compress(self.words, mask))

    def quotes(self, text: str) -> bool:
        """Whether a folded text stands word for word within the phrase."""
        return f" {' '.join(_bare(tuple(text.split())))} " in f" {' '.join(self.words)} "

    def is_exactly(self, text: str) -> bool:
        """Whether these are the words of a folded text, give or take its article."""
        return _bare(self.words) == _bare(tuple(text.split()))


def _said_twice(mentions: Sequence[Mention]) -> Iterator[Mention]:
    """Join neighbours that ask for one kind, as "movie cinema" does."""
    for first, second in pairwise(mentions):
        shared = tuple(kind for kind in first.kinds if kind in second.kinds)
        if shared and first.end == second.start:
            yield Mention(first.start, second.end, shared, min(first.similarity, second.similarity))


def _bare(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[1:] if len(words) > 1 and words[0] in ARTICLES else words
