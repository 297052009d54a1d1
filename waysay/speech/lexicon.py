"""Text as plain words, and lists of spellings that can be looked up by how they begin."""

from bisect import bisect_left
from functools import lru_cache

import numpy as np

from waysay.landmarks.resolver.words import split


@lru_cache(maxsize=4_096)
def words_of(text: str) -> tuple[str, ...]:
    """Return a text's words in lower-case ASCII, with no punctuation."""
    return tuple(word.lower() for word in split(text))


class Lexicon:
    """Distinct spellings in sorted order, each with a probability in proportion to its weight."""

    def __init__(self, spellings: list[str], weights: np.ndarray):
        self._spellings = spellings
        self._totals = np.concatenate([[0], np.cumsum(weights / weights.sum())])

    def chance(self, letters: str, *, whole: bool) -> float:
        """Return the probability of a spelling if it is `whole`, or else of all that begin with it."""
        first = bisect_left(self._spellings, letters)
        end = bisect_left(self._spellings, letters + (" " if whole else "~"), first)
        return float(self._totals[end] - self._totals[first]) if end > first else 0.0
