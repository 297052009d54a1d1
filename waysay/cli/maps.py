"""`waysay map`: download an area, describe a map, look a phrase up, name a spot."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from waysay._files import check_writable
from waysay._text import printable
from waysay.cli.groups import App
from waysay.cli.options import Json, MapFile, TerrainFile, open_map
from waysay.cli.output import note, say, say_json, working
from waysay.errors import Ambiguous, BadInput, Refusal, WaysayError
from waysay.export.sheet import CREDIT

if TYPE_CHECKING:
    from waysay.landmarks import Map, Place
    from waysay.landmarks.taught import Lesson

app = App(help="Download, describe or search a map, or name a spot.", no_args_is_help=True)

# A southern latitude starts with a minus sign, and is not an option.
_TAKES_POSITIONS = {"ignore_unknown_options": True}


@app.command(context_settings=_TAKES_POSITIONS)
def get(
    where: Annotated[
        str, typer.Argument(metavar="WHERE", help='A name, such as "Providence, RI", an address, or LAT,LON.')
    ],
    radius: Annotated[
        float | None,
        typer.Option(
            metavar="METRES", help="Each way from the point. Default: 1000, or all of a named place."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The .osm.pbf file to write.")
    ] = None,
    terrain: Annotated[bool, typer.Option(help="Also download the height of the ground.")] = True,
    refresh: Annotated[bool, typer.Option("--refresh", help="Download again even if cached today.")] = False,
    as_json: Json = False,
) -> None:
    """Download an area from OpenStreetMap. Its terrain and the aerodromes around it come too."""
    from rich.console import Console
    from rich.text import Text

    from waysay.landmarks.download import elevation, osm, site
    from waysay.landmarks.map import terrain_beside

    stem = re.sub(r"[^\w.]+", "_", where).strip("_.").lower()[:60]
    path = output or Path(f"{stem or 'site'}.osm.pbf")
    if path.suffix != ".pbf":
        raise BadInput(f"A download is saved as .osm.pbf, so {path} is the wrong name for it.")
    check_writable(path)
    if output is None and path.exists() and not osm.is_download(path):
        raise BadInput(f"{path} is already there. Name the file to write with -o.")
    console = Console(stderr=True)
    with console.status("") as status:
        stages: set[str] = set()

        def report(doing: str) -> None:
            status.update(Text(printable(doing)))
            if not console.is_terminal and (stage := doing.partition(":")[0]) not in stages:
                stages.add(stage)
                note(stage)

        found = site.find_site(where, radius_m=radius, report=report)
        osm.download_map(found, path, refresh=refresh, report=report)
        if terrain:
            try:
                elevation.download_terrain(found, terrain_beside(path), report=report)
            except WaysayError as error:
                raise BadInput(f"Saved {path}, but with no terrain. {error}") from error
    credits = [CREDIT, *([f"Terrain {elevation.CREDIT}"] if terrain else [])]
    _describe(open_map(path), as_json=as_json, site=found.name, credit=". ".join(credits))


@app.command()
def info(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="The map, as for --map.")] = None,
    map_file: MapFile = None,
    terrain: TerrainFile = None,
    as_json: Json = False,
) -> None:
    """Say a map's area, age and share of buildings with heights."""
    _describe(open_map(file or map_file, terrain), as_json=as_json)


@app.command()
def find(
    phrase: Annotated[
        list[str], typer.Argument(metavar="PHRASE", help='What to look for, such as "the medicine store".')
    ],
    map_file: MapFile = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many places to list.")] = 5,
    as_json: Json = False,
) -> None:
    """List the places most like a phrase. Those that it would mean in a command are starred."""
    from waysay.landmarks.resolver import Resolver
    from waysay.landmarks.resolver.selection import describe_place

    city, text = open_map(map_file), " ".join(phrase)
    meant: set[Place] = set()
    try:
        with working("Finding the places"):
            resolver = Resolver(city)
            resolution = resolver.resolve(text)
        meant = {match.place for match in resolution.matches}
        status, message = "ok", f"In a command, this means {resolution.description}."
    except Refusal as refusal:
        status, message = refusal.status, str(refusal)
    matches = resolver.rank(text, limit)
    rows = [
        {"id": match.place.id, "name": match.place.name, "score": round(float(match.score), 3)}
        | {"meant": match.place in meant, "description": describe_place(match.place)}
        | {"position": _position(match.place, city)}
        for match in matches
    ]
    lines = [
        f"{'*' if row['meant'] else ' '} {row['score']:.2f}  {row['position'] or '-':<21}  "
        f"{row['description']}  {row['id']}"
        for row in rows
    ]
    if unlisted := len(meant.difference(match.place for match in matches)):
        lines.append(f"* and {unlisted} more. A higher --limit lists them.")
    result = {"status": status, "phrase": text, "message": message, "matches": rows}
    _print(result, [message, *lines], as_json=as_json)
    if status == "not_found":
        raise typer.Exit(Refusal.exit_status)


@app.command(context_settings=_TAKES_POSITIONS)
def teach(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help='What you will call it, such as "the landing pad".')
    ],
    where: Annotated[
        list[str],
        typer.Argument(
            metavar="WHERE",
            help="LAT,LON; three or more corners; a .geojson file; or a phrase for a place on --map.",
        ),
    ],
    map_file: MapFile = None,
    as_json: Json = False,
) -> None:
    """Name a spot or an area, or give a place another name. Taught names win over the map's."""
    from waysay.landmarks import taught

    if unknown := [word for word in (name, *where) if word.startswith("--")]:
        raise BadInput(f"No such option: {unknown[0]}.")
    text = " ".join(where)
    if (outline := taught.read_outline(text)) is not None:
        if map_file is not None and not taught.lies_on(outline, open_map(map_file)):
            raise BadInput(f"That is not on {map_file}. Check that the latitude comes before the longitude.")
        lesson = taught.teach(name, outline)
    else:
        city = open_map(map_file)
        lesson = taught.teach_alias(name, _one_place(text, city), city)
    _acknowledge("Taught", lesson, as_json=as_json)


@app.command()
def forget(
    name: Annotated[list[str], typer.Argument(metavar="NAME", help="A name that you have taught.")],
    map_file: Annotated[Path | None, typer.Option("--map", hidden=True)] = None,  # one file serves all maps
    as_json: Json = False,
) -> None:
    """Remove a taught place."""
    from waysay.landmarks import taught

    _acknowledge("Forgot", taught.forget(" ".join(name)), as_json=as_json)


def _one_place(phrase: str, city: "Map") -> "Place":
    from waysay.landmarks.resolver import Resolver

    resolution = Resolver(city).resolve(phrase)
    if len(resolution.matches) > 1:
        raise Ambiguous(f'"{phrase}" means {resolution.description}. Name one of them, or give its LAT,LON.')
    return resolution.matches[0].place


def _position(place: "Place", city: "Map") -> str | None:
    if place.geometry is None:
        return None
    return str(city.projection.to_position(*place.geometry.point_on_surface().coords[0]))


def _acknowledge(verb: str, lesson: "Lesson", *, as_json: bool) -> None:
    from waysay.landmarks.taught import taught_file

    spot = lesson.geometry and lesson.geometry.point_on_surface()
    position = spot and f"{spot.y:.6f},{spot.x:.6f}"
    result = {"status": "ok", "name": lesson.name, "position": position, "same_as": lesson.same_as}
    meaning = " ".join(
        filter(None, [lesson.same_as and f"({lesson.same_as})", position and f"at {position}"])
    )
    line = f'{verb} "{lesson.name}" {meaning}. Taught places are in {taught_file()}.'
    _print(result, [line], as_json=as_json)


def _describe(city: "Map", *, as_json: bool, **extras: str) -> None:
    from waysay.cli.map_facts import facts_about, in_words

    facts = facts_about(city)
    rows = {**in_words(facts), **{key.capitalize(): value for key, value in extras.items()}}
    lines = [f"{heading:<11} {text}" for heading, text in rows.items()]
    _print({"status": "ok", **facts, **extras}, lines, as_json=as_json)


def _print(result: dict[str, Any], lines: list[str], *, as_json: bool) -> None:
    if as_json:
        say_json(result)
    else:
        say(*lines)
