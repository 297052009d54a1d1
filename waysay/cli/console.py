"""`waysay console`."""

import signal
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from waysay.cli import hearing, output
from waysay.cli.connection import Connection
from waysay.cli.options import Mission
from waysay.cli.seeing import Eyes
from waysay.errors import BadInput

if TYPE_CHECKING:
    from waysay.console.desk import Desk

Port = Annotated[
    int, Option("--port", min=0, max=65535, metavar="PORT", help="On 127.0.0.1. Default: any free one.")
]
NoSpeech = Annotated[bool, Option("--no-speech", help="Do not load the speech model.")]

_SAVE_EVERY_S = 5


def console(
    connection: Connection,
    mission: Mission,
    eyes: Eyes,
    port: Port = 0,
    no_speech: NoSpeech = False,
    speech_model: hearing.SpeechModel = None,
) -> None:
    """Plan and fly from a browser, with a map and a microphone. Prints the address to open."""
    if eyes.are_given:
        connection.require()

    from waysay.console.desk import Defaults, Desk
    from waysay.console.flying import FlyingDesk
    from waysay.console.planning import PlanningDesk
    from waysay.console.server import listen, serving
    from waysay.speech import Listener

    with ExitStack() as stack:
        socket = stack.enter_context(listen(port))
        defaults = Defaults(mission.altitude, mission.finish, mission.flat_ground)
        desk: Desk
        if connection.is_given:
            defaults = replace(defaults, seeing=stack.enter_context(eyes.opened(sim=connection.sim)))
            craft, profile, simulator = stack.enter_context(connection.opened(mission, watched=True))
            open_session = partial(mission.session, profile)
            desk = FlyingDesk(open_session, craft, defaults, simulator=simulator, log_dir=connection.log_dir)
        else:
            start = mission.session(ask=output.ask).locate(mission.start)
            desk = PlanningDesk(mission.session, start, defaults)
        with output.working("Preparing the map"):
            desk.warm_up()
        url = stack.enter_context(serving(desk, socket))
        if not no_speech:
            listener = Listener(mission.city, model=speech_model)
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
