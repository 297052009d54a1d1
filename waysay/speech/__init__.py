"""Spoken commands: from a recording to the words in it. Needs the `speech` extra."""

from waysay.speech.audio import MOST_BYTES, MOST_SECONDS, Audio
from waysay.speech.listener import Listener
from waysay.speech.microphone import record

__all__ = ["MOST_BYTES", "MOST_SECONDS", "Audio", "Listener", "record"]
