"""Against ArduPilot itself. These run only where its simulator is named: see docs/flying.md."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.vehicle.ardupilot import ardupilot
from tests.vehicle.rig import PAD, Rig
from tests.vehicle.test_flight import ERRAND, TO_THE_BANK, park
from waysay.profile import load_profile
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.mavlink.autopilots import Mode

pytestmark = pytest.mark.parametrize("vehicle", ["drone", "ground"])
LONG_S = 300


@contextmanager
def real(vehicle, city, folder, *, endurance_s=1800, finish=None, **parameters):
    profile = replace(load_profile(vehicle=vehicle), endurance_s=endurance_s)
    with ardupilot(vehicle, PAD, folder, **parameters) as link:
        rig = Rig(link, city, profile=profile, finish=finish, speed_mps=8 if profile.flies else 3)
        try:
            yield rig
        finally:
            print(*rig.said, *(outcome.error for outcome in rig.outcomes), sep="\n")


def test_a_sequence_with_an_avoidance_inside_an_enforced_fence(vehicle, city, tmp_path):
    with real(vehicle, city, tmp_path, FENCE_ENABLE=1) as rig:
        outcome = rig.fly(ERRAND)
        assert outcome.error is None and outcome.completed and rig.obeyed(outcome)
        assert rig.heard("will enforce its fence") and not rig.vehicle.armed


def test_a_patrol(vehicle, city, tmp_path):
    with real(vehicle, city, tmp_path, endurance_s=250 if vehicle == "drone" else 330) as rig:
        outcome = rig.fly('G F "school" & G F "start" & G !"park"')
    assert outcome.error is None and rig.obeyed(outcome)
    assert outcome.route.laps >= 2 and rig.said.count("Reached school.") - outcome.route.laps in (0, 1)


def test_pause_and_resume(vehicle, city, tmp_path):
    with real(vehicle, city, tmp_path) as rig, rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 40, lambda: say("stop"))
        say(TO_THE_BANK)
        rig.wait(lambda: rig.flight.phase == Phase.HELD and rig.vehicle.fix.at_rest, LONG_S)
        held, distance_m = rig.vehicle.fix, rig.from_pad_m
        rig.wait(lambda: rig.vehicle.fix.time_s > held.time_s + 20, LONG_S)
        assert rig.vehicle.mode == Mode.HOLD and abs(rig.from_pad_m - distance_m) < 2
        assert abs(rig.vehicle.fix.altitude_m - held.altitude_m) < 1
        say("resume")
        rig.wait(lambda: rig.from_pad_m > 100, LONG_S)
        assert rig.vehicle.fix.speed_mps < 1.1 * rig.flight.progress.monitor.route.speed_mps
        rig.wait(lambda: rig.outcomes, LONG_S)
    assert rig.outcomes[0].completed and rig.obeyed(rig.outcomes[0])


def test_a_new_command_in_flight_and_then_return(vehicle, city, tmp_path):
    with real(vehicle, city, tmp_path, finish="hold") as rig, rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 40, lambda: say('F "bank"'))
        say('G !"park"')
        say('F "cafe"')
        rig.wait(lambda: len(rig.outcomes) == 2, LONG_S)
        say("return")
        rig.wait(lambda: rig.from_pad_m < 3 and not rig.vehicle.armed, LONG_S)
    assert [outcome.error for outcome in rig.outcomes] == [None, None] and rig.obeyed(rig.outcomes[1])
    assert rig.line().distance(park(city)) > rig.profile.reach_m
