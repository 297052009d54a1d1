"""Whether the thing in a box has a colour, judged from its pixels.

Detectors take little notice of colour words: asked for a blue motorcycle, OWL-ViT gives a red one two
thirds of its usual score.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

_NAMES = ("black", "grey", "white", "brown", "pink", "red", "orange", "yellow", "green", "blue", "purple")
_ACHROMATIC = 3
#: Where each hue ends, in degrees, from red onwards. The circle closes with pink, and red again.
_HUES = {
    14: "red",
    40: "orange",
    70: "yellow",
    170: "green",
    260: "blue",
    305: "purple",
    340: "pink",
    361: "red",
}
#: The named colours that pass for each word.
WORDS = {name: (name,) for name in _NAMES} | {
    "gray": ("grey",),
    "silver": ("grey", "white"),
    "cream": ("white", "yellow"),
    "beige": ("brown", "white"),
    "tan": ("brown", "orange"),
    "khaki": ("brown", "green"),
    "ginger": ("orange", "brown"),
    "gold": ("yellow", "orange"),
    "golden": ("yellow", "orange", "brown"),
    "maroon": ("red",),
    "crimson": ("red",),
    "navy": ("blue",),
    "turquoise": ("blue", "green"),
    "teal": ("blue", "green"),
    "violet": ("purple",),
}
#: Tyres, windows and shadows make anything partly black and grey, so people name it by its paint.
_PAINT_WEIGHT = 5.0
#: A colour is absent below the first share of the main one, and plainly there above the second.
_ABSENT, _PRESENT = 0.15, 0.6
_SAMPLE_PX, _BORDER_PX = 64, 8


def colour_match(image: Image.Image, corners: Sequence[float], words: Sequence[str]) -> float:
    """Return from 0 to 1 how well the thing within (left, top, right, bottom) has all of some colours."""
    if not words:
        return 1.0
    shares = _shares(image, corners)
    least = min(sum(shares[_NAMES.index(name)] for name in WORDS[word]) for word in words)
    # Of two colours, one is the lesser.
    return float(np.clip((least * len(words) - _ABSENT) / (_PRESENT - _ABSENT), 0, 1))


def _shares(image: Image.Image, corners: Sequence[float]) -> np.ndarray:
    """Return how much there is of each colour, as a share of the main one, leaving out the background."""
    low, high = np.reshape(corners, (2, 2))
    border = (high - low) * _BORDER_PX / (_SAMPLE_PX - 2 * _BORDER_PX)
    extent = (*(low - border), *(high + border))
    sample = image.convert("RGBA").transform((_SAMPLE_PX, _SAMPLE_PX), Image.Transform.EXTENT, extent)
    pixels = np.asarray(sample).astype(int)
    steps = np.abs(np.arange(_SAMPLE_PX) - (_SAMPLE_PX - 1) / 2) / (_SAMPLE_PX / 2 - _BORDER_PX)
    centrality = np.outer(*[np.clip(1 - steps**2, 0, 1)] * 2)
    around = (centrality == 0) & (pixels[..., 3] > 0)

    shades = (pixels[..., :3] // 32) @ (64, 8, 1)
    inside = np.bincount(shades.ravel(), centrality.ravel(), 512) / centrality.sum()
    outside = np.bincount(shades[around], minlength=512) / max(around.sum(), 1)
    # A shade that is as common round the box as in it is the ground's. A little is kept for a grey car on a
    # grey road, which has nothing else.
    own = np.maximum(1 - outside / np.maximum(inside, 1e-9), 0.02)
    names = _name_pixels(sample.convert("RGB"))
    amounts = np.bincount(names.ravel(), (centrality * own[shades]).ravel(), len(_NAMES))
    weighed = amounts * np.where(np.arange(len(_NAMES)) < _ACHROMATIC, 1, _PAINT_WEIGHT)
    return weighed / weighed.max()


def _name_pixels(image: Image.Image) -> np.ndarray:
    """Return each pixel's index in `_NAMES`."""
    hue, saturation, value = np.moveaxis(np.asarray(image.convert("HSV")) / 255, -1, 0)
    by_hue = np.array([_NAMES.index(name) for name in _HUES.values()])[np.digitize(360 * hue, list(_HUES))]
    dull = (saturation < 0.25) | (saturation * value < 0.15)
    rules = {
        "black": dull & (value < 0.3),
        "white": dull & (value > 0.75),
        "grey": dull,
        "brown": (by_hue == _NAMES.index("orange")) & ((value < 0.65) | (saturation < 0.55)),
        "pink": (by_hue == _NAMES.index("red")) & (saturation < 0.45) & (value > 0.75),
    }
    return np.select(list(rules.values()), [_NAMES.index(name) for name in rules], by_hue)
