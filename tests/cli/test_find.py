import json

import pytest


def test_words_find_a_hidden_car(run, tmp_path):
    command = "find the red car near the cathedral"
    done = run("find", command, "--sim", "--hide", "red car@60.17014,24.95137", "--json", "-o", "car.geojson")
    result = json.loads(done.stdout)
    assert done.returncode == 0 and result["status"] == "ok" and result["elapsed_s"] > 0
    [find] = result["finds"]
    assert "red car" in find["phrase"] and find["confidence"] > 0.9
    assert find["position"] == pytest.approx([24.95137, 60.17014], abs=1e-4)
    assert result["track"][0] == result["track"][-1] and (tmp_path / "car.geojson").is_file()


def test_words_with_a_count_and_an_avoidance_run_out_of_time(run):
    command = "find two bikes near the cathedral, and keep away from the park"
    done = run("find", command, "--sim", "--hide", "dog@60.17014,24.95137", "--time-limit", 150)
    assert done.returncode == 0
    for words in ("Find 2", "Never enter", "Did not find", "time limit", "Not seen"):
        assert words in done.stdout


def test_a_command_for_plan_is_refused(run):
    done = run("find", "go to the cathedral", "--sim", "--json")
    assert done.returncode == 1 and json.loads(done.stdout)["status"] == "not_understood"


@pytest.mark.parametrize(
    ("options", "words"), [(["--hide", "red car"], "WORDS@LAT,LON"), (["-o", "finds.kml"], ".geojson")]
)
def test_bad_options_get_one_line(run, options, words):
    done = run("find", "find a car", "--sim", *options)
    assert done.returncode == 2 and words in done.stderr and len(done.stderr.splitlines()) == 1
