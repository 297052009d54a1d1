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
#: An ending is given up if this many more letters cost no more than this.
_MORE_LETTERS, _MORE_MARGIN = 5, 3.0
_LONGEST_GUESS = 20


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
    whisper, beam, ended, least_length = decoder.whisper, [Transcript()], list[Transcript](), 0
    for _ in range(most_tokens):
        rows = decoder.following([each.tokens for each in beam], _guess(beam[0].tokens, guesses))
        for each, row in zip(beam, rows, strict=True):
            if row[-1] >= row.max() - _END_MARGIN and len(each.text) >= least_length and is_whole(each.text):
                whole = transcript(each.tokens, each.fit + float(row[-1]), True, whisper, phrasing)
                ended = ranked([*ended, whole])
        going = _longer(beam, rows, ended[0].score if ended else -math.inf, whisper, phrasing)
        if not going:
            break
        beam = going
        if ended and any(_outruns(each, ended[0]) for each in beam):
            least_length, ended = len(ended[0].text) + _MORE_LETTERS, []
    return ended or beam[:1]


def verbatim(decoder: "Decoder", phrasing: Phrasing, most_tokens: int, guess: "Tokens") -> Transcript:
    """Return what Whisper hears with no steering, a likeliest token at a time."""
    tokens: Tokens = ()
    for _ in range(most_tokens):
        token = int(decoder.following([tokens], _guess(tokens, [guess]))[0].argmax())
        if token == decoder.whisper.end:
            return transcript(tokens, decoder.fits([tokens])[0], True, decoder.whisper, phrasing)
        tokens += (token,)
    return Transcript()


def _longer(
    beam: list[Transcript], rows: list[np.ndarray], to_beat: float, whisper: "Whisper", phrasing: Phrasing
) -> list[Transcript]:
    """Return the best ways to add one token, of those that stay near each other and a score `to_beat`."""
    steps = [
        (each.score + row[token], (*each.tokens, token), each.fit + float(row[token]))
        for each, row in zip(beam, rows, strict=True)
        for token in np.argpartition(row[:-1], -_MOST_BRANCHES)[-_MOST_BRANCHES:].tolist()
    ]
    best: list[Transcript] = []
    for score, tokens, fit in sorted(steps, reverse=True):
        least = max(to_beat - _MARGIN, best[-1].score if len(best) == _WIDTH else -math.inf)
        # The phrasing can only take away, and is too slow to ask about every token.
        if score + _LETTER_REWARD * len(whisper.text(tokens[-1:])) >= least and not _stalls(tokens, whisper):
            best = ranked([*best, transcript(tokens, fit, False, whisper, phrasing)])[:_WIDTH]
            to_beat = max(to_beat, best[0].score)
    return [each for each in best if each.score >= to_beat - _MARGIN]


def _outruns(going: Transcript, ended: Transcript) -> bool:
    """Tell whether Whisper hears more after an ending. An unknown name could yet cost it the lead."""
    letters, before = ("".join(words_of(each.text)) for each in (going, ended))
    is_longer = letters.startswith(before) and len(letters) >= len(before) + _MORE_LETTERS
    return is_longer and going.fit > ended.fit - _MORE_MARGIN


def ranked(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Sort, keeping only the best of any that differ in nothing but case and punctuation."""
    best: dict[tuple[str, ...], Transcript] = {}
    for each in sorted(transcripts, key=lambda each: -each.score):
        best.setdefault(words_of(each.text), each)
    return list(best.values())


def _guess(tokens: "Tokens", guesses: Sequence["Tokens"]) -> "Tokens":
    """Go on from some tokens as the first guess does that has the last of them."""
    if not tokens:
        return guesses[0][:_LONGEST_GUESS] if guesses else ()
    rests = (guess[guess.index(tokens[-1]) + 1 :] for guess in guesses if tokens[-1] in guess)
    return tokens + next(rests, ())[:_LONGEST_GUESS]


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
