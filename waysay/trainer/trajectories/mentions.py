"""Finding a small map's landmarks in a description, by spelling.

The resolver serves whole cities and prefers a refusal to a guess. A worker saw only a dozen or so
labels, so here the nearest label is nearly always what was meant.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from tokenizers import Tokenizer

from waysay.landmarks.resolver import words
from waysay.nl2ltl.model import SHIPPED

#: The likeness from which words are taken for a landmark.
ALIKE = 0.8
#: The same, where the route or the tagger gives reason to expect one.
ALIKE_IF_EXPECTED = 0.7
# Part of a name is weaker evidence than the whole, so it must be spelt better.
_PART_OF_A_NAME = 0.88
_FEWEST_LETTERS = 3
_MOST_WORDS = 8
_WORD = re.compile(r"\w+(?:['’]\w+)*|&")
_CAPITAL_MID_SENTENCE = re.compile(r"(?<=[\w,] )[A-Z][a-z]")
_SIDES = frozenset(words.stems("left right up down straight start end first point line blue red green"))
_EDGES = words.LINKING | words.COMMANDING
_JOINS = words.COMMANDING | {"to", "from"}
_PLAIN = _EDGES | words.COMPASS | words.STREET_TYPES | _SIDES


@dataclass(frozen=True)
class Mention:
    """Characters `start` to `end`, which name a landmark, or any of several that fit equally well."""

    start: int
    end: int
    landmarks: frozenset[int]


class Names:
    """The landmarks' names, and the parts and initials that people use for them."""

    def __init__(self, names: Sequence[str]):
        forms = [(key, i, weight) for i, name in enumerate(names) for key, weight in _forms(name).items()]
        self._keys = [key for key, _, _ in forms]
        self._owners = np.array([owner for _, owner, _ in forms], dtype=int)
        self._weights = np.array([weight for _, _, weight in forms])
        self._lengths = np.array([len(key) for key in self._keys])
        # "Carrie" has the stem "carry", as "cookie" must have that of "cookies".
        self._false_stems = {f"{root}y" for root in re.findall(r"(\w+)ie\b", " ".join(names).lower())}

    def find(self, text: str, expected: Collection[int] = ()) -> list[Mention]:
        """Return the mentions in a text, in order. The `expected` landmarks may be spelt worse."""
        found = list(_WORD.finditer(text))
        stems = [_stems(word[0]) for word in found]
        runs = [
            (first, last, sum(stems[first : last + 1], ()))
            for first in range(len(found))
            for last in range(first, min(first + _MOST_WORDS, len(found)))
        ]
        runs = [run for run in runs if stems[run[0]] and stems[run[1]] and run[2][0] not in words.ARTICLES]
        runs = [run for run in runs if run[0] < run[1] or not self._is_another_word(found[run[0]])]
        if not runs or not self._keys:
            return []
        scores = self._scores([said for _, _, said in runs])
        least = np.where(np.isin(self._owners, list(expected)), ALIKE_IF_EXPECTED, ALIKE)
        scores = np.where(scores >= least, scores, 0)
        # A long name spelt fairly well beats a short one inside it.
        gains = self._lengths[scores.argmax(axis=1)] * np.maximum(scores.max(axis=1) - 0.6, 0)
        taken: set[int] = set()
        mentions = []
        for row in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]:
            first, last, _ = runs[row]
            if taken.isdisjoint(range(first, last + 1)):
                taken.update(range(first, last + 1))
                mentions.append(Mention(found[first].start(), found[last].end(), self._best(scores[row])))
        mentions.sort(key=lambda mention: mention.start)
        meant = _narrowed([mention.landmarks for mention in mentions])
        return [replace(mention, landmarks=these) for mention, these in zip(mentions, meant, strict=True)]

    def resolve(self, phrases: Sequence[str]) -> list[frozenset[int]]:
        """Return the landmarks that each of a command's phrases names, which may be none."""
        found = []
        for phrase in phrases:
            scores = self._scores([_without_article(_stems(phrase))])[0]
            if scores.max(initial=0) >= ALIKE_IF_EXPECTED:
                found.append(self._best(scores))
            else:
                found.append(frozenset().union(*(mention.landmarks for mention in self.find(phrase))))
        return _narrowed(found)

    def is_name(self, phrase: str) -> bool:
        """Tell whether a phrase is a landmark's name to the letter."""
        return "".join(_stems(phrase)) in self._keys

    def fit(self, phrases: Sequence[str]) -> list[float]:
        """Say, from 0 to 1, how well each whole phrase names a landmark."""
        scores = self._scores([_without_article(_stems(phrase)) for phrase in phrases])
        return (scores.max(axis=1, initial=0) ** 2).tolist()

    def _is_another_word(self, found: re.Match[str]) -> bool:
        """Tell whether a word that is no name is English as it stands, as "hard" is no misspelt Harvard."""
        if _CAPITAL_MID_SENTENCE.match(found.string, found.start()):
            return False
        word = found[0].lower()
        is_english = word.isalpha() and _vocabulary().token_to_id(word) is not None
        return is_english and (word in self._false_stems or not self.is_name(word))

    def _scores(self, phrases: Sequence[tuple[str, ...]]) -> np.ndarray:
        scores = cdist(["".join(said) for said in phrases], self._keys, scorer=Indel.normalized_similarity)
        doubtful = np.array([_holds_command(said) for said in phrases], dtype=bool)
        return np.where(doubtful[:, None] & (scores < 0.95), 0, scores) * self._weights

    def _best(self, scores: np.ndarray) -> frozenset[int]:
        return frozenset(self._owners[scores == scores.max()].tolist())


#: The names of a graph's landmarks, prepared once.
names_of = lru_cache(maxsize=64)(Names)
_stems = lru_cache(maxsize=1 << 16)(words.stems)


@cache
def _vocabulary() -> Tokenizer:
    return Tokenizer.from_file(str(SHIPPED / "tokenizer.json"))


def _without_article(said: tuple[str, ...]) -> tuple[str, ...]:
    return said[1:] if len(said) > 1 and said[0] in words.ARTICLES else said


def _holds_command(said: tuple[str, ...]) -> bool:
    """Tell whether words are a name only if they are spelt just like one, as "to Chase" is not."""
    return _PLAIN.issuperset(said) or not (_EDGES.isdisjoint((said[0], said[-1])) and _JOINS.isdisjoint(said))


def _forms(name: str) -> dict[str, float]:
    """Return the ways to write a name, without spaces, and how much each says."""
    said = _without_article(_stems(name))
    parts = [said[first:end] for first, end in combinations(range(len(said[:_MOST_WORDS]) + 1), 2)]
    shorter = [
        "".join(part)
        for part in parts
        if not _PLAIN.issuperset(part) and _EDGES.isdisjoint((part[0], part[-1]))
    ]
    initials = "".join(word[0] for word in said if word not in words.LINKING)
    forms = {
        key: _PART_OF_A_NAME
        for key in (*shorter, initials)
        if len(key) >= _FEWEST_LETTERS and key not in _PLAIN
    }
    return forms | {"".join(said): 1.0} if said else {}


def _narrowed(meanings: Sequence[frozenset[int]]) -> list[frozenset[int]]:
    """Take "the museum" for the one that was last named in full, if any was."""
    narrowed: list[frozenset[int]] = []
    for landmarks in meanings:
        narrowed.append(next((m for m in reversed(narrowed) if len(m) == 1 and m < landmarks), landmarks))
    return narrowed
