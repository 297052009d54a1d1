import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.speech.sounds import encoded
from waysay.cli import app
from waysay.errors import BadInput


@pytest.fixture
def waysay(tmp_path, monkeypatch, speak):
    """Run a command in this process, where Whisper is loaded only once."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "museum.mp3").write_bytes(encoded(speak("Go to a museum and avoid the parks."), form="MP3"))
    (tmp_path / "silence.wav").write_bytes(encoded(np.zeros(16_000)))
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_plan_shows_what_was_heard_and_obeys_it(waysay):
    done = waysay("plan --audio museum.mp3 --json")
    result = json.loads(done.stdout)
    assert f"Heard: “{result['command']}”" in done.stderr
    assert result["ltl"].lower() == 'f "museum" & g !"parks"' and result["route"]["length_m"] > 0


@pytest.mark.parametrize("command", ["ground", "plan -o route.gpx", "fly --sim --yes"])
def test_silence_gives_no_route(waysay, tmp_path, command):
    done = waysay(f"{command} --audio silence.wav --json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (1, "not_understood")
    assert not (tmp_path / "route.gpx").exists()


@pytest.mark.parametrize(
    "line", ["plan go --audio museum.mp3", "ground --mic --audio museum.mp3", "fly --sim --mic --ltl Fa"]
)
def test_a_command_given_in_two_ways_is_refused(waysay, line):
    with pytest.raises(BadInput, match="just one"):
        waysay(line)


def test_eval_blames_speech_only_for_what_typing_would_get_right(waysay, tmp_path):
    (tmp_path / "spoken.csv").write_text(
        "command,ltl,audio\n"
        "go to the bank,F bank,silence.wav\n"
        "go to the bank,F bank,museum.mp3\n"
        "go to the bank,G F bank,museum.mp3\n"
        ",F museum & G !parks,museum.mp3\n"
        "go to the bank,F bank,\n"
    )
    summary = json.loads(waysay("eval spoken.csv --json").stdout)
    assert (summary["right"], summary["stages"]["speech"], summary["stages"]["parse"]) == (2, 2, 1)
    assert "museum" in summary["misses"][1]["heard"]
