"""The `waysay` command. Its modules import the heavy ones only when a command runs."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Any

from typer.core import TyperGroup

from waysay.cli import collect, console, find, fly, maps, output, planning, scoring, setup, training
from waysay.cli.groups import App
from waysay.errors import BadInput, WaysayError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            output.note("Interrupted.")  # Typer alone would exit with status 130 and not a word.
            raise


app = App(
    cls=_Commands,
    help="Say where a drone or ground robot should go, and get a route that provably obeys.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(planning.plan)
app.command()(planning.translate)
app.command()(planning.ground)
app.command()(fly.fly)
app.command()(find.find)
app.command()(console.console)
app.add_typer(maps.app, name="map")
app.add_typer(collect.app, name="collect")
app.command()(training.train)
app.command("eval")(scoring.evaluate)
app.command()(setup.setup)


def main() -> None:
    """Run the command line, turning any failure into one line and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A map's names may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # By default a kill would skip the cleaning up, and leave the draft of a file behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports and maps make many lasting objects, which the collector need not go over often, nor at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="waysay")
    except WaysayError as error:
        output.note(str(error))
        sys.exit(error.exit_status)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        if isinstance(error, OSError) and error.strerror:
            output.note(
                f"Waysay stopped: {error.strerror}{f' ({error.filename})' if error.filename else ''}."
            )
            _drop_unwritable_output()
        else:
            output.note(f"Waysay failed ({type(error).__name__}: {error}). Set PYTHONDEVMODE=1 to see where.")
        sys.exit(BadInput.exit_status)


def _drop_unwritable_output() -> None:
    """If stdout is a file on a full disk, keep Python from trying it again, and complaining, as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
