"""Where an object is thought to be before anything is seen."""

from collections.abc import Iterator

import numpy as np

from waysay.landmarks import Place
from waysay.search.records import Target
from waysay.search.scene import Scene

#: The chance that the object is indoors, off the map or gone, which no search can change.
ELSEWHERE = 0.02
_TRUST = 0.7
# The distances from a place over which the weight of "in" and "near" falls to a third. It is
# nearly level at first, and "near" is down to a quarter at 100 m.
_INSIDE_M, _NEAR_M = 15.0, 88.0
#: A hint points to the ground on which it puts at least this much of its greatest weight.
HINTED = 0.2
_ON_A_ROOF, _SAID_NOT_TO_BE = 0.02, 0.05


def hint_weights(target: Target, scene: Scene) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each hint in words, with its weight from 0 to 1 at each leaf of the scene's octree."""
    for word, hints, scale_m in (("in", target.inside, _INSIDE_M), ("near", target.near, _NEAR_M)):
        for phrase, places in hints.items():
            yield f"{word} {phrase}", np.exp(-((_distances_m(places, scene) / scale_m) ** 3))


def prior(target: Target, hints: list[np.ndarray], scene: Scene) -> np.ndarray:
    """Return the probability of each leaf. Hints share most of it equally, and no leaf has none."""
    tree = scene.octree
    anywhere = tree.areas_m2 * np.where(tree.on_ground, 1, _ON_A_ROOF)
    for places in target.outside.values():
        anywhere = anywhere * np.where(_distances_m(places, scene) == 0, _SAID_NOT_TO_BE, 1)
    result = anywhere / anywhere.sum()
    if hinted := [anywhere * hint / (anywhere @ hint) for hint in hints if hint.max() >= HINTED]:
        result = (1 - _TRUST) * result + _TRUST * np.mean(hinted, axis=0)
    return (1 - ELSEWHERE) * result


def _distances_m(places: tuple[Place, ...], scene: Scene) -> np.ndarray:
    return scene.distance_from([place.geometry for place in places])(scene.octree.points)
