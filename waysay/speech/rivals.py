"""Noticing when a transcript that is nearly as likely as the best would ask for something else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import numpy as np

from waysay.errors import Refusal
from waysay.landmarks.resolver.words import stem
from waysay.nl2ltl import Parser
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
_SMALL_WORDS = {"and", "then", "a", "an", "the"}
#: Another spelling of a name is never so much shorter, and a guess at faint words never fits so much worse.
_SKIPPED_LETTERS, _CLEARLY_HEARD = 6, 3.0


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


def skips(steered: Transcript, unsteered: Transcript) -> bool:
    """Tell whether steering has left out words that Whisper clearly heard, as it would an unusual clause."""
    if steered.fit > unsteered.fit - _CLEARLY_HEARD:
        return False
    heard, kept = words_of(unsteered.text), words_of(steered.text)
    for change, i, j, k, m in SequenceMatcher(None, heard, kept, autojunk=False).get_opcodes():
        is_telling = change == "delete" and not _SENSES.keys().isdisjoint(heard[i:j])
        if is_telling or len("".join(heard[i:j])) - len("".join(kept[k:m])) >= _SKIPPED_LETTERS:
            return True
    return False


def only_orders(rival: str, best: str) -> bool:
    """Tell whether a rival differs only by a "then" or an article, and a route for it would obey both."""
    ours, theirs = ([word for word in words_of(text) if word not in _SMALL_WORDS] for text in (best, rival))
    try:
        return ours == theirs and Parser().parse(rival).obeys(Parser().parse(best))
    except Refusal:
        return False


def serious_rivals(transcripts: Sequence[Transcript], phrasing: Phrasing) -> Iterator[Transcript]:
    """Yield each close rival to the first transcript that has a rule, a number or a place that it lacks.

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
            yield rival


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
