"""What on the map accounts for each word of a phrase: a name, a kind, an address or another tag."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from waysay.landmarks.resolver.alignment import Alignment
from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, Index
from waysay.landmarks.resolver.kinds import LIKELY, STAND_IN, Kind, Mention, all_kinds, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.wording import Role
from waysay.landmarks.resolver.words import COMPASS, STREET_TYPES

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
        positions = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        return np.where(self.rows[positions] == rows, self.sureness[positions], 0)


def support(clues: Iterable[Clue], rows: np.ndarray, length: int) -> np.ndarray:
    """Return how well each row (first axis) accounts for each word (second axis)."""
    best = np.zeros((len(rows), length))
    for clue in clues:
        np.maximum(best, clue.at(rows)[:, None] * clue.said, out=best)
    return best


def kind_clues(phrase: Phrase, index: Index) -> Iterator[Clue]:
    """Yield the places of each kind that a phrase mentions, and, less surely, those of like kinds."""
    whole = longest(phrase.mentions)
    for mention in phrase.mentions:
        said = np.zeros(len(phrase))
        said[mention.start : mention.end] = mention.similarity
        rows, sureness = members(mention, index)
        if len(rows):
            yield Clue(said, rows, sureness, firm=mention in whole, head=True)
        families = {kind.family for kind in mention.kinds} - {"broad", "fixture", "works", "way"}
        for family in families:
            worth = _CLOSELY_RELATED.get(family, _RELATED)
            for rows in filter(len, map(index.family_rows, {family, _COUSINS.get(family, family)})):
                yield Clue(said, rows, np.broadcast_to(worth, len(rows)), firm=False)


def members(mention: Mention, index: Index) -> tuple[np.ndarray, np.ndarray]:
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


def detail_clues(phrase: Phrase, alignments: Iterable[Alignment], index: Index) -> Iterator[Clue]:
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
        for role in map(Role, np.unique(uses[uses[:, 1] > Role.INITIALS, 1])):
            if role == Role.STREET and not _could_be_street(text, phrase.stems_at(used)):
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
