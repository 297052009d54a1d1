"""From a recording to the words of a command."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from waysay.errors import NotUnderstood
from waysay.landmarks import Map, Position
from waysay.speech.audio import Audio, read_audio
from waysay.speech.beam import Transcript, ranked, search, transcript, verbatim
from waysay.speech.lexicon import words_of
from waysay.speech.names import Names
from waysay.speech.phrasing import KIND, NAME, UNKNOWN, Phrasing, trigrams
from waysay.speech.rivals import only_orders, serious_rivals, skips, variants
from waysay.speech.voice import VoiceDetector
from waysay.speech.whisper import DEFAULT_MODEL, load_whisper

if TYPE_CHECKING:
    from waysay.speech.network import Decoder, Tokens, Whisper

#: Sets the style. It names no place, so that an echo of it cannot become a route.
_STYLE = "Fly there at 40 metres, then patrol, avoiding that."
#: A draft needs no second look if it has no unknown word, fits this well and leads by this much, in nats.
_SURE_FIT_PER_TOKEN, _SURE_LEAD = -0.3, 3.0
#: How much each unit of a draft is suspected of being a misheard name.
_DOUBTS = {UNKNOWN: 1.0, NAME: 0.6, KIND: 0.6}
#: Whisper cannot spell a rare name unprompted, and hears a prompted one too readily, so both have a say.
_PROMPTED_SHARE = 0.6
_FINALISTS = 4
_LEAST_FIT_PER_TOKEN = -1.5
#: Speech runs at about 14 characters a second. Far more is a loop, and far fewer means words were missed.
_SLOWEST, _FASTEST, _SLACK_S = 7, 26, 0.7

# Every listener in a process shares the models.
_detector, _LOCK = cache(VoiceDetector), threading.Lock()


class Listener:
    """Hears commands about one map, one at a time. `model` is a Whisper model's name or folder."""

    def __init__(self, city: Map | None = None, *, model: str | None = None):
        self._city = city
        self._model = model or DEFAULT_MODEL

    def load(self) -> None:
        """Load the models and the map's names now, so that the first command does not wait for them."""
        with _LOCK:
            _detector()
            load_whisper(self._model)
            trigrams()
            Names(self._city, None)

    def hear(self, audio: Audio, *, near: Position | None = None) -> str:
        """Return the words in a recording. The names of places `near` a position are the likeliest.

        Raises NotUnderstood if it holds no clear speech, with any doubtful words as its `phrase`, and
        BadInput if it cannot be read.
        """
        samples = read_audio(audio)
        peak = np.abs(samples).max(initial=0)
        with _LOCK:
            samples, spoken_s = _detector().find(samples * (0.7 / peak)) if peak else (samples, 0.0)
            if not spoken_s:
                raise NotUnderstood("No speech was heard. Say the command again, closer to the microphone.")
            phrasing = Phrasing(Names(self._city, near))
            transcripts = _transcribe(load_whisper(self._model), samples, spoken_s, phrasing)
        best = transcripts[0]
        if not best.ended or best.fit < _LEAST_FIT_PER_TOKEN * (len(best.tokens) + 1):
            _refuse(best)
        if rivals := list(serious_rivals(transcripts, phrasing)):
            stricter = max(rivals, key=lambda rival: words_of(rival.text).count("then"))
            if not only_orders(stricter.text, best.text) or any(
                serious_rivals([stricter, *rivals], phrasing)
            ):
                _refuse(best, rivals[0])
            best = stricter
        # Whisper's "&" would make one name of two places.
        return best.text.replace(" & ", " and ")


def _transcribe(
    whisper: "Whisper", samples: np.ndarray, spoken_s: float, phrasing: Phrasing
) -> list[Transcript]:
    """Decode, then again prompted with the names that sound like the draft, since all would not fit."""
    sound = whisper.encode(samples)
    most_tokens, is_whole = min(int(10 + 7 * spoken_s), 200), partial(_accounts_for, spoken_s)
    plain = prompted = whisper.decoder(sound, _STYLE)

    def listen(decoder: "Decoder", guesses: Sequence["Tokens"] = ()) -> list[Transcript]:
        steered = search(decoder, phrasing, most_tokens, is_whole, guesses)
        unsteered = verbatim(decoder, phrasing, most_tokens, steered[0].tokens)
        if not is_whole(unsteered.text):
            return steered
        kept = [each for each in steered if not skips(each, unsteered)]
        return kept if steered[0] in kept else ranked([unsteered, *(each for each in kept if each.ended)])

    drafts = listen(plain)
    found, units = drafts[:_FINALISTS], phrasing.whole(words_of(drafts[0].text)).units
    in_doubt = not _is_sure(drafts) or any(unit == UNKNOWN for unit, _ in units)
    if in_doubt and (names := phrasing.names.like([(word, _DOUBTS.get(unit, 0)) for unit, word in units])):
        prompted = whisper.decoder(sound, f"{', '.join(names)}. {_STYLE}")
        guesses = [drafts[0].tokens, *map(whisper.tokens, names)]
        found += [each for each in listen(prompted, guesses) if not skips(each, drafts[0])][:_FINALISTS]

    def rescored(rivals: list["Tokens"]) -> list[Transcript]:
        fits = np.array([1 - _PROMPTED_SHARE, _PROMPTED_SHARE]) @ [plain.fits(rivals), prompted.fits(rivals)]
        return ranked(transcript(*pair, True, whisper, phrasing) for pair in zip(rivals, fits, strict=True))

    if not (finalists := [each.tokens for each in found if each.ended]):
        return drafts
    return rescored([*finalists, *variants(rescored(finalists)[0].tokens, prompted)])


def _is_sure(drafts: list[Transcript]) -> bool:
    best, *rivals = drafts
    leads = all(rival.score < best.score - _SURE_LEAD for rival in rivals)
    return leads and best.fit > _SURE_FIT_PER_TOKEN * len(best.tokens)


def _accounts_for(spoken_s: float, text: str) -> bool:
    """Tell whether a text can be all of so much speech and no more."""
    fits = _SLOWEST * (spoken_s - _SLACK_S) <= len(text) <= _FASTEST * (spoken_s + _SLACK_S)
    return fits and bool(words_of(text))


def _refuse(*transcripts: Transcript) -> NoReturn:
    sounded = " or ".join(f"“{each.text}”" for each in transcripts)
    message = f"The speech was not clear enough to act on. It sounded like {sounded}. Say it again."
    raise NotUnderstood(message, phrase=transcripts[0].text)
