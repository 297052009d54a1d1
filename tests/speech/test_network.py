import numpy as np
import pytest

from waysay._pretrained import model_folder
from waysay.speech.whisper import FILES, load_whisper

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

MODEL, PROMPT = "openai/whisper-tiny", "Hello."
TEXTS = ("Go to the museum and then the station.", "Go to the museum and the station.", "Go to a museum.")


def stock_fit(whisper, samples, tokens):
    """Return a transcript's log-probability by the library's own forward pass, over the whole window."""
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(model_folder(MODEL, FILES))
    features = extractor(samples, sampling_rate=16_000, return_tensors="pt").input_features
    fed = torch.tensor([whisper.opening(PROMPT) + tokens])
    logits = whisper.model(features, decoder_input_ids=fed).logits[0, -len(tokens) - 1 :, : whisper.end + 1]
    logits[:, whisper.suppressed] = -np.inf
    return float(logits.log_softmax(-1)[range(len(tokens) + 1), [*tokens, whisper.end]].sum())


# With no thinning the sums are the library's own. With it they are only near them.
@pytest.mark.parametrize(("thinning", "tolerance"), [(1, 0.2), (16, 3)])
def test_rivals_decoded_together_score_as_in_stock_whisper(speak, monkeypatch, thinning, tolerance):
    monkeypatch.setattr("waysay.speech.network._THINNING", thinning)
    # Rounding to int8 would hide a small mistake.
    monkeypatch.setattr("waysay.speech.network.quantise", lambda model: None)
    whisper, samples = load_whisper.__wrapped__(MODEL), speak(TEXTS[0])
    transcripts = [whisper.tokens(text) for text in TEXTS]
    decoder = whisper.decoder(whisper.encode(samples), PROMPT)
    decoder.following([transcripts[0][:2]], guess=whisper.tokens("Go to sleep."))
    expected = [stock_fit(whisper, samples, tokens) for tokens in transcripts]
    assert max(expected) - min(expected) > 2 * tolerance
    assert decoder.fits(transcripts) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("seconds", [0.1, 29.9, 30])
def test_a_recording_of_any_allowed_length_is_encoded(seconds):
    whisper = load_whisper(MODEL)
    samples = np.random.default_rng(0).normal(0, 0.1, int(seconds * 16_000)).astype("float32")
    (row,) = whisper.decoder(whisper.encode(samples), PROMPT).following([()])
    assert np.exp(row).sum() == pytest.approx(1, abs=1e-3)
