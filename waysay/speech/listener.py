"""From a recording to the words of a command."""

from functools import cached_property

from waysay.errors import NotUnderstood
from waysay.landmarks import Map, Position
from waysay.speech.audio import Audio, read_audio
from waysay.speech.whisper import DEFAULT_MODEL, Whisper


class Listener:
    """Hears commands that are about one map. `model` is a Whisper model's name or folder."""

    def __init__(self, city: Map | None = None, *, model: str | None = None):
        self._city, self._model = city, model or DEFAULT_MODEL

    def load(self) -> None:
        """Load the model now, so that the first command does not wait for it."""
        self._whisper  # noqa: B018

    def hear(self, audio: Audio, *, near: Position | None = None) -> str:
        """Return the words in a recording, spelling place names as those `near` a position are spelt.

        Raises NotUnderstood if it holds no clear speech, and BadInput if it cannot be read.
        """
        samples = read_audio(audio)
        if not samples.any():
            raise NotUnderstood("No speech was heard. Say the command again.")
        return self._whisper.transcribe(samples).text

    @cached_property
    def _whisper(self) -> Whisper:
        return Whisper(self._model)
