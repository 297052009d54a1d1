"""A phrase read as a description: the places whose kinds, addresses and other tags account for its words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, Index, Role
from waysay.landmarks.resolver.kinds import LIKELY, STAND_IN, Kind, Mention, all_kinds, longest
from waysay.landmarks.resolver.rules.phrase import Alignment, Phrase
from waysay.landmarks.resolver.words import COMMANDING, COMPASS, STREET_TYPES

LEAST_LIKENESS = 0.78
_DESCRIPTION_WORTH, _DETAILS_WORTH = 0.96, 0.84
_LOCATING = {"on", "at", "in", "along"}
# How well a like kind will do. People mix up cafes and restaurants far more than they do shops.
_RELATED = 0.55
_CLOSELY_RELATED = dict.fromkeys(("food", "lodging", "art", "worship", "learning", "rail", "stop"), 0.8)
_COUSINS = {"cuisine": "food", "rail": "stop", "stop": "rail"}


@dataclass(frozen=True, eq=False)
class Clue:
    """Places that account for some words, each as surely as `sureness` says.

    A `firm` clue can pick out places by itself; others only back a name up. A `head` says what a place is.
    """

    said: np.ndarray
    rows: np.ndarray
    sureness: np.ndarray
    firm: bool
    head: bool = False
    role: Role | None = None

    def at(self, rows: np.ndarray) -> np.ndarray:
        """Return the sureness of each of some rows, and 0 for those that are not here."""
        positions = self.rows[:-1].searchsorted(rows)
        return np.where(self.rows[positions] == rows, self.sureness[positions], 0)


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


class Clues:
    """All that tags say of a phrase. `details` are the texts, other than names, that share its words."""

    def __init__(self, phrase: Phrase, details: Iterable[Alignment], index: Index):
        self._phrase, self._index = phrase, index
        self._all = [*_kind_clues(phrase, index), *_detail_clues(phrase, details, index)]

    def support(self, rows: np.ndarray, counts: Callable[[Clue], bool] | None = None) -> np.ndarray:
        """Return how well each row (first axis) gives each word (second axis), by the clues that count."""
        best = np.zeros((len(rows), len(self._phrase)))
        for clue in filter(counts, self._all):
            np.maximum(best, clue.at(rows)[:, None] * clue.said, out=best)
        return best

    @cached_property
    def described(self) -> Described:
        """The places whose kinds and tags account for every essential word."""
        phrase = self._phrase
        if phrase.kind:
            rows, sureness = _members(phrase.kind, self._index)
            return Described(rows, _DESCRIPTION_WORTH * phrase.kind.similarity * sureness, phrase.kind)
        clues = [clue for clue in self._all if clue.firm]
        per_word = [[c.rows for c in clues if c.said[at]] for at in np.flatnonzero(phrase.essential)]
        if not per_word or not all(per_word) or COMMANDING.issuperset(phrase.stems) or _is_a_list(phrase):
            return Described(np.empty(0, dtype=int), np.empty(0))
        rows = self._index.union(min(per_word, key=lambda each: sum(map(len, each))))
        # A number is a house number only beside its street, or after "at".
        on_street = _having([clue for clue in clues if clue.role == Role.STREET], rows)
        given = self.support(rows, lambda clue: clue.firm and clue.role != Role.NUMBER)
        is_announced = np.array([word in ("at", "number") for word in ("", *phrase.stems[:-1])])
        numbered = self.support(rows, lambda clue: clue.firm and clue.role == Role.NUMBER)
        numbered *= on_street[:, None] | is_announced
        is_address = (numbered > given + 0.1).any(axis=1)
        given = np.maximum(given, numbered)
        has_head = _having([clue for clue in clues if clue.head], rows) | is_address
        # With no kind, it takes an operator or more than one word: "White Spot" is not anything white.
        roles = (Role.DETAIL, Role.OPERATOR) if phrase.essential.sum() > 1 else (Role.OPERATOR,)
        says_more = _having([clue for clue in clues if clue.role in roles], rows)
        says_more |= on_street & (phrase.stems[0] in ("place", "location", "building"))
        share = phrase.share(given)
        fits = (given[:, phrase.essential].min(axis=1) > 0.7) & (has_head | says_more)
        fits &= share >= LEAST_LIKENESS
        scores = share * np.where(has_head, _DESCRIPTION_WORTH, _DETAILS_WORTH)
        return Described(rows[fits], scores[fits], is_address=bool(is_address[fits].any()))

    @cached_property
    def partly_described(self) -> Described:
        """The places whose tags account for any of the words, however few."""
        rows = self._index.union(clue.rows for clue in self._all)
        given = np.zeros((len(rows), len(self._phrase)))
        # Unlike `support`, this costs a clue only its own rows, and here there may be most of the map's.
        for clue in self._all:
            at = rows.searchsorted(clue.rows)
            given[at] = np.maximum(given[at], clue.sureness[:, None] * clue.said)
        return Described(rows, _DETAILS_WORTH * self._phrase.share(given))


def _kind_clues(phrase: Phrase, index: Index) -> Iterator[Clue]:
    """Yield the places of each kind that a phrase mentions, and, less surely, those of like kinds."""
    whole = longest(phrase.mentions)
    for mention in phrase.mentions:
        said = np.zeros(len(phrase))
        said[mention.start : mention.end] = mention.similarity
        rows, sureness = _members(mention, index)
        if len(rows):
            yield Clue(said, rows, sureness, firm=mention in whole, head=True)
        families = {kind.family for kind in mention.kinds} - {"broad", "fixture", "works", "way"}
        for family in families:
            worth = _CLOSELY_RELATED.get(family, _RELATED)
            for rows in filter(len, map(index.family_rows, {family, _COUSINS.get(family, family)})):
                yield Clue(said, rows, np.broadcast_to(worth, len(rows)), firm=False)


def _members(mention: Mention, index: Index) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the kinds mentioned and of their stand-ins, in order, with each one's sureness."""
    kinds: Sequence[Kind] = mention.kinds
    parts = [index.members(kind) for kind in kinds]
    for kind in kinds:
        # A kind that no tag marks, such as a tavern, is hardly told apart from its stand-ins.
        for position, label in enumerate(kind.stand_ins):
            worth = (STAND_IN if kind.has_tags or position else LIKELY) - 0.02
            rows, sureness = index.members(all_kinds().by_label[label])
            parts.append((rows[sureness > STAND_IN], np.full((sureness > STAND_IN).sum(), worth)))
    if len(parts) == 1:
        return parts[0]
    rows, sureness = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-sureness, kind="stable")
    rows, first = np.unique(rows[order], return_index=True)
    return rows, sureness[order][first]


def _detail_clues(phrase: Phrase, alignments: Iterable[Alignment], index: Index) -> Iterator[Clue]:
    """Yield the places whose address or other tags a phrase quotes."""
    same_word = np.equal.outer(phrase.stems, phrase.stems)
    for text in alignments:
        used = (text.said > 0) & (phrase.weights > LINKING_WEIGHT)
        least_coverage = 0.25 if (text.said * phrase.weights).max() > COMMON_WEIGHT else 0.5
        if "".join(phrase.stems_at(used)).isdigit():
            least_coverage = 0.95
        if not used.any() or text.coverage < least_coverage:
            continue
        # A word may be said twice, for the name and for the tag: "CVS operated CVS".
        said = (same_word * text.said).max(axis=1) if text.is_whole else text.said
        sureness = 0.9 + 0.08 * text.coverage - 0.02 * text.gaps - 0.05 * text.disorder
        uses = index.text_uses[text.text_id]
        for role in map(Role, np.bincount(uses[:, 1]).nonzero()[0].tolist()):
            if role <= Role.INITIALS or (
                role == Role.STREET and not _could_be_street(text, phrase.stems_at(used))
            ):
                continue
            rows = uses[uses[:, 1] == role, 0]
            firm = _is_firm(text, role, phrase, used)
            yield Clue(said, rows, np.full(len(rows), sureness), firm, role == Role.TYPE, role)


def _could_be_street(text: Alignment, said: Sequence[str]) -> bool:
    return not text.disorder and (text.is_whole or not (STREET_TYPES | COMPASS).issuperset(said))


def _is_firm(text: Alignment, role: Role, phrase: Phrase, used: np.ndarray) -> bool:
    """Tell "pizza in Boston" and "burger on King", which describe, from "Boston Pizza" and "Burger King"."""
    if role == Role.KEY or text.disorder or text.said[used].min() < 0.88:
        return False
    first = int(used.argmax())
    before = phrase.stems[first - 1] if first else ""
    if role == Role.STREET and (before in _LOCATING or before.isdigit()):
        return STREET_TYPES.isdisjoint(text.unsaid) or STREET_TYPES.isdisjoint(phrase.stems[first:])
    if role == Role.STREET and STREET_TYPES.intersection(phrase.stems_at(used)):
        return True
    return text.coverage > 0.95 and (role != Role.LOCALITY or bool(before))


def _is_a_list(phrase: Phrase) -> bool:
    """Tell "pubs and bars", which are two kinds, from "coffee and donut shop", which is one."""
    words, ends = phrase.words, {mention.end for mention in phrase.mentions}
    return any(words[end : end + 1] == ("and",) and words[end - 1].endswith("s") for end in ends)


def _having(clues: Sequence[Clue], rows: np.ndarray) -> np.ndarray:
    return np.any([np.zeros(len(rows)), *(clue.at(rows) for clue in clues)], axis=0)
