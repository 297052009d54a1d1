"""Where pictures come from: a folder, a video or a camera."""

import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from waysay._extras import require
from waysay.errors import BadInput

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
#: Larger pictures are shrunk to this width. No more than that is ever looked at.
_WIDEST_PX = 4096
_PATIENCE_S = 15.0
_POLL_S, _PROMPT_S, _CLOSING_S = 0.05, 0.5, 3.0


class NoFrame(BadInput):
    """The pictures have run out or stopped coming."""


class Frames(ABC):
    """A source of pictures."""

    #: Whether a frame shows the moment at which it is asked for, so that the vehicle need not stand still.
    instant = True
    #: What the operator should know of it before a flight.
    caution: str | None = None

    @abstractmethod
    def sample(self) -> Image.Image | None:
        """Return a frame without using it up, if there is one yet."""

    @abstractmethod
    def take(self, time_s: float) -> Image.Image:
        """Return the frame for a look at a time on the vehicle's clock, or raise NoFrame."""

    def glimpse(self, time_s: float) -> Image.Image | None:
        """Do the same from a moving vehicle, which a late frame is of no use to."""
        return self.take(time_s)

    def close(self) -> None:  # noqa: B027
        """Let go of the source."""


def open_frames(source: str) -> Frames:
    """Open a folder, a video file, a camera's number or device, or a stream's URL."""
    path = Path(source).expanduser()
    if source and path.is_dir():
        return Folder(path)
    if path.suffix.lower() in SUFFIXES and path.is_file():
        raise BadInput(f"{source} is one picture. Give its folder, a video or a camera.")
    if path.is_file():
        return Video(path)
    if re.fullmatch(r"[0-9]{1,3}|/dev/video[0-9]+|(rtsps?|rtmp|udp|tcp|https?)://.+", source):
        return Stream(source)
    raise BadInput(f"{source} is not a folder, a video, a camera's number or a stream's URL.")


class Folder(Frames):
    """Each look takes the next picture to be written here.

    Until one has been, pictures that were already there are played in order, as a recording.
    """

    instant = False

    def __init__(self, path: Path, *, patience_s: float = _PATIENCE_S):
        self._path, self._patience_s = path, patience_s
        self._old = self._pictures()
        self._recording = deque(sorted(self._old, key=_natural))
        self.caution = f"{path} is empty. At each viewpoint the search waits for a picture to be saved there."
        if self._old:
            self.caution = (
                f"{path} already holds pictures. Unless a camera adds more, they are played one for each "
                "viewpoint, and do not show what is really there."
            )

    def sample(self) -> Image.Image | None:
        return _read(self._recording[0]) if self._recording else None

    def take(self, time_s: float) -> Image.Image:
        before = self._pictures()
        if self._old and before <= self._old:
            if not self._recording:
                raise NoFrame(f"The pictures in {self._path} have run out.")
            return _read(self._recording.popleft())
        deadline = time.monotonic() + self._patience_s
        problem = NoFrame(f"No new picture came to {self._path} in {self._patience_s:g} s.")
        while time.monotonic() < deadline:
            try:
                if new := self._pictures() - before:
                    return _read(max(new, key=_natural))
            except NoFrame as error:
                # It may still be being written.
                problem = error
            time.sleep(_POLL_S)
        raise problem

    def _pictures(self) -> set[Path]:
        try:
            return {p for p in self._path.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "."}
        except OSError as error:
            raise NoFrame(f"Cannot read the folder {self._path}: {error.strerror}.") from error


class Video(Frames):
    """A recording, which plays by the vehicle's clock from the first look."""

    def __init__(self, path: Path):
        self._path, self._capture = path, _capture(str(path.resolve()), path)
        self._began_s: float | None = None
        self._lock = threading.Lock()
        self._first = self._frame_at(0)
        self.caution = f"{path} is a recording, and does not show what is really there."

    def sample(self) -> Image.Image:
        return self._first

    def take(self, time_s: float) -> Image.Image:
        self._began_s = time_s if self._began_s is None else self._began_s
        return self._frame_at(time_s - self._began_s)

    def close(self) -> None:
        with self._lock:
            self._capture.release()

    def _frame_at(self, time_s: float) -> Image.Image:
        with self._lock:
            self._capture.set(require("cv2", "vision").CAP_PROP_POS_MSEC, 1000 * time_s)
            was_read, pixels = self._capture.read()
        if not was_read:
            raise NoFrame(f"The video {self._path} has no frame at {time_s:.0f} s.")
        return _from_opencv(pixels)


class Stream(Frames):
    """A camera. It is read all the time, because a frame left in a buffer shows where the vehicle was."""

    def __init__(self, source: str, *, patience_s: float = _PATIENCE_S):
        # A URL can hold a password.
        self._name = f"the camera {re.sub('//.*@', '//', source)}"
        self._source = int(source) if source.isdigit() else source
        self._patience_s = patience_s
        self._pixels: Any = None
        self._arrived, self._closed = threading.Event(), threading.Event()
        capture = _capture(self._source, self._name)
        self._thread = threading.Thread(target=self._drain, args=(capture,), name="camera", daemon=True)
        self._thread.start()

    def sample(self) -> Image.Image:
        return self.take(0)

    def take(self, time_s: float) -> Image.Image:
        if (image := self._next(self._patience_s)) is None:
            raise NoFrame(f"No frame came from {self._name} in {self._patience_s:g} s.")
        return image

    def glimpse(self, time_s: float) -> Image.Image | None:
        return self._next(_PROMPT_S)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_CLOSING_S)

    def _next(self, patience_s: float) -> Image.Image | None:
        self._arrived.clear()
        return _from_opencv(self._pixels) if self._arrived.wait(patience_s) else None

    def _drain(self, capture: Any) -> None:
        while not self._closed.is_set():
            was_read, pixels = capture.read()
            if was_read:
                self._pixels = pixels
                self._arrived.set()
            elif not self._closed.wait(1):
                # A video link drops out and comes back.
                capture.open(self._source)
        capture.release()


def _capture(source: str | int, name: object) -> Any:
    # Otherwise OpenCV and FFmpeg each report a failure at length, before ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    capture = require("cv2", "vision").VideoCapture(source)
    if not capture.isOpened():
        raise BadInput(f"Cannot read video from {name}.")
    return capture


def _from_opencv(pixels: Any) -> Image.Image:
    return Image.fromarray(pixels[..., ::-1])


def _read(path: Path) -> Image.Image:
    try:
        with Image.open(path, formats=["JPEG", "PNG", "BMP", "TIFF", "WEBP"]) as image:
            if image.mode.startswith(("I", "F")):
                raise ValueError("it has more than 8 bits of grey")
            image.thumbnail((_WIDEST_PX, _WIDEST_PX))
            return ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise NoFrame(f"Cannot read the picture {path}: {error}.") from error


def _natural(path: Path) -> list[str]:
    """Put frame 9 before frame 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split("([0-9]+)", path.name.casefold())]
