"""From the readings of a phrase to the places that it means, among one table of places."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from waysay.landmarks.place import Places
from waysay.landmarks.resolver.encoder import Encoder
from waysay.landmarks.resolver.index import Index
from waysay.landmarks.resolver.kinds import LIKELY, Mention, longest
from waysay.landmarks.resolver.rules.by_meaning import guess_kind
from waysay.landmarks.resolver.rules.by_name import Named, named_places
from waysay.landmarks.resolver.rules.by_tags import Clues, Described
from waysay.landmarks.resolver.rules.namesakes import Namesakes
from waysay.landmarks.resolver.rules.phrase import Phrase, align_texts
from waysay.landmarks.resolver.rules.spelling import Speller
from waysay.landmarks.resolver.selection import Selection
from waysay.landmarks.resolver.words import fold, stems

_MOST_SORTED = 300


@dataclass(frozen=True, eq=False)
class Readings:
    """A phrase, the places whose names share words with it, best first, and what tags say of it."""

    phrase: Phrase
    named: list[Named]
    clues: Clues


class Finder:
    """Looks up phrases that hold no relation."""

    def __init__(self, places: Places, index: Index, encoder: Encoder):
        self.places, self.index, self.encoder = places, index, encoder
        self._speller = Speller(index, encoder.knows)
        self.read = functools.lru_cache(maxsize=512)(self._read)

    def find(self, text: str, *, generous: bool = False) -> Selection | None:
        """Return the places that the words of a text fit. If `generous`, all that could be meant."""
        return self._choose(self.read(text), generous) if fold(text) else None

    def guess(self, text: str, *, generous: bool, is_wanted: bool) -> Selection | None:
        """Return the places of the kind that a text means, though it is in words that are not listed.

        `is_wanted` says that the text is a thing to get, as in "somewhere to buy roses", and so no name.
        """
        if not fold(text) or self.read(text).phrase.kind:
            return None
        mention = guess_kind(self.read(text).phrase, self.encoder, is_wanted=is_wanted)
        if not mention:
            return None
        readings = self._read(text, [mention])
        described = readings.clues.described.surest(generous=generous)
        return self._all_described(readings, described) if len(described.rows) else None

    def find_name(self, text: str, *, generous: bool = False) -> Selection | None:
        """Return the places that a text names, even if it could also be a kind."""
        named = [each for each in self.read(text).named if each.sound] if fold(text) else []
        return self._best_named(named, generous, text) if named else None

    def shares(self, text: str) -> np.ndarray:
        """Return how much of a text each place accounts for, by its name or its tags, from 0 to 1."""
        readings, shares = self.read(text), np.zeros(len(self.places))
        described = readings.clues.partly_described
        shares[described.rows] = described.scores
        for named in readings.named:
            shares[named.row] = max(named.score, shares[named.row])
        return shares

    def street(self, text: str) -> Selection | None:
        """Return the street that a text names, if it names one: "Thayer" will do for Thayer Street."""
        named = self.read(text).named if fold(text) else []
        streets = [e for e in named if self.index.family(e.row) == "way" and not e.loose and e.score > 0.8]
        return self._best_named(streets, generous=not streets[0].whole) if streets else None

    def _read(self, text: str, guesses: Sequence[Mention] = ()) -> Readings:
        phrase = Phrase.read(text, self.index, self.encoder.knows, guesses)
        names, details = align_texts(phrase, self._speller.links(phrase.words), self.index)
        clues = Clues(phrase, details, self.index)
        return Readings(phrase, named_places(phrase, names, clues, self.index), clues)

    def _choose(self, readings: Readings, generous: bool) -> Selection | None:
        described = readings.clues.described.surest(generous=generous)
        named = [each for each in readings.named if each.sound]
        if readings.phrase.kind:
            named = self._despite_kind(readings.phrase, readings.phrase.kind, named, described)
        elif named and len(described.rows) and not self._beats(named[0], described):
            named = []
        if not named:
            return self._all_described(readings, described) if len(described.rows) else None
        chosen = self._best_named(named, generous, readings.phrase.text)
        # A place called Quaker School is only one of "the Quaker schools".
        is_general = readings.phrase.kind or (readings.phrase.ends_in_kinds and not named[0].exact)
        if generous and is_general and len(described.rows):
            return replace(chosen.joined(self._all_described(readings, described)), is_named=False)
        return chosen

    def _beats(self, best: Named, described: Described) -> bool:
        """Whether a name is a better reading than a description that fits too."""
        if best.exact:
            return True
        if described.is_address and self.index.family(best.row) == "way":
            return False  # the street that the address is on
        if best.row in described.rows and not best.whole:
            return described.is_address and bool(best.name.said.all())  # "Two Penn", not its tenants
        return best.score >= described.scores.max()

    def _despite_kind(
        self, phrase: Phrase, kind: Mention, named: list[Named], described: Described
    ) -> list[Named]:
        """Keep the names that win although the phrase is a kind: "Subway" may, but "Park" may not."""
        if kind.similarity < 1:
            least = described.scores.max(initial=0)
            return [each for each in named if each.score > least and (each.whole or not least)]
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
        mentions = [described.mention] if described.mention else longest(readings.phrase.mentions)
        is_head = mentions and mentions[-1].end == len(readings.phrase) and not described.is_address
        noun = mentions[-1].kinds[0].label if described.mention or is_head else ""
        if described.scores.max() < LIKELY - 0.05:
            noun = ""  # these are stand-ins, so say what they really are
        return Selection(self.places, described.rows[ranks], described.scores[ranks], noun)

    def _best_named(self, named: list[Named], generous: bool, text: str = "") -> Selection:
        chosen, rivals = Namesakes(self.places, self.index, generous).choose(named, text)
        rows, scores = np.array([each.row for each in chosen]), np.array([each.score for each in chosen])
        found = Selection(self.places, rows, scores, rivals=rivals, is_named=True)
        ignored = " ".join(chosen[0].loose)
        return replace(found, is_loose=True, remark=f'(ignoring "{ignored}")') if ignored else found
