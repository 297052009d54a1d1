"""`waysay console`."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from waysay.cli import hearing, output
from waysay.cli.attending import attend, on_signals
from waysay.cli.connection import Connection
from waysay.cli.options import Mission
from waysay.cli.seeing import Eyes

if TYPE_CHECKING:
    from waysay.console.desk import Desk

Port = Annotated[
    int, Option("--port", min=0, max=65535, metavar="PORT", help="On 127.0.0.1. Default: any free one.")
]
NoSpeech = Annotated[bool, Option("--no-speech", help="Do not load the speech model.")]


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
            start = mission.locate(mission.session(ask=output.ask))
            desk = PlanningDesk(mission.session, start, defaults)
        with output.working("Preparing the map"):
            desk.warm_up()
        url = stack.enter_context(serving(desk, socket))
        if not no_speech:
            listener = Listener(mission.city, model=speech_model)
            threading.Thread(target=desk.load_speech, args=(listener,), daemon=True).start()
        _attend(desk, url)


def _attend(desk: "Desk", url: str) -> None:
    def interrupt() -> None:
        if not desk.interrupt():
            output.note("Holding. Return or land from the page, or press Ctrl-C again to leave it holding.")

    on_signals(SIGINT=interrupt, SIGTERM=desk.close, SIGHUP=desk.close)
    output.say(url)
    output.note("Open that address in a browser on this machine. Ctrl-C ends the console.")
    try:
        attend(desk.run, desk.save_log)
    finally:
        output.note(*desk.parting_words())
