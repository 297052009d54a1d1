"""Pretrained models. This is the only code that downloads one, and it never asks about one that it has."""

import sys
from collections.abc import Sequence
from pathlib import Path

from waysay.errors import BadInput

#: The files of a model of any architecture: those that it must have, and patterns for the rest.
_ANY_MODEL = ("*.json", "*.txt", "*.model", "config.json", "model.safetensors")


def model_folder(name: str, files: Sequence[str] = _ANY_MODEL) -> Path:
    """Return the folder that a user named, or that of a model on Hugging Face with these files in it.

    Hand the folder, never the name, to a library. Given a name, it asks for updates on every load, and in
    the field waits for each question to time out.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    patterns = [file for file in files if "*" in file]
    needed = [file for file in files if "*" not in file]
    try:
        return _cached(name, needed) or _download(name, patterns, needed)
    except Exception as error:  # the hub passes on its HTTP library's errors, which vary by version
        raise BadInput(_explain(name, error)) from error


def _cached(name: str, needed: Sequence[str]) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(name, file) for file in needed]
    return _root(str(paths[0]), needed[0]) if all(isinstance(path, str) for path in paths) else None


def _download(name: str, patterns: Sequence[str], needed: Sequence[str]) -> Path:
    import huggingface_hub as hub

    # With no network this fails at once, where a download would go on trying.
    url = hub.hf_hub_url(name, needed[-1])
    size = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT).size or 0
    print(f"Downloading {name} ({size / 1e6:.0f} MB), once only.", file=sys.stderr, flush=True)
    # The needed files come last, so that having them means having everything.
    if patterns:
        hub.snapshot_download(name, allow_patterns=list(patterns))
    paths = [hub.hf_hub_download(name, file) for file in needed]
    return _root(paths[0], needed[0])


def _root(path: str, file: str) -> Path:
    return Path(path).parents[file.count("/")]


def _explain(name: str, error: Exception) -> str:
    from huggingface_hub import constants, errors

    if isinstance(error, errors.HFValidationError | errors.RepositoryNotFoundError):
        return f"{name} is neither a folder nor a model that is open to you on Hugging Face. Check the name."
    if isinstance(error, errors.EntryNotFoundError) and not isinstance(error, errors.LocalEntryNotFoundError):
        return f"{name} is another kind of model, or has no safetensors weights. No others are loaded."
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return f"Cannot keep {name} in {constants.HF_HUB_CACHE}: {error.strerror}. HF_HOME moves that folder."
    reason = str(error).strip().partition("\n")[0][:200]
    return f"Cannot download {name} ({reason}). Connect to the internet and run again, or run `waysay setup`."
