"""Which of a map's words a said word may be: the same, misspelt, misheard, cut short or run together."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import jellyfish
from rapidfuzz import process
from rapidfuzz.distance import OSA, JaroWinkler, Prefix

from waysay.landmarks.resolver.index import COMMON_WEIGHT, Index
from waysay.landmarks.resolver.kinds import all_kinds
from waysay.landmarks.resolver.words import COMMANDING, LINKING, stem

_FAINTEST = 0.55
# "Hair" for "hare": too little alone, or beside one other word, but enough within a longer match.
_MISHEARD = 0.555
# Among this few words a loose likeness is seldom chance.
_SMALL_VOCABULARY = 800


@dataclass(frozen=True)
class Link:
    """Said words `start` to `end` may be a word on the map.

    One said word may be a `run` of the map's, as "wellsfargo" is. Each `part` of the run then has a link.
    """

    start: int
    end: int
    word_id: int
    similarity: float
    run: tuple[int, ...] = ()
    part: int = 0

    def excludes(self, other: "Link") -> bool:
        """Whether two links put one said word to different uses."""
        is_same_run = self.run == other.run and self.part != other.part
        return self.start < other.end and other.start < self.end and not is_same_run


class Speller:
    """Finds the words of one index. `knows` tells a real word from a likely typo."""

    def __init__(self, index: Index, knows: Callable[[str], bool]):
        self._index, self._knows = index, knows
        self._alike = functools.lru_cache(maxsize=4096)(self._find_alike)
        self._parts = functools.lru_cache(maxsize=4096)(self._find_parts)
        self._joined = functools.lru_cache(maxsize=4096)(self._find_joined)

    def links(self, words: Sequence[str]) -> Iterator[Link]:
        """Yield every way in which folded words may be the map's."""
        for start, word in enumerate(words):
            for word_id, similarity in self._alike(word).items():
                yield Link(start, start + 1, word_id, similarity)
            for part, word_id in enumerate(self._parts(word)):
                yield Link(start, start + 1, word_id, 0.97, self._parts(word), part)
            for end in range(start + 2, min(start + 4, len(words)) + 1):
                for word_id, similarity in self._joined(tuple(words[start:end])):
                    yield Link(start, end, word_id, similarity)

    def _find_alike(self, said: str) -> dict[int, float]:
        index, word = self._index, stem(said)
        found = {index.word_ids[word]: 1.0} if word in index.word_ids else {}
        if not said.isalpha() or word in LINKING or word in COMMANDING or len(said) < 2:
            return found
        if not word.isalpha() or len(word) > len(said):
            word = said  # "nw" may be a slip for "new" as well as short for "northwest"
        sound = jellyfish.metaphone(word)
        edits = 1 if len(word) < 5 else 2 if len(word) < 10 else 3
        edits += word != said
        near = process.extract(word, index.words, scorer=OSA.distance, score_cutoff=edits, limit=12)
        others = {word_id for *_, word_id in near} | set(self._by_sound.get(sound, ())) | self._longer(word)
        others |= {index.word_ids[word[:n]] for n in range(3, len(word)) if word[:n] in index.word_ids}
        for word_id in others - found.keys():
            if index.words[word_id].isalpha():
                similarity = self._likeness(said, word, word_id, sound == index.sounds[word_id])
                if similarity > _FAINTEST:
                    found[word_id] = similarity
        return found

    def _likeness(self, said: str, word: str, word_id: int, sounds_alike: bool) -> float:
        other = self._index.words[word_id]
        typo = max(_as_typo(form, other, sounds_alike) for form in {word, said})
        cut = _as_cut_short(word, other)
        if max(typo, cut) <= _FAINTEST:
            return 0.0
        if self._knows(said):
            # "Tower" is no typo for "Power": a real word is most likely meant as it stands.
            if self._index.weights[word_id] <= COMMON_WEIGHT and len(word) > 2:
                typo -= 0.35
            elif sounds_alike and _outline(word) == _outline(other):
                typo -= 0.04
            else:
                typo -= 0.2 if len(word) < 6 or self._knows(other) else 0.08
        similarity = max(typo, cut) - 0.04 * (word in self._index.word_ids)
        if sounds_alike and len(word) > 3 and word[0] == other[0] and OSA.distance(word, other) <= 2:
            similarity = max(similarity, _MISHEARD)
        if len(self._index.words) >= _SMALL_VOCABULARY:
            return similarity - 0.03 * (len(word) <= 5 and not sounds_alike)
        return similarity + (0.3 if self._knows(said) else 0.4) * (1 - similarity) * (similarity > 0.45)

    def _find_joined(self, said: tuple[str, ...]) -> list[tuple[int, float]]:
        word = stem("".join(said))
        if word == stem(said[0]) or all(each.isdigit() for each in said):
            return []
        if word in self._index.word_ids:
            return [(self._index.word_ids[word], 0.97)]
        if len(said) > 2 or len(word) < 7 or min(map(len, said)) < 3 or not word.isalpha():
            return []
        near = process.extract(word, self._index.words, scorer=OSA.distance, score_cutoff=1, limit=3)
        return [(word_id, 0.84) for *_, word_id in near]

    def _find_parts(self, said: str) -> tuple[int, ...]:
        """Split "wellsfargo" into words that stand side by side in some text."""
        index = self._index
        if len(said) < 2 or index.weight(stem(said)) <= COMMON_WEIGHT:
            return ()
        for cut in range(len(said) - 1, 0, -1):
            if (first := index.word_ids.get(stem(said[:cut]))) is None:
                continue
            for text_id in index.word_texts[first][:200]:
                words = index.texts[text_id].split()
                for start in range(len(words) - 1):
                    if not said.startswith(words[start]):
                        continue
                    for end in range(start + 2, len(words) + 1):
                        if stem("".join(words[start:end])) == stem(said):
                            return tuple(index.text_words[text_id][start:end].tolist())
        return ()

    def _longer(self, word: str) -> set[int]:
        start = bisect.bisect_left(self._sorted, word[:5])
        longer = [other for other in self._sorted[start : start + 16] if other.startswith(word[:5])]
        return {self._index.word_ids[other] for other in longer}

    @functools.cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._index.words)

    @functools.cached_property
    def _by_sound(self) -> dict[str, list[int]]:
        by_sound: dict[str, list[int]] = {}
        for word_id, sound in enumerate(self._index.sounds):
            if len(sound) > 1:
                by_sound.setdefault(sound, []).append(word_id)
        return by_sound


def kind_word(word: str) -> str | None:
    """Return the word of the table of kinds that a stem is a typo for, if any."""
    if len(word) <= 3 or word in all_kinds().words:
        return None
    sound, edits = jellyfish.metaphone(word), 1 if len(word) < 7 else 2
    near = process.extractOne(word, _kind_words()[sound[:1]], scorer=OSA.distance, score_cutoff=edits)
    return near[0] if near and (near[1] == 1 or jellyfish.metaphone(near[0]) == sound) else None


@functools.cache
def _kind_words() -> dict[str, list[str]]:
    by_first_sound = defaultdict(list)
    for word in sorted(all_kinds().words):
        if len(word) > 3:
            by_first_sound[jellyfish.metaphone(word)[:1]].append(word)
    return by_first_sound


def _as_typo(said: str, other: str, sounds_alike: bool) -> float:
    edits = OSA.distance(said, other)
    # Few typos touch the first letter, unless it sounds the same.
    spelt = 1 - edits / (max(len(said), len(other)) + 1) - 0.06 * (edits > 1)
    if not sounds_alike or len(said) < 3:
        return min(spelt - 0.1 * (said[0] != other[0]), 0.93)
    heard = 0.43 + 0.5 * JaroWinkler.similarity(said, other) - 0.03 * edits
    return min(max(spelt, heard), 0.93)


def _as_cut_short(said: str, other: str) -> float:
    """Score "tech" for "technology", and "medical" for "medicine"."""
    shared = Prefix.similarity(said, other)
    if shared >= 3 and shared == len(said):
        return min(0.52 + 0.04 * shared, 0.8)
    is_same_root = shared >= 5 or 3 <= shared == len(other)
    return min(0.5 + 0.04 * shared, 0.77) if is_same_root and len(said) - shared <= 4 else 0.0


def _outline(word: str) -> str:
    """Return the first letter and the vowels, which Metaphone blurs: "cold" and "guild" are one to it."""
    return word[0].replace("k", "c") + re.sub(r"[^aeiou]|e$", "", word[1:].replace("y", "i"))
