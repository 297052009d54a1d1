"""Whisper on a CPU."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from waysay.speech._extra import require

DEFAULT_MODEL = "openai/whisper-base"


@dataclass(frozen=True)
class Transcript:
    text: str


class Whisper:
    def __init__(self, name: str):
        transformers = require("transformers")
        self._processor = transformers.WhisperProcessor.from_pretrained(name)
        self._model = transformers.WhisperForConditionalGeneration.from_pretrained(name)

    def transcribe(self, samples: np.ndarray, names: Sequence[str] = ()) -> Transcript:
        features = self._processor(samples, sampling_rate=16_000, return_tensors="pt").input_features
        tokens = self._model.generate(features, language="en", max_new_tokens=100)
        return Transcript(self._processor.decode(tokens[0], skip_special_tokens=True).strip())
