"""The `waysay` command. Its modules import the heavy ones only when a command runs."""

import io
import sys

import typer

from waysay.cli import collect, console, find, fly, maps, output, planning, scoring, training
from waysay.errors import BadInput, WaysayError

app = typer.Typer(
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


def main() -> None:
    """Run the command line, turning any failure into one line and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # A map's names may not fit the terminal's encoding.
    try:
        app(prog_name="waysay")
    except WaysayError as error:
        output.note(str(error))
        sys.exit(error.exit_status)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        output.note(f"Waysay failed ({type(error).__name__}: {error}). Set PYTHONDEVMODE=1 to see where.")
        sys.exit(BadInput.exit_status)
