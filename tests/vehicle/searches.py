"""A search on the built-in vehicle, and a camera that draws what is below it."""

from contextlib import contextmanager

import numpy as np
from PIL import Image
from scipy import ndimage

from tests.vehicle.rig import DRONE, ROVER, simulated
from waysay.logic import TRUE, parse
from waysay.mission import Session
from waysay.mission.interpreter import SessionInterpreter
from waysay.mission.seeing import Seeing
from waysay.nl2ltl import Reading
from waysay.nl2ltl.sought import Sought
from waysay.search import Camera
from waysay.search.vision.detector import Box
from waysay.search.vision.frames import Frames

DOWNWARD = Camera(pitch_deg=-90)


class Terms:
    """Reads "car near bank; FORMULA" or a formula, so that searching can be tested apart from the model."""

    def parse(self, line, *_):
        thing, near, rest = line.partition(" near ")
        if not near:
            return Reading(parse(line))
        place, _, formula = rest.partition("; ")
        return Reading(parse(formula) if formula else TRUE, sought=(Sought(thing, near=(place,)),))


@contextmanager
def searching(autopilot, city, seeing=None, *, profile=None, **options):
    """Yield the built-in vehicle and a rig whose commands are `Terms`."""
    profile = profile or (DRONE if autopilot.flies else ROVER)
    session = Session(city, profile=profile)
    session.parser = Terms()
    interpreter = SessionInterpreter(session, seeing=seeing or Seeing())
    with simulated(autopilot, city, profile=profile, interpreter=interpreter, **options) as both:
        yield both


class Overhead(Frames):
    """What `DOWNWARD` would see from a built-in drone: plain ground, and one picture lying on it."""

    instant = False

    def __init__(self, picture, position, length_m):
        self.craft = None
        self._picture, self._position, self._length_m = picture, position, length_m

    def sample(self):
        return None

    def take(self, time_s):
        craft, frame = self.craft, Image.new("RGB", (1024, 768), (110, 125, 100))
        east, north = craft.projection.to_xy(self._position) - craft.body.position[:2]
        px_per_m = 512 / (np.tan(np.radians(35)) * craft.body.position[2])
        sine, cosine = np.sin(np.radians(craft.heading_deg)), np.cos(np.radians(craft.heading_deg))
        right, ahead = east * cosine - north * sine, east * sine + north * cosine
        picture = self._picture.copy()
        picture.thumbnail((self._length_m * px_per_m,) * 2)
        corner = (512 + right * px_per_m - picture.width / 2, 384 - ahead * px_per_m - picture.height / 2)
        frame.paste(picture, tuple(map(round, corner)))
        return frame


class RedThings:
    """A detector of anything red, which unlike a model takes no time."""

    least_share = 1 / 20

    def suited_to(self, phrases):
        return self

    def detect_each(self, image, phrases, tiles):
        red, green, _ = np.moveaxis(np.asarray(image, int), -1, 0)
        spans = ndimage.find_objects((red > green + 80).astype(int))
        return [[Box(x.start, y.start, x.stop, y.stop, 0.99) for y, x in spans] for _ in phrases]


def red_car(position):
    """Return what sees a red car through a camera, once its `frames.craft` is set."""
    frames = Overhead(Image.new("RGB", (400, 180), (200, 20, 20)), position, 4.3)
    return Seeing(RedThings(), frames, lambda _: DOWNWARD)
