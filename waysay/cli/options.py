"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from waysay.cli.output import ask, working
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.landmarks import Map
    from waysay.mission import Session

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
ProfileFile = Annotated[Path | None, Option("--profile", metavar="FILE", help="Vehicle settings, in TOML.")]
Altitude = Annotated[
    float | None, Option("--altitude", metavar="METRES", help="The height, unless the command gives one.")
]
Finish = Annotated[
    Literal["home", "hold", "land"] | None,
    Option("--finish", help="How to end. Default: a drone goes home and a ground robot stops."),
]
Zones = Annotated[
    list[Path] | None,
    Option("--zones", metavar="FILE", help="No-fly areas and a site boundary: GeoJSON, KML or .plan."),
]
FlatGround = Annotated[bool, Option("--flat-ground", help="Your word that the site is level.")]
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


def open_session(
    map_file: Path | None,
    *,
    terrain: Path | None = None,
    vehicle: str | None = None,
    profile: Path | None = None,
    zones: list[Path] | None = None,
    model: Path | None = None,
    encoder: str | None = None,
    asking: bool = True,
) -> "Session":
    """Load what the options name."""
    city = open_map(map_file, terrain)

    from waysay.mission import Session
    from waysay.profile import load_profile

    return Session(
        city,
        profile=load_profile(profile, vehicle=vehicle),
        zones=zones or (),
        model=model,
        encoder=encoder,
        ask=ask if asking else None,
    )
