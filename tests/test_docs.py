"""The examples in the docs do what they say."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
import typer
from typer.testing import CliRunner

import waysay
from tests import reader
from tests.cli.test_maps import folder, services  # noqa: F401
from tests.cli.test_setup import hub  # noqa: F401
from tests.console.rig import console_process
from waysay.cli import app
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER
from waysay.vehicle.sim import Simulator

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's use of affine

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
PATTERNS = PAGES["commands.md"].split("## Settings")[0]
EXAMPLE = re.compile(
    r"^```python\n(?P<code>(?s:.*?))^```"
    r"|^(?: *|`(?=[^`]*`$))(?:printf '(?P<piped>.*)' \| )?waysay (?P<line>[^`\n]+)",
    re.MULTILINE,
)
#: An example with one of these needs a microphone or a camera, or has a blank to fill in.
CANNOT_RUN = {"--mic", "--frames", "DATA", "FILE", "MAPS"}
SMALLER = {"collect tasks": ["--count", "3"], "train": ["--steps", "2"]}


def examples(page):
    return list(EXAMPLE.finditer(PAGES[page].replace("\\\n", " ")))


def check_options(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    known = {name for parameter in command.params for name in parameter.opts}
    assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= known, arguments


def open_console(arguments):
    with console_process(*arguments) as console:
        page = requests.get(console.url, proxies={"http": ""}, timeout=60)
        assert page.ok and "Waysay" in page.text
        console.terminate()
        assert console.wait(60) == 0, console.stderr.read()


def run_shell(line, piped, request):
    """Run a line, in this process where it can be, and return the files that it says it writes."""
    arguments = shlex.split(line, comments=True)
    if not CANNOT_RUN.isdisjoint(arguments):
        check_options(arguments)
        return []
    reader.supply(arguments)
    arguments += next((less for start, less in SMALLER.items() if line.startswith(start)), [])
    if line.startswith("map get"):
        reader.stock(request.getfixturevalue("services"), arguments[2])
    if line.startswith("setup"):
        request.getfixturevalue("hub")
    with ExitStack() as stack:
        if "--connect" in arguments:
            vehicle = stack.enter_context(Simulator(ARDUCOPTER, reader.PAD))
            arguments[arguments.index("--connect") + 1] = vehicle.url
        if line.startswith("console"):
            open_console(arguments[1:])
        elif line.startswith("fly"):  # It takes over the signals, so it gets a process of its own.
            typed = "yes\n" if '"' in line else "go to the cathedral\nyes\n"
            done = request.getfixturevalue("run")(*arguments, stdin=typed)
            assert done.returncode == 0, (line, done.stderr)
        else:
            typed = (piped or "").replace("\\n", "\n")
            done = CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)
            assert done.exit_code == 0 and done.output, (line, done.output)
    return re.findall(r" -o (\S+)", line) + re.findall(r"\S+\.\w+", line.partition("# writes")[2])


def run_python(code, names):
    """Run a block, and return the files that it saves."""
    reader.supply(re.findall(r'"(.+?)"', code))
    exec(code, names)
    return re.findall(r'\.save\("(.+?)"', code)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_a_pages_examples_run_in_order_and_write_what_they_say(page, request, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    if page != "python.md":  # The others carry on from that one.
        names.update(waysay=waysay, city=waysay.load_map(), position=reader.PAD)
    for example in examples(page):
        code, piped, line = example.groups()
        written = run_python(code, names) if code else run_shell(line, piped, request)
        assert all(Path(name).exists() for name in written), example[0]


@pytest.mark.parametrize(
    ("command", "formula"), re.findall(r"^\| (.+?) \| `(.+)` \|$", PATTERNS, re.MULTILINE)
)
def test_each_pattern_in_the_table(command, formula):
    assert str(waysay.translate(command)) == formula.replace("\\|", "|")


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        base = ROOT if page == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            assert (base / (target or page)).exists(), (page, target)
            headings = re.findall(r"^#+ (.+)$", PAGES.get(Path(target or page).name, ""), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            assert not anchor or anchor in slugs, (page, target, anchor)
