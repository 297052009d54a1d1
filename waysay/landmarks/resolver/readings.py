"""The ways to read a phrase, as a name or as a description, each scored by the words that it accounts for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from waysay.landmarks.resolver.evidence import (
    Alignment,
    Clue,
    align_texts,
    detail_clues,
    kind_clues,
    members,
    support,
)
from waysay.landmarks.resolver.index import COMMON_WEIGHT, Index
from waysay.landmarks.resolver.kinds import CERTAIN, LIKELY, STAND_IN, Mention, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.spelling import Speller
from waysay.landmarks.resolver.wording import Role
from waysay.landmarks.resolver.words import COMMANDING, COMPASS, STREET_TYPES

_ROLE_WORTH = np.array([1.0, 0.985, 0.975, 0.965, 0.9])
_LEAST_LIKENESS = 0.78
_DESCRIPTION_WORTH, _DETAILS_WORTH = 0.96, 0.84
# Other things are named after these, so "Barbican Pharmacy" is not a loose way to say "Barbican".
_EPONYMS = {"way", "area", "stop", "rail", "water"}
_TRADES = {"food", "cuisine", "shop", "money", "health", "broad"}


@dataclass(frozen=True)
class Named:
    """A place whose name a phrase may be. Only a `sound` one accounts for enough to be acted on."""

    row: int
    score: float
    sound: bool
    text_id: int
    role: Role
    whole: bool
    exact: bool
    loose: bool


@dataclass(frozen=True, eq=False)
class Described:
    """The places that fit a description, with their scores. `is_kind` if it is no more than a kind."""

    rows: np.ndarray
    scores: np.ndarray
    mention: Mention | None = None

    def surest(self, *, generous: bool) -> "Described":
        """Keep the places that fit best or, if `generous`, all that are likely to be meant."""
        if not len(self.rows):
            return self
        best = self.scores.max()
        least = min(best, _DESCRIPTION_WORTH * LIKELY - 0.02) if generous else best
        keep = self.scores >= least - 0.008
        return Described(self.rows[keep], self.scores[keep], self.mention)


class Readings:
    """Everything that one phrase may mean among the places of one index."""

    def __init__(self, phrase: Phrase, index: Index, speller: Speller):
        self.phrase, self._index = phrase, index
        self._names, details = align_texts(phrase, speller.links(phrase.words), index)
        self._clues = [*kind_clues(phrase, index), *detail_clues(phrase, details, index)]

    @cached_property
    def named(self) -> list[Named]:
        """Each place whose name shares words with the phrase, best first."""
        if not self._names:
            return []
        uses = [self._index.text_uses[alignment.text_id] for alignment in self._names]
        uses = [each[each[:, 1] <= Role.INITIALS] for each in uses]
        owners = np.repeat(np.arange(len(uses)), [len(each) for each in uses])
        rows, roles = np.concatenate(uses).T
        by_name = np.array([alignment.said for alignment in self._names])[owners]
        by_tags = support(self._clues, rows, len(self.phrase))
        given = np.maximum(by_name, by_tags)
        exact = [self.phrase.is_exactly(self._index.texts[each.text_id]) for each in self._names]
        form = np.array([_form(each, is_exact) for each, is_exact in zip(self._names, exact, strict=True)])
        scores = self._share(given) * form[owners] * _ROLE_WORTH[roles]
        scores *= 0.99 + 0.01 * self._index.standing[rows]
        best: dict[int, Named] = {}
        order = np.argsort(-scores, kind="stable").tolist()
        for at in order:
            row, alignment = int(rows[at]), self._names[owners[at]]
            if row in best and best[row].sound:
                continue
            hopeless = scores[at] < 0.4
            loose = bool((given[at][self.phrase.essential] == 0).any())
            sound = not hopeless and self._is_sound(row, alignment, by_tags[at], given[at])
            if sound or row not in best:
                facts = (Role(roles[at]), alignment.coverage > 0.9, exact[owners[at]], loose)
                best[row] = Named(row, float(scores[at]), sound, alignment.text_id, *facts)
        return sorted(best.values(), key=lambda each: -each.score)

    @cached_property
    def kind(self) -> Mention | None:
        """The kind that the phrase asks for, if it says nothing more."""
        essential = np.flatnonzero(self.phrase.essential)
        for mention in longest(self.phrase.mentions) if len(essential) else ():
            if mention.start <= essential[0] and essential[-1] < mention.end:
                rest = self.phrase.stems[: mention.start] + self.phrase.stems[mention.end :]
                # A bread shop is a bakery, but a museum shop is no museum.
                if {"shop", "store"}.isdisjoint(rest) or mention.kinds[0].family in _TRADES:
                    return mention
        return None

    @cached_property
    def described(self) -> Described:
        """The places whose kinds and tags account for every essential word."""
        if self.kind:
            rows, sureness = members(self.kind, self._index)
            return Described(rows, _DESCRIPTION_WORTH * self.kind.similarity * sureness, self.kind)
        clues = [clue for clue in self._clues if clue.firm]
        per_word = [[c.rows for c in clues if c.said[at]] for at in np.flatnonzero(self.phrase.essential)]
        if not per_word or not all(per_word):
            return Described(np.empty(0, dtype=int), np.empty(0))
        rows = np.unique(np.concatenate(min(per_word, key=lambda each: sum(map(len, each)))))
        # A number is a house number only beside its street.
        on_street = _having([clue for clue in clues if clue.role == Role.STREET], rows)
        numbers = [clue for clue in clues if clue.role == Role.NUMBER]
        given = support([clue for clue in clues if clue.role != Role.NUMBER], rows, len(self.phrase))
        numbered = support(numbers, rows, len(self.phrase)) * on_street[:, None]
        is_address = (numbered > given + 0.1).any(axis=1)
        given = np.maximum(given, numbered)
        has_head = _having([clue for clue in clues if clue.head], rows) | is_address
        says_more = _having([clue for clue in clues if clue.role == Role.DETAIL], rows)
        says_more |= on_street & (self.phrase.stems[0] in ("place", "location", "building", "on"))
        share = self._share(given)
        fits = (given[:, self.phrase.essential].min(axis=1) > 0.7) & (has_head | says_more)
        fits &= share >= _LEAST_LIKENESS
        scores = share * np.where(has_head, _DESCRIPTION_WORTH, _DETAILS_WORTH)
        return Described(rows[fits], scores[fits])

    def partly_described(self) -> Described:
        """Return the places whose tags account for any of the words, however few."""
        rows = np.unique(np.concatenate([np.empty(0, dtype=int), *(clue.rows for clue in self._clues)]))
        return Described(rows, _DETAILS_WORTH * self._share(support(self._clues, rows, len(self.phrase))))

    def _share(self, given: np.ndarray) -> np.ndarray:
        # A linking word that nothing accounts for costs next to nothing.
        floor = np.where(self.phrase.essential, 0, 0.5)
        return np.maximum(given, floor) @ self.phrase.weights / self.phrase.weights.sum()

    def _is_sound(self, row: int, name: Alignment, by_tags: np.ndarray, given: np.ndarray) -> bool:
        weights, essential = self.phrase.weights, self.phrase.essential
        in_name = name.said > 0
        if name.coverage > 0.99 and name.said.min() > 0.95:
            return True
        known = essential & (given > 0)
        if not (in_name & essential).any():
            return False
        if given[known] @ weights[known] < _LEAST_LIKENESS * weights[known].sum():
            return False
        if (known != essential).any():
            return self._is_embellished(row, name, essential & ~known)
        if name.coverage > 0.9:
            return True
        only_in_name = essential & (name.said > by_tags)
        if (weights[only_in_name] > COMMON_WEIGHT).any():
            # One blurred word out of a longer name is too easily chance.
            return (in_name & essential).sum() > 1 or name.said.max() > 0.8
        # What is left is a name's commonplace words: "the Arts Wing", "the hall".
        if self._index.family(row) in ("way", "stop") or name.disorder or name.said[in_name].min() < 0.8:
            return False
        said = {self.phrase.stems[at] for at in np.flatnonzero(essential)}
        if said <= STREET_TYPES | COMPASS or given[essential].min() < STAND_IN - 0.05:
            return False
        return bool(only_in_name.any() or in_name[essential].all()) and (
            essential.sum() > 1 or name.has_last_word
        )

    def _is_embellished(self, row: int, name: Alignment, extra: np.ndarray) -> bool:
        """Whether a phrase is a whole name with a little added, as in "Dale F. Halton Theater"."""
        phrase = self.phrase
        words = {phrase.stems[at] for at in np.flatnonzero(extra)}
        if self._index.family(row) in _EPONYMS or name.disorder or words & COMMANDING:
            return False
        if any(not word.isalpha() for word in words) or (len(phrase.words[-1]) == 1 and extra[-1]):
            return False
        if any(_is_other_name(other, extra, phrase) for other in self._names):
            return False
        if any(word in ("and", "to", "from") for word in _at(phrase.stems, name.said == 0)):
            return False
        told = (name.said * phrase.weights)[phrase.essential]
        is_telling = told.max() > COMMON_WEIGHT and name.said[name.said > 0].min() > 0.8
        enough = name.coverage > 0.85 or (name.coverage > 0.55 and (told > COMMON_WEIGHT).sum() > 1)
        return is_telling and enough and told.sum() > phrase.weights[extra].sum() + 0.05


def _form(name: Alignment, exact: bool) -> float:
    """Score how much of a name is said, and how nearly as it is written."""
    if exact:
        return CERTAIN
    return 0.8 + 0.18 * name.coverage + 0.005 * name.has_first_word - 0.04 * name.disorder - 0.01 * name.gaps


def _having(clues: Sequence[Clue], rows: np.ndarray) -> np.ndarray:
    return np.any([np.zeros(len(rows)), *(clue.at(rows) for clue in clues)], axis=0)


def _is_other_name(other: Alignment, extra: np.ndarray, phrase: Phrase) -> bool:
    said = (other.said > 0.95) & extra
    return other.coverage > 0.6 and bool((phrase.weights[said] > COMMON_WEIGHT).any())


def _at(words: Sequence[str], mask: np.ndarray) -> Iterator[str]:
    return (word for word, wanted in zip(words, mask, strict=True) if wanted)
