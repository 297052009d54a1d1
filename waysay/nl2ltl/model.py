"""A trained model's folder, run with ONNX Runtime."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from waysay.errors import BadInput
from waysay.nl2ltl.grammar import POINTER
from waysay.nl2ltl.tokens import MAX_SLOTS, TAGS, Masked, Words

SHIPPED = Path(__file__).parents[1] / "assets" / "parser"
FORMAT_VERSION = 3
#: How many of the grammar's last symbols a model of each format never gives: searches, then speed limits.
_NEWER_SYMBOLS = {1: 6, 2: 1, 3: 0}
GRAPHS = ("tagger", "reader", "decoder")

#: The decoder's inputs, by name.
State = dict[str, np.ndarray]


def read_description(folder: Path) -> dict[str, Any]:
    """Return a model's model.json, if this release can use the model."""
    try:
        description = json.loads((folder / "model.json").read_bytes())
        version = description["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BadInput(
            f"{folder} is not a model made by `waysay train`: it has no readable model.json."
        ) from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise BadInput(f"The model in {folder} has format {version}, which needs a newer Waysay.")
    return description


class Model:
    """The tagger, and the translator's reader and decoder."""

    def __init__(self, folder: Path = SHIPPED):
        self._unknown_symbols = _NEWER_SYMBOLS[read_description(folder)["format_version"]]
        options = onnxruntime.SessionOptions()
        # A command is too short for more threads to help, and the planner may want the other cores.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            with np.load(folder / "words.npz") as table:
                self._vectors, self._scales = table["vectors"], table["scales"]
            self._tagger, self._reader, self._decoder = (
                onnxruntime.InferenceSession(folder / f"{graph}.onnx", options, ["CPUExecutionProvider"])
                for graph in GRAPHS
            )
        except Exception as error:  # These libraries share no narrower class.
            raise BadInput(f"The model in {folder} is damaged or incomplete: {error}") from error

    def tag(self, words: Words) -> np.ndarray:
        """Return the log-probability of each tag for each word."""
        scores = self._tagger.run(None, self._inputs(words.ids, words.capitals))[0][0, words.firsts]
        return np.pad(scores, ((0, 0), (0, len(TAGS) - scores.shape[1])), constant_values=-np.inf)

    def read(self, masked: Masked) -> State:
        """Return the decoder's first state."""
        memory, summaries = self._reader.run(None, self._inputs(masked.ids, masked.marks))
        present = (np.arange(MAX_SLOTS)[None] < len(masked.slots)).astype(np.float32)
        blank = {"state": np.zeros_like(summaries[:, 0]), "used": np.zeros_like(present)}
        return {"memory": memory, "summaries": summaries, "present": present, **blank}

    def step(self, state: State, symbol: int) -> tuple[np.ndarray, State]:
        """Take a symbol, and return the log-probabilities of the next and the new state."""
        own = np.array([symbol - self._unknown_symbols * (symbol >= POINTER)], dtype=np.int64)
        scores, hidden, used = self._decoder.run(None, {**state, "symbol": own})
        scores = np.insert(scores[0], -MAX_SLOTS, np.full(self._unknown_symbols, -np.inf))
        return scores, {**state, "state": hidden, "used": used}

    def _inputs(self, ids: Sequence[int], marks: Sequence[int]) -> dict[str, np.ndarray]:
        rows = np.array([ids])
        return {
            "vectors": self._vectors[rows] * self._scales[rows],
            "marks": np.array([marks], dtype=np.int64),
        }
