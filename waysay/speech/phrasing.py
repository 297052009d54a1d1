"""How likely some words are as a command about a map. Whisper knows English, but neither of those.

It is a trigram model whose units are words, names, kinds of place and numbers. Any other word is possible,
at a cost, so that a place that is not on the map is heard as it was said.
"""

import gzip
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from waysay.speech.lexicon import Lexicon
from waysay.speech.names import MOST_WORDS, Names

#: Made by scripts/speech/count_phrasing.py.
COUNTS = Path(__file__).parents[1] / "assets" / "phrasing.json.gz"
#: Units that stand for a class, and the one before and after every command. No word has a capital.
NAME, KIND, NUMBER, UNKNOWN, EDGE = "NAME", "KIND", "NUMBER", "UNKNOWN", "EDGE"
#: How much is believed of the counts after no word, after the last word, and after the last two.
_TRUST = (0.08, 0.32, 0.6)
#: The chance of an unknown word for each chance of a name, and anywhere at all; and the cost of its letters.
_UNKNOWN_NAME, _UNKNOWN_WORD, _UNKNOWN_LETTER_NATS = 0.05, 0.002, 1.2


@dataclass(frozen=True)
class Cut:
    """Words cut into units, each as (word or class, letters), and the log-probability of that."""

    score: float
    units: tuple[tuple[str, str], ...]

    @property
    def context(self) -> tuple[str, ...]:
        last = [NAME if unit == UNKNOWN else unit for unit, _ in self.units[-2:]]
        return (EDGE, EDGE, *last)[-2:]


class Trigrams:
    """What follows what in the commands that the parser is trained on."""

    def __init__(self) -> None:
        counts = json.loads(gzip.decompress(COUNTS.read_bytes()))
        kinds = sorted(counts["kinds"])
        self.kinds = Lexicon(kinds, np.array([counts["kinds"][kind] for kind in kinds]))
        self._followers: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for trigram, count in counts["trigrams"].items():
            first, second, unit = trigram.split()
            for context in ((), (second,), (first, second)):
                self._followers[context][unit] += count
        self._units = sorted(self._followers[()])
        self._rows = {unit: row for row, unit in enumerate(self._units)}
        self._alone = self._shares(())
        self.after = lru_cache(maxsize=1_000)(self._after)

    def _after(self, context: tuple[str, ...]) -> Lexicon:
        weights = _TRUST[0] * self._alone + _TRUST[1] * self._shares(context[1:])
        return Lexicon(self._units, weights + _TRUST[2] * self._shares(context))

    def _shares(self, context: tuple[str, ...]) -> np.ndarray:
        shares, followers = np.zeros(len(self._units)), self._followers.get(context, Counter())
        shares[[self._rows[unit] for unit in followers]] = list(followers.values())
        return shares / max(shares.sum(), 1)


trigrams = cache(Trigrams)


class Phrasing:
    """Scores transcripts of one recording. It remembers each, since the next is likely to extend it."""

    def __init__(self, names: Names):
        self.names = names
        self._cuts: dict[tuple[str, ...], list[Cut]] = {(): [Cut(0.0, ())]}

    def beginning(self, words: tuple[str, ...]) -> float:
        """Return the log-probability that a command begins with these words. The last may be unfinished."""
        return max((cut.score for cut in self._extended(words, whole=False)), default=0.0)

    def whole(self, words: tuple[str, ...]) -> Cut:
        """Return the likeliest way to take these words as all of a command."""
        ended = [
            Cut(cut.score + math.log(trigrams().after(cut.context).chance(EDGE, whole=True)), cut.units)
            for cut in self._best(words)
        ]
        return max(ended, key=lambda cut: cut.score)

    def _best(self, words: tuple[str, ...]) -> list[Cut]:
        """Return the best cut for each context that it can leave: Viterbi's algorithm."""
        if words not in self._cuts:
            cuts = sorted(self._extended(words, whole=True), key=lambda cut: cut.score)
            self._cuts[words] = list({cut.context: cut for cut in cuts}.values())[-4:]
        return self._cuts[words]

    def _extended(self, words: tuple[str, ...], *, whole: bool) -> Iterator[Cut]:
        """Yield each way in which the last few words can be one more unit."""
        for start in range(max(len(words) - MOST_WORDS, 0), len(words)):
            letters, is_one = "".join(words[start:]), start == len(words) - 1
            classes = {
                NAME: self.names.lexicon.chance(letters, whole=whole),
                KIND: trigrams().kinds.chance(letters, whole=whole),
                # Every number is as likely as another, so that only the sound can choose between them.
                NUMBER: is_one and letters[:1].isdigit(),
            }
            if not (is_one or any(classes.values())):
                continue
            for cut in self._best(words[:start]):
                after = trigrams().after(cut.context)
                chances = {unit: p * after.chance(unit, whole=True) for unit, p in classes.items() if p}
                if is_one:
                    chances[letters] = after.chance(letters, whole=whole)
                    unknown = _UNKNOWN_NAME * after.chance(NAME, whole=True) + _UNKNOWN_WORD
                    chances[UNKNOWN] = unknown * math.exp(-_UNKNOWN_LETTER_NATS * min(len(letters), 30))
                for unit, chance in chances.items():
                    if chance:
                        yield Cut(cut.score + math.log(chance), (*cut.units, (unit, letters)))
