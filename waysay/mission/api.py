"""One call for each job. For many commands, or standing rules, keep a `Session`."""

import os
from collections.abc import Sequence

from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.logic import Formula
from waysay.mission.grounding import Grounding
from waysay.mission.plans import Plan
from waysay.mission.session import Session, Start
from waysay.nl2ltl import Parser
from waysay.profile import Profile, load_profile

FilePath = str | os.PathLike[str]


def translate(command: str, *, model: FilePath | None = None) -> Formula:
    """Return a command as LTL over its own phrases."""
    reading = Parser(model).parse(command)
    reading.refuse_search()
    return reading.formula


def ground(
    command: str | Formula,
    city: Map | None = None,
    *,
    start: Start | None = None,
    model: FilePath | None = None,
    encoder: str | None = None,
) -> Grounding:
    """Return a command's formula with the places that each phrase means on a map."""
    return Session(city, model=model, encoder=encoder).ground(command, start=start)


def plan(
    command: str | Formula,
    city: Map | None = None,
    *,
    rules: Sequence[str] = (),
    start: Start | None = None,
    vehicle: str | None = None,
    altitude_m: float | None = None,
    finish: str | None = None,
    profile: Profile | FilePath | None = None,
    zones: Sequence[FilePath] = (),
    model: FilePath | None = None,
    encoder: str | None = None,
) -> Plan:
    """Return the shortest checked route that obeys a command, or raise a `Refusal` that says why not."""
    session = open_session(city, vehicle=vehicle, profile=profile, zones=zones, model=model, encoder=encoder)
    for rule in [rules] if isinstance(rules, str) else rules:
        session.add_rule(rule, start=start)
    return session.plan(command, start=start, altitude_m=altitude_m, finish=finish)


def open_session(
    city: Map | None,
    *,
    vehicle: str | None,
    profile: Profile | FilePath | None,
    zones: Sequence[FilePath],
    model: FilePath | None,
    encoder: str | None,
) -> Session:
    if not isinstance(profile, Profile):
        profile = load_profile(profile, vehicle=vehicle)
    elif vehicle not in (None, profile.vehicle):
        raise BadInput(f"The profile is for the vehicle {profile.vehicle!r}, not {vehicle!r}.")
    return Session(city, profile=profile, zones=zones, model=model, encoder=encoder)
