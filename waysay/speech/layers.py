"""Whisper's layers, built straight from its weights. This module imports torch.

transformers has them too, but importing it takes longer than hearing a command.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from waysay.speech.audio import RATE_HZ

#: torch has fast int8 kernels on x86, where they are nearly twice as quick.
_IN_INT8 = "fbgemm" in torch.backends.quantized.supported_engines
_WINDOW_SAMPLES, _HOP_SAMPLES = 400, 160

Step = Callable[[Tensor], Tensor]
KeysValues = tuple[Tensor, Tensor]


class Weights:
    """A file of weights, under the names that transformers gives them."""

    def __init__(self, path: Path):
        self._tensors = {name.removeprefix("model."): tensor for name, tensor in load_file(path).items()}

    def matrix(self, name: str) -> Tensor:
        return self._tensors[f"{name}.weight"].float()

    def linear(self, name: str, *, biased: bool = True) -> Step:
        matrix, bias = self.matrix(name), self._bias(name) if biased else None
        return _in_int8(matrix, bias) if _IN_INT8 else partial(functional.linear, weight=matrix, bias=bias)

    def norm(self, name: str) -> Step:
        scale = self.matrix(name)
        return partial(
            functional.layer_norm, normalized_shape=scale.shape, weight=scale, bias=self._bias(name)
        )

    def convolution(self, name: str, stride: int) -> Step:
        kernel, bias = self.matrix(name), self._bias(name)
        return lambda frames: functional.gelu(functional.conv1d(frames, kernel, bias, stride, padding=1))

    def _bias(self, name: str) -> Tensor:
        return self._tensors[f"{name}.bias"].float()


class Attention:
    """Attention over the rows of a matrix of states. `norm` comes before it."""

    def __init__(self, weights: Weights, name: str, heads: int):
        self.norm, self._heads = weights.norm(f"{name}_layer_norm"), heads
        self._key = weights.linear(f"{name}.k_proj", biased=False)
        self._query, self._value, self._out = (weights.linear(f"{name}.{x}_proj") for x in ("q", "v", "out"))

    def keys_values(self, states: Tensor) -> KeysValues:
        return self._split(self._key(states)).contiguous(), self._split(self._value(states)).contiguous()

    def __call__(self, states: Tensor, keys_values: KeysValues, mask: Tensor) -> Tensor:
        mixed = functional.scaled_dot_product_attention(self._split(self._query(states)), *keys_values, mask)
        return self._out(mixed.transpose(1, 2).reshape(states.shape))

    def _split(self, states: Tensor) -> Tensor:
        return states.view(1, len(states), self._heads, -1).transpose(1, 2)


def feed_forward(weights: Weights, name: str) -> Step:
    norm = weights.norm(f"{name}.final_layer_norm")
    widen, narrow = weights.linear(f"{name}.fc1"), weights.linear(f"{name}.fc2")
    return lambda states: narrow(functional.gelu(widen(norm(states))))


def spectrogram(samples: np.ndarray, bands: int) -> Tensor:
    """Return the log-mel spectrogram that Whisper was trained on, as a batch of one."""
    sound, window = torch.from_numpy(samples).float()[None], torch.hann_window(_WINDOW_SAMPLES)
    spectra = torch.stft(sound, _WINDOW_SAMPLES, _HOP_SAMPLES, window=window, return_complex=True)
    powers = torch.from_numpy(_mel_filters(bands)).float().T @ (spectra[..., :-1].abs() ** 2).contiguous()
    levels = powers.clamp(min=1e-10).log10()
    return (levels.maximum(levels.max() - 8) + 4) / 4


def _mel_filters(bands: int) -> np.ndarray:
    """Return a triangle of unit area in each column, spaced on Slaney's scale: even to 1 kHz, at mel 15."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2 / 1000) / per_mel, bands + 2)
    corners_hz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(per_mel * (mels - 15)))
    bins_hz = np.fft.rfftfreq(_WINDOW_SAMPLES, 1 / RATE_HZ)
    triangles = np.lib.stride_tricks.sliding_window_view(corners_hz, 3)
    return np.column_stack([np.interp(bins_hz, hz, [0, 2 / (hz[2] - hz[0]), 0]) for hz in triangles])


def _in_int8(matrix: Tensor, bias: Tensor | None) -> Step:
    """Round each row of a matrix to int8. torch's own converter gives the same, several times as slowly."""
    steps = (torch.maximum(-matrix.amin(1), matrix.amax(1)) / 127.5).clamp(min=torch.finfo().eps)
    rounded = (matrix * (1 / steps)[:, None]).round_().clamp_(-128, 127).to(torch.int8)
    with warnings.catch_warnings(action="ignore"):  # torch warns that it means to move this to torchao
        quantised = torch._make_per_channel_quantized_tensor(rounded, steps.double(), (0 * steps).long(), 0)
    packed = torch.ops.quantized.linear_prepack(quantised, None)

    def product(tokens: Tensor) -> Tensor:
        # torch gives all tokens one scale, and a few of Whisper's are so large that the rest would be lost.
        scale = tokens.abs().amax(-1, keepdim=True) + 1e-6
        result = torch.ops.quantized.linear_dynamic(tokens / scale, packed, reduce_range=True).mul_(scale)
        return result if bias is None else result.add_(bias)

    return product
