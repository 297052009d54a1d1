"""Compare detectors on the photographs that scikit-image ships.

    python -m scripts.bench_vision google/owlvit-base-patch32 facebook/detr-resnet-50

Every phrase is asked of every photograph. What each one holds is model-labelled. Then a motorcycle is laid on
gravel at several sizes, to find how small a thing may be.
"""

import argparse
import time
from contextlib import suppress
from statistics import median

import numpy as np
from PIL import Image
from skimage import data

from waysay.errors import Impossible
from waysay.search.vision.detector import Detector

PHOTOGRAPHS = [
    (data.stereo_motorcycle()[0], {"motorcycle", "red motorcycle"}),
    (data.chelsea(), {"cat", "brown cat"}),
    (data.coffee(), {"cup", "spoon"}),
    (data.astronaut(), {"person", "person in orange", "helmet", "flag", "rocket"}),
    (data.camera(), {"person", "person in black", "tripod"}),
    (data.rocket(), {"rocket"}),
    (data.grass(), set()),
]
NOWHERE = {"car", "dog", "boat", "tent", "blue motorcycle", "green cat", "blue cup", "person in yellow"}
WIDTHS_PX, GROUND_PX = (64, 85, 128, 170, 256), (1024, 768)


def on_photographs(detector: Detector) -> None:
    phrases = sorted(NOWHERE.union(*(held for _, held in PHOTOGRAPHS)))
    accepted = []
    for phrase in phrases:
        with suppress(Impossible):
            detector.suited_to([phrase])
            accepted.append(phrase)
    present, absent, times_s = [], [], []
    for pixels, held in PHOTOGRAPHS:
        began_s = time.process_time()
        found = detector.detect_each(Image.fromarray(pixels), accepted)
        times_s.append(time.process_time() - began_s)
        for phrase, boxes in zip(accepted, found, strict=True):
            (present if phrase in held else absent).append(bool(boxes) and boxes[0].confidence >= 0.5)
    print(f"  phrases accepted: {len(accepted)} of {len(phrases)}")
    print(f"  seen when there: {sum(present)} of {len(present)}; when not: {sum(absent)} of {len(absent)}")
    print(f"  median CPU time for a frame: {median(times_s):.1f} s")


def by_size(detector: Detector) -> None:
    """One to a frame, because OWL-ViT is far surer of a small thing that has a larger one beside it."""
    motorcycle = Image.fromarray(data.stereo_motorcycle()[0]).crop((100, 55, 705, 465))
    for width in WIDTHS_PX:
        ground = Image.fromarray(np.tile(data.gravel(), (3, 4))).convert("RGB").resize(GROUND_PX)
        ground.paste(motorcycle.resize((width, width * 2 // 3)), (300, 400))
        x, y, boxes = 300 + width / 2, 400 + width / 3, detector.detect(ground, "red motorcycle")
        scores = [box.confidence for box in boxes if box.left < x < box.right and box.top < y < box.bottom]
        print(f"  at 1/{GROUND_PX[0] / width:.0f} of the width: {max(scores, default=0):.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("detectors", nargs="+", metavar="NAME|DIR")
    for name in parser.parse_args().detectors:
        print(name)
        on_photographs(detector := Detector(name))
        by_size(detector)
