"""Whisper, made quick on a CPU. This module imports torch.

transformers would encode 30 s however short the recording, and do so again for each prompt and for each beam.
Here the encoder runs once, and the decoder once for each distinct start of a text.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from waysay.speech.audio import MOST_SECONDS, RATE_HZ
from waysay.speech.layers import Attention, KeysValues, Weights, feed_forward, spectrogram

#: The decoder has 448 positions, most of which are left for the transcript.
_MOST_PROMPT_TOKENS = 200
_SAMPLES_PER_STATE = 320
#: Whisper was trained on a window that silence fills out to 30 s, and mishears without it. After the first
#: few states of that silence, one stands for many, which is as accurate and several times quicker.
_SILENT_STATES, _THINNING = 15, 16

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Sound:
    """An encoded recording: each decoder layer's keys and values, and the log-weight of each state."""

    layers: list[KeysValues]
    weights: torch.Tensor


class Whisper:
    """A Whisper model, set to hear English."""

    def __init__(self, folder: Path):
        config, settings = (
            json.loads((folder / name).read_bytes()) for name in ("config.json", "generation_config.json")
        )
        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        language = ["<|en|>", "<|transcribe|>"] if settings.get("is_multilingual", True) else []
        self._opening = self._special("<|startoftranscript|>", *language, "<|notimestamps|>")
        self._previous, self.end = self._special("<|startofprev|>", "<|endoftext|>")
        self.suppressed = [token for token in settings.get("suppress_tokens") or () if token < self.end]
        weights = Weights(folder / "model.safetensors")
        self._encoding, self.decoding = _Encoding(weights, config), _Decoding(weights, config)

    def encode(self, samples: np.ndarray) -> Sound:
        """Encode a recording, ready for any number of decodings."""
        states, weights = self._encoding.run(samples)
        return Sound([to_sound.keys_values(states) for _, to_sound, _ in self.decoding.layers], weights)

    def decoder(self, sound: Sound, prompt: str) -> "Decoder":
        return Decoder(self, sound, prompt)

    def opening(self, prompt: str) -> Tokens:
        """Return what the decoder is fed before the first word."""
        return (self._previous, *self.tokens(prompt)[-_MOST_PROMPT_TOKENS:], *self._opening)

    def tokens(self, text: str) -> Tokens:
        """Return a text's tokens. A name on a map cannot spell a special one."""
        tokens = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return tuple(token for token in tokens if token < self.end)

    def text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens)

    def _special(self, *names: str) -> list[int]:
        return [self._tokenizer.token_to_id(name) for name in names]


class Decoder:
    """Says what follows any start of a transcript of one recording, after one prompt.

    Every token fed so far is a node of one tree and attends to its ancestors, so rivals share what they have
    in common, and many go through the weights together.
    """

    def __init__(self, whisper: Whisper, sound: Sound, prompt: str):
        self.whisper, self._sound, self._opening = whisper, sound, whisper.opening(prompt)
        self._past = [(keys[:, :, :0], values[:, :, :0]) for keys, values in sound.layers]
        self._ancestry: dict[Tokens, list[int]] = {(): []}
        self._rows: dict[Tokens, np.ndarray] = {}

    def following(self, starts: Sequence[Tokens], guess: Tokens = ()) -> list[np.ndarray]:
        """Return the log-probability of each next token, up to the end token, after each start.

        A `guess` at a whole transcript only saves time: it is fed too, if anything has to be.
        """
        paths, fresh = [self._opening + start for start in starts], []
        if all(path in self._rows for path in paths):
            return [self._rows[path] for path in paths]
        for path in [*paths, self._opening + guess]:
            for length in range(1, len(path) + 1):
                if (node := path[:length]) not in self._ancestry:
                    self._ancestry[node] = [*self._ancestry[node[:-1]], len(self._ancestry) - 1]
                    fresh.append(node)
        self._feed(fresh)
        return [self._rows[path] for path in paths]

    def fits(self, transcripts: Sequence[Tokens]) -> list[float]:
        """Return the log-probability of each whole transcript."""
        self.following(transcripts)
        return [self._fit((*tokens, self.whisper.end)) for tokens in transcripts]

    def _fit(self, tokens: Tokens) -> float:
        return sum(float(self._rows[self._opening + tokens[:i]][token]) for i, token in enumerate(tokens))

    def _feed(self, nodes: list[Tokens]) -> None:
        whisper = self.whisper
        visible = torch.zeros(len(nodes), len(self._ancestry) - 1, dtype=torch.bool)
        for row, node in enumerate(nodes):
            visible[row, self._ancestry[node]] = True
        states = whisper.decoding.run(nodes, visible, self._past, self._sound)
        wanted = [row for row, node in enumerate(nodes) if len(node) >= len(self._opening)]
        # Timestamps and the other special tokens all come after the end token.
        logits = whisper.decoding.logits(states[wanted])[:, : whisper.end + 1]
        logits[:, whisper.suppressed] = -np.inf
        self._rows.update(zip((nodes[row] for row in wanted), logits.log_softmax(-1).numpy(), strict=True))


class _Encoding:
    """The encoder's layers."""

    def __init__(self, weights: Weights, config: dict[str, Any]):
        self._bands, heads = config["num_mel_bins"], config["encoder_attention_heads"]
        self._first, self._second = (weights.convolution(f"encoder.conv{n}", stride=n) for n in (1, 2))
        self._positions = weights.matrix("encoder.embed_positions")
        names = (f"encoder.layers.{number}" for number in range(config["encoder_layers"]))
        self._layers = [
            (Attention(weights, f"{n}.self_attn", heads), feed_forward(weights, n)) for n in names
        ]
        self._norm = weights.norm("encoder.layer_norm")

    def run(self, samples: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the states of a recording, and the log-weight of each."""
        window = MOST_SECONDS * RATE_HZ // _SAMPLES_PER_STATE
        length = min(len(samples) // _SAMPLES_PER_STATE + _SILENT_STATES, window)
        padded = np.pad(samples, (0, _SILENT_STATES * _SAMPLES_PER_STATE))[: length * _SAMPLES_PER_STATE]
        states = self._second(self._first(spectrogram(padded, self._bands)))[0].T
        # The convolutions see an edge at the last state, so the one before it is the model of silence.
        positions = torch.tensor([*range(length - 1), *range(window - 1, length - 2, -_THINNING)])
        states = states[positions.clamp(max=length - 2)] + self._positions[positions]
        weights = (positions >= length - 1)[None] * math.log(_THINNING)
        for attention, onward in self._layers:
            normed = attention.norm(states)
            states = states + attention(normed, attention.keys_values(normed), weights)
            states = states + onward(states)
        return self._norm(states), weights


class _Decoding:
    """The decoder's layers."""

    def __init__(self, weights: Weights, config: dict[str, Any]):
        self._words, self._positions = (weights.matrix(f"decoder.embed_{x}") for x in ("tokens", "positions"))
        attention = partial(Attention, weights, heads=config["decoder_attention_heads"])
        self.layers = [
            (attention(f"{name}.self_attn"), attention(f"{name}.encoder_attn"), feed_forward(weights, name))
            for name in (f"decoder.layers.{number}" for number in range(config["decoder_layers"]))
        ]
        self._norm = weights.norm("decoder.layer_norm")
        self._unembed = weights.linear("decoder.embed_tokens", biased=False)

    def run(
        self, nodes: list[Tokens], visible: torch.Tensor, past: list[KeysValues], sound: Sound
    ) -> torch.Tensor:
        """Return the state after each node's last token, whose keys and values are added to `past`."""
        states = self._words[[node[-1] for node in nodes]] + self._positions[[len(n) - 1 for n in nodes]]
        for i, (to_words, to_sound, onward) in enumerate(self.layers):
            normed = to_words.norm(states)
            keys, values = (
                torch.cat(pair, 2) for pair in zip(past[i], to_words.keys_values(normed), strict=True)
            )
            past[i] = keys, values
            states = states + to_words(normed, past[i], visible)
            states = states + to_sound(to_sound.norm(states), sound.layers[i], sound.weights)
            states = states + onward(states)
        return states

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        return self._unembed(self._norm(states))
