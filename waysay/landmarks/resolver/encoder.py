"""Sentence embeddings: all-MiniLM-L6-v2 on ONNX Runtime, or any sentence-transformers model."""

import functools
import hashlib
import json
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from waysay._extras import require
from waysay._files import replacing
from waysay._pretrained import model_folder
from waysay._text import well_formed
from waysay.errors import BadInput
from waysay.landmarks.folders import cache_folder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_SENTENCE_FILES = ("*.json", "*.txt", "*.model", "*/model.safetensors", "modules.json", "model.safetensors")
_MOST_TOKENS = 48
_BATCH = 32


class Encoder:
    """The default model. Nothing is fetched or loaded until it is needed."""

    key, is_default = "minilm-l6-int8", True

    def __init__(self) -> None:
        # Int8 vectors vary a little with their batch, so a text that is compared is embedded alone.
        self.vector = functools.lru_cache(maxsize=2048)(lambda text: self.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return a unit vector for each text."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(map(well_formed, texts)))]
        lengths = np.array([len(ids) for ids in tokens])
        vectors = np.zeros((len(texts), 384), dtype=np.float32)
        # Texts of one length go together, so that no time is spent on padding.
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.split(rows, range(_BATCH, len(rows), _BATCH)):
                ids = np.array([tokens[row] for row in batch], dtype=np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                vectors[batch] = self._session.run(None, inputs)[0].mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def knows(self, word: str) -> bool:
        """Whether a word is common enough to be in the model's vocabulary, and so is hardly a typo."""
        return word in self._vocabulary

    @cached_property
    def _vocabulary(self) -> Container[str]:
        # Most commands need no more of the model than this, which is read sooner than a tokenizer is built.
        return _load(_TOKENIZER, lambda path: json.loads(Path(path).read_bytes())["model"]["vocab"])

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = _load(_TOKENIZER, Tokenizer.from_file)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return _load(
            _WEIGHTS,
            lambda path: onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]),
        )


class _SentenceTransformer(Encoder):
    is_default = False

    def __init__(self, name: str):
        super().__init__()
        library = require("sentence_transformers", "train")
        # The library takes a name with no owner for one of its own.
        is_short = "/" not in name and not Path(name).is_dir()
        folder = model_folder(f"sentence-transformers/{name}" if is_short else name, _SENTENCE_FILES)
        try:
            self._model = library.SentenceTransformer(str(folder), device="cpu", local_files_only=True)
        except Exception as error:  # the config and the weights each fail in their own way
            reason = str(error).strip().partition("\n")[0]
            raise BadInput(f"Cannot load the encoder {name}: {reason}") from error
        # A folder can be retrained in place, so its vectors are filed under what it computes.
        self.key = hashlib.sha256(self.embed(["a place on a map"]).round(3).tobytes()).hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        texts = list(map(well_formed, texts))
        return np.asarray(self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False))

    def knows(self, word: str) -> bool:
        return len(self._model.tokenizer.tokenize(word)) == 1


@functools.cache
def load_encoder(name: str | None = None) -> Encoder:
    """Return the default encoder, or a sentence-transformers model by name or folder."""
    return Encoder() if name in (None, DEFAULT_MODEL) else _SentenceTransformer(str(name))


def _load(file: str, read: Callable[[str], Any]) -> Any:
    """Read one of the default model's files from Waysay's cache, fetching it only if it is not there."""
    # Both are fetched at once: the weights are seldom needed, and may first be so far from any network.
    copies = {each: cache_folder() / "encoder" / Path(each).name for each in (_TOKENIZER, _WEIGHTS)}
    path = {each: copy if copy.is_file() else _fetch(each, copy) for each, copy in copies.items()}[file]
    with suppress(Exception):
        return read(str(path))
    path = _fetch(file, copies[file])  # our copy is damaged
    try:
        return read(str(path))
    except Exception as error:  # neither library has a common base class for a bad file
        raise BadInput(f"{DEFAULT_MODEL} is damaged in the Hugging Face cache. Delete it there.") from error


def _fetch(file: str, copy: Path) -> Path:
    source = model_folder(DEFAULT_MODEL, (_TOKENIZER, _WEIGHTS)) / file
    # With a copy of our own, later runs need not import huggingface_hub, which takes a third of a second.
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as draft:
            draft.write_bytes(source.read_bytes())
    except (OSError, BadInput):
        return source
    return copy
