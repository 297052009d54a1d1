"""The main thread of a flight or a console, which must never wait for the planner or the link."""

import queue
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from waysay.errors import BadInput

_POLL_S, _SAVE_EVERY_S = 0.02, 5


def on_signals(**actions: Callable[[], None] | None) -> None:
    """Act on signals, given by name, each on a thread of its own. None ignores one."""
    for name, action in actions.items():
        number = getattr(signal, name, None)
        # Under nohup, the terminal's going is no reason to stop.
        if number is None or (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            continue
        if action is None:
            signal.signal(number, signal.SIG_IGN)
        else:
            signal.signal(number, lambda *_, action=action: threading.Thread(target=action).start())


def attend(
    work: Callable[[], None],
    save_log: Callable[[], None],
    printing: queue.Queue[Callable[[], None]] | None = None,
) -> None:
    """Do some work on another thread, and keep the main one for signals, the log and any printing."""
    done: Future[None] = Future()

    def run() -> None:
        try:
            work()
            done.set_result(None)
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    # Not a SimpleQueue, which waits for ever if a signal handler outlasts the timeout.
    printing, saved_at = printing or queue.Queue(), time.monotonic()
    while not (done.done() and printing.empty()):
        # With the terminal gone, the flight still needs watching.
        with suppress(queue.Empty, OSError):
            printing.get(timeout=_POLL_S)()
        if time.monotonic() - saved_at > _SAVE_EVERY_S:
            saved_at = time.monotonic()
            with suppress(BadInput):
                save_log()
    done.result()
