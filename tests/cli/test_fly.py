import json
import signal
import subprocess
import sys
import time

import pytest

from tests.vehicle.rig import PAD, at, town
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, PX4_ROVER, Mode
from waysay.vehicle.sim import Simulator

FORMULA = 'F "bank" & G !"park"'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return "--map", str(town().save(tmp_path_factory.mktemp("town") / "town.osm"))


def test_a_spoken_command_is_flown_on_the_built_in_vehicle_after_a_yes(run, site, tmp_path):
    options = ("--sim", "--start", PAD, "--altitude", 10, "--json", "--log-dir", "logs")
    done = run("fly", "go to the bank and avoid the park", *site, *options, stdin="yes\n")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["completed"]) == (0, "ok", True)
    for point in (result["track"][0], result["track"][-1]):
        assert point[:2] == pytest.approx([PAD.lon, PAD.lat], abs=1e-5) and abs(point[2]) < 0.5
    assert max(height_m for *_, height_m in result["track"]) == pytest.approx(10, abs=0.5)
    assert "Arm and go? [y/N]" in done.stderr
    assert len(list(tmp_path.glob("logs/*/flight.geojson"))) == 1


def test_piped_lines_are_carried_out_in_turn_on_the_kind_of_vehicle_that_answers(run, site):
    lines = "never enter the park\ngo to Atlantis\ngo to the school\nrules\n"
    with Simulator(PX4_ROVER, PAD) as sim:
        done = run(
            "fly", *site, "--connect", sim.url, "--yes", "--json", "--rule", "avoid the bank", stdin=lines
        )
    refused, flown = map(json.loads, done.stdout.splitlines())
    assert flown["completed"] and 'G !"bank" & G !"park"' in flown["route"]["checked_ltl"]
    assert (refused["status"], done.returncode) == ("not_found", 1)
    assert "1. Never enter" in done.stderr
    briefing = done.stderr.partition("Go to ")[2].partition("read back")[0]
    assert "Standing rule 1: Never enter" in briefing


@pytest.mark.parametrize("rule", ["never enter Atlantis", "never enter the park after sunset"])
def test_a_script_goes_nowhere_once_a_rule_of_its_has_been_refused(run, site, rule):
    with Simulator(PX4_ROVER, PAD) as sim:
        done = run("fly", *site, "--connect", sim.url, "--yes", stdin=f"{rule}\ngo to the bank\n")
        assert (done.returncode, sim.craft.armed, done.stdout) == (1, False, "")
    assert f"“{rule}” may have been a rule" in done.stderr


@pytest.mark.parametrize(
    "lines", ["never enter the park\nstop\ngo to the bank\n", "go to Atlantis\nblah\nnever enter the park\n"]
)
def test_a_piped_rule_stands_whatever_comes_of_the_lines_around_it(run, site, lines):
    done = run("fly", *site, "--sim", "--start", PAD, "--vehicle", "ground", "--yes", stdin=lines)
    assert "Standing rule 1: Never enter" in done.stderr


def test_a_real_drone_needs_terrain_or_flat_ground(run, site):
    with Simulator(ARDUCOPTER, PAD) as sim:
        done = run("fly", "--ltl", FORMULA, *site, "--connect", sim.url, "--yes")
        assert (done.returncode, sim.craft.armed) == (2, False) and "--flat-ground" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_ctrl_c_or_a_kill_holds_the_vehicle(site, name):
    with Simulator(ARDUCOPTER, PAD, speedup=10) as sim:
        options = ("--ltl", FORMULA, *site, "--connect", sim.url, "--yes", "--flat-ground")
        command = [sys.executable, "-m", "waysay", "fly", *options]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            while sim.craft.body.position[2] < 3:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            process.send_signal(getattr(signal, name))
            _, said = process.communicate(timeout=60)
        assert (process.returncode, sim.craft.mode, sim.craft.airborne) == (130, Mode.HOLD, True)
    assert "Holding." in said and "Traceback" not in said


@pytest.mark.parametrize(
    ("arguments", "status"),
    [((), 2), (("--sim", "--connect", "tcp:127.0.0.1:1"), 2), (("--connect", "/dev/no-such-port,57600"), 3)],
)
def test_a_bad_connection_is_one_line(run, site, arguments, status):
    done = run("fly", "go to the bank", *site, *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1)


def test_find_searches_with_a_vehicle_on_a_link_and_keeps_what_it_found(run, site, tmp_path):
    car = at(-95, 55)
    options = ("--hide", f"red car@{car}", "--flat-ground", "--yes", "--json", "-o", "finds.geojson")
    with Simulator(ARDUCOPTER, PAD) as sim:
        done = run("find", "find the red car near the school", *site, "--connect", sim.url, *options)
        assert (done.returncode, sim.craft.armed) == (0, False), done.stderr
    result = json.loads(done.stdout)
    assert result["finds"][0]["position"] == pytest.approx([car.lon, car.lat], abs=1e-4)
    assert result["elapsed_s"] > 30 and result["track"][-1][:2] == pytest.approx([PAD.lon, PAD.lat], abs=1e-5)
    assert (tmp_path / "finds.geojson").exists()


def test_the_prompt_refuses_a_search_with_no_camera_and_does_not_take_it_for_a_rule(run, site):
    with Simulator(PX4_ROVER, PAD) as sim:
        done = run("fly", *site, "--connect", sim.url, "--yes", stdin="find a bike near the school\nrules\n")
        assert (done.returncode, sim.craft.armed) == (1, False)
    assert "--frames" in done.stderr and "no standing rules" in done.stderr
