"""A phrase read, by its embedding, as a kind that is asked for in words that the table does not list."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from waysay.landmarks.cache import Cache
from waysay.landmarks.resolver.encoder import Encoder
from waysay.landmarks.resolver.index import index_version
from waysay.landmarks.resolver.kinds import Kind, Mention, all_kinds, longest
from waysay.landmarks.resolver.rules.phrase import Phrase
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


def guess_kind(phrase: Phrase, encoder: Encoder, *, is_wanted: bool) -> Mention | None:
    """Return the kind that a whole phrase means, such as the florist for "rose seller".

    It is chosen among all kinds, on the map or not, so that a zoo is never the nearest thing to one.
    Every word must bear on it, so that "Sunrise Pharmacy" is not just any pharmacy.
    """
    said = [phrase.words[at] for at in np.flatnonzero(phrase.essential)]
    if not 0 < len(said) <= 4 or COMMANDING.intersection(phrase.stems):
        return None
    if not all(word.isalpha() for word in said) or COMMON.issuperset(map(stem, said)):
        return None
    if not is_wanted and not _is_description(phrase, said, encoder.knows):
        return None
    cosines = _wording_vectors(encoder) @ encoder.vector(" ".join(phrase.words))
    if cosines.max() < (_LEAST_COSINE_OF_GOODS if is_wanted else _LEAST_COSINE):
        return None
    kinds = all_kinds().by_wording[stems(_wordings()[int(cosines.argmax())])]
    if kinds[0].family == "broad" or not (is_wanted or _bears_on(kinds, phrase, said, encoder)):
        return None
    return Mention(0, len(phrase), kinds, _GUESS)


def _bears_on(kinds: Sequence[Kind], phrase: Phrase, said: Sequence[str], encoder: Encoder) -> bool:
    families = {kinds[0].family, "cuisine"}
    listed = [each for each in longest(phrase.mentions) if each.kinds[0].label != "shop"]
    if any(families.isdisjoint(kind.family for kind in each.kinds) for each in listed):
        return False  # a "park cafe" is not just any cafe
    own = [_wordings().index(wording) for kind in kinds for wording in kind.wordings]
    own_words = {word for at in own for word in stems(_wordings()[at])} | _SELLERS
    least = _LEAST_WORD_COSINE[bool(listed)]
    others = [word for word in said if stem(word) not in own_words]
    return all((_wording_vectors(encoder)[own] @ encoder.vector(word)).max() >= least for word in others)


def _is_description(phrase: Phrase, said: Sequence[str], knows: Callable[[str], bool]) -> bool:
    """Tell "ring shop" from "Hilton hotel", which the model finds just as like a kind."""
    if len(phrase.capitalised) > 1 or not _NAMING.isdisjoint(phrase.stems):
        return False
    # A word is a common noun if the model knows both its singular and its plural.
    return all(
        stem(word) in all_kinds().words
        or word.endswith(("ing", "ery", "ist", "ical"))
        or (knows(stem(word)) and knows(plural(stem(word))))
        for word in said
    )


@functools.cache
def _wordings() -> list[str]:
    return sorted({wording for kind in all_kinds().by_label.values() for wording in kind.wordings})


@functools.cache
def _wording_vectors(encoder: Encoder) -> np.ndarray:
    cache, name = Cache("kinds"), f"wordings-{encoder.key}-{index_version()}"
    arrays = cache.read(name)
    if arrays is None:
        arrays = {"vectors": encoder.embed(_wordings())}
        cache.write(name, arrays)
    return arrays["vectors"]
