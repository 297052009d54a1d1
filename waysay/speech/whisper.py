"""Finding and loading a Whisper model."""

from functools import cache
from typing import TYPE_CHECKING

from waysay._extras import require
from waysay._pretrained import model_folder
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.speech.network import Whisper

DEFAULT_MODEL = "openai/whisper-small.en"
FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")


@cache
def load_whisper(name: str) -> "Whisper":
    """Return a model by its name on Hugging Face or from a folder. It takes seconds, once in a process."""
    network = require("waysay.speech.network", "speech")
    folder = model_folder(name, FILES)
    try:
        return network.Whisper(folder)
    except Exception as error:  # the config, the tokenizer and the weights each fail in their own way
        raise BadInput(f"{name} is not a Whisper model with safetensors weights, or is damaged.") from error
