"""Recordings, as the 16 kHz mono samples that Whisper takes."""

import io
import os
import re
from pathlib import Path

import numpy as np

from waysay.errors import BadInput
from waysay.speech._extra import require

RATE_HZ = 16_000
#: Whisper's window. A longer recording is refused, since cutting it could lose an "avoid".
MOST_SECONDS = 30
MOST_BYTES = 64 * 2**20
_LEAST_HZ, _MOST_HZ, _MOST_CHANNELS = 4_000, 384_000, 8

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
            if not _LEAST_HZ <= rate_hz <= _MOST_HZ or file.channels > _MOST_CHANNELS:
                raise BadInput(
                    f"{name} must have {_LEAST_HZ} to {_MOST_HZ} Hz, and up to {_MOST_CHANNELS} channels."
                )
            if _is_cut_off(file.extra_info):
                raise BadInput(f"{name} is cut off, so the end of the command may be missing.")
            frames = file.read(MOST_SECONDS * rate_hz + 1, dtype="float32", always_2d=True)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from error
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{name} is not WAV, FLAC, MP3 or OGG, or is damaged.") from error
    if len(frames) > MOST_SECONDS * rate_hz:
        raise BadInput(f"{name} is longer than {MOST_SECONDS} s. Give one command in a recording.")
    if not np.isfinite(frames).all():
        raise BadInput(f"{name} is damaged: some samples are not numbers.")
    return require("soxr").resample(frames.mean(axis=1), rate_hz, RATE_HZ)


def _is_cut_off(log: str) -> bool:
    """Tell from libsndfile's log whether a file ends early. It reads such a file without complaint."""
    # A WAV that was written to a pipe claims the greatest length that it can.
    claim = re.search(r"^data : (\d+) \(should be", log, re.MULTILINE)
    return int(claim[1]) <= MOST_BYTES if claim else "lacks an end-of-stream" in log
