"""`waysay console`."""

import signal
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from waysay.cli import connection, hearing, options, output, seeing
from waysay.cli.fly import LogFolder
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.console.desk import Desk

Port = Annotated[
    int, Option("--port", min=0, max=65535, metavar="PORT", help="On 127.0.0.1. Default: any free one.")
]
NoSpeech = Annotated[bool, Option("--no-speech", help="Do not load the speech model.")]

_SAVE_EVERY_S = 5


def console(
    connect: connection.Connect = None,
    sim: connection.Sim = False,
    port: Port = 0,
    no_speech: NoSpeech = False,
    speech_model: hearing.SpeechModel = None,
    map_file: options.MapFile = None,
    start: options.Start = None,
    vehicle: options.Vehicle = None,
    altitude: options.Altitude = None,
    finish: options.Finish = None,
    flat_ground: options.FlatGround = False,
    terrain: options.TerrainFile = None,
    zones: options.Zones = None,
    profile: options.ProfileFile = None,
    frames: seeing.Frames = None,
    detector: seeing.Detector = None,
    camera_fov: seeing.CameraFov = None,
    camera_pitch: seeing.CameraPitch = None,
    camera_range: seeing.CameraRange = None,
    camera_fixed: seeing.CameraFixed = False,
    time_limit: seeing.TimeLimit = None,
    hide: seeing.Hide = None,
    seed: seeing.Seed = 0,
    model: options.Model = None,
    encoder: options.Encoder = None,
    system: connection.System = None,
    sim_firmware: connection.SimFirmware = "ardupilot",
    sim_speed: connection.SimSpeed = None,
    log_dir: LogFolder = None,
) -> None:
    """Plan and fly from a browser, with a map and a microphone. Prints the address to open."""
    if sim and connect is not None:
        raise BadInput("Give --connect URL for a vehicle or --sim for the built-in one, not both.")
    if (frames or detector or hide) and not sim and connect is None:
        raise BadInput("A search needs a vehicle. Give --connect URL, or --sim for the built-in one.")

    from waysay.console.desk import Defaults, Desk
    from waysay.console.flying import FlyingDesk
    from waysay.console.planning import PlanningDesk
    from waysay.console.server import listen, serving
    from waysay.landmarks import load_map
    from waysay.mission import Session
    from waysay.profile import load_profile
    from waysay.speech import Listener

    with ExitStack() as stack:
        socket = stack.enter_context(listen(port))
        city = load_map(map_file, terrain=terrain)
        open_session = partial(Session, city, zones=zones or (), model=model, encoder=encoder)
        defaults = Defaults(altitude, finish, flat_ground)
        desk: Desk
        if sim or connect is not None:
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
            defaults = replace(defaults, seeing=stack.enter_context(eyes))
            link = connection.connected(
                city,
                connect=connect,
                start=start,
                vehicle=vehicle,
                profile=profile,
                zones=zones,
                flat_ground=flat_ground,
                system=system,
                sim_firmware=sim_firmware,
                speedup=sim_speed or 1,
            )
            craft, settings, simulator = stack.enter_context(link)
            desk = FlyingDesk(
                partial(open_session, profile=settings), craft, defaults, simulator=simulator, log_dir=log_dir
            )
        else:
            open_session = partial(open_session, profile=load_profile(profile, vehicle=vehicle))
            desk = PlanningDesk(open_session, open_session(ask=output.ask).locate(start), defaults)
        desk.warm_up()
        url = stack.enter_context(serving(desk, socket))
        if not no_speech:
            listener = Listener(city, model=speech_model)
            threading.Thread(target=desk.load_speech, args=(listener,), daemon=True).start()
        _attend(desk, url)


def _attend(desk: "Desk", url: str) -> None:
    """Keep the main thread for signals and the log, so that neither waits for the planner."""
    from concurrent.futures import ThreadPoolExecutor, wait

    def interrupt() -> None:
        if not desk.interrupt():
            output.note("Holding. Return or land from the page, or press Ctrl-C again to leave it holding.")

    for name, action in (("SIGINT", interrupt), ("SIGTERM", desk.close), ("SIGHUP", desk.close)):
        number = getattr(signal, name, None)
        # Under nohup, the terminal's going is no reason to stop.
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            signal.signal(number, lambda *_, action=action: threading.Thread(target=action).start())
    output.say(url)
    output.note("Open that address in a browser on this machine. Ctrl-C ends the console.")
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(desk.run)
        while not wait([work], _SAVE_EVERY_S).done:
            with suppress(BadInput):
                desk.save_log()
    for line in desk.parting_words():
        output.note(line)
    work.result()
