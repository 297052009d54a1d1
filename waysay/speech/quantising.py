"""Linear layers in int8, which on a CPU are nearly twice as quick. This module imports torch."""

import warnings

import torch
from torch.ao.nn.quantized import dynamic
from torch.ao.quantization import per_channel_dynamic_qconfig


class _Int8Linear(torch.nn.Module):
    """Scales each token by itself.

    torch gives all the tokens of an input one scale, and a few of Whisper's are so large that the rest would
    be rounded to nearly nothing.
    """

    def __init__(self, layer: torch.nn.Linear):
        super().__init__()
        self.bias, layer.bias = layer.bias, None
        layer.qconfig = per_channel_dynamic_qconfig
        self.product = dynamic.Linear.from_float(layer)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        scale = tokens.abs().amax(-1, keepdim=True) + 1e-6
        result = self.product(tokens / scale).mul_(scale)
        return result if self.bias is None else result.add_(self.bias)


def quantise(model: torch.nn.Module) -> None:
    """Replace a model's linear layers, if torch has fast kernels for it, as it does on x86."""
    if "fbgemm" not in torch.backends.quantized.supported_engines:
        return
    with warnings.catch_warnings(action="ignore"):  # torch warns that it means to move this to torchao
        for name in [name for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)]:
            model.set_submodule(name, _Int8Linear(model.get_submodule(name)))
