"""The examples in the docs do what they say."""

import re
from pathlib import Path

import pytest

import waysay

DOCS = Path(__file__).parents[1] / "docs"
PATTERNS = (DOCS / "commands.md").read_text(encoding="utf-8").split("## Settings")[0]


@pytest.mark.parametrize(
    ("command", "formula"), re.findall(r"^\| (.+?) \| `(.+)` \|$", PATTERNS, re.MULTILINE)
)
def test_each_pattern_in_the_table(command, formula):
    assert str(waysay.translate(command)) == formula.replace("\\|", "|")


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec("".join(blocks), {})
    assert (tmp_path / "mission.plan").is_file()
