"""The options that several commands share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from waysay.cli.groups import Group
from waysay.cli.output import working
from waysay.errors import Ask, BadInput, Refusal

if TYPE_CHECKING:
    from waysay.landmarks import Map, Position
    from waysay.mission import Session
    from waysay.profile import Profile

Command = Annotated[
    str | None, Argument(metavar="COMMAND", help="What to do. If left out, one a line from standard input.")
]
Ltl = Annotated[
    str | None, Option("--ltl", metavar="FORMULA", help="A formula to use in place of a command.")
]
MapFile = Annotated[Path | None, Option("--map", metavar="FILE", help="The map. Default: central Helsinki.")]
TerrainFile = Annotated[
    Path | None, Option("--terrain", metavar="FILE", help="Ground heights: GeoTIFF or .hgt.")
]
Start = Annotated[
    str | None,
    Option("--start", metavar="LAT,LON|PLACE", help="Where to begin. Default: open ground near the centre."),
]
Vehicle = Annotated[Literal["drone", "ground"] | None, Option("--vehicle", help="Default: drone.")]
Model = Annotated[Path | None, Option("--model", metavar="DIR", help="A model made by `waysay train`.")]
Encoder = Annotated[
    str | None,
    Option("--encoder", metavar="NAME|DIR", help="A sentence-transformers model for the resolver."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def either(command: str | None, ltl: str | None) -> str | None:
    """Return the command or the formula, whichever was given."""
    if command is not None and ltl is not None:
        raise BadInput("Give a command or --ltl, not both.")
    return command if ltl is None else ltl


def open_map(map_file: Path | None, terrain: Path | None = None) -> "Map":
    """Load a map, which takes seconds the first time that a city is read."""
    with working("Reading the map"):
        from waysay.landmarks import load_map

        return load_map(map_file, terrain=terrain)


@dataclass(frozen=True)
class Mission(Group):
    """What every route is planned with."""

    heading = "The map and the mission"

    map_file: MapFile = None
    start: Start = None
    vehicle: Vehicle = None
    rules: Annotated[
        list[str] | None,
        Option("--rule", metavar="RULE", help='Such as "never fly over a school". May be repeated.'),
    ] = None
    altitude: Annotated[
        float | None, Option("--altitude", metavar="METRES", help="The height, unless the command gives one.")
    ] = None
    finish: Annotated[
        Literal["home", "hold", "land"] | None,
        Option("--finish", help="How to end. Default: a drone goes home and a ground robot stops."),
    ] = None
    flat_ground: Annotated[bool, Option("--flat-ground", help="Your word that the site is level.")] = False
    terrain: TerrainFile = None
    zones: Annotated[
        list[Path] | None,
        Option("--zones", metavar="FILE", help="No-fly areas and a site boundary: GeoJSON, KML or .plan."),
    ] = None
    profile: Annotated[
        Path | None, Option("--profile", metavar="FILE", help="Vehicle settings, in TOML.")
    ] = None
    model: Model = None
    encoder: Encoder = None

    @cached_property
    def city(self) -> "Map":
        return open_map(self.map_file, self.terrain)

    def settings(self, vehicle: str | None = None) -> "Profile":
        """Return the profile, for the kind of vehicle that has turned out to be connected, if any."""
        from waysay.profile import load_profile

        return load_profile(self.profile, vehicle=vehicle or self.vehicle)

    def session(self, profile: "Profile | None" = None, *, ask: Ask | None = None) -> "Session":
        """Return a session under the rules. No question is asked about those, as they were not just said."""
        city = self.city

        from waysay.mission import Session

        profile, zones = profile or self.settings(), self.zones or ()
        session = Session(city, profile=profile, zones=zones, model=self.model, encoder=self.encoder)
        for rule in self.rules or ():
            try:
                with working("Reading the rules"):
                    session.add_rule(rule, start=self.start)
            except Refusal as refusal:
                raise BadInput(f"Cannot keep the rule “{rule}”. {refusal}") from refusal
        session.ask = ask
        return session

    def locate(self, session: "Session") -> "Position":
        """Return the start. Finding open ground takes seconds the first time on a large map."""
        with working("Choosing the start"):
            return session.locate(self.start)
