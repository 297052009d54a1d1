"""Noticing when a transcript that is nearly as likely as the best would ask for something else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from waysay.landmarks.resolver.words import stem
from waysay.speech.beam import Transcript
from waysay.speech.lexicon import words_of
from waysay.speech.phrasing import KIND, NAME, NUMBER, Phrasing

if TYPE_CHECKING:
    from waysay.speech.network import Decoder, Tokens

#: These words parse nothing. They only say which differences between two transcripts are worth a refusal.
_WORDS = {
    "forbid": "avoid avoids avoiding dont not no never without away clear out off except skip dodge bypass",
    "order": "then next afterwards via finally",
    "before": "before until till",
    "after": "after once",
    "choice": "or",
    "patrol": "patrol patrolling",
    "feet": "feet foot ft",
    "minutes": "minute minutes",
}
_SENSES = {word: sense for sense, words in _WORDS.items() for word in words.split()}
#: How far behind the best, in nats, a rival is still heeded if it has one more of these, or of anything else.
_MARGINS, _MARGIN = {"forbid": 5.0, "order": 4.0, NUMBER: 2.5}, 2.0
_LEAST_VARIANT = -6.0


def variants(tokens: "Tokens", decoder: "Decoder") -> Iterator["Tokens"]:
    """Yield a transcript with each telling word or number that nearly took the place of one of its own.

    The search may have lost these among the many ways to spell a name.
    """
    rows = decoder.following([tokens[:length] for length in range(len(tokens))])
    for i, (token, row) in enumerate(zip(tokens, rows, strict=True)):
        close = np.flatnonzero(row[:-1] > max(row[token] - _MARGINS["forbid"], _LEAST_VARIANT))
        for other in close.tolist():
            word = "".join(words_of(decoder.whisper.text([other])))
            if other != token and (word in _SENSES or word.isdigit()):
                yield (*tokens[:i], other, *tokens[i + 1 :])


def serious_rival(transcripts: Sequence[Transcript], phrasing: Phrasing) -> Transcript | None:
    """Return a close rival to the first transcript that has a rule, a number or a place that it lacks.

    One that only lacks something is no danger: a route to "a, then b" also visits "a and b".
    """
    best, *rivals = transcripts
    letters, said = "".join(words_of(best.text)), _gist(best.text, phrasing)
    # "Then keep away" asks for no more than "but keep away".
    said["order", ""] += words_of(best.text).count("but")
    for rival in rivals:
        extras = _gist(rival.text, phrasing) - said
        behind = best.score - rival.score
        # A name that the map lacks costs so much that the best could be the same command without its "avoid".
        if ("forbid", "") in extras and letters in "".join(words_of(rival.text)):
            behind = 0
        if any(behind < _MARGINS.get(sense, _MARGIN) for sense, _ in extras):
            return rival
    return None


def _gist(text: str, phrasing: Phrasing) -> Counter[tuple[str, str]]:
    gist: Counter[tuple[str, str]] = Counter()
    for unit, letters in phrasing.whole(words_of(text)).units:
        if unit == NAME:
            gist[NAME, phrasing.names.by_letters[letters]] += 1
        elif unit == KIND:
            gist[KIND, stem(letters)] += 1
        elif unit == NUMBER or stem(letters).isdigit():
            gist[NUMBER, stem(letters).rstrip("abcdefghijklmnopqrstuvwxyz/")] += 1
        elif letters in _SENSES:
            gist[_SENSES[letters], ""] += 1
    return gist
