import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from tests.speech.sounds import encoded, hiss, tone
from waysay.errors import BadInput
from waysay.speech import record
from waysay.speech.audio import read_audio


def pitch_hz(samples):
    return np.fft.rfftfreq(len(samples), 1 / 16_000)[np.abs(np.fft.rfft(samples)).argmax()]


@pytest.mark.parametrize(
    ("form", "subtype", "rate_hz", "channels"),
    [
        ("WAV", "PCM_U8", 8_000, 1),
        ("WAV", "ULAW", 8_000, 1),
        ("WAV", "FLOAT", 48_000, 2),
        ("WAVEX", "PCM_24", 96_000, 4),
        ("FLAC", None, 44_100, 2),
        ("MP3", None, 44_100, 2),
        ("OGG", "VORBIS", 22_050, 1),
        ("OGG", "OPUS", 48_000, 2),
    ],
)
def test_every_form_gives_the_same_sound_whatever_the_file_is_called(
    tmp_path, form, subtype, rate_hz, channels
):
    frames = np.zeros((2 * rate_hz, channels))
    frames[:, -1] = tone(2, rate_hz)
    (tmp_path / "café.wav").write_bytes(encoded(frames, rate_hz, form, subtype))
    samples = read_audio(tmp_path / "café.wav")
    assert len(samples) == pytest.approx(32_000, rel=0.03)
    assert pitch_hz(samples) == pytest.approx(440, abs=2)


@pytest.mark.parametrize("form", ["WAV", "FLAC", "OGG", "MP3"])
def test_a_file_that_lacks_its_end_is_refused(form):
    whole = encoded(hiss(8), form=form)
    with pytest.raises(BadInput, match="cut off|damaged"):
        read_audio(whole[: len(whole) * 2 // 3])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"", "not WAV"),
        (lambda: b"go to the bank", "not WAV"),
        (lambda: encoded(tone(31)), "longer than 30 s"),
        (lambda: encoded(np.full(100, np.nan), subtype="FLOAT"), "damaged"),
        (lambda: encoded(np.zeros(100), 10), "Hz"),
        (lambda: "absent.wav", "absent.wav"),
        (lambda: ".", "cannot be read"),
    ],
)
def test_a_bad_recording_is_refused_with_the_reason(make, reason):
    with pytest.raises(BadInput, match=reason):
        read_audio(make())


def test_an_mp3_that_does_not_state_its_length_is_read_whole_or_refused():
    def headerless(*parts):
        data = encoded(np.concatenate(parts), form="MP3")
        return data[data.index(b"\xff\xf3", data.index(b"LAME") + 36) :]

    assert len(read_audio(headerless(np.zeros(96_000), hiss(2)))) >= 128_000
    with pytest.raises(BadInput, match="length"):
        read_audio(headerless(hiss(2), np.zeros(96_000)))


def plug_in(monkeypatch, seconds, status=""):
    """Stand in for PortAudio, with a microphone that hears a tone."""

    @contextmanager
    def stream(*, samplerate, callback, **_):
        block = np.zeros((samplerate // 10, 1))
        for part in np.split(tone(seconds, samplerate), seconds * 10):
            block[:, 0] = part  # PortAudio too reuses its buffer
            callback(block, len(block), None, status)
        block[:] = 0
        yield

    device = SimpleNamespace(
        InputStream=stream,
        query_devices=lambda kind: {"default_samplerate": 48_000.0},
        PortAudioError=OSError,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", device)


def test_the_microphone_is_recorded_at_its_own_rate(monkeypatch):
    plug_in(monkeypatch, 2)
    samples = read_audio(record(lambda: None))
    assert (len(samples), pitch_hz(samples)) == (32_000, 440)


@pytest.mark.parametrize(("seconds", "status", "reason"), [(40, "", "longer"), (2, "input overflow", "lost")])
def test_a_recording_that_is_not_whole_is_refused(monkeypatch, seconds, status, reason):
    plug_in(monkeypatch, seconds, status)
    with pytest.raises(BadInput, match=reason):
        read_audio(record(lambda: None))


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    with pytest.raises(BadInput, match=r"waysay\[speech\]"):
        read_audio(b"")
