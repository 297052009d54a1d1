"""Whisper's layers, made quick on a CPU. This module imports torch.

`generate` would encode 30 s however short the recording, and do so again for each prompt and for each beam.
Here they are run directly: the encoder once, and the decoder once for each distinct start of a text.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from waysay.speech.audio import MOST_SECONDS, RATE_HZ
from waysay.speech.quantising import quantise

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

    layers: list[tuple[Any, Any]]
    weights: Any


class Whisper:
    """A Whisper model, set to hear English."""

    def __init__(self, folder: Path):
        transformers.logging.disable_progress_bar()
        self._extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(
            folder, dtype="float32", use_safetensors=True
        )
        settings = self.model.generation_config
        language = ["<|en|>", "<|transcribe|>"] if getattr(settings, "is_multilingual", True) else []
        self._opening = self._special("<|startoftranscript|>", *language, "<|notimestamps|>")
        self._previous, self.end = self._special("<|startofprev|>", "<|endoftext|>")
        self.suppressed = [token for token in settings.suppress_tokens or () if token < self.end]
        quantise(self.model.requires_grad_(False))

    def encode(self, samples: np.ndarray) -> Sound:
        """Encode a recording, ready for any number of decodings."""
        encoder = self.model.model.encoder
        window = MOST_SECONDS * RATE_HZ // _SAMPLES_PER_STATE
        length = min(len(samples) // _SAMPLES_PER_STATE + _SILENT_STATES, window)
        features = self._extractor(
            samples, sampling_rate=RATE_HZ, max_length=length * _SAMPLES_PER_STATE, return_tensors="pt"
        )
        gelu = torch.nn.functional.gelu
        states = gelu(encoder.conv2(gelu(encoder.conv1(features.input_features))))[0].T
        # The convolutions see an edge at the last state, so the one before it is the model of silence.
        positions = torch.tensor([*range(length - 1), *range(window - 1, length - 2, -_THINNING)])
        states = states[positions.clamp(max=length - 2)] + encoder.embed_positions.weight[positions]
        weights = (positions >= length - 1)[None] * math.log(_THINNING)
        for layer in encoder.layers:
            normed = layer.self_attn_layer_norm(states)
            states = states + _attend(
                layer.self_attn, normed, *_keys_values(layer.self_attn, normed), weights
            )
            states = states + _feed_forward(layer, states)
        states = encoder.layer_norm(states)
        layers = self.model.model.decoder.layers
        return Sound([_keys_values(layer.encoder_attn, states) for layer in layers], weights)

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
        decoder = whisper.model.model.decoder
        visible = torch.zeros(len(nodes), len(self._ancestry) - 1, dtype=torch.bool)
        for row, node in enumerate(nodes):
            visible[row, self._ancestry[node]] = True
        states = decoder.embed_tokens.weight[[node[-1] for node in nodes]]
        states = states + decoder.embed_positions.weight[[len(node) - 1 for node in nodes]]
        for i, layer in enumerate(decoder.layers):
            normed = layer.self_attn_layer_norm(states)
            pairs = zip(self._past[i], _keys_values(layer.self_attn, normed), strict=True)
            keys, values = self._past[i] = tuple(torch.cat(pair, dim=2) for pair in pairs)
            states = states + _attend(layer.self_attn, normed, keys, values, visible)
            normed = layer.encoder_attn_layer_norm(states)
            states = states + _attend(layer.encoder_attn, normed, *self._sound.layers[i], self._sound.weights)
            states = states + _feed_forward(layer, states)
        wanted = [row for row, node in enumerate(nodes) if len(node) >= len(self._opening)]
        # Timestamps and the other special tokens all come after the end token.
        logits = whisper.model.proj_out(decoder.layer_norm(states[wanted]))[:, : whisper.end + 1]
        logits[:, whisper.suppressed] = -np.inf
        self._rows.update(zip((nodes[row] for row in wanted), logits.log_softmax(-1).numpy(), strict=True))


def _heads(attention: Any, states: Any) -> Any:
    return states.view(1, len(states), attention.num_heads, -1).transpose(1, 2)


def _keys_values(attention: Any, states: Any) -> tuple[Any, Any]:
    keys, values = (_heads(attention, part(states)) for part in (attention.k_proj, attention.v_proj))
    return keys.contiguous(), values.contiguous()


def _attend(attention: Any, states: Any, keys: Any, values: Any, mask: Any) -> Any:
    queries = _heads(attention, attention.q_proj(states))
    mixed = torch.nn.functional.scaled_dot_product_attention(queries, keys, values, mask)
    return attention.out_proj(mixed.transpose(1, 2).reshape(states.shape))


def _feed_forward(layer: Any, states: Any) -> Any:
    return layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(states))))
