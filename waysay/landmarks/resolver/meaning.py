"""What embeddings add: kinds asked for in unlisted words, and places that are like a phrase in meaning."""

import functools
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from jellyfish import metaphone
from rapidfuzz import process
from rapidfuzz.distance import OSA

from waysay.landmarks.cache import Arrays, Cache
from waysay.landmarks.place import Place
from waysay.landmarks.resolver.encoder import Encoder
from waysay.landmarks.resolver.index import index_version
from waysay.landmarks.resolver.kinds import Kind, Mention, all_kinds, longest
from waysay.landmarks.resolver.phrase import Phrase
from waysay.landmarks.resolver.words import COMMANDING, COMMON, plural, stem, stems

_LEAST_COSINE, _LEAST_COSINE_OF_GOODS = 0.68, 0.55
# Without and with a listed kind in the phrase, which makes "Star Cinema" the likelier reading.
_LEAST_WORD_COSINE = (0.42, 0.56)
_GUESS = 0.88
_SELLERS = set(stems("seller vendor dealer merchant supplier supplies repair"))
# Plain words that turn a kind into a name, as in "Pancake House", or that are themselves well-known chains.
_NAMING = set(
    stems(
        "house hut king queen palace planet world express depot corner garden bell apple target boots shell "
        "staples gap next holiday premier comfort quality days dollar family whole best circle"
    )
)


def misspelt_kinds(phrase: Phrase, is_word: Callable[[str], bool]) -> list[Mention]:
    """Return the kinds that a phrase would mention if one typo in a word were mended."""
    if len(phrase) == 1 and phrase.capitalised:
        return []  # Chanel is no chapel
    kinds = all_kinds()
    mended = list(phrase.stems)
    for at, word in enumerate(phrase.stems):
        if len(word) > 3 and word not in kinds.words:
            edits = 1 if len(word) < 7 else 2
            near = process.extractOne(
                word, _kind_words(metaphone(word)[:1]), scorer=OSA.distance, score_cutoff=edits
            )
            if (
                near
                and (near[1] == 1 or metaphone(near[0]) == metaphone(word))
                and not is_word(phrase.words[at])
            ):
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

    def guess_kind(self, phrase: Phrase, *, is_wanted: bool) -> Mention | None:
        """Return the kind that a whole phrase means, such as the florist for "rose seller".

        It is chosen among all kinds, on the map or not, so that a zoo is never the nearest thing to one.
        Every word must bear on it, so that "Sunrise Pharmacy" is not just any pharmacy.
        """
        said = [phrase.words[at] for at in np.flatnonzero(phrase.essential)]
        if not 0 < len(said) <= 4 or COMMANDING.intersection(phrase.stems):
            return None
        if not all(word.isalpha() for word in said) or COMMON.issuperset(map(stem, said)):
            return None
        if not is_wanted and not self._is_description(phrase, said):
            return None
        text = " ".join(phrase.words)
        cosines = self._wording_vectors @ self.vector(text)
        if cosines.max() < (_LEAST_COSINE_OF_GOODS if is_wanted else _LEAST_COSINE):
            return None
        kinds = all_kinds().by_wording[stems(self._wordings[int(cosines.argmax())])]
        if kinds[0].family == "broad" or not (is_wanted or self._bears_on(kinds, phrase, said)):
            return None
        return Mention(0, len(phrase), kinds, _GUESS)

    def _bears_on(self, kinds: Sequence[Kind], phrase: Phrase, said: Sequence[str]) -> bool:
        families = {kinds[0].family, "cuisine"}
        listed = [each for each in longest(phrase.mentions) if each.kinds[0].label != "shop"]
        if any(families.isdisjoint(kind.family for kind in each.kinds) for each in listed):
            return False  # a "park cafe" is not just any cafe
        own = [self._wordings.index(wording) for kind in kinds for wording in kind.wordings]
        own_words = {word for at in own for word in stems(self._wordings[at])} | _SELLERS
        least = _LEAST_WORD_COSINE[bool(listed)]
        others = [word for word in said if stem(word) not in own_words]
        return all((self._wording_vectors[own] @ self.vector(word)).max() >= least for word in others)

    def _is_description(self, phrase: Phrase, said: Sequence[str]) -> bool:
        """Tell "ring shop" from "Hilton hotel", which the model finds just as like a kind."""
        if len(phrase.capitalised) > 1 or not _NAMING.isdisjoint(phrase.stems):
            return False
        # A word is a common noun if the model knows both its singular and its plural.
        knows = self.encoder.knows
        return all(
            stem(word) in all_kinds().words
            or word.endswith(("ing", "ery", "ist", "ical"))
            or (knows(stem(word)) and knows(plural(stem(word))))
            for word in said
        )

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
    return f"{name}, {all_kinds().label(place)}".strip(", ")


@functools.cache
def _kind_words(first_sound: str) -> list[str]:
    return sorted(word for word in all_kinds().words if len(word) > 3 and metaphone(word)[:1] == first_sound)
