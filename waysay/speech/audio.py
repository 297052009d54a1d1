"""Recordings, as the 16 kHz mono samples that Whisper takes."""

import io
import os
from pathlib import Path

import numpy as np

from waysay.errors import BadInput
from waysay.speech._extra import require

RATE_HZ = 16_000
#: Whisper's window. A longer recording is refused, since cutting it could lose an "avoid".
MOST_SECONDS = 30
MOST_BYTES = 64 * 2**20

#: A WAV, FLAC, MP3 or OGG file, by its path or as its bytes.
Audio = bytes | str | os.PathLike[str]


def read_audio(audio: Audio) -> np.ndarray:
    """Return a recording's samples, whatever its rate and number of channels."""
    soundfile = require("soundfile")
    name = "The recording" if isinstance(audio, bytes) else f"The recording {audio}"
    try:
        if not isinstance(audio, bytes):
            with Path(audio).expanduser().open("rb") as stream:
                audio = stream.read(MOST_BYTES + 1)
        if len(audio) > MOST_BYTES:
            raise BadInput(f"{name} is larger than {MOST_BYTES // 2**20} MB.")
        with soundfile.SoundFile(io.BytesIO(audio)) as file:
            rate_hz = file.samplerate
            frames = file.read(MOST_SECONDS * rate_hz + 1, dtype="float32", always_2d=True)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{name} is not WAV, FLAC, MP3 or OGG, or is damaged.") from error
    if len(frames) > MOST_SECONDS * rate_hz:
        raise BadInput(f"{name} is longer than {MOST_SECONDS} s. Give one command in a recording.")
    return to_samples(frames, rate_hz)


def to_samples(frames: np.ndarray, rate_hz: float) -> np.ndarray:
    """Turn rows of one value for each channel into 16 kHz mono."""
    return require("soxr").resample(frames.mean(axis=1), rate_hz, RATE_HZ)
