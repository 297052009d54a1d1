"""Telling speech from silence and noise, with Silero's detector. Whisper finds words in anything."""

from itertools import pairwise

import numpy as np

from waysay._extras import require
from waysay.speech.audio import RATE_HZ

#: How much of a pause is kept at each end.
_EDGE_SAMPLES = RATE_HZ // 5


class VoiceDetector:
    def __init__(self) -> None:
        torch = require("torch", "speech")
        threads = torch.get_num_threads()
        self._silero = require("silero_vad", "speech")
        torch.set_num_threads(threads)  # importing Silero sets it to 1
        self._model = self._silero.load_silero_vad(sequence=True)

    def find(self, samples: np.ndarray) -> tuple[np.ndarray, float]:
        """Return a recording with its pauses shortened, and for how many seconds someone speaks in it.

        At a long pause Whisper may stop, and so lose "... but avoid the park".
        """
        spans = self._silero.get_speech_timestamps_sequence(samples, self._model, min_speech_duration_ms=100)
        kept = np.ones(len(samples), dtype=bool)
        for earlier, later in pairwise(spans):
            kept[earlier["end"] + _EDGE_SAMPLES : max(later["start"] - _EDGE_SAMPLES, 0)] = False
        return samples[kept], sum(span["end"] - span["start"] for span in spans) / RATE_HZ
