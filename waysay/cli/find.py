"""`waysay find`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from waysay.cli import connection, hearing, options, output, seeing
from waysay.cli.fly import LogFolder, Yes
from waysay.errors import BadInput, Refusal

if TYPE_CHECKING:
    from waysay.mission.findings import Findings

Command = Annotated[str | None, Argument(metavar="COMMAND", help="What to find, and where it may be.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the finds and the coverage: .geojson.")
]
Teach = Annotated[str | None, Option("--teach", metavar="NAME", help="Teach what is found as a place.")]


def find(
    command: Command = None,
    connect: connection.Connect = None,
    sim: connection.Sim = False,
    frames: seeing.Frames = None,
    detector: seeing.Detector = None,
    yes: Yes = False,
    hide: seeing.Hide = None,
    seed: seeing.Seed = 0,
    time_limit: seeing.TimeLimit = None,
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
    camera_fov: seeing.CameraFov = None,
    camera_pitch: seeing.CameraPitch = None,
    camera_range: seeing.CameraRange = None,
    camera_fixed: seeing.CameraFixed = False,
    audio: hearing.AudioFile = None,
    mic: hearing.Mic = False,
    speech_model: hearing.SpeechModel = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    system: connection.System = None,
    log_dir: LogFolder = None,
    as_json: options.Json = False,
) -> None:
    """Search for something that is not on the map. For example, "find the red car near the library"."""
    if sim == (connect is not None):
        raise BadInput("Give either --connect URL for a vehicle, or --sim for the built-in one.")
    if connect is not None and frames is None and not hide:
        raise BadInput("A real vehicle needs pictures to search in. Give --frames with its camera.")
    is_spoken = hearing.is_spoken(command, audio, mic)

    from waysay.mission.findings import check_output
    from waysay.mission.searches import begin, rehearse

    hidden = seeing.hidden_from(hide)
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
    if connect is not None or frames is not None or detector is not None:
        from waysay.cli.cockpit import Cockpit
        from waysay.mission import Session

        eyes = seeing.opened(
            sim=sim,
            frames=frames,
            detector=detector,
            hide=hide,
            seed=seed,
            time_limit_s=time_limit,
            camera=(camera_fov, camera_pitch, camera_range),
            fixed=camera_fixed,
        )
        link = connection.connected(
            session.city,
            connect=connect,
            start=start,
            vehicle=vehicle,
            profile=profile,
            zones=zones,
            flat_ground=flat_ground,
            system=system,
            speedup=connection.speedup(None),
        )
        with eyes as sight, link as (craft, settings, _):
            tell = partial(report, path=path, teach=teach, as_json=as_json)
            cockpit = Cockpit(craft, session.city, log_dir, as_json=as_json, tell_finds=tell)
            session = Session(
                session.city,
                profile=settings,
                zones=zones or (),
                model=model,
                encoder=encoder,
                ask=cockpit.choose,
            )
            status = cockpit.fly(
                session, command, is_search=True, altitude_m=altitude, finish=finish, yes=yes, seeing=sight
            )
        raise typer.Exit(status)
    try:
        grounding, search = begin(
            session,
            command,
            start=start,
            altitude_m=altitude,
            finish=finish,
            camera=seeing.camera_from(session.profile, camera_fov, camera_pitch, camera_range),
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
