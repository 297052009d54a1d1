import shutil

import numpy as np
import pytest

from waysay._pretrained import model_folder
from waysay.errors import BadInput
from waysay.speech.whisper import FILES, load_whisper

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

MODEL, PROMPT = "openai/whisper-tiny", "Hello."
TEXTS = ("Go to the museum and then the station.", "Go to the museum and the station.", "Go to a museum.")


@pytest.fixture(scope="module")
def stock():
    return transformers.WhisperForConditionalGeneration.from_pretrained(model_folder(MODEL, FILES))


def stock_fits(stock, whisper, samples, transcripts):
    """Return each transcript's log-probability by the library's own forward pass, over the whole window."""
    features = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16_000, return_tensors="pt")
    sound, fits = stock.requires_grad_(False).model.encoder(features.input_features), []
    for tokens in transcripts:
        fed = torch.tensor([whisper.opening(PROMPT) + tokens])
        logits = stock(encoder_outputs=sound, decoder_input_ids=fed).logits[0, -len(tokens) - 1 :]
        logits[:, whisper.suppressed] = logits[:, whisper.end + 1 :] = -np.inf
        fits.append(float(logits.log_softmax(-1)[range(len(tokens) + 1), [*tokens, whisper.end]].sum()))
    return fits


# With no thinning the sums are the library's own. With it they are only near them.
@pytest.mark.parametrize(("thinning", "tolerance"), [(1, 0.2), (16, 3)])
def test_rivals_decoded_together_score_as_in_stock_whisper(stock, speak, monkeypatch, thinning, tolerance):
    monkeypatch.setattr("waysay.speech.network._THINNING", thinning)
    # Rounding to int8 would hide a small mistake.
    monkeypatch.setattr("waysay.speech.layers._IN_INT8", False)
    whisper, samples = load_whisper.__wrapped__(MODEL), speak(TEXTS[0])
    transcripts = [whisper.tokens(text) for text in TEXTS]
    decoder = whisper.decoder(whisper.encode(samples), PROMPT)
    decoder.following([transcripts[0][:2]], guess=whisper.tokens("Go to sleep."))
    expected = stock_fits(stock, whisper, samples, transcripts)
    assert max(expected) - min(expected) > 2 * tolerance
    assert decoder.fits(transcripts) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("bands", [80, 128])
def test_the_spectrogram_is_the_librarys_for_small_and_large_models(speak, bands):
    from waysay.speech.layers import spectrogram

    samples, extractor = speak(TEXTS[0])[:32_000], transformers.WhisperFeatureExtractor(bands)
    expected = extractor(samples, sampling_rate=16_000, max_length=32_000).input_features
    assert spectrogram(samples, bands).numpy() == pytest.approx(expected, abs=1e-5)


def test_half_precision_weights_load_and_a_model_that_lacks_one_is_refused(tmp_path):
    from safetensors.torch import load_file, save_file

    folder = model_folder(MODEL, FILES)
    for name in FILES[:-1]:
        shutil.copy(folder / name, tmp_path)
    weights = {name: tensor.half() for name, tensor in load_file(folder / FILES[-1]).items()}
    save_file(weights, tmp_path / FILES[-1])
    assert load_whisper.__wrapped__(str(tmp_path)).encode(np.zeros(1_600, "float32")).layers
    del weights["model.decoder.layers.3.fc2.bias"]
    save_file(weights, tmp_path / FILES[-1])
    with pytest.raises(BadInput, match="damaged"):
        load_whisper.__wrapped__(str(tmp_path))


@pytest.mark.parametrize("seconds", [0.1, 29.9, 30])
def test_a_recording_of_any_allowed_length_is_encoded(seconds):
    whisper = load_whisper(MODEL)
    samples = np.random.default_rng(0).normal(0, 0.1, int(seconds * 16_000)).astype("float32")
    (row,) = whisper.decoder(whisper.encode(samples), PROMPT).following([()])
    assert np.exp(row).sum() == pytest.approx(1, abs=1e-3)
