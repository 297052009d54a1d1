"""A camera and a detector together: from a pose to what is on the ground."""

from collections.abc import Sequence

from waysay.search.camera import Pose
from waysay.search.records import Detection
from waysay.search.vision.detector import Detector
from waysay.search.vision.frames import Frames
from waysay.search.vision.placing import Placer


class CameraEyes:
    """Looks for some phrases in real pictures."""

    def __init__(
        self, detector: Detector, frames: Frames, placer: Placer, phrases: Sequence[str], tiles: int
    ):
        self._detector, self._frames, self._placer = detector, frames, placer
        self._phrases, self._tiles = phrases, tiles
        self.in_motion, self.in_hindsight = frames.instant, False

    def look(self, pose: Pose, time_s: float, *, at_rest: bool) -> list[Detection] | None:
        """Take a frame now, from where the camera is now. None if the vehicle moves and no frame is ready."""
        if (image := self._frames.take(time_s) if at_rest else self._frames.glimpse(time_s)) is None:
            return None
        found = self._detector.detect_each(image, self._phrases, tiles=self._tiles)
        placed = (
            self._placer.place(image, box, phrase, pose, at_rest=at_rest)
            for phrase, boxes in zip(self._phrases, found, strict=True)
            for box in boxes
        )
        return [detection for detection in placed if detection]
