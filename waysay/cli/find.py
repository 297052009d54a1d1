"""`waysay find`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from waysay.cli import connection, hearing, options, output
from waysay.errors import BadInput, Refusal

if TYPE_CHECKING:
    from waysay.landmarks import Position
    from waysay.mission.findings import Findings
    from waysay.profile import Profile
    from waysay.search import Camera

Command = Annotated[str | None, Argument(metavar="[COMMAND]", help="What to find, and where it may be.")]
Hide = Annotated[
    list[str] | None,
    Option(
        "--hide",
        metavar="WORDS@LAT,LON",
        help="With --sim, an object to find. May be repeated. Default: where the command says.",
    ),
]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="The same seed repeats a simulated search.")]
TimeLimit = Annotated[
    float | None,
    Option("--time-limit", metavar="SECONDS", help="How long to search. Default: as the battery allows."),
]
CameraFov = Annotated[
    float | None, Option("--camera-fov", metavar="DEGREES", help="From side to side. Default: 70.")
]
CameraPitch = Annotated[
    float | None,
    Option("--camera-pitch", metavar="DEGREES", help="-90 is down. Default: -60, or 0 on the ground."),
]
CameraRange = Annotated[
    float | None,
    Option(
        "--camera-range", metavar="METRES", help="How far it can detect. Default: 80, or 40 on the ground."
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the finds and the coverage: .geojson.")
]
Teach = Annotated[str | None, Option("--teach", metavar="NAME", help="Teach what is found as a place.")]


def find(
    command: Command = None,
    sim: connection.Sim = False,
    hide: Hide = None,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    path: Output = None,
    teach: Teach = None,
    map_file: options.MapFile = None,
    start: options.Start = None,
    vehicle: options.Vehicle = None,
    altitude: options.Altitude = None,
    finish: options.Finish = None,
    flat_ground: options.FlatGround = False,
    terrain: options.TerrainFile = None,
    zones: options.Zones = None,
    profile: options.ProfileFile = None,
    camera_fov: CameraFov = None,
    camera_pitch: CameraPitch = None,
    camera_range: CameraRange = None,
    audio: hearing.AudioFile = None,
    mic: hearing.Mic = False,
    speech_model: hearing.SpeechModel = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.Json = False,
) -> None:
    """Search for something that is not on the map, such as "the red car near the library"."""
    if not sim:
        raise BadInput("Give --sim for the built-in vehicle.")
    is_spoken = hearing.is_spoken(command, audio, mic)

    from waysay.mission.findings import check_output
    from waysay.mission.searches import begin, rehearse

    hidden = hidden_from(hide)
    if path is not None:
        check_output(path)
    session = options.open_session(
        map_file,
        terrain=terrain,
        vehicle=vehicle,
        profile=profile,
        zones=zones,
        model=model,
        encoder=encoder,
        asking=not as_json,
    )
    if is_spoken:
        command = hearing.hear(audio, session.city, session.locate(start), speech_model, as_json)
    if command is None:
        raise BadInput('Say what to find, in quotes, as in "find a red car near the library".')
    try:
        grounding, search = begin(
            session,
            command,
            start=start,
            altitude_m=altitude,
            finish=finish,
            camera=camera_from(session.profile, camera_fov, camera_pitch, camera_range),
            time_limit_s=time_limit,
            seed=seed,
        )
        if not as_json:
            output.say(grounding.readback)
        output.note(f"The simulated vehicle sets out from {search.start}.")
        with output.progress() as bar:
            seconds = bar.add_task("Seconds searched", total=round(search.time_limit_s))
            findings = rehearse(
                grounding, search, hidden, seed, lambda _, s: bar.update(seconds, completed=s)
            )
    except Refusal as refusal:
        output.report_refusal(command, refusal, as_json=as_json)
        raise typer.Exit(refusal.exit_status) from None
    report(findings, path=path, teach=teach, as_json=as_json)


def camera_from(
    profile: "Profile", fov_deg: float | None, pitch_deg: float | None, range_m: float | None
) -> "Camera":
    """Return the vehicle's usual camera, changed as the options say."""
    from waysay.search import default_camera

    given = {"fov_deg": fov_deg, "pitch_deg": pitch_deg, "range_m": range_m}
    return replace(
        default_camera(profile), **{name: value for name, value in given.items() if value is not None}
    )


def hidden_from(hide: list[str] | None) -> "list[tuple[str, Position]] | None":
    """Read each --hide."""
    from waysay.landmarks import Position

    hidden = []
    for text in hide or ():
        words, _, where = text.rpartition("@")
        if not words.strip() or not (position := Position.parse(where)):
            raise BadInput(f'--hide takes WORDS@LAT,LON, such as "red car@60.1699,24.9384", not "{text}".')
        hidden.append((words.strip(), position))
    return hidden or None


def report(
    findings: "Findings", *, path: Path | None = None, teach: str | None = None, as_json: bool
) -> None:
    """Print the result, and then save and teach it as asked."""
    if as_json:
        output.say_json(findings.to_json())
    else:
        for line in findings.summary():
            output.say(line)
        for line in findings.notes:
            output.note(line)
        for words, position in findings.hidden or ():
            output.note(f"“{words}” was hidden at {position}.")
    if path is not None:
        findings.save(path)
        output.note(f"Wrote {path}")
    for name in findings.teach(teach) if teach is not None else ():
        output.note(f'Taught "{name}".')
