"""From the readings of a phrase to the places that it means, among one table of places."""

import functools
from collections.abc import Sequence

import numpy as np

from waysay.landmarks.place import Places
from waysay.landmarks.resolver.index import Index
from waysay.landmarks.resolver.kinds import LIKELY, Mention
from waysay.landmarks.resolver.meaning import Meanings, misspelt_kinds
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.readings import Described, Named, Readings
from waysay.landmarks.resolver.selection import Selection
from waysay.landmarks.resolver.spelling import Speller
from waysay.landmarks.resolver.wording import Role
from waysay.landmarks.resolver.words import fold, stems

# How far behind the best a name may be and still be in question.
_TIE, _TIE_OF_PARTS, _TIE_WHEN_AVOIDING = 0.012, 0.05, 0.09
_SAME_SITE_M = 60.0
_CHAINS = {"food", "cuisine", "shop", "money", "lodging", "broad"}
_MOST_SORTED = 300


class Finder:
    """Looks up phrases that hold no relation."""

    def __init__(self, places: Places, index: Index, meanings: Meanings):
        self.places, self.index, self._meanings = places, index, meanings
        self._knows = functools.lru_cache(maxsize=4096)(meanings.encoder.knows)
        self._speller = Speller(index, self._knows)
        self.read = functools.lru_cache(maxsize=512)(self._read)

    def find(self, text: str, *, generous: bool = False) -> Selection | None:
        """Return the places that the words of a text fit. If `generous`, all that could be meant."""
        return self._choose(self.read(text), generous) if fold(text) else None

    def guess(self, text: str, *, generous: bool = False) -> Selection | None:
        """Return the places of the kind that a text means, though it is in words that are not listed."""
        if not fold(text) or self.read(text).kind:
            return None
        mention = self._meanings.guess_kind(self.read(text).phrase)
        return self._choose(self._read(text, [mention]), generous) if mention else None

    def street(self, text: str) -> Selection | None:
        """Return the street that a text names, if it names one: "Thayer" will do for Thayer Street."""
        named = self.read(text).named if fold(text) else []
        streets = [e for e in named if self.index.family(e.row) == "way" and not e.loose and e.score > 0.8]
        return self._best_named(streets, generous=not streets[0].whole) if streets else None

    def _read(self, text: str, guesses: Sequence[Mention] = ()) -> Readings:
        phrase = Phrase.read(text, self.index)
        if guesses := [*guesses, *misspelt_kinds(phrase, self._knows)]:
            phrase = Phrase.read(text, self.index, guesses)
        return Readings(phrase, self.index, self._speller)

    def _choose(self, readings: Readings, generous: bool) -> Selection | None:
        described = readings.described.surest(generous=generous)
        named = [each for each in readings.named if each.sound]
        if readings.kind:
            named = self._despite_kind(readings, readings.kind, named, described)
        elif named and len(described.rows) and not named[0].exact:
            best = named[0]
            fits_both = best.row in described.rows and not best.whole
            if fits_both or described.scores.max() > best.score:
                named = []
        if not named:
            return self._all_described(readings, described) if len(described.rows) else None
        chosen = self._best_named(named, generous)
        if generous and readings.kind and len(described.rows):
            rows = np.concatenate([chosen.rows, described.rows[~np.isin(described.rows, chosen.rows)]])
            scores = np.concatenate([chosen.scores, described.scores[~np.isin(described.rows, chosen.rows)]])
            return Selection(self.places, rows, scores)
        return chosen

    def _despite_kind(
        self, readings: Readings, kind: Mention, named: list[Named], described: Described
    ) -> list[Named]:
        """Keep the names that win although the phrase is a kind: "Subway" may, but "Park" may not."""
        phrase = readings.phrase
        if kind.similarity < 1:
            return [each for each in named if each.score > described.scores.max(initial=0)]
        named = [each for each in named if each.whole and each.score > 0.95]
        if not named or not len(described.rows) or described.scores.max() < LIKELY - 0.05:
            return named
        is_label = any(stems(each.label) == phrase.stems for each in kind.kinds)
        as_a_name = phrase.words[-1] in phrase.capitalised
        keep = []
        for each in named:
            if each.row in described.rows:
                wins = as_a_name and each.exact
            else:
                is_brand = "brand" in self.places[each.row].tags
                says_more = kind.end - kind.start < len(phrase)
                wins = each.exact and not is_label and (as_a_name or is_brand or says_more)
            if wins:
                keep.append(each)
        return keep

    def _all_described(self, readings: Readings, described: Described) -> Selection:
        # A place whose name also has the words comes first: "the tavern" puts Park Street Tavern on top.
        order = described.scores + 0.001 * self.index.standing[described.rows]
        if len(order) <= _MOST_SORTED:
            by_name = {each.row: each.score for each in readings.named}
            words = set(readings.phrase.stems)
            for at, row in enumerate(described.rows.tolist()):
                if row in by_name:
                    order[at] += 0.004 * (not words.isdisjoint(stems(self.places[row].name))) * by_name[row]
        ranks = np.argsort(-order, kind="stable")
        noun = described.mention.kinds[0].label if described.mention else ""
        if described.scores.max() < LIKELY - 0.05:
            noun = ""  # these are stand-ins, so say what they really are
        return Selection(self.places, described.rows[ranks], described.scores[ranks], noun)

    def _best_named(self, named: list[Named], generous: bool) -> Selection:
        best = named[0]
        if best.whole:
            margin = 0.04 if generous else _TIE
            tied = [e for e in named if e.whole and best.score - e.score <= margin]
            if best.exact and not generous:
                tied = [e for e in tied if e.exact]
        else:
            margin = _TIE_WHEN_AVOIDING if generous else _TIE_OF_PARTS
            tied = [each for each in named if best.score - each.score <= margin]
        if not generous:
            standing = self.index.standing
            foremost = max(standing[each.row] for each in tied)
            # Stops, signs and car parks give way to the place that they are named after.
            tied = [each for each in tied if standing[each.row] > 0.3 or standing[each.row] == foremost]
        tied += [each for each in named if each not in tied and self._is_branch(each, tied[0], generous)]
        rows = np.array([each.row for each in tied])
        rivals = not generous and not self._are_one(tied)
        return Selection(self.places, rows, np.array([e.score for e in tied]), rivals=rivals, is_named=True)

    def _is_branch(self, other: Named, best: Named, generous: bool) -> bool:
        """Whether another place is of the chain that the phrase names."""
        if not other.whole or other.loose or other.score < best.score - 0.04:
            return False
        alike = self.index.family(other.row) == self.index.family(best.row)
        is_same_name = other.role <= Role.BRAND and self.index.family(other.row) in _CHAINS - {"broad"}
        same_kind = self.index.main_kinds[other.row] == self.index.main_kinds[best.row]
        words = self.index.text_words
        same_words = np.array_equal(words[other.text_id], words[best.text_id])
        return same_words and (generous or (alike and is_same_name and (same_kind or other.exact)))

    def _are_one(self, tied: list[Named]) -> bool:
        """Whether tied places are one chain, or one site that is mapped several times."""
        if len(tied) == 1:
            return True
        families = {self.index.family(each.row) for each in tied}
        if len({tuple(self.index.text_words[each.text_id]) for each in tied}) == 1:
            if len(families - {"broad", ""}) <= 1 or families <= _CHAINS:
                return True
            boxes = self.places.bounds[[each.row for each in tied]]
            return bool((boxes[:, :2].max(axis=0) - boxes[:, 2:].min(axis=0)).max() <= _SAME_SITE_M)
        brands = {self.places[each.row].tags.get("brand") for each in tied}
        return len(brands) == 1 and None not in brands
