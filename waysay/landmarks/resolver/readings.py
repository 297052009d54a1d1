"""The ways to read a phrase, as a name or as a description, each scored by the words that it accounts for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from waysay.landmarks.resolver.alignment import Alignment, align_texts
from waysay.landmarks.resolver.evidence import (
    Clue,
    detail_clues,
    kind_clues,
    members,
    support,
)
from waysay.landmarks.resolver.index import Index
from waysay.landmarks.resolver.kinds import CERTAIN, LIKELY, Mention, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.soundness import LEAST_LIKENESS, Claim
from waysay.landmarks.resolver.spelling import Speller
from waysay.landmarks.resolver.wording import Role
from waysay.landmarks.resolver.words import COMMANDING

_ROLE_WORTH = np.array([1.0, 0.985, 0.975, 0.965, 0.9])
_HOPELESS, _FAR_BEHIND, _KEPT_ANYWAY = 0.4, 0.25, 8
_DESCRIPTION_WORTH, _DETAILS_WORTH = 0.96, 0.84
_TRADES = {"food", "cuisine", "shop", "money", "health", "broad"}


@dataclass(frozen=True)
class Named:
    """A place whose name a phrase may be. Only a `sound` one accounts for enough to be acted on.

    `merit` is the score with tie-breakers added. `exact` says that the phrase is the name to the letter, and
    `confirmed` that the place's tags make it of a kind that is mentioned. `loose` words are unaccounted for.
    """

    row: int
    name: Alignment
    role: Role
    score: float
    merit: float
    sound: bool
    exact: bool
    confirmed: bool
    loose: tuple[str, ...]

    @property
    def whole(self) -> bool:
        """Whether all of the name is said."""
        return self.name.is_whole


@dataclass(frozen=True, eq=False)
class Described:
    """The places that fit a description, with their scores. `mention` is set if it is only a kind."""

    rows: np.ndarray
    scores: np.ndarray
    mention: Mention | None = None
    is_address: bool = False

    def surest(self, *, generous: bool) -> "Described":
        """Keep the places that fit best or, if `generous`, all that are likely to be meant."""
        if not len(self.rows):
            return self
        best = self.scores.max()
        least = min(best, _DESCRIPTION_WORTH * LIKELY - 0.02) if generous else best
        keep = self.scores >= least - 0.008
        return replace(self, rows=self.rows[keep], scores=self.scores[keep])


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
        quoted = np.array([self.phrase.quotes(self._index.texts[each.text_id]) for each in self._names])
        by_kind = support([c for c in self._clues if c.head and c.firm], rows, len(self.phrase)) > 0.97
        confirmed = by_kind.sum(axis=1) > 0
        standing = self._index.standing[rows]
        # Favour the name as it is written, the kind that is asked for, and a place over its namesakes.
        merits = scores + 0.015 * quoted[owners] + 0.05 * np.array(exact)[owners] + 0.008 * standing
        merits += 0.016 * confirmed + 0.032 * (by_kind & (by_name == 0)).any(axis=1)
        merits += 0.05 * self._share(by_name)
        loose = (given == 0) & self.phrase.essential
        best: dict[int, Named] = {}
        order = np.argsort(-merits, kind="stable")
        # Far behind the best, a name can be neither chosen nor worth suggesting.
        is_close = scores[order] > max(_HOPELESS, scores.max() - _FAR_BEHIND)
        for at in order[is_close | (np.arange(len(order)) < _KEPT_ANYWAY)].tolist():
            row, name = int(rows[at]), self._names[owners[at]]
            if row in best and best[row].sound:
                continue
            claim = Claim(self.phrase, name, by_tags[at], self._index.family(row), self._index.has_kind(row))
            sound = bool(scores[at] > _HOPELESS and claim.is_sound(self._names))
            if sound or row not in best:
                best[row] = Named(
                    row=row,
                    name=name,
                    role=Role(roles[at]),
                    score=float(scores[at]),
                    merit=float(merits[at]),
                    sound=sound,
                    exact=exact[owners[at]],
                    confirmed=bool(confirmed[at]),
                    loose=self.phrase.words_at(loose[at]),
                )
        return sorted(best.values(), key=lambda each: -each.merit)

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
        if not per_word or not all(per_word) or COMMANDING.issuperset(self.phrase.stems) or self._is_a_list():
            return Described(np.empty(0, dtype=int), np.empty(0))
        rows = np.unique(np.concatenate(min(per_word, key=lambda each: sum(map(len, each)))))
        # A number is a house number only beside its street, or after "at".
        on_street = _having([clue for clue in clues if clue.role == Role.STREET], rows)
        numbers = [clue for clue in clues if clue.role == Role.NUMBER]
        given = support([clue for clue in clues if clue.role != Role.NUMBER], rows, len(self.phrase))
        is_announced = np.array([word in ("at", "number") for word in ("", *self.phrase.stems[:-1])])
        numbered = support(numbers, rows, len(self.phrase)) * (on_street[:, None] | is_announced)
        is_address = (numbered > given + 0.1).any(axis=1)
        given = np.maximum(given, numbered)
        has_head = _having([clue for clue in clues if clue.head], rows) | is_address
        # With no kind, it takes an operator or more than one word: "White Spot" is not anything white.
        roles = (Role.DETAIL, Role.OPERATOR) if self.phrase.essential.sum() > 1 else (Role.OPERATOR,)
        says_more = _having([clue for clue in clues if clue.role in roles], rows)
        says_more |= on_street & (self.phrase.stems[0] in ("place", "location", "building"))
        share = self._share(given)
        fits = (given[:, self.phrase.essential].min(axis=1) > 0.7) & (has_head | says_more)
        fits &= share >= LEAST_LIKENESS
        scores = share * np.where(has_head, _DESCRIPTION_WORTH, _DETAILS_WORTH)
        return Described(rows[fits], scores[fits], is_address=bool(is_address[fits].any()))

    def by_tags(self, rows: np.ndarray) -> list[np.ndarray]:
        """Return how well each row gives each word: by its kind, by its address, and by any tag at all."""
        kinds = [clue for clue in self._clues if clue.head]
        addresses = [clue for clue in self._clues if clue.role in (Role.STREET, Role.NUMBER)]
        return [support(clues, rows, len(self.phrase)) for clues in (kinds, addresses, self._clues)]

    @cached_property
    def partly_described(self) -> Described:
        """Return the places whose tags account for any of the words, however few."""
        rows = np.unique(np.concatenate([np.empty(0, dtype=int), *(clue.rows for clue in self._clues)]))
        return Described(rows, _DETAILS_WORTH * self._share(support(self._clues, rows, len(self.phrase))))

    def _is_a_list(self) -> bool:
        """Tell "pubs and bars", which are two kinds, from "coffee and donut shop", which is one."""
        words = self.phrase.words
        ends = {mention.end for mention in self.phrase.mentions}
        return any(words[end : end + 1] == ("and",) and words[end - 1].endswith("s") for end in ends)

    def _share(self, given: np.ndarray) -> np.ndarray:
        # A linking word that nothing accounts for costs next to nothing.
        floor = np.where(self.phrase.essential, 0, 0.5)
        return np.maximum(given, floor) @ self.phrase.weights / self.phrase.weights.sum()


def _form(name: Alignment, exact: bool) -> float:
    """Score how much of a name is said, and how nearly as it is written."""
    if exact:
        return CERTAIN
    return 0.8 + 0.18 * name.coverage + 0.005 * name.has_first_word - 0.025 * name.disorder - 0.01 * name.gaps


def _having(clues: Sequence[Clue], rows: np.ndarray) -> np.ndarray:
    return np.any([np.zeros(len(rows)), *(clue.at(rows) for clue in clues)], axis=0)
