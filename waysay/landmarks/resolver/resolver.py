"""The resolver's three answers: these places, not found, or a question."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from waysay._text import well_formed
from waysay.errors import NotFound, Refusal
from waysay.landmarks.map import Map
from waysay.landmarks.place import Place, Places
from waysay.landmarks.position import Position
from waysay.landmarks.resolver.encoder import load_encoder
from waysay.landmarks.resolver.grammar import Quantified, quantify, without_article
from waysay.landmarks.resolver.index import Index, build_index, build_vectors, index_version
from waysay.landmarks.resolver.ranker import Ranker
from waysay.landmarks.resolver.relations import Lookup
from waysay.landmarks.resolver.rules.finder import Finder
from waysay.landmarks.resolver.selection import Match, Selection, ambiguous, not_found
from waysay.landmarks.resolver.spans import fit
from waysay.landmarks.resolver.words import ARTICLES, fold

_LONGEST_PHRASE, _MOST_WORDS = 300, 30
_NAME_OF_A_CHAIN = 0.85
_MEANING_WEIGHT = 0.3


@dataclass(frozen=True)
class Resolution:
    """The places at which a phrase is true, best first, with no runners-up.

    `each` asks for a visit to every one of them, and `another` for one that has not been visited yet.
    """

    matches: tuple[Match, ...]
    each: bool
    another: bool
    description: str


class Resolver:
    """Finds what phrases mean on a map. `encoder` is a sentence-transformers name or folder."""

    def __init__(self, city: Map, encoder: str | None = None):
        self.city = city
        self._encoder = load_encoder(encoder)
        self._resolve = functools.lru_cache(maxsize=256)(self._resolution)
        self._fit = functools.lru_cache(maxsize=4096)(lambda phrase: fit(phrase, self._lookup, self._ranker))

    def resolve(
        self,
        phrase: str,
        *,
        origin: Position | None = None,
        avoided: bool = False,
        chosen: Sequence[str] = (),
    ) -> Resolution:
        """Return the places that a phrase means, or raise NotFound or Ambiguous.

        `origin` is where "nearest" and "200 m east" are taken from, by default the middle of the map.
        An `avoided` phrase gives every place that could be meant, and so is never asked about.
        `chosen` are the ids that the user picked from the candidates of earlier questions.
        """
        return self._resolve(phrase, origin, avoided, tuple(chosen))

    def rank(self, phrase: str, limit: int = 5) -> list[Match]:
        """Return the places that are most like a phrase, however unlike it they are."""
        text = _tidy(phrase)
        if not text:
            return []
        try:
            chosen, _ = self._select(text, self._lookup)
        except Refusal:
            chosen = None
        chosen = chosen or self._ranker.chances(without_article(text), by_meaning=True)
        ranked = chosen.first(limit).matches()
        if len(ranked) < limit:
            ceiling = min((match.score for match in ranked), default=1.0)
            others = self._alike(text, by_meaning=True).first(limit + len(ranked)).matches()
            taken = {match.place for match in ranked}
            ranked += [Match(m.place, min(m.score, ceiling)) for m in others if m.place not in taken]
        return ranked[:limit]

    def fit(self, phrases: Sequence[str]) -> list[float]:
        """Say, from 0 to 1, how well each whole phrase describes one place or kind. Embeds nothing."""
        return [self._fit(text) if (text := _tidy(phrase)) else 0.0 for phrase in phrases]

    def is_name(self, phrase: str) -> bool:
        """Tell whether a phrase is a place's name to the letter, with no article before it."""
        words = fold(phrase)
        return len(words) > 1 and words[0] not in ARTICLES and " ".join(words) in self.finder.index.names

    @cached_property
    def finder(self) -> Finder:
        """What looks phrases up among the map's own places."""
        city = self.city
        index = Index(city.cached(f"resolver-index-{index_version()}", lambda: build_index(city.places)))
        return Finder(city.places, index, self._encoder)

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.finder)

    @cached_property
    def _lookup(self) -> Lookup:
        if not (taught := self.city.taught):
            return Lookup(self.city, self.finder, None)
        index = Index(build_index(Place(place.id, place.name, {}) for place in taught))
        return Lookup(self.city, self.finder, Finder(Places.of(taught), index, self._encoder))

    def _resolution(
        self, phrase: str, origin: Position | None, avoided: bool, chosen: tuple[str, ...]
    ) -> Resolution:
        text = _tidy(phrase)
        if not text:
            raise NotFound(f"Name a place in 1 to {_MOST_WORDS} words.", phrase=phrase)
        try:
            found, said = self._select(
                text, replace(self._lookup, origin=origin, generous=avoided, chosen=chosen)
            )
        except Refusal as refusal:
            refusal.phrase = phrase
            raise
        if not found:
            raise not_found(phrase, self._alike(text, by_meaning=False))
        if found.rivals and not said.each:
            raise ambiguous(phrase, found)
        return Resolution(tuple(found.matches()), said.each, said.another, found.describe(each=said.each))

    def _select(self, text: str, lookup: Lookup) -> tuple[Selection | None, Quantified]:
        said = quantify(without_article(text))
        # The first word of "All Saints" or "second hand shop" is no quantifier.
        if (said.each or said.another) and not ((whole := lookup.plain(text)) and not whole.remark):
            found = replace(lookup, every=said.each).select(said.text)
            is_fragment = found and found.is_named and found.scores[0] < _NAME_OF_A_CHAIN
            return None if is_fragment else found, said
        found = lookup.select(text)
        if not found or (found.is_loose and found.table is self.finder.places):
            found = self._ranker.settle(without_article(text), found, generous=lookup.generous)
        return found, Quantified(text)

    def _alike(self, text: str, *, by_meaning: bool) -> Selection:
        """Score every place by the words that it accounts for and, if asked, by cosine similarity."""
        places = self.city.places
        scores = self.finder.shares(text)
        if by_meaning:
            name = f"resolver-vectors-{self._encoder.key}-{index_version()}"
            embedded = self.city.cached(name, lambda: build_vectors(places, self._encoder))
            cosines = np.maximum(embedded["vectors"].astype(np.float32) @ self._encoder.vector(text), 0)
            scores *= 1 - _MEANING_WEIGHT
            scores[embedded["rows"]] += _MEANING_WEIGHT * cosines[embedded["text_ids"]]
        rows = np.flatnonzero(scores > 0)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return Selection(places, rows, scores[rows])


def _tidy(phrase: str) -> str:
    """Return a phrase on one line, or "" if it has no words or too many."""
    text = " ".join(well_formed(phrase).split()).strip(' ,;:!?"')
    return text if len(text) <= _LONGEST_PHRASE and 0 < len(fold(text)) <= _MOST_WORDS else ""
