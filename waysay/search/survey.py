"""All that a search has seen: each object's belief, the finds, and the ground that has been covered."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from rasterio.features import shapes

from waysay.search.belief import GATE, Belief, Box, Spot, View
from waysay.search.camera import Camera, Pose
from waysay.search.octree import COARSEST_M
from waysay.search.prior import HINTED, hint_weights, prior
from waysay.search.records import Coverage, Detection, Find, HeatMap, Target
from waysay.search.scene import Scene
from waysay.search.sensing import Vantages, detection_chance, usual_error_m

# Ground counts as seen once an object on it would more likely than not have been detected.
_SEEN_BELOW = 0.5
# A box shows that its ground is in view, whatever the map's guesses at heights say.
_LEAST_CHANCE_AT_A_BOX = 0.3
_LEAST_VIEW_M2 = 200.0
_FINEST_ERROR_M = 0.5


class Survey:
    """The beliefs of a search, over one octree that is split to a metre wherever something is detected."""

    def __init__(self, targets: Sequence[Target], scene: Scene, camera: Camera):
        self.scene, self.camera, self.tree = scene, camera, scene.octree
        self.beliefs: list[Belief] = []
        self.hinted: dict[str, np.ndarray] = {}
        for target in targets:
            hints = dict(hint_weights(target, scene))
            self.hinted |= {words: weights >= HINTED for words, weights in hints.items()}
            usable = [self.hinted[words] for words in hints if self.hinted[words].any()]
            hinted = np.logical_or.reduce(usable) if usable else np.ones(len(self.tree), bool)
            self.beliefs.append(Belief(target, prior(target, list(hints.values()), scene), hinted))
        self._missed = np.ones(len(self.tree))
        self._vantages = Vantages(camera)
        self._found: list[Spot] = []

    @property
    def finds(self) -> list[Find]:
        return [self.described(spot, spot.confidence) for spot in self._found]

    def described(self, spot: Spot, confidence: float) -> Find:
        position = self.scene.city.projection.to_position(*spot.xy)
        return Find(spot.best.phrase, position, confidence, spot.best.picture)

    def see(self, pose: Pose, eye: np.ndarray, detections: Sequence[Detection]) -> None:
        """Take in one frame. `eye` is the pose's (x, y, height)."""
        if self._vantages.repeats(pose, eye):
            return
        boxes = [self._box(detection, eye) for detection in detections]
        for box in boxes:
            self._refine(box)
        view = self._view(pose, eye, boxes)
        self._vantages.add(pose, eye)
        self._missed[view.rows] *= (1 - view.chances) ** view.novelty
        for belief in self.beliefs:
            belief.update(self.tree, view, [b for b in boxes if b.detection.phrase == belief.target.phrase])
            for spot in belief.spots:
                if 0 < spot.declared < spot.number:
                    self.declare(belief, spot, spot.confidence)

    def declare(self, belief: Belief, spot: Spot, confidence: float) -> None:
        """Count what stands at a spot as found."""
        spot.confidence = confidence
        while belief.missing and spot.declared < spot.number:
            spot.declared, belief.found = spot.declared + 1, belief.found + 1
            self._found.append(spot)
        error_m = usual_error_m(self.camera.range_m / 2)
        for other in self.beliefs:
            if other.target.phrase == belief.target.phrase:
                other.rule_out(self.tree, spot.xy, error_m)

    def coverage(self) -> Coverage:
        tree, seen = self.tree, self._missed < _SEEN_BELOW
        ground_m2 = tree.areas_m2 * tree.on_ground

        def share(among: np.ndarray) -> float:
            return float(ground_m2[among & seen].sum() / max(ground_m2[among].sum(), 1))

        # A roof that was seen says nothing of the street beside it.
        worth = np.where(tree.on_ground, tree.areas_m2, 1e-3)
        grid = tree.summed(worth * np.where(seen, 1, -1), COARSEST_M) > 0
        patches = shapes(grid.astype(np.uint8), mask=grid, transform=self.scene.transform(COARSEST_M))
        outline = shapely.union_all([shapely.geometry.shape(patch) for patch, _ in patches])
        return Coverage(
            seen=self.scene.site.intersection(outline),
            unseen=self.scene.site.difference(outline),
            open_ground_m2=float(ground_m2.sum()),
            share=share(tree.on_ground),
            hint_shares={words: share(hinted) for words, hinted in self.hinted.items()},
        )

    def heat_map(self, spacing_m: int) -> HeatMap:
        expected = np.zeros(len(self.tree))
        for belief in self.beliefs:
            expected += sum(belief.probabilities(belief.missing))
        west_m, south_m = self.scene.origin.tolist()
        return HeatMap(self.tree.summed(expected, spacing_m), west_m, south_m, spacing_m)

    def _box(self, detection: Detection, eye: np.ndarray) -> Box:
        xy = np.array(self.scene.city.projection.to_xy(detection.position))
        error_m = detection.error_m or usual_error_m(math.dist(eye, [*xy, 0]))
        return Box(detection, xy, max(error_m, _FINEST_ERROR_M))

    def _refine(self, box: Box) -> None:
        rows = self.tree.near(box.xy, min(box.error_m, COARSEST_M) + COARSEST_M)
        if (self.tree.sides_m[rows] > 1).any():
            coarse, (self.tree, old) = self.tree, self.tree.split(rows, 1)
            shares = self.tree.areas_m2 / coarse.areas_m2[old]
            self._missed = self._missed[old]
            self.hinted = {words: hinted[old] for words, hinted in self.hinted.items()}
            for belief in self.beliefs:
                belief.follow_split(old, shares)

    def _view(self, pose: Pose, eye: np.ndarray, boxes: Sequence[Box]) -> View:
        rows = self.tree.near(eye[:2], self.camera.range_m)
        rows = rows[self.camera.frames(pose, self.tree.points[rows] - eye)]
        rows = rows[self.scene.clear(eye, self.tree.points[rows])]
        least: np.ndarray = np.zeros(len(rows))
        if boxes:
            at_boxes = np.concatenate([self.tree.near(box.xy, GATE * box.error_m) for box in boxes])
            rows = np.union1d(rows, at_boxes)
            least = _LEAST_CHANCE_AT_A_BOX * np.isin(rows, at_boxes)
        points = self.tree.points[rows]
        chances = np.maximum(detection_chance(np.linalg.norm(points - eye, axis=1), self.camera), least)
        area_m2 = max(float(self.tree.areas_m2[rows] @ (chances > 0)), _LEAST_VIEW_M2)
        return View(rows, chances, self._vantages.novelty(eye, points), area_m2)
