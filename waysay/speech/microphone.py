"""Recording from the default microphone."""

import io
from collections.abc import Callable

import numpy as np

from waysay._extras import require
from waysay.errors import BadInput
from waysay.speech.audio import MOST_SECONDS


def record(wait: Callable[[], object]) -> bytes:
    """Record for as long as `wait` takes to return, and return a WAV file.

    The speaker says when the command is over. Ending at a pause would cut off "... but avoid the park".
    """
    try:
        sounddevice = require("sounddevice", "speech")
    except OSError as error:
        raise BadInput("The microphone needs the PortAudio library: libportaudio2 on Debian.") from error
    blocks: list[np.ndarray] = []
    frames, dropped = 0, False

    def keep(block: np.ndarray, length: int, _time: object, status: object) -> None:
        nonlocal frames, dropped
        # One second too many is enough for the recording to be refused as too long.
        if frames < (MOST_SECONDS + 1) * rate_hz:
            blocks.append(block.copy())
            frames += length
            dropped |= bool(status)

    try:
        rate_hz = int(sounddevice.query_devices(kind="input")["default_samplerate"])
        with sounddevice.InputStream(samplerate=rate_hz, channels=1, dtype="float32", callback=keep):
            wait()
    except (sounddevice.PortAudioError, ValueError) as error:
        raise BadInput(f"No microphone can be opened ({error}). Connect one, or use --audio FILE.") from error
    if dropped:
        raise BadInput("Part of the recording was lost, as the computer was too busy. Try again.")
    file = io.BytesIO()
    require("soundfile", "speech").write(
        file, np.concatenate([np.zeros((0, 1)), *blocks]), rate_hz, format="WAV"
    )
    return file.getvalue()
