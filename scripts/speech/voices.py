"""Synthetic speakers and noise. Needs `pip install piper-tts`, and the program espeak-ng."""

import functools
import hashlib
import io
import subprocess
import wave
from pathlib import Path

import numpy as np
import soundfile

from waysay._files import replacing
from waysay.speech.audio import RATE_HZ, read_audio

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high", "espeak-ng")
#: Of every four rounds of the voices, two are in noise.
NOISES = ("quiet", "wind", "quiet", "rotors")
SNR_DB = 10
_MARGIN_S = 0.4


def casting(number: int) -> tuple[str, str]:
    """Return the voice and the noise for a command, so that half of each voice's commands have noise."""
    round_, seat = divmod(number, len(VOICES))
    return VOICES[seat], NOISES[(round_ + seat) % len(NOISES)]


def recording(text: str, voice: str, noise: str, folder: Path) -> Path:
    """Return a file of a voice saying something, made only if the folder does not have it."""
    digest = hashlib.sha256(f"{text}|{voice}|{noise}".encode()).hexdigest()[:16]
    path = folder / f"{digest}.flac"
    if not path.exists():
        speech = read_audio(_speak(text, voice))
        samples = np.pad(speech, int(_MARGIN_S * RATE_HZ))
        if noise != "quiet":
            level = np.trim_zeros(speech).std() / 10 ** (SNR_DB / 20)
            samples = samples + level * make_noise(noise, len(samples), int(digest, 16))
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            soundfile.write(draft, 0.7 * samples / np.abs(samples).max(), RATE_HZ)
    return path


def make_noise(kind: str, length: int, seed: int) -> np.ndarray:
    """Return noise of unit power. "wind" is pink from 100 Hz up; "rotors" is four motors' hum over hiss."""
    random = np.random.default_rng(seed)
    hiss = random.standard_normal(length)
    if kind == "wind":
        hertz = np.fft.rfftfreq(length, 1 / RATE_HZ)
        noise = np.fft.irfft(np.fft.rfft(hiss) * (hertz >= 100) / np.sqrt(hertz + 1), length)
    else:
        seconds = np.arange(length) / RATE_HZ
        blades_hz = random.uniform(160, 200, 4)
        hum = sum(np.sin(2 * np.pi * n * hz * seconds) / n for hz in blades_hz for n in range(1, 16))
        noise = hum / np.std(hum) + hiss
    return noise / noise.std()


def _speak(text: str, voice: str) -> bytes:
    if voice == "espeak-ng":
        command = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text]
        return subprocess.run(command, check=True, capture_output=True).stdout
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        _piper(voice).synthesize_wav(text, file)
    return sound.getvalue()


@functools.cache
def _piper(voice: str):
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    stem = f"en/{voice.replace('-', '/')}/{voice}"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", stem + s) for s in (".onnx", ".onnx.json"))
    )
