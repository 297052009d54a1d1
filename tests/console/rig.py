"""A console on a small town, and two ways to use it: a bare socket that acts as a page, and Chromium."""

import json
import shutil
import subprocess
import sys
import threading
import time
import wave
from contextlib import ExitStack, contextmanager
from functools import partial

from websockets.sync.client import connect

from tests.landmarks.scenes import Scene, lon_lat, square
from waysay.console.desk import Defaults
from waysay.console.flying import FlyingDesk
from waysay.console.planning import PlanningDesk
from waysay.console.server import listen, serving
from waysay.landmarks import Position, load_map
from waysay.mission import Session
from waysay.profile import load_profile
from waysay.vehicle.mavlink.autopilots import AUTOPILOTS
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.mavlink.link import Link
from waysay.vehicle.missions.items import Firmware
from waysay.vehicle.sim import Simulator

PAD = Position(*lon_lat(-200, 0)[::-1])
MARKUP = "<img src=x onerror=alert(1)><b>Books</b>"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
#: Left to itself, Chromium contacts its maker at every start.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_OFFLINE += ["--disable-gpu", "--disable-quic", "--no-first-run"]
PATIENCE_S = 60
_WORDS_A_MINUTE, _SILENCE_S = 150, 0.7


def town():
    """A park lies between the pad and the bank. Two different places are called Victoria."""
    scene = Scene(half_m=400)
    scene.way(square(0, 0, 40), leisure="park", name="Linden Park")
    scene.node(200, 0, amenity="bank", name="Penny Bank")
    scene.node(200, 150, tourism="museum", name="Clock Museum")
    scene.node(-200, 150, amenity="library", name=MARKUP)
    scene.node(-100, -200, tourism="hotel", name="Victoria")
    scene.node(250, -200, amenity="theatre", name="Victoria")
    scene.way(
        [(-200, 0), (-200, -100), (0, -100), (200, -100), (200, 0)], highway="footway", name="Long Walk"
    )
    scene.way([(0, 0), (0, -100)], highway="footway")
    return scene


@contextmanager
def console(map_file, *, sim=False, start=PAD, vehicle="drone", speedup=20, patience=None, seeing=None):
    """Serve a desk in this process. It is given `url`, and `simulator` if it has one.

    `seeing` is given the map and the built-in vehicle, and returns what to search with.
    """
    city, profile = load_map(map_file), load_profile(vehicle=vehicle)
    open_session = partial(Session, city, profile=profile)
    with ExitStack() as stack:
        if sim:
            autopilot = AUTOPILOTS[Firmware.ARDUPILOT, profile.flies]
            simulator = stack.enter_context(Simulator(autopilot, start, city=city, speedup=speedup))
            craft = Vehicle(stack.enter_context(Link(simulator.url, patience=patience)))
            desk = FlyingDesk(
                open_session, craft, Defaults(seeing=seeing and seeing(city, simulator)), simulator=simulator
            )
            desk.simulator = simulator
        else:
            desk = PlanningDesk(open_session, start, Defaults())
        desk.url = stack.enter_context(serving(desk, stack.enter_context(listen())))
        worker = threading.Thread(target=desk.run, daemon=True)
        worker.start()
        stack.callback(worker.join, PATIENCE_S)
        stack.callback(desk.close)
        yield desk


@contextmanager
def console_process(*arguments):
    """Run `waysay console`. The process is given the `url` that it prints."""
    command = [sys.executable, "-m", "waysay", "console", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url, process.stderr.read()
            yield process
        finally:
            process.kill()


@contextmanager
def chromium(*, microphone=None):
    """Start the system's Chromium, with a WAV file in place of its microphone."""
    from playwright.sync_api import sync_playwright

    flags = [*_OFFLINE, "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={microphone}%noloop"] if microphone else []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser,
    ):
        yield browser


def speak(words, path, *, seconds=None):
    """Write a moment's silence and words that take about `seconds`. Return the WAV file's length."""

    def spoken(words_a_minute):
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", str(words_a_minute), "-w", path, words], check=True)
        with wave.open(str(path)) as file:
            return file.getparams(), file.readframes(file.getnframes())

    form, frames = spoken(_WORDS_A_MINUTE)
    if seconds:
        form, frames = spoken(round(_WORDS_A_MINUTE * form.nframes / form.framerate / seconds))
    with wave.open(str(path), "wb") as file:
        file.setparams(form)
        file.writeframes(bytes(form.sampwidth * round(form.framerate * _SILENCE_S)) + frames)
    return _SILENCE_S + form.nframes / form.framerate


class Hears:
    """Stands in for the speech model: a recording is its own words. `meanwhile` happens as it works."""

    def __init__(self, meanwhile=lambda: None):
        self.load, self._meanwhile = lambda: None, meanwhile

    def hear(self, audio, near):
        self._meanwhile()
        return audio.decode()


def origin_of(url):
    return "/".join(url.split("/")[:3])


class Tab:
    """Keeps a copy of the board, as the page does. Its parts are attributes."""

    def __init__(self, socket):
        self._socket = socket
        self.track = []
        self.until(lambda: hasattr(self, "setup"))

    def send(self, do, **fields):
        self._socket.send(json.dumps({"do": do, **fields}))

    def say(self, text):
        self.send("say", text=text)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline, (self.notice, self.messages)
            news = json.loads(self._socket.recv(PATIENCE_S))
            self.track += news.pop("more_track", [])
            vars(self).update(news)
        return result

    def plan(self, text):
        """Give a command, and wait for a new route."""
        before = self.scene
        self.say(text)
        return self.until(lambda: self.scene not in (None, before) and self.scene)

    def answer(self, choice=0):
        question = self.until(lambda: self.question)
        self.send("answer", question=question["id"], choice=choice)
        self.until(lambda: self.question != question)

    def said(self, text):
        return any(text in message["text"] for message in self.messages)


@contextmanager
def tab(url):
    address = f"{url.replace('http', 'ws', 1)}live"
    with connect(address, origin=origin_of(url), proxy=None, max_queue=None) as socket:
        yield Tab(socket)
