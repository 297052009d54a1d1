"""The examples in the docs do what they say."""

import re
import shlex
from pathlib import Path

import pytest
import typer

import waysay
from waysay.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
PATTERNS = PAGES["commands.md"].split("## Settings")[0]


def shell_examples(page):
    lines = re.findall(r"^ *waysay (.+)$", PAGES[page].replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def stands_alone(arguments):
    """Whether an example ends by itself, and needs no network, vehicle or file of the reader's."""
    ends = arguments[0] in ("plan", "translate", "ground", "find") or arguments[1:2] in (["teach"], ["find"])
    inputs = {"--map", "--model", "--audio", "--mic", "--connect", "--frames", "field.geojson"}
    return ends and inputs.isdisjoint(arguments)


@pytest.mark.parametrize(
    ("command", "formula"), re.findall(r"^\| (.+?) \| `(.+)` \|$", PATTERNS, re.MULTILINE)
)
def test_each_pattern_in_the_table(command, formula):
    assert str(waysay.translate(command)) == formula.replace("\\|", "|")


@pytest.mark.parametrize("page", [page for page in PAGES if shell_examples(page)])
def test_shell_examples_run_or_are_at_least_well_formed(page, run, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path))
    for arguments in shell_examples(page):
        if stands_alone(arguments):
            done = run(*arguments)
            assert done.returncode == 0, (arguments, done.stderr)
            continue
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= known, arguments


@pytest.mark.parametrize("page", ["python.md", "search.md"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL)), {"waysay": waysay})
    assert any(path.is_file() for path in tmp_path.iterdir())


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            assert (folder / (target or page)).exists(), (page, target)
            headings = re.findall(r"^#+ (.+)$", PAGES.get(Path(target or page).name, ""), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            assert not anchor or anchor in slugs, (page, target, anchor)
