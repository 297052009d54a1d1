"""The search for the transcripts that both fit the sound and read as a command."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from waysay.speech.lexicon import words_of
from waysay.speech.phrasing import Phrasing

if TYPE_CHECKING:
    from waysay.speech.network import Decoder, Tokens, Whisper

#: What the phrasing's log-probability counts for beside Whisper's.
_PHRASING_WEIGHT = 0.7
#: Every word costs something in the phrasing. This pays it back, or leaving words out would be a gain.
_LETTER_REWARD = 0.35
_WIDTH, _MOST_BRANCHES = 5, 30
#: How far behind the best a transcript may fall, in nats, and still be followed.
_MARGIN = 7.0
#: The same for the end token. It takes Whisper's own word to end a command, whose rest may be an "avoid".
_END_MARGIN = 2.0


@dataclass(frozen=True)
class Transcript:
    """Words, Whisper's log-probability of them, and what their phrasing adds to it."""

    text: str = ""
    tokens: "Tokens" = ()
    fit: float = 0.0
    prior: float = 0.0
    ended: bool = False

    @property
    def score(self) -> float:
        return self.fit + self.prior


def search(
    decoder: "Decoder",
    phrasing: Phrasing,
    most_tokens: int,
    is_whole: Callable[[str], bool],
    guesses: Sequence["Tokens"] = (),
) -> list[Transcript]:
    """Return the best transcripts that end and that `is_whole` accepts, or else the best that did not.

    `guesses` are runs of tokens that are likely to come up, the first from the start. They only save time.
    """
    whisper, beam, ended = decoder.whisper, [Transcript()], list[Transcript]()
    for _ in range(most_tokens):
        rows = decoder.following([each.tokens for each in beam], _guess(beam[0].tokens, guesses))
        steps = [
            (each, token, float(row[token]))
            for each, row in zip(beam, rows, strict=True)
            for token in _branches(row)
        ]
        going: list[Transcript] = []
        for start, token, fit in sorted(steps, key=lambda step: -step[0].score - step[2]):
            least = max((each.score for each in [*going[:1], *ended[:1]]), default=-math.inf) - _MARGIN
            if token == whisper.end:
                if is_whole(start.text):
                    whole = transcript(start.tokens, start.fit + fit, True, whisper, phrasing)
                    ended = ranked([*ended, whole])
                continue
            if len(going) == _WIDTH:
                least = max(least, going[-1].score)
            # The phrasing can only take away, and is too slow to ask about every token.
            at_best, tokens = (
                start.score + fit + _LETTER_REWARD * len(whisper.text([token])),
                (*start.tokens, token),
            )
            if at_best >= least and not _stalls(tokens, whisper):
                going = ranked([*going, transcript(tokens, start.fit + fit, False, whisper, phrasing)])[
                    :_WIDTH
                ]
        least = max((each.score for each in [*going[:1], *ended[:1]]), default=0) - _MARGIN
        if not (going := [each for each in going if each.score >= least]):
            break
        beam = going
    return ended or beam[:1]


def ranked(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Sort, keeping only the best of any that differ in nothing but case and punctuation."""
    best: dict[tuple[str, ...], Transcript] = {}
    for each in sorted(transcripts, key=lambda each: -each.score):
        best.setdefault(words_of(each.text), each)
    return list(best.values())


def _guess(tokens: "Tokens", guesses: Sequence["Tokens"]) -> "Tokens":
    """Go on from some tokens as the first guess does that has the last of them."""
    if not tokens:
        return guesses[0] if guesses else ()
    rests = (guess[guess.index(tokens[-1]) + 1 :] for guess in guesses if tokens[-1] in guess)
    return tokens + next(rests, ())


def _branches(row: np.ndarray) -> list[int]:
    """Return the tokens worth trying. The row's last is the end token."""
    likeliest = np.argpartition(row[:-1], -_MOST_BRANCHES)[-_MOST_BRANCHES:].tolist()
    return [*likeliest, len(row) - 1] if row[-1] >= row.max() - _END_MARGIN else likeliest


def transcript(
    tokens: "Tokens", fit: float, ended: bool, whisper: "Whisper", phrasing: Phrasing
) -> Transcript:
    """Spell some tokens out, and weigh their phrasing."""
    text = " ".join(whisper.text(tokens).split())
    words = words_of(text)
    if ended:
        likelihood = phrasing.whole(words).score
    else:
        # After punctuation the last word can have no more letters.
        likelihood = phrasing.beginning((*words, "") if text.endswith(tuple(",.;:!?-")) else words)
    prior = _PHRASING_WEIGHT * likelihood + _LETTER_REWARD * sum(map(len, words))
    return Transcript(text, tokens, fit, prior, ended)


def _stalls(tokens: "Tokens", whisper: "Whisper") -> bool:
    """Tell whether the last two tokens have no letters. A run of dots costs nothing, and would beat words."""
    return not words_of(whisper.text(tokens[-2:]))
