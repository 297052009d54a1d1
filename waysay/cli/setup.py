"""`waysay setup`."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import typer

from waysay._extras import how_to_install
from waysay._pretrained import model_folder
from waysay.cli import hearing, options, output, seeing
from waysay.errors import BadInput

#: What the shipped parser was trained from, and the docs' choice for `train --from`.
BARE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
#: Modules that together show an extra to be installed.
_SIGNS = {
    "speech": ["silero_vad"],
    "vision": ["cv2", "transformers"],
    "train": ["accelerate", "transformers"],
}


class _Need(NamedTuple):
    job: str
    extra: str | None
    model: str
    fetch: Callable[[str], object]
    asked_for: bool = False


def setup(
    speech_model: hearing.SpeechModel = None,
    detector: seeing.Detector = None,
    encoder: options.Encoder = None,
) -> None:
    """Download the models for what is installed. After this only `map get` uses the network."""
    failed, missing = False, set()
    for need in _needs(speech_model, detector, encoder):
        if need.extra and not all(map(find_spec, _SIGNS[need.extra])):
            if need.extra not in missing:
                output.say(
                    f"{need.job}: not installed. Run {how_to_install(need.extra)}, and then this again."
                )
            missing.add(need.extra)
            failed |= need.asked_for
            continue
        try:
            need.fetch(need.model)
        except BadInput as error:
            output.note(f"{need.job}: {error}")
            failed = True
        else:
            output.say(f"{need.job}: {need.model} is ready.")
    if failed:
        raise typer.Exit(BadInput.exit_status)


def _needs(speech_model: str | None, detector: str | None, encoder: str | None) -> list[_Need]:
    """The parser is inside this package and the voice detector inside its own, so neither is listed."""
    from waysay.landmarks.resolver import encoder as embeddings
    from waysay.search.vision import models as detectors
    from waysay.speech import whisper

    def embed(name: str) -> None:
        embeddings.load_encoder(name).embed(["park"])

    seers = [detector] if detector else [detectors.CLASS_MODEL, detectors.TEXT_MODEL]
    fetch_whisper = partial(model_folder, files=whisper.FILES)
    return [
        _Need("Places", None, embeddings.DEFAULT_MODEL, embed),
        *([_Need("Places", None, encoder, embed)] if encoder else []),
        _Need("Speech", "speech", speech_model or whisper.DEFAULT_MODEL, fetch_whisper, bool(speech_model)),
        *(_Need("Vision", "vision", name, model_folder, bool(detector)) for name in seers),
        _Need("Training", "train", BARE_ENCODER, model_folder),
    ]
