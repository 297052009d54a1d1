"""Flying a command on the built-in vehicle, and judging the track by the command's label alone."""

import functools
import math
from itertools import groupby
from typing import Any

import shapely

from waysay.landmarks import Map, Position
from waysay.logic import START, holds
from waysay.logic.patterns import recognise
from waysay.mission import Session
from waysay.mission.grounding import only_avoided
from waysay.mission.interpreter import SessionInterpreter
from waysay.trainer.corpora import Case
from waysay.vehicle.flying.dispatch import Dispatcher
from waysay.vehicle.flying.flight import Flight
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.mavlink.autopilots import AUTOPILOTS
from waysay.vehicle.mavlink.control import Vehicle
from waysay.vehicle.mavlink.link import Link
from waysay.vehicle.missions.items import Firmware
from waysay.vehicle.prompting.conversation import Conversation
from waysay.vehicle.prompting.prompt import Prompt
from waysay.vehicle.sim import Simulator

_HEIGHT_TOLERANCE_M = 2


def fly(session: Session, start: Position, command: str) -> dict[str, Any]:
    """Do as `waysay fly --sim --yes` does, and return the positions that the vehicle reported."""
    city, profile, outcomes = session.city, session.profile, []
    autopilot = AUTOPILOTS[Firmware.ARDUPILOT, True]
    with (
        Simulator(autopilot, start, city=city, endurance_s=profile.endurance_s, speedup=math.inf) as built_in,
        Link(built_in.url) as link,
    ):
        flight = Flight(Vehicle(link), city, FlightLog(city), lambda _: None)
        dispatcher = Dispatcher(
            flight, city, profile, session.zones, SessionInterpreter(session), lambda _: True
        )
        conversation = Conversation(flight, interactive=False)
        conversation.listen([])
        Prompt(dispatcher, conversation, outcomes.append).run(command)
    last = outcomes[-1]
    return {"track": list(last.track), "completed": last.completed, "error": str(last.error or "")}


def obeys(track: list[list[float]], case: Case, session: Session, start: Position) -> bool:
    """Tell whether a track does what the label says, at the height that it says."""
    city, avoided = session.city, only_avoided(case.formula)
    line = city.projection.to_metres(shapely.LineString([point[:2] for point in track]))
    points = shapely.points(shapely.segmentize(line.simplify(0.1), 1).coords)
    inside = {}
    for name in case.formula.propositions:
        place = shapely.Point(city.projection.to_xy(start)) if name == START else _labelled(name, city)
        reach_m = session.profile.reach_m
        if name in avoided:
            reach_m = case.settings.get("keep_away_m", {}).get(name, reach_m)
        shapely.prepare(place)
        inside[name] = shapely.dwithin(place, points, reach_m)
    letters = [frozenset(name for name in inside if inside[name][i]) for i in range(len(points))]
    # A patrol must still be going round in the second half of its flight.
    loop_from = len(letters) // 2 if "patrol" in {t.pattern for t in recognise(case.formula)[0]} else -1
    prefix, loop = ([letter for letter, _ in groupby(p)] for p in (letters[:loop_from], letters[loop_from:]))
    top_m = max(point[2] for point in track)
    at_height = abs(top_m - case.settings.get("height_m", top_m)) <= _HEIGHT_TOLERANCE_M
    return at_height and holds(case.formula, prefix, loop)


@functools.cache
def _labelled(label: str, city: Map) -> shapely.Geometry:
    """Return everything that has a name, or a tag given as key=value."""
    key, _, value = label.partition("=")
    places = [p for p in city.places if (p.tags.get(key) == value if value else p.name == label)]
    return shapely.union_all([place.geometry for place in places])
