"""What embeddings add: kinds asked for in unlisted words, and places that are like a phrase in meaning."""

import functools
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from waysay.landmarks.cache import Arrays, Cache
from waysay.landmarks.place import Place
from waysay.landmarks.resolver.encoder import Encoder
from waysay.landmarks.resolver.index import index_version
from waysay.landmarks.resolver.kinds import Mention, all_kinds
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.words import COMMANDING, COMMON, stems

_LEAST_COSINE = 0.68
_LEAST_WORD_COSINE = 0.42
_GUESS = 0.88


def misspelt_kinds(phrase: Phrase, knows: Callable[[str], bool]) -> list[Mention]:
    """Return the kinds that a phrase would mention if one typo in a word were mended."""
    kinds = all_kinds()
    mended = list(phrase.stems)
    for at, word in enumerate(phrase.stems):
        if len(word) > 3 and word not in kinds.words:
            edits = 1 if len(word) < 8 else 2
            near = process.extractOne(word, _kind_words(word[0]), scorer=OSA.distance, score_cutoff=edits)
            if near and not knows(phrase.words[at]):
                mended[at] = near[0]
    return [
        Mention(mention.start, mention.end, mention.kinds, 0.92)
        for mention in kinds.mentions(mended)
        if mention not in phrase.mentions
    ]


class Meanings:
    """Cosine similarities under one encoder."""

    def __init__(self, encoder: Encoder):
        self.encoder = encoder
        self.vector = functools.lru_cache(maxsize=2048)(lambda text: encoder.embed([text])[0])

    def guess_kind(self, phrase: Phrase) -> Mention | None:
        """Return the kind that a whole phrase means, such as the florist for "rose seller".

        It is chosen among all kinds, on the map or not, so that a zoo is never the nearest thing to one.
        Every word must bear on it, so that "Sunrise Pharmacy" is not just any pharmacy.
        """
        said = [phrase.words[at] for at in np.flatnonzero(phrase.essential)]
        if not 0 < len(said) <= 4 or COMMANDING.intersection(phrase.stems):
            return None
        if len(phrase.capitalised) > 1 or not all(word.isalpha() for word in said):
            return None
        if COMMON.issuperset(stems(" ".join(said))):
            return None
        cosines = self._wording_vectors @ self.vector(" ".join(phrase.words))
        if cosines.max() < _LEAST_COSINE:
            return None
        kinds = all_kinds().by_wording[stems(self._wordings[int(cosines.argmax())])]
        own = [self._wordings.index(wording) for kind in kinds for wording in kind.wordings]
        own_words = {word for at in own for word in stems(self._wordings[at])}
        for word in said:
            if own_words.isdisjoint(stems(word)):
                if (self._wording_vectors[own] @ self.vector(word)).max() < _LEAST_WORD_COSINE:
                    return None
        return Mention(0, len(phrase), kinds, _GUESS)

    def embed_places(self, places: Sequence[Place]) -> Arrays:
        """Embed each distinct text that the named places read as."""
        rows = [row for row, place in enumerate(places) if place.name]
        texts, text_ids = np.unique([_place_text(places[row]) for row in rows] or [""], return_inverse=True)
        vectors = self.encoder.embed(texts.tolist()).astype(np.float16)
        return {"rows": np.array(rows, dtype=int), "text_ids": text_ids[: len(rows)], "vectors": vectors}

    @cached_property
    def _wordings(self) -> list[str]:
        return sorted({wording for kind in all_kinds().by_label.values() for wording in kind.wordings})

    @cached_property
    def _wording_vectors(self) -> np.ndarray:
        cache, name = Cache("kinds"), f"wordings-{self.encoder.key}-{index_version()}"
        arrays = cache.read(name)
        if arrays is None:
            arrays = {"vectors": self.encoder.embed(self._wordings)}
            cache.write(name, arrays)
        return arrays["vectors"]


def _place_text(place: Place) -> str:
    name = place.tags.get("name:en", place.name)
    return f"{name}, {all_kinds().label(place.tags)}".strip(", ")


@functools.cache
def _kind_words(initial: str) -> list[str]:
    return sorted(word for word in all_kinds().words if word[0] == initial and len(word) > 3)
