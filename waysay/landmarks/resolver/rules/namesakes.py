"""Among places that a name fits: which are meant, which are one chain or site, and which are rivals."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import numpy as np

from waysay.landmarks.place import Places
from waysay.landmarks.resolver.index import COMMON_WEIGHT, MINOR_STANDING, Index, Role
from waysay.landmarks.resolver.rules.by_name import Named
from waysay.landmarks.resolver.words import COMPASS

# How far behind the best a name may be and still be in question.
_TIE, _TIE_OF_PARTS, _TIE_WHEN_AVOIDING = 0.012, 0.05, 0.08
_SAME_SITE_M = 150.0
_TRADES = {"food", "cuisine", "shop", "money", "lodging"}


@dataclass(frozen=True)
class Namesakes:
    """If `generous`, it keeps every place that could be meant."""

    places: Places
    index: Index
    generous: bool

    def choose(self, named: Sequence[Named], text: str) -> tuple[list[Named], bool]:
        """Return the places meant, and whether they are rivals, of which the user must pick one."""
        eponyms = self._eponyms(named)
        if self.generous:
            tied = self._could_be(named) + (self._could_be(eponyms) if eponyms else [])
        else:
            tied = self._likeliest(eponyms or named, text)
        rivals = not self.generous and not self._are_one(tied)
        heads = [tied[0], *eponyms[:1]] if self.generous else tied[:1]
        branches = [branch for head in heads for branch in self._branches(named, head)]
        return list(dict.fromkeys(tied + branches)), rivals

    def _could_be(self, named: Sequence[Named]) -> list[Named]:
        best = named[0]
        margin = _TIE if best.whole else _TIE_WHEN_AVOIDING
        # A department store's tenants carry its name in their addresses, and lie within it anyway.
        role, words = max(best.role, Role.BRAND), self._words(best)
        return [
            each
            for each in named
            if best.merit - each.merit <= margin
            or (each.role <= role and self._words(each) == words and best.score - each.score <= _TIE_OF_PARTS)
        ]

    def _likeliest(self, named: Sequence[Named], text: str) -> list[Named]:
        margin = _TIE if named[0].whole else _TIE_OF_PARTS
        tied = [each for each in named if named[0].merit - each.merit <= margin]
        wordings = {frozenset(self._words(each)) for each in tied}
        tests: list[Callable[[Named], bool]] = [
            lambda each: each.exact,
            lambda each: each.confirmed,
            lambda each: each.exact and each.role == Role.NAME,
            # Stops, signs and car parks give way to the place that they are named after.
            lambda each: self.index.standing[each.row] > MINOR_STANDING,
            # So does "Overcash Arts Wing" to "Overcash".
            lambda each: not any(other < set(self._words(each)) for other in wordings),
        ]
        for test in tests:
            tied = [each for each in tied if test(each)] or tied
        if not text.islower() and not self._are_one(tied):
            tied = [each for each in tied if self.places[each.row].name in text] or tied
        return tied

    def _eponyms(self, named: Sequence[Named]) -> list[Named]:
        """If the best name is only a stop's or a sign's, return the places beside it that share it."""
        best, standing = named[0], self.index.standing
        if standing[best.row] or best.confirmed:
            return []
        others = [each for each in named if standing[each.row] > MINOR_STANDING and each.name.coverage > 0.45]
        others = [each for each in others if np.array_equal(each.name.said > 0, best.name.said > 0)]
        return [each for each in others if self._are_together([best, each])]

    def _branches(self, named: Sequence[Named], best: Named) -> list[Named]:
        """Return the rest of the chain, or of the street, that a phrase names."""
        index, words = self.index, self._words(best)
        family = index.family(best.row)
        if family != "way" and family not in _TRADES:
            return []
        kin = [e for e in named if index.family(e.row) == family and e.role <= Role.BRAND and not e.loose]
        if not best.name.said.all():
            kin = [each for each in kin if each.score > best.score - 0.02]
        if family == "way":
            # "Broadway" is both East and West Broadway.
            aside = set() if best.whole and not self.generous else COMPASS
            return [each for each in kin if self._words(each, aside) == self._words(best, aside)]
        alike = [e for e in kin if self.generous or index.main_kinds[e.row] == index.main_kinds[best.row]]
        same = [e for e in kin if self._words(e) == words and (e.role == Role.NAME or e in alike)]
        longer = [each for each in alike if best.whole and self._is_variant(each, words)]
        # "Starbucks Coffee" is a Starbucks, but with only two such names there is no telling a chain.
        return same + longer if self.generous or len(same + longer) > 2 else same

    def _is_variant(self, other: Named, words: tuple[str, ...]) -> bool:
        """Whether a name is some telling words followed by commonplace ones or, if generous, by any."""
        own, weight = self._words(other), self.index.weight
        if own == words or own[: len(words)] != words or max(map(weight, words)) <= COMMON_WEIGHT:
            return False
        return self.generous or max(map(weight, own[len(words) :])) <= COMMON_WEIGHT

    def _are_one(self, tied: Sequence[Named]) -> bool:
        """Whether tied places are one chain, one street, or one site that is mapped several times."""
        families = {self.index.family(each.row) for each in tied} - {"broad", ""}
        aside = COMPASS if families == {"way"} else set()
        if len({self._words(each, aside) for each in tied}) == 1:
            return len(families) <= 1 or families <= _TRADES or self._are_together(tied)
        brands = {self.places[each.row].tags.get("brand") for each in tied}
        if len(brands) == 1 and None not in brands:
            return True
        one_trade = families == {"shop"} or len({self.index.main_kinds[each.row] for each in tied}) == 1
        first = self._words(tied[0])[:1]
        return bool(families & _TRADES) and one_trade and all(self._is_variant(e, first) for e in tied)

    def _are_together(self, named: Sequence[Named]) -> bool:
        boxes = self.places.bounds[[each.row for each in named]]
        return bool((boxes[:, :2].max(axis=0) - boxes[:, 2:].min(axis=0)).max() <= _SAME_SITE_M)

    def _words(self, named: Named, aside: Container[str] = ()) -> tuple[str, ...]:
        words = (self.index.words[word_id] for word_id in self.index.text_words[named.name.text_id])
        return tuple(word for word in words if word not in aside)
