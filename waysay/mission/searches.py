"""A session's command as a search for things that are not on the map."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from shapely import Point

from waysay.errors import BadInput, NotUnderstood
from waysay.landmarks import Map, Place, Position
from waysay.landmarks.resolver.words import stems
from waysay.logic import START
from waysay.mission.api import FilePath, open_session
from waysay.mission.findings import Findings
from waysay.mission.grounding import Grounding
from waysay.mission.session import Session, Start
from waysay.nl2ltl import Reading
from waysay.profile import Profile
from waysay.search import Camera, Detection, Move, Pose, Search, Target, simulation
from waysay.search.vision.kinds import UNSEEN

Hide = Sequence[tuple[str, Position | tuple[float, float]]]


def find(
    command: str | Reading,
    city: Map | None = None,
    *,
    hide: Hide | None = None,
    look: Callable[[Pose], Sequence[Detection]] | None = None,
    seed: int = 0,
    time_limit_s: float | None = None,
    camera: Camera | None = None,
    start: Start | None = None,
    vehicle: str | None = None,
    altitude_m: float | None = None,
    finish: str | None = None,
    profile: Profile | FilePath | None = None,
    zones: Sequence[FilePath] = (),
    model: FilePath | None = None,
    encoder: str | None = None,
) -> Findings:
    """Search with a simulated vehicle, and return what it found and covered.

    `hide` lists what there is to find, as (words, position). By default the objects are put where the
    hints say. `look` replaces the simulated detector: it returns the detections from a pose.
    """
    if look is not None and hide is not None:
        raise BadInput("Give `hide` for the simulated detector or `look` for your own, not both.")
    session = open_session(city, vehicle=vehicle, profile=profile, zones=zones, model=model, encoder=encoder)
    grounding, search = begin(
        session,
        command,
        start=start,
        altitude_m=altitude_m,
        finish=finish,
        camera=camera,
        time_limit_s=time_limit_s,
        seed=seed,
    )
    if look is None:
        return rehearse(grounding, search, hide, seed)
    journey = simulation.simulate(search, look)
    return Findings.of(grounding, search, journey.track, journey.elapsed_s)


def begin(
    session: Session,
    command: str | Reading | Grounding,
    *,
    start: Start | None = None,
    altitude_m: float | None = None,
    finish: str | None = None,
    camera: Camera | None = None,
    time_limit_s: float | None = None,
    seed: int = 0,
) -> tuple[Grounding, Search]:
    """Return what a command means, and its search under the standing rules, not yet begun."""
    position = session.locate(start)
    grounding = command if isinstance(command, Grounding) else session.ground(command, start=position)
    if not grounding.reading.sought:
        raise NotUnderstood(
            "The command names nothing to look for. Say what, as in “find a red car near the library”."
        )
    return grounding, Search(
        targets_of(grounding, session.city, position),
        session.task(grounding, altitude_m=altitude_m, finish=finish),
        session.city,
        start=position,
        profile=session.profile,
        zones=session.zones,
        camera=camera,
        time_limit_s=time_limit_s,
        seed=seed,
    )


def rehearse(
    grounding: Grounding,
    search: Search,
    hide: Hide | None,
    seed: int,
    on_move: Callable[[Move, float], None] | None = None,
) -> Findings:
    """Run a search with the simulated vehicle and detector."""
    hidden = hidden_objects(search, hide, seed)
    detector = simulation.SimulatedDetector(search.scene, search.camera, hidden, search.phrases, seed)
    journey = simulation.simulate(search, detector.look, on_move)
    return replace(Findings.of(grounding, search, journey.track, journey.elapsed_s), hidden=tuple(hidden))


def hidden_objects(search: Search, hide: Hide | None, seed: int) -> list[tuple[str, Position]]:
    """Return what is hidden, each under the phrase that it answers to: a "red car" is one of the "cars"."""
    if hide is None:
        return simulation.hide(search, seed)
    city, hidden = search.scene.city, []
    for words, where in hide:
        position = where if isinstance(where, Position) else Position(*where)
        if not city.area.contains(Point(city.projection.to_xy(position))):
            raise BadInput(f"“{words}” is hidden at {position}, off the map. Give its position as LAT,LON.")
        phrases = [phrase for phrase in search.phrases if _looks(phrase) <= _looks(words)]
        hidden.append((max(phrases, key=len, default=words), position))
    return hidden


def _looks(phrase: str) -> set[str]:
    return set(stems(phrase)).difference(*map(stems, UNSEEN))


def targets_of(grounding: Grounding, city: Map, home: Position) -> list[Target]:
    """Return what a command looks for, with the places that its hints mean."""
    places = {**grounding.places, START: (Place(START, START, {}, Point(city.projection.to_xy(home))),)}

    def hints(phrases: Sequence[str]) -> dict[str, tuple[Place, ...]]:
        result: dict[str, tuple[Place, ...]] = {}
        for phrase in phrases:
            # "Every park" has been spelt out as "park #1" and so on, but is one hint.
            said = re.sub(r" #\d+$", "", phrase)
            result[said] = result.get(said, ()) + places[phrase]
        return result

    return [
        Target(thing.phrase, thing.count, hints(thing.inside), hints(thing.near), hints(thing.outside))
        for thing in grounding.reading.sought
    ]
