"""A map, a vehicle and a model, loaded once, to which commands are given one after another."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shapely import Point

from waysay import planner
from waysay.errors import Ambiguous, Ask, NotUnderstood
from waysay.landmarks import Map, Position, load_map
from waysay.landmarks.resolver import Resolution, Resolver
from waysay.logic import START, Formula
from waysay.logic.patterns import recognise, restricted
from waysay.mission.grounding import Grounding, match_json, only_avoided, spell_out, tell_apart, unify
from waysay.mission.plans import Plan
from waysay.nl2ltl import Parser, Reading
from waysay.profile import Profile, load_profile

_MOST_CANDIDATES = 9
#: A position, (latitude, longitude), "LAT,LON" or a place phrase.
Start = Position | tuple[float, float] | str


class Session:
    """Grounds and plans commands. Each grounding in `rules` binds every plan until it is removed."""

    def __init__(
        self,
        city: Map | None = None,
        *,
        profile: Profile | None = None,
        zones: Sequence[str | os.PathLike[str]] = (),
        model: str | os.PathLike[str] | None = None,
        encoder: str | None = None,
        ask: Ask | None = None,
    ):
        self.city = city or load_map()
        self.profile = profile or load_profile()
        self.rules: list[Grounding] = []
        self.ask = ask
        self._zone_files, self._model, self._encoder = zones, model, encoder

    @cached_property
    def parser(self) -> Parser:
        return Parser(self._model)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.city, encoder=self._encoder)

    @cached_property
    def zones(self) -> "planner.Zones":
        return planner.read_zones([Path(path) for path in self._zone_files], self.city)

    def locate(self, start: Start | None) -> Position:
        """Return the position that a start stands for: by default, open ground near the map's centre."""
        if start is None:
            return planner.default_start(self.city, self.profile, self.zones)
        if not isinstance(start, str):
            return start if isinstance(start, Position) else Position(*start)
        if position := Position.parse(start):
            return position
        found = self._resolve(start, None)
        choice = 0
        if len(found.matches) > 1:
            message = f"The start “{start}” could be {found.description}. Name one, or give LAT,LON."
            candidates = [match_json(match) for match in found.matches[:_MOST_CANDIDATES]]
            choice = Ambiguous(message, candidates=candidates, phrase=start).settle(self.ask)
        return planner.open_ground_near(found.matches[choice].place, self.city, self.profile, self.zones)

    def ground(self, command: str | Formula | Reading, *, start: Start | None = None) -> Grounding:
        """Find what a command means on the map. Words such as "nearest" are measured from `start`."""
        if isinstance(command, str):
            text, reading = command, self.parser.parse(command, self.resolver, self.ask)
        else:
            reading = command if isinstance(command, Reading) else Reading(command)
            text = str(reading.formula)
        origin = self.locate(start) if start is not None else None
        avoided = only_avoided(reading.formula)
        phrases = [phrase for phrase in reading.phrases if phrase != START]
        resolutions: dict[str, Resolution] = {}
        # Longer phrases first, because "the hall" is the hall that the command names in full.
        for phrase in sorted(phrases, key=len, reverse=True):
            longer = [r for other, r in resolutions.items() if phrase.casefold() in other.casefold()]
            single = {found.matches[0].place.id: found for found in longer if len(found.matches) == 1}
            found = self._resolve(phrase, origin, avoided=phrase in avoided, named=[*single])
            meant = [single[match.place.id] for match in found.matches if match.place.id in single]
            refers_back = len(meant) == 1 and _may_refer_back(phrase, text, reading.formula)
            resolutions[phrase] = meant[0] if refers_back else found
        resolutions = {phrase: resolutions[phrase] for phrase in phrases}
        point = Point(self.city.projection.to_xy(origin)) if origin else None
        return spell_out(unify(tell_apart(Grounding(text, reading, resolutions), point)))

    def add_rule(self, rule: str | Formula | Grounding, *, start: Start | None = None) -> None:
        """Make a rule, such as "never fly over a school" or "stay below 50 m", bind every later plan."""
        grounding = rule if isinstance(rule, Grounding) else self.ground(rule, start=start)
        if grounding.reading.finish or not grounding.reading.is_rule:
            raise NotUnderstood("A rule only forbids or limits. Give what is to be done as a command.")
        self.rules.append(grounding)

    def plan(
        self,
        command: str | Formula | Grounding,
        *,
        start: Start | None = None,
        altitude_m: float | None = None,
        finish: str | None = None,
    ) -> Plan:
        """Plan the shortest route that obeys a command and the standing rules.

        A height or an ending in the command wins over `altitude_m` and `finish`.
        """
        position = self.locate(start)
        grounding = command if isinstance(command, Grounding) else self.ground(command, start=position)
        grounding.reading.refuse_search()
        task = self.task(grounding, altitude_m=altitude_m, finish=finish)
        # Left to choose the start itself, the planner says in its notes where it is.
        given = None if start is None else position
        route = planner.plan_route(task, self.city, start=given, profile=self.profile, zones=self.zones)
        return self.plan_of(grounding, task, route)

    def plan_of(self, grounding: Grounding, task: planner.Task, route: "planner.Route") -> Plan:
        """Return a route of this session's as a plan, to show or to save."""
        return Plan(grounding, task, route, self.city, self.profile, self.zones, tuple(self.rules))

    def task(
        self, grounding: Grounding, *, altitude_m: float | None = None, finish: str | None = None
    ) -> planner.Task:
        """Return what the planner is asked for: the command, with the standing rules."""
        for rule in self.rules:
            grounding = grounding.obeying(rule)
        said = grounding.reading
        speed_mps = said.speed_mps or (self.profile.speed_mps / 2 if said.slow else None)
        if said.limit_mps:
            speed_mps = min(said.limit_mps, speed_mps or self.profile.speed_mps)
        return planner.Task(
            said.formula,
            grounding.places,
            height_m=said.height_m or altitude_m,
            ceiling_m=said.ceiling_m,
            floor_m=said.floor_m,
            speed_mps=speed_mps,
            keep_away_m=said.keep_away_m,
            wait_s=said.wait_s,
            finish=said.finish or finish,
        )

    def _resolve(
        self, phrase: str, origin: Position | None, *, avoided: bool = False, named: Sequence[str] = ()
    ) -> Resolution:
        """Resolve a phrase. If it could be several places, take the one in `named`, or else ask."""
        chosen: tuple[str, ...] = ()
        while True:
            try:
                return self.resolver.resolve(phrase, origin=origin, avoided=avoided, chosen=chosen)
            except Ambiguous as question:
                ids = [candidate["id"] for candidate in question.candidates]
                known = [id_ for id_ in ids if id_ in named and id_ not in chosen]
                chosen += (known[0] if len(known) == 1 else ids[question.settle(self.ask)],)


def _may_refer_back(phrase: str, command: str, formula: Formula) -> bool:
    """Tell whether a phrase is said with "the", and is not avoided for good, which takes in all its kind."""
    is_definite = f"the {phrase}".casefold() in command.casefold()
    return is_definite and phrase not in restricted(recognise(formula)[0], ["avoid"])
