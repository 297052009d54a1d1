import json
import os
import pty
import re
import subprocess
import sys

import pytest

from waysay.landmarks.map import SAMPLE_MAP

DEMO = "fly to the medicine store, then the cathedral, but keep away from the park"


def test_the_demo_writes_its_files_and_prints_the_contracts_json(run, tmp_path):
    done = run(
        "plan", DEMO, "--flat-ground", "-o", "route.plan", "-o", "route.png", "-o", "route.geojson", "--json"
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["status"], result["command"]) == ("ok", DEMO)
    assert result["ltl"] == 'F("medicine store" & F "cathedral") & G !"park"'
    assert "Helsingin tuomiokirkko" in [place["name"] for place in result["places"]["cathedral"]]
    route = result["route"]
    assert set(route) == {"waypoints", "loop_from", "home_from", "checked_ltl", "length_m", "duration_s"}
    assert route["waypoints"][0] == route["waypoints"][-1] == pytest.approx([24.94, 60.17, 40], abs=0.02)
    assert json.loads((tmp_path / "route.plan").read_text())["fileType"] == "Plan"
    assert (tmp_path / "route.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["go to the Eiffel Tower"], 1, "Eiffel Tower"),
        (["qwfp zxcv arst"], 1, "Could not understand"),
        ([""], 1, "empty"),
        (["go to the bank and never go to the bank"], 1, "bank"),
        ([DEMO, "--map", "absent.osm.pbf"], 2, "absent.osm.pbf"),
        ([DEMO, "--map", "../cut.osm.pbf"], 2, "cut.osm.pbf"),
        ([DEMO, "-o", "route.docx"], 2, "route.docx"),
        (["--ltl", "F("], 2, "formula"),
        (["stay below 50 m"], 1, "no destination"),
        ([DEMO, "--rule", "go to a bank"], 2, "only forbids"),
        ([DEMO, "--rule", "avoid the schools and land"], 2, "only forbids"),
        ([DEMO, "--rule", "avoid the Eiffel Tower"], 2, "Eiffel Tower"),
    ],
)
def test_a_failure_gives_one_line_and_writes_nothing(run, tmp_path, arguments, status, reason):
    (tmp_path.parent / "cut.osm.pbf").write_bytes(SAMPLE_MAP.read_bytes()[:200_000])
    done = run("plan", *arguments, "--flat-ground", "-o", "route.plan", "-o", "route.png")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (status, "", [])
    assert reason in line


def test_a_drones_mission_file_needs_the_users_word_on_the_ground(run, tmp_path):
    done = run("plan", DEMO, "-o", "route.geojson", "-o", "route.plan")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "--flat-ground" in done.stderr


@pytest.mark.parametrize(
    ("verb", "statuses"),
    [
        ("translate", ["ok", "not_understood", "ok", "ok"]),
        ("ground", ["ok", "not_understood", "not_found", "ok"]),
        ("plan", ["ok", "not_understood", "not_found", "impossible"]),
    ],
)
def test_a_batch_answers_every_line_in_order(run, verb, statuses):
    lines = [DEMO, "", "go to the Eiffel Tower", "never fly over a park"]
    done = run(verb, "--json", stdin="\r\n".join(lines))
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(result["command"], result["status"]) for result in results] == list(
        zip(lines, statuses, strict=True)
    )
    assert done.returncode == 1


def test_a_terminal_gets_a_numbered_question(tmp_path):
    halls = {"Smith Hall East": {"building": "yes"}, "Smith Hall West": {"building": "yes"}}
    (tmp_path / "campus.json").write_text(json.dumps(halls))
    ours, theirs = pty.openpty()
    os.write(ours, b"2\n")
    command = [
        sys.executable,
        "-m",
        "waysay",
        "ground",
        "go to Smith Hall",
        "--map",
        tmp_path / "campus.json",
    ]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True, timeout=60)
    assert "2. Smith Hall West" in os.read(ours, 4096).decode()
    assert done.stdout.startswith("Go to Smith Hall West")
    os.close(ours)
    os.close(theirs)


def test_a_terminal_is_told_what_it_waits_for_and_keeps_no_trace_of_it(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "waysay", "plan", "--ltl", 'F "Eiffel Tower"']
    subprocess.run(command, stderr=theirs, timeout=120)
    written = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert "Reading the map...\r" in written and "Planning...\r" in written
    assert "Planning...\r           \rNothing on this map" in written


def test_a_patrol_says_which_place_of_a_kind_it_goes_to_and_how_long_all_its_laps_take(run):
    done = run("plan", "--ltl", 'G F "pharmacy" & G F "cathedral"')
    assert re.search(r"^By way of: .*\w \(pharmacy\)", done.stdout, re.MULTILINE)
    # The default battery gives 24 minutes, and one more lap would not fit.
    laps, minutes = map(int, re.search(r"It will do (\d+), in about (\d+) min", done.stdout).groups())
    assert 24 * (1 - 1 / laps) - 1 <= minutes <= 24


def test_rules_bind_the_route_and_are_read_back(run):
    rules = ("--rule", "stay below 35 m", "--rule", "keep 30 m from any school")
    done = run("plan", "patrol the cathedral and a pharmacy", *rules)
    assert "rule 1: Stay below 35 m.\nStanding rule 2: Keep 30 m from any of 8 schools.\n" in done.stdout
    route = json.loads(run("plan", "go to the cathedral", *rules, "--json").stdout)["route"]
    assert 'G !"school"' in route["checked_ltl"] and {height_m for *_, height_m in route["waypoints"]} == {35}


def test_running_never_imports_torch():
    script = "import sys, waysay; waysay.ground('go to the cathedral'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
