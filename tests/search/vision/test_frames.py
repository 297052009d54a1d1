import io
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from PIL import Image

from waysay.errors import BadInput
from waysay.search.vision.frames import Folder, NoFrame, Stream, open_frames


def plain(red):
    return Image.new("RGB", (64, 48), (red, 0, 0))


def red_of(image):
    return pytest.approx(image.getpixel((5, 5))[0], abs=6)


def test_a_folder_plays_its_pictures_in_order_however_they_were_saved(tmp_path):
    sideways = Image.Exif()
    sideways[274] = 6
    plain(10).convert("RGBA").save(tmp_path / "shot 2.png")
    plain(90).rotate(90, expand=True).save(tmp_path / "shot 9.JPG", exif=sideways)
    plain(200).convert("CMYK").save(tmp_path / "shot 10.tif")
    for litter in ("._shot 2.png", "Thumbs.db"):
        (tmp_path / litter).write_text("not a picture")
    frames = open_frames(str(tmp_path))
    assert red_of(frames.sample()) == 10
    taken = [frames.take(0) for _ in range(3)]
    assert [*map(red_of, taken)] == [10, 90, 200] and {image.size for image in taken} == {(64, 48)}
    with pytest.raises(NoFrame, match="run out"):
        frames.take(0)


def test_a_folder_that_a_camera_writes_to_gives_only_a_picture_taken_after_the_look_began(tmp_path):
    plain(10).save(tmp_path / "yesterday.png")
    frames = Folder(tmp_path, patience_s=1.5)
    plain(90).save(tmp_path / "on the way.png")
    threading.Timer(0.3, plain(200).save, [tmp_path / "now.png"]).start()
    assert red_of(frames.take(0)) == 200
    with pytest.raises(NoFrame, match="No new picture"):
        frames.take(0)


def test_a_video_plays_by_the_vehicles_clock(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (64, 48))
    for red in range(0, 250, 10):
        writer.write(np.asarray(plain(red))[..., ::-1].copy())
    writer.release()
    with closing(open_frames(str(tmp_path / "clip.mp4"))) as frames:
        assert [red_of(frames.take(time_s)) for time_s in (100, 102, 104)] == [0, 100, 200]
        with pytest.raises(NoFrame, match="no frame at 9 s"):
            frames.take(109)


@contextmanager
def network_camera():
    """Serve Motion JPEG of the server's `red`, or nothing while that is None."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while (red := server.red) is not None:
                    plain(red).save(file := io.BytesIO(), "JPEG")
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % file.tell()
                    self.wfile.write(head + file.getvalue() + b"\r\n")
                    time.sleep(0.02)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.red = 50
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.red = None
            server.shutdown()


def test_a_camera_gives_the_present_and_not_its_backlog_and_is_missed_when_it_stops():
    with network_camera() as camera:
        url = f"http://127.0.0.1:{camera.server_port}/video.mjpg"
        with closing(Stream(url, patience_s=1)) as frames:
            assert red_of(frames.sample()) == 50
            time.sleep(0.3)
            camera.red = 200
            time.sleep(0.7)
            assert red_of(frames.take(0)) == 200
            camera.red = None
            time.sleep(0.7)
            assert frames.glimpse(0) is None
            with pytest.raises(NoFrame, match="No frame came"):
                frames.take(0)


@pytest.mark.parametrize(
    ("name", "why"), [("gone", "is not a folder"), ("a.jpg", "one picture"), ("a.mp4", "Cannot read video")]
)
def test_a_bad_source_is_named(name, why, tmp_path):
    for file in ("a.jpg", "a.mp4"):
        (tmp_path / file).write_text("damaged")
    with pytest.raises(BadInput, match=why):
        open_frames(str(tmp_path / name))
    with pytest.raises(BadInput, match=r"Cannot read the picture .*a\.jpg"):
        open_frames(str(tmp_path)).sample()
