"""Recordings, as the 16 kHz mono samples that Whisper takes."""

import io
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from waysay._extras import require
from waysay.errors import BadInput

RATE_HZ = 16_000
#: Whisper's window. A longer recording is refused, since cutting it could lose an "avoid".
MOST_SECONDS = 30
MOST_BYTES = 64 * 2**20
_LEAST_HZ, _MOST_HZ, _MOST_CHANNELS = 4_000, 384_000, 8
#: How much of an MP3 file may be tags after the sound.
_TRAILER_BYTES = 2_000

#: A WAV, FLAC, MP3 or OGG file, by its path or as its bytes.
Audio = bytes | str | os.PathLike[str]


def read_audio(audio: Audio) -> np.ndarray:
    """Return a recording's samples, whatever its rate and number of channels."""
    soundfile = require("soundfile", "speech")
    name = "The recording" if isinstance(audio, bytes) else f"The recording {audio}"
    stream = io.BytesIO(audio if isinstance(audio, bytes) else _contents(Path(audio), name))
    if len(stream.getvalue()) > MOST_BYTES:
        raise BadInput(f"{name} is larger than {MOST_BYTES // 2**20} MB.")
    try:
        with soundfile.SoundFile(stream) as file:
            rate_hz = file.samplerate
            if not _LEAST_HZ <= rate_hz <= _MOST_HZ or file.channels > _MOST_CHANNELS:
                limits = f"{_LEAST_HZ:,} to {_MOST_HZ:,} Hz and up to {_MOST_CHANNELS} channels"
                raise BadInput(f"{name} must have {limits}.")
            frames = file.read(MOST_SECONDS * rate_hz + 1, dtype="float32", always_2d=True)
            if len(frames) > MOST_SECONDS * rate_hz:
                raise BadInput(f"{name} is longer than {MOST_SECONDS} s. Give one command in a recording.")
            if _ends_early(file, stream, len(frames)):
                raise BadInput(f"{name} is cut off, or misstates its length. Save it again, as WAV or FLAC.")
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{name} is not WAV, FLAC, MP3 or OGG, or is damaged.") from error
    if not np.isfinite(frames).all():
        raise BadInput(f"{name} is damaged: some samples are not numbers.")
    return require("soxr", "speech").resample(frames.mean(axis=1), rate_hz, RATE_HZ)


def _contents(path: Path, name: str) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from error


def _ends_early(file: Any, stream: io.BytesIO, frames_read: int) -> bool:
    """Tell whether the end of the sound is missing, which libsndfile does not count as an error."""
    if file.format == "MP3":
        data = stream.getvalue()
        if b"Xing" in data or b"Info" in data:
            return frames_read < 0.98 * file.frames
        # With neither header the length is guessed from the first bit rate, and reading stops at the guess.
        return len(data) - stream.tell() > _TRAILER_BYTES
    # A WAV file that was written to a pipe claims the greatest length that it can.
    claim = re.search(r"^data : (\d+) \(should be", file.extra_info, re.MULTILINE)
    return int(claim[1]) <= MOST_BYTES if claim else "Junk after the last page" in file.extra_info
