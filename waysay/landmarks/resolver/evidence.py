"""What on the map accounts for each word of a phrase: a name, a kind, an address or another tag."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from waysay.landmarks.resolver.index import COMMON_WEIGHT, LINKING_WEIGHT, Index
from waysay.landmarks.resolver.kinds import LIKELY, STAND_IN, Kind, Mention, all_kinds, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.spelling import Link
from waysay.landmarks.resolver.wording import Role
from waysay.landmarks.resolver.words import COMPASS, STREET_TYPES

_NAMES_TRIED, _HOLDERS_TRIED, _DETAILS_TRIED = 24, 200, 16
_LOCATING = {"on", "at", "in", "along"}
# How well a like kind will do. People mix up cafes and restaurants far more than they do shops.
_RELATED = 0.55
_CLOSELY_RELATED = dict.fromkeys(("food", "lodging", "art", "worship", "learning", "rail", "stop"), 0.8)
_COUSINS = {"cuisine": "food", "rail": "stop", "stop": "rail"}


@dataclass(frozen=True, eq=False)
class Alignment:
    """A text laid against a phrase. `said` is how well it gives each word, `coverage` how much of it is used."""

    text_id: int
    said: np.ndarray
    coverage: float
    disorder: int
    gaps: int
    has_first_word: bool
    has_last_word: bool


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
    named = texts[index.is_name[texts]]
    # Every name that holds the whole phrase is tried, so that no branch of a chain is missed.
    holders = (
        named[shared[named] > 0.95 * phrase.weights.sum()] if phrase.weights.max() > COMMON_WEIGHT else []
    )
    names = list(dict.fromkeys(map(int, [*named[:_NAMES_TRIED], *holders[:_HOLDERS_TRIED]])))
    details = texts[index.is_detail[texts]][:_DETAILS_TRIED].tolist()
    aligned = {text: _align(text, by_word, phrase, index) for text in {*names, *details}}
    return [aligned[text] for text in names], [aligned[text] for text in details]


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
    for alignment in alignments:
        used = np.flatnonzero(alignment.said * (phrase.weights > LINKING_WEIGHT))
        telling = (alignment.said * phrase.weights).max() > COMMON_WEIGHT
        if not len(used) or alignment.coverage < (0.25 if telling else 0.5):
            continue
        if alignment.coverage < 0.95 and all(phrase.stems[position].isdigit() for position in used):
            continue
        is_clear = alignment.said[used].min() > 0.88 and not alignment.disorder
        before = phrase.stems[used[0] - 1] if used[0] else ""
        uses = index.text_uses[alignment.text_id]
        for role in map(Role, set(uses[:, 1].tolist())):
            if role <= Role.INITIALS:
                continue
            firm = alignment.coverage > 0.95
            if role == Role.STREET:
                said = {phrase.stems[position] for position in used}
                if (said <= STREET_TYPES | COMPASS and not firm) or alignment.disorder:
                    continue
                firm = firm or bool(said & STREET_TYPES) or before in _LOCATING or before[:1].isdigit()
            elif role == Role.LOCALITY:
                firm = firm and bool(used[0])
            firm = firm and is_clear
            rows = uses[uses[:, 1] == role, 0]
            sureness = 0.9 + 0.08 * alignment.coverage - 0.02 * alignment.gaps - 0.05 * alignment.disorder
            yield Clue(
                alignment.said, rows, np.broadcast_to(sureness, len(rows)), firm, role == Role.TYPE, role
            )


def _align(text_id: int, links: dict[int, list[Link]], phrase: Phrase, index: Index) -> Alignment:
    word_ids = index.text_words[text_id].tolist()
    weights = index.weights[word_ids].tolist()
    options = [
        (-link.similarity, -weights[position], position, link.start, link)
        for position, word_id in enumerate(word_ids)
        for link in links.get(word_id, ())
    ]
    said = [0.0] * len(phrase)
    taken: dict[int, Link] = {}
    parts: set[tuple[int, int]] = set()

    def distance(option: tuple) -> tuple:
        # Of two equal words, as in "Main St at High St", take the one beside the words already placed.
        position, start = option[2:4]
        offsets = (abs(position - at - start + link.start) + abs(position - at) for at, link in taken.items())
        return (*option[:2], min(offsets, default=0), position, start)

    while options:
        *_, position, _, link = min(options, key=distance) if len(options) > 1 else options[0]
        taken[position] = link
        parts.add((link.start, link.part))
        said[link.start : link.end] = [link.similarity] * (link.end - link.start)
        options = [
            option
            for option in options
            if option[2] != position
            and (
                not any(said[option[4].start : option[4].end])
                or (
                    option[4].part
                    and (option[3], 0) not in parts
                    and (option[3], option[4].part) not in parts
                )
            )
        ]
    for position, link in list(taken.items()):
        if link.part and sum(other.start == link.start for other in taken.values()) < _parts(link, links):
            said[link.start] = 0.0  # only some of a run-together word is in this text
            del taken[position]

    placed = [(at, taken[at]) for at in sorted(taken) if weights[at] > LINKING_WEIGHT]
    steps = list(pairwise(placed))
    return Alignment(
        text_id,
        np.array(said),
        coverage=sum(weights[at] for at in taken) / sum(weights),
        disorder=sum(after.start < before.start for (_, before), (_, after) in steps),
        gaps=sum(any(w > LINKING_WEIGHT for w in weights[a + 1 : b]) for (a, _), (b, _) in steps),
        has_first_word=bool(placed) and max(weights[: placed[0][0]], default=0) <= LINKING_WEIGHT,
        has_last_word=bool(placed) and max(weights[placed[-1][0] + 1 :], default=0) <= LINKING_WEIGHT,
    )


def _parts(link: Link, links: dict[int, list[Link]]) -> int:
    return max(other.part for each in links.values() for other in each if other.start == link.start)
