"""Telling speech from silence and noise, with Silero's detector. Whisper finds words in anything."""

import numpy as np

from waysay.speech._extra import require


class VoiceDetector:
    def __init__(self) -> None:
        torch = require("torch")
        threads = torch.get_num_threads()
        self._silero = require("silero_vad")
        torch.set_num_threads(threads)  # importing Silero sets it to 1
        self._model = self._silero.load_silero_vad(sequence=True)

    def spoken_s(self, samples: np.ndarray) -> float:
        """Return for how long someone is speaking in a recording."""
        spans = self._silero.get_speech_timestamps_sequence(
            samples, self._model, min_speech_duration_ms=150, return_seconds=True, time_resolution=2
        )
        return sum(span["end"] - span["start"] for span in spans)
