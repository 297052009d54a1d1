"""What a vehicle's parameters mean for a plan."""

from dataclasses import replace

import pytest
import shapely

from tests.vehicle.rig import DRONE, PAD
from tests.vehicle.test_transfer import QUICK, connected
from waysay.planner import Zones
from waysay.vehicle.flying.limits import under_settings, within_fence
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, PX4_COPTER
from waysay.vehicle.mavlink.settings import Settings


def settings_of(autopilot, **parameters):
    with connected(autopilot) as (sim, vehicle):
        sim.craft.parameters |= parameters
        return Settings.read(vehicle)


@pytest.mark.parametrize(
    ("autopilot", "parameters"),
    [
        (ARDUCOPTER, {"FENCE_ENABLE": 1, "FENCE_RADIUS": 80, "FENCE_ALT_MAX": 30.5}),
        (ARDUCOPTER, {"FENCE_AUTOENABLE": 3, "FENCE_RADIUS": 80, "FENCE_ALT_MAX": 30.5}),
        (PX4_COPTER, {"GF_MAX_HOR_DIST": 80.0, "GF_MAX_VER_DIST": 30.5}),
    ],
)
def test_a_fence_round_home_and_overhead_is_planned_for(autopilot, parameters, city):
    settings = settings_of(autopilot, **parameters)
    boundary = within_fence(Zones(), [], settings, city, PAD).boundary
    assert shapely.minimum_bounding_radius(boundary) == pytest.approx(80)
    assert under_settings(DRONE, settings).ceiling_m == 30.5 - DRONE.margin_m
    assert "will enforce its fence" in settings.failsafes()[0]


@pytest.mark.parametrize("autopilot", [ARDUCOPTER, PX4_COPTER], ids=lambda one: one.name)
def test_the_default_parameters_limit_nothing(autopilot, city):
    settings = settings_of(autopilot)
    assert within_fence(Zones(), [], settings, city, PAD).boundary is None
    assert under_settings(DRONE, settings) == DRONE


def test_a_copter_set_to_finish_its_mission_without_a_link_is_not_said_to_come_home():
    lost_link = settings_of(ARDUCOPTER, FS_GCS_ENABLE=1, FS_OPTIONS=18).failsafes()[1]
    assert lost_link == "If the link is lost it will carry on (FS_OPTIONS 18)."


def test_parameters_that_older_firmware_lacks_are_not_waited_for():
    with connected(ARDUCOPTER, patience=replace(QUICK, answer_s=5)) as (sim, vehicle):
        del sim.craft.parameters["FENCE_OPTIONS"]
        assert Settings.read(vehicle).fence_is_on is False
        asked = [getattr(message, "param_id", None) for _, message in tuple(sim.received)]
    assert asked.count("FENCE_OPTIONS") < 50
