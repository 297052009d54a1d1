import io

import numpy as np
import soundfile


def encoded(samples, rate_hz=16_000, form="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate_hz, format=form, subtype=subtype)
    return file.getvalue()


def tone(seconds, rate_hz=16_000, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate_hz)) / rate_hz)


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.1, int(seconds * 16_000))
