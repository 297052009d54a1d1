"""A small town, and everything between a typed formula and a vehicle, for tests and benchmarks."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import shapely

from tests.landmarks.scenes import Scene, lon_lat, square
from waysay import planner
from waysay.landmarks import Position
from waysay.logic import START, TRUE, all_of, parse, spot
from waysay.logic.lasso import holds
from waysay.logic.progression import safety_part
from waysay.logic.rewriting import has_destination
from waysay.profile import load_profile
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Flight
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.flying.orders import Order
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.mavlink.link import Link, Patience
from waysay.vehicle.prompting.conversation import Conversation
from waysay.vehicle.prompting.prompt import Prompt
from waysay.vehicle.sim import Simulator

QUICK = Patience(retry_s=0.02, answer_s=2, silence_s=1.5, contact_s=3, fix_s=0.3)


def at(x, y):
    return Position(*lon_lat(x, y)[::-1])


PAD = at(-100, 0)
#: Low and quick, so that flights are short.
DRONE = replace(load_profile(), height_m=12)
ROVER = replace(load_profile(vehicle="ground"), speed_mps=5)


def town():
    """A park lies between the pad and the bank, inside a ring of paths with one straight through it."""
    scene = Scene(half_m=250)
    scene.way(square(0, 0, 25), leisure="park", name="park")
    scene.way(square(-55, 130, 12), building="yes", height="70", name="tower")
    for name, x, y in [("bank", 100, 0), ("cafe", 100, 70), ("school", -100, 70), ("shop", 0, -70)]:
        scene.node(x + 4, y + 4, amenity=name, name=name)
    ring = [(-100, 0), (-100, 70), (0, 70), (100, 70), (100, 0), (100, -70), (0, -70), (-100, -70), (-100, 0)]
    scene.way(ring, highway="footway")
    scene.way([(-100, 0), (0, 0), (100, 0)], highway="footway")
    return scene


def trace_of(line, regions):
    points = shapely.points((shapely.segmentize(line, 0.25) if line.length else line).coords)
    inside = {name: shapely.intersects(region, points) for name, region in regions.items()}
    letters = (frozenset(name for name in inside if inside[name][i]) for i in range(len(points)))
    return [letter for letter, _ in groupby(letters)]


class Formulas:
    """An interpreter that takes formulas over exact names, so that flying can be tested without a model."""

    def __init__(self, city, **modifiers):
        self._city, self._modifiers, self._rules = city, modifiers, []

    def read(self, command, position):
        formula = parse(command)
        if has_destination(formula):
            return self._order(formula)
        self._rules.append(formula)
        return None

    def may_be_rule(self, command):
        return not has_destination(parse(command))

    def rules_alone(self):
        return self._order(TRUE)

    def rules(self):
        return [str(rule) for rule in self._rules]

    def withdraw(self, index):
        del self._rules[index]

    def task(self, formula):
        formula = all_of([formula, *self._rules])
        places = {name: self.places(name) for name in formula.propositions if name != START}
        return planner.Task(formula, places, **self._modifiers)

    def places(self, name):
        return tuple(place for place in self._city.places if place.name == name)

    def _order(self, formula):
        return Order(str(formula), lambda: self.task(formula))


class Rig:
    """The prompt and all that is under it, on one link."""

    def __init__(
        self,
        link,
        city,
        *,
        profile=None,
        yes=True,
        finish=None,
        upload_only=False,
        interpreter=None,
        **modifiers,
    ):
        self.city, self.said, self.outcomes = city, [], []
        self.vehicle = Vehicle(link)
        self.profile = profile or (DRONE if self.vehicle.autopilot.flies else ROVER)
        self.flight = Flight(self.vehicle, city, FlightLog(city), self.said.append)
        self.conversation = Conversation(self.flight, interactive=False)
        confirm = (lambda _: True) if yes else self.conversation.confirm
        interpreter = interpreter or Formulas(city, **modifiers)
        self.dispatcher = Dispatcher(
            self.flight,
            city,
            self.profile,
            planner.Zones(),
            interpreter,
            confirm,
            finish=finish,
            upload_only=upload_only,
        )
        self.prompt = Prompt(self.dispatcher, self.conversation, self.outcomes.append)

    def fly(self, command, *lines):
        """Carry out one command, with some lines typed ahead, and return its outcome."""
        self.conversation.listen(lines)
        self.prompt.run(command)
        return self.outcomes[-1]

    @contextmanager
    def at_the_prompt(self):
        """Yield a function that types a line. Afterwards, wait for the prompt to end."""
        thread = threading.Thread(target=self.prompt.run, daemon=True)
        thread.start()
        try:
            yield self.conversation.hear
        except BaseException:
            self.conversation.interrupt()
            raise
        finally:
            self.conversation.open = False
            thread.join(600)
        assert not thread.is_alive()

    def when(self, condition, action):
        """Act once, on the link's thread, so that the built-in vehicle waits for it."""

        def watch(_message):
            if self.vehicle.telemetry.fix and condition():
                self.vehicle.link.remove_listener(watch)
                action()

        self.vehicle.link.add_listener(watch)

    def wait(self, condition, timeout_s=20):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, (self.said, [outcome.error for outcome in self.outcomes])
            time.sleep(0.005)

    def heard(self, text):
        return any(text in line for line in self.said)

    @property
    def from_pad_m(self):
        points = [self.city.projection.to_xy(one) for one in (PAD, self.vehicle.fix.position)]
        return shapely.LineString(points).length

    def line(self, track=None):
        """Return a track, by default the whole flight's, in the map's metres."""
        points = [point[:2] for point in (self.flight.log.track if track is None else track)]
        return self.city.projection.to_metres(shapely.LineString(points))

    def obeyed(self, outcome):
        """Judge a flown track with Spot where it is installed, sharing no code with the monitor."""
        route = outcome.route
        trace = trace_of(self.line(outcome.track), route.regions)
        judge = spot.certifies if spot.available() else holds
        if not judge(safety_part(route.checked), trace, trace[-1:]):
            return False
        if route.loop_from is None:
            return judge(route.checked, trace, trace[-1:])
        planned = shapely.LineString(
            [(w.x, w.y) for w in route.waypoints[route.loop_from : route.mission_end + 1]]
        )
        if len(letters := trace_of(planned, route.regions)) == 1:
            # The whole lap lies in one place.
            return letters[0] in trace and judge(route.checked, trace[: trace.index(letters[0])], letters)
        # A patrol is judged as repeating for ever: here, the stretch between two returns to one letter.
        repeats = (
            (i, j) for i in range(len(trace)) for j in range(i + 1, len(trace)) if trace[i] == trace[j]
        )
        lap = next(((i, j) for i, j in repeats if holds(route.checked, trace[:i], trace[i:j])), None)
        return lap is not None and judge(route.checked, trace[: lap[0]], trace[lap[0] : lap[1]])


@contextmanager
def simulated(autopilot, city, *, start=PAD, radio=None, patience=QUICK, **options):
    """Yield the built-in vehicle, and a rig that is connected to it."""
    endurance_s = (
        options["profile"].endurance_s if "profile" in options else 1800 if autopilot.flies else 14_400
    )
    with (
        Simulator(autopilot, start, city=city, radio=radio, endurance_s=endurance_s) as sim,
        Link(sim.url, patience=patience) as link,
    ):
        yield sim, Rig(link, city, **options)
