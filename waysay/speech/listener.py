"""From a recording to the words of a command."""

import re
import threading
from dataclasses import replace
from functools import cache, partial

import numpy as np

from waysay.errors import NotUnderstood
from waysay.landmarks import Map, Position
from waysay.speech.audio import MOST_SECONDS, Audio, read_audio
from waysay.speech.names import Names
from waysay.speech.voice import VoiceDetector
from waysay.speech.whisper import DEFAULT_MODEL, Transcript, Whisper

#: Sets the style and the vocabulary. Its places are made up, so that an echo of it can be told.
_EXAMPLE = "Go to Ashcombe Lodge, then a park. Fly to Corvane Mill at 40 metres, avoiding Ashcombe Lodge."
_ECHOES = ("ashcombe lodge", "corvane")
#: Whisper expects "The troll" more than "Patrol". Words that forbid must be favoured as much as any.
_FAVOURED = (
    "Go Fly Head Visit Patrol Take Return Avoid Don Never Stay Keep Without But Do Not Skip Steer "
    "go fly patrol to then but via avoid avoiding don not never without"
)
#: A short window is several times quicker. Whisper was trained on the whole one, so that is tried next.
_PADDINGS_S = (3, MOST_SECONDS)
_LEAST_CONFIDENCE = -0.4
#: Speech runs at about 14 characters a second. Far more is a loop, and far fewer means words were missed.
_SLOWEST, _FASTEST, _SLACK_S = 7, 26, 0.7

# Every listener in a process shares the models, which take seconds to load.
_detector, _whisper, _LOCK = (
    cache(VoiceDetector),
    cache(partial(Whisper, favoured=_FAVOURED)),
    threading.Lock(),
)


class Listener:
    """Hears commands about one map, one at a time. `model` is a Whisper model's name or folder."""

    def __init__(self, city: Map | None = None, *, model: str | None = None):
        self._names = Names(city) if city else None
        self._model = model or DEFAULT_MODEL

    def load(self) -> None:
        """Load the models now, so that the first command does not wait for them."""
        with _LOCK:
            _detector()
            _whisper(self._model)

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
            for padding_s in _PADDINGS_S:
                heard = self._transcribe(samples, padding_s, spoken_s, near)
                if not _accounts_for(heard, spoken_s):
                    heard = _once(heard)
                if whole := _accounts_for(heard, spoken_s):
                    break
        if not whole or heard.confidence < _LEAST_CONFIDENCE:
            raise NotUnderstood(
                f"The speech was not clear enough to act on. It sounded like “{heard.text}”. Say it again.",
                phrase=heard.text,
            )
        # Whisper's "&" would make one name of two places.
        return heard.text.replace(" & ", " and ")

    def _transcribe(
        self, samples: np.ndarray, padding_s: float, spoken_s: float, near: Position | None
    ) -> Transcript:
        """Decode, then decode again prompted with the names that sound like the draft: all would not fit."""
        whisper = _whisper(self._model)
        states = whisper.encode(samples, padding_s)
        most_tokens = min(int(10 + 7 * spoken_s), 200)
        draft = whisper.decode(states, _EXAMPLE, most_tokens)
        if not (names := self._names and self._names.like(draft.text, near)):
            return draft
        # Leaning towards the "and" of "Sushi and Sake Bar" would turn "Sushi or ..." into "Sushi and ...".
        parts = [part for name in names for part in re.split(" and | & ", name)]
        return whisper.decode(states, f"{', '.join(names)}. {_EXAMPLE}", most_tokens, draft.tokens, parts)


def _once(heard: Transcript) -> Transcript:
    """Undo the loop that a short window can cause, in which Whisper says everything over again."""
    text = heard.text
    for end in re.finditer(r"[.?!] ", text):
        if text.startswith(text[end.end() :]):
            return replace(heard, text=text[: end.start() + 1], ended=True)
    return heard


def _accounts_for(heard: Transcript, spoken_s: float) -> bool:
    """Tell whether a transcript can be all of so much speech and no more."""
    fits = _SLOWEST * (spoken_s - _SLACK_S) <= len(heard.text) <= _FASTEST * (spoken_s + _SLACK_S)
    return heard.ended and fits and bool(heard.text) and not any(e in heard.text.lower() for e in _ECHOES)
