"""A phrase as weighted words, and a map's texts laid against them, word to word."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Self

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, VAGUE_WEIGHT, Index
from waysay.landmarks.resolver.kinds import Mention, all_kinds, longest
from waysay.landmarks.resolver.rules.spelling import Link, kind_word
from waysay.landmarks.resolver.words import ARTICLES, fold, plural, split, stem

_MISSPELT = 0.92
_SOLD_IN_SHOPS = {"food", "cuisine", "shop", "money", "health", "broad"}
_NAMES_TRIED, _HOLDERS_TRIED, _DETAILS_TRIED = 24, 200, 16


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
    def read(
        cls, text: str, index: Index, knows: Callable[[str], bool], guesses: Sequence[Mention] = ()
    ) -> Self:
        """Read text against a map's words. `guesses` are kinds that it may ask for in unlisted words."""
        words = fold(text)
        stems = tuple(map(stem, words))
        capitalised = frozenset(word.lower() for word in split(text) if not word.islower())
        mentions = (*all_kinds().mentions(stems), *guesses)
        if len(words) > 1 or not capitalised:  # Chanel is no chapel
            mended = list(stems)
            for at, root in enumerate(stems):
                if root not in index.word_ids and (meant := kind_word(root)) and not knows(words[at]):
                    mended[at] = meant
            misspelt = [each for each in all_kinds().mentions(mended) if each not in mentions]
            mentions += tuple(replace(each, similarity=_MISSPELT) for each in misspelt)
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
        return cls(text, words, stems, weights, essential, mentions, capitalised)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def kind(self) -> Mention | None:
        """The kind that the phrase asks for, if it says nothing more."""
        essential = np.flatnonzero(self.essential)
        for mention in longest(self.mentions) if len(essential) else ():
            if mention.start <= essential[0] and essential[-1] < mention.end:
                rest = self.stems[: mention.start] + self.stems[mention.end :]
                # A bread shop is a bakery, but a museum shop is no museum.
                if {"shop", "store"}.isdisjoint(rest) or mention.kinds[0].family in _SOLD_IN_SHOPS:
                    return mention
        return None

    @property
    def ends_in_kinds(self) -> bool:
        """Whether the last word is a kind in the plural."""
        ends_in_kind = any(mention.end == len(self) for mention in self.mentions)
        return ends_in_kind and self.words[-1] == plural(self.stems[-1])

    def share(self, given: np.ndarray) -> np.ndarray:
        """Turn how well each place gives each word into how much of the phrase it accounts for."""
        # A linking word that nothing accounts for costs next to nothing.
        return np.maximum(given, np.where(self.essential, 0, 0.5)) @ self.weights / self.weights.sum()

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


@dataclass(eq=False, slots=True)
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
    texts = np.flatnonzero(shared > 0)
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
    if len(options) == 1:
        return dict(options)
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


def _said_twice(mentions: Sequence[Mention]) -> Iterator[Mention]:
    """Join neighbours that ask for one kind, as "movie cinema" does."""
    for first, second in pairwise(mentions):
        shared = tuple(kind for kind in first.kinds if kind in second.kinds)
        if shared and first.end == second.start:
            yield Mention(first.start, second.end, shared, min(first.similarity, second.similarity))


def _bare(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[1:] if len(words) > 1 and words[0] in ARTICLES else words
