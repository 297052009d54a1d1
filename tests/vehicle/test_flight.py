import json
import math
from dataclasses import replace

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.landmarks.scenes import square
from tests.landmarks.test_terrain import hill_m, write_hill
from tests.vehicle.rig import DRONE, PAD, QUICK, simulated, town, trace_of
from waysay.landmarks import load_map
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, ARDUROVER, AUTOPILOTS, PX4_COPTER, Mode
from waysay.vehicle.mavlink.transfer import Store
from waysay.vehicle.missions.items import Command
from waysay.vehicle.sim import Radio

EVERY = pytest.mark.parametrize("autopilot", AUTOPILOTS.values(), ids=lambda one: one.name)
COPTERS = pytest.mark.parametrize("autopilot", [ARDUCOPTER, PX4_COPTER], ids=lambda one: one.name)
ERRAND = 'F("bank" & F "cafe") & G !"park"'
TO_THE_BANK = 'F "bank" & G !"park"'


def park(city):
    return next(place.geometry for place in city.places if place.name == "park")


def commands(sim, number):
    return [m for _, m in sim.received if m.get_type() == "COMMAND_LONG" and m.command == number]


def interject(sim, rig, from_pad_m, line):
    """Type a line in flight. Flat out, the vehicle would be far away before the prompt had read it."""

    def type_it():
        sim.speedup = 1
        rig.when(lambda: rig.flight.phase == Phase.HELD, lambda: setattr(sim, "speedup", math.inf))
        rig.conversation.hear(line)

    rig.when(lambda: rig.from_pad_m > from_pad_m, type_it)


@EVERY
def test_a_sequence_with_an_avoidance_is_flown_and_its_visits_are_told(autopilot, city):
    with simulated(autopilot, city) as (sim, rig):
        outcome = rig.fly(ERRAND)
        assert (outcome.error, outcome.completed) == (None, True)
        assert rig.obeyed(outcome)
        assert not sim.craft.armed
        assert rig.from_pad_m < 2 or not autopilot.flies
    assert [line for line in rig.said if line.startswith("Reached")] == ["Reached bank.", "Reached cafe."]
    assert max(height for *_, height in outcome.track) == pytest.approx(12 * autopilot.flies, abs=0.5)
    assert {command.param2 for command in commands(sim, mav.MAV_CMD_COMPONENT_ARM_DISARM)} == {0}
    assert not [message for _, message in sim.received if message.get_type() == "PARAM_SET"]


@COPTERS
def test_a_patrol_flies_the_laps_that_the_battery_allows_and_comes_home(autopilot, city):
    with simulated(autopilot, city, profile=replace(DRONE, endurance_s=340)) as (sim, rig):
        sim.craft.battery = 0.8
        rig.wait(lambda: rig.vehicle.telemetry.battery == 0.8)
        outcome = rig.fly('G F "school" & G F "shop" & G !"park"')
        assert outcome.error is None and rig.obeyed(outcome)
        laps = outcome.route.laps
        assert rig.said.count("Reached shop.") >= laps >= 2
        counted = [line for line in rig.said if line.startswith("Lap ")]
        assert counted == [f"Lap {lap + 1} of {laps}." for lap in range(laps)]
        assert rig.from_pad_m < 2 and sim.craft.battery > 0.15


def test_a_drone_holds_its_height_over_a_hill_on_a_second_command_too(town_file, tmp_path):
    city = load_map(town_file, terrain=write_hill(tmp_path / "hill.tif"))
    with simulated(ARDUCOPTER, city, finish="hold", height_m=20) as (sim, rig):
        rig.conversation.listen(['F "bank"', 'F "cafe"'])
        rig.prompt.run()
        above_m = sim.craft.body.position[2] - hill_m(sim.craft.position.lon, sim.craft.position.lat)
    assert [outcome.completed for outcome in rig.outcomes] == [True, True]
    assert rig.vehicle.fix.altitude_m > 35 and above_m == pytest.approx(20, abs=1)
    assert [height_m for *_, height_m in rig.outcomes[1].track] == pytest.approx(
        [20] * len(rig.outcomes[1].track), abs=2.5
    )


def test_a_route_over_a_hill_may_not_climb_through_the_fences_ceiling(town_file, tmp_path):
    city = load_map(town_file, terrain=write_hill(tmp_path / "hill.tif"))
    with simulated(ARDUCOPTER, city, height_m=20) as (sim, rig):
        sim.craft.parameters |= {"FENCE_ENABLE": 1, "FENCE_ALT_MAX": 32}
        outcome = rig.fly('F "bank" & F "cafe"')
        assert "above home, and the vehicle's fence is at 32 m" in str(outcome.error) and not sim.craft.armed


def test_a_mission_is_flown_through_a_bad_radio(city):
    radio = Radio(loss=0.3, repeats=0.1, seed=3)
    with simulated(PX4_COPTER, city, radio=radio, patience=replace(QUICK, silence_s=3, fix_s=5)) as (_, rig):
        outcome = rig.fly(TO_THE_BANK)
    assert outcome.error is None and rig.obeyed(outcome)


@EVERY
def test_a_pause_keeps_the_height_and_resuming_keeps_the_speed(autopilot, city):
    with simulated(autopilot, city, speed_mps=4) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 40, lambda: say("Stop!"))
        say(TO_THE_BANK)
        rig.wait(
            lambda: sim.craft.mode == Mode.HOLD and rig.flight.phase == Phase.HELD and not sim.craft.busy
        )
        assert 40 < rig.from_pad_m < 52
        assert sim.craft.body.position[2] == pytest.approx(12 * autopilot.flies, abs=0.5)
        say("resume")
        rig.wait(lambda: rig.outcomes)
        assert sim.craft.navigator.speed_mps == 4
    assert rig.heard("Resuming") and rig.outcomes[0].completed and rig.obeyed(rig.outcomes[0])


def test_resuming_replans_where_the_autopilot_would_start_over(city):
    with simulated(ARDUCOPTER, city) as (sim, rig), rig.at_the_prompt() as say:
        sim.craft.parameters["MIS_RESTART"] = 1
        rig.when(lambda: rig.heard("Reached bank"), lambda: (say("pause"), say("resume")))
        say(ERRAND)
        rig.wait(lambda: rig.outcomes)
    assert not rig.heard("Resuming") and rig.said.count("Reached cafe.") == 1
    assert rig.outcomes[0].completed and rig.obeyed(rig.outcomes[0])


@COPTERS
def test_a_new_command_in_flight_replans_and_return_obeys_the_standing_rules(autopilot, city):
    with simulated(autopilot, city, finish="hold") as (sim, rig), rig.at_the_prompt() as say:
        interject(sim, rig, 30, 'F "bank"')
        say('G !"park"')
        say('F "cafe"')
        rig.wait(lambda: len(rig.outcomes) == 2)
        assert sim.craft.airborne
        assert Command.TAKEOFF not in [item.command for item in sim.craft.stores.items[Store.MISSION]]
        say("return")
        rig.wait(lambda: rig.heard("Landed"))
        assert rig.from_pad_m < 2
    assert [outcome.completed for outcome in rig.outcomes] == [False, True]
    assert rig.obeyed(rig.outcomes[1])
    assert rig.line().distance(park(city)) > rig.profile.reach_m


def test_a_rule_given_in_flight_binds_the_mission_under_way(city):
    with simulated(ARDUCOPTER, city) as (sim, rig), rig.at_the_prompt() as say:
        interject(sim, rig, 10, 'G !"park"')
        say('F "bank"')
        rig.wait(lambda: rig.outcomes)
    assert rig.outcomes[0].completed
    assert rig.line().distance(park(city)) > rig.profile.reach_m


def test_a_rule_given_inside_its_place_leads_out_by_the_shortest_way(city):
    with simulated(ARDUCOPTER, city) as (sim, rig), rig.at_the_prompt() as say:
        interject(sim, rig, 62, 'G !"park"')
        say('F "bank"')
        rig.wait(lambda: rig.heard("Arrived"))
        assert rig.heard("Leave by the shortest way")
        left_at = len(rig.flight.log.track)
        say("resume")
        rig.wait(lambda: rig.heard("Landed"))
    assert rig.heard("Reached bank") and rig.outcomes[-1].summary == 'Done: F "bank"'
    assert rig.line(rig.flight.log.track[left_at:]).distance(park(city)) > rig.profile.reach_m


def test_rules_are_listed_and_withdrawn(city):
    with simulated(ARDUCOPTER, city) as (_, rig):
        rig.conversation.listen(['G !"park"', 'G !"shop"', "withdraw 3", "withdraw 1", "rules", 'F "bank"'])
        rig.prompt.run()
    assert rig.heard('Withdrawn: G !"park"') and '1. G !"shop"' in rig.said
    assert "a number from the list" in str(rig.outcomes[0].error)
    assert rig.line().intersects(park(city))


@COPTERS
def test_land_descends_on_the_spot(autopilot, city):
    with simulated(autopilot, city) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 20, lambda: (say("stop"), say("land")))
        say(TO_THE_BANK)
        rig.wait(lambda: rig.heard("Landed"))
        assert not sim.craft.armed and 20 < rig.from_pad_m < 45 and not rig.heard("Standing back")


def test_land_over_a_roof_holds_instead_until_it_is_said_again(tmp_path):
    scene = town()
    scene.node(-25, 217, amenity="bank", name="depot")
    city = load_map(scene.save(tmp_path / "town.osm"))
    with simulated(ARDUCOPTER, city, height_m=90) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 120, lambda: (say("stop"), say("land")))
        say('F "depot"')
        rig.wait(lambda: rig.outcomes and sim.craft.mode == Mode.HOLD)
        assert "shows tower (70 m) below" in str(rig.outcomes[0].error)
        say("land")
        rig.wait(lambda: sim.craft.mode == Mode.LAND)


@pytest.mark.parametrize(
    ("line", "choice", "left"), [("2", 1, None), ("", None, None), ("land", None, "land")]
)
def test_a_line_that_does_not_answer_a_question_is_still_carried_out(line, choice, left, city):
    with simulated(ARDUCOPTER, city, finish="hold") as (_, rig):
        rig.fly('F "school"')
        rig.vehicle.release()
        rig.conversation.hear(line)
        assert rig.conversation.choose(2) == choice
        assert rig.conversation.next_line(only_interruptions=True) == left


def test_every_briefing_says_what_the_failsafes_will_do(city):
    with simulated(ARDUCOPTER, city, yes=False) as (_, rig):
        rig.fly(TO_THE_BANK, "no")
        rig.fly(TO_THE_BANK, "no")
    assert sum("will NOT enforce its fence" in line for line in rig.said) == 2


def test_a_waiting_drone_goes_home_when_it_has_only_the_battery_for_that(city):
    with simulated(ARDUCOPTER, city, finish="hold") as (sim, rig), rig.at_the_prompt() as say:
        say(TO_THE_BANK)
        rig.wait(lambda: rig.outcomes)
        sim.craft.battery = 0.3
        rig.wait(lambda: rig.vehicle.telemetry.battery == 0.3)
        assert not rig.dispatcher.must_go_home()
        sim.craft.battery = 0.23
        rig.wait(lambda: rig.heard("Landed"))
        assert rig.from_pad_m < 2
    assert rig.line().distance(park(city)) > rig.profile.reach_m


@EVERY
def test_wind_that_pushes_the_vehicle_off_course_makes_it_hold(autopilot, city):
    with simulated(autopilot, city, speed_mps=4) as (sim, rig):

        def gust():
            sim.craft.body.wind_mps = np.array([0, 9.0, 0])

        def calm():
            sim.craft.body.wind_mps = np.zeros(3)

        rig.when(lambda: rig.from_pad_m > 20, gust)
        rig.when(lambda: rig.flight.phase == Phase.HELD, calm)
        outcome = rig.fly('F "bank"')
        assert sim.craft.mode == Mode.HOLD
    assert "off its route" in str(outcome.error) and not outcome.completed


def test_a_vehicle_that_turns_towards_an_avoided_place_is_held_short_of_it(city):
    with simulated(ARDUCOPTER, city, speed_mps=10) as (sim, rig):

        def cut_across():
            # As when another ground station sets the current item: straight for the bank, through the park.
            items = sim.craft.stores.items[Store.MISSION]
            sim.craft.navigator.rewind(max(range(1, len(items)), key=lambda seq: items[seq].lon))
            sim.craft.navigator.set_out()

        rig.when(lambda: rig.from_pad_m > 28, cut_across)
        outcome = rig.fly(TO_THE_BANK)
    assert "stopping distance" in str(outcome.error) and "entering park" in str(outcome.error)
    assert not rig.line().intersects(outcome.route.regions["park"])


@pytest.mark.parametrize(("custom_mode", "name"), [(2, "manual"), (6, "return")])
def test_when_the_pilot_or_a_failsafe_takes_over_nothing_more_is_sent(custom_mode, name, city):
    with simulated(ARDUCOPTER, city) as (sim, rig):
        rig.when(lambda: rig.from_pad_m > 90, lambda: (sim.received.clear(), sim.craft.set_mode(custom_mode)))
        outcome = rig.fly(TO_THE_BANK)
        rig.conversation.interrupt()
        rig.wait(lambda: not sim.craft.busy)
    assert "Standing back" in str(outcome.error) and f"{name} mode" in str(outcome.error)
    assert commands(sim, mav.MAV_CMD_DO_SET_MODE) == []


def test_neither_stop_nor_a_command_takes_the_vehicle_from_its_pilot(city):
    with simulated(ARDUCOPTER, city) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 20, lambda: sim.craft.set_mode(2))
        say(TO_THE_BANK)
        rig.wait(lambda: rig.flight.phase == Phase.TAKEN_OVER)
        say("stop")
        say('F "shop"')
        rig.wait(lambda: rig.outcomes)
        assert "pilot has control" in str(rig.outcomes[0].error) and sim.craft.custom_mode == 2
        sim.craft.set_mode(ARDUCOPTER.modes[Mode.MISSION])
        rig.wait(lambda: rig.heard("Landed"))


def test_a_vehicle_that_is_stuck_is_held(city):
    with simulated(ARDUROVER, city) as (sim, rig):
        rig.when(lambda: rig.from_pad_m > 5, lambda: setattr(sim.craft.navigator, "speed_mps", 0))
        assert "no progress" in str(rig.fly(TO_THE_BANK).error)


def test_a_lost_hold_is_repeated(city):
    with simulated(ARDUROVER, city) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 5, lambda: (setattr(sim.radio, "cut", True), say("stop")))
        say(TO_THE_BANK)
        rig.wait(lambda: rig.vehicle.link.silent_s > 0.1 and rig.flight.phase == Phase.HELD)
        assert sim.craft.mode == Mode.MISSION
        sim.radio.cut = False
        rig.wait(lambda: sim.craft.mode == Mode.HOLD)


def test_corners_are_cut_by_the_vehicles_own_radius_and_the_route_allows_for_it(city):
    with simulated(ARDUCOPTER, city) as (sim, rig):
        sim.craft.parameters["WPNAV_RADIUS"] = 900
        outcome = rig.fly(ERRAND)
    assert outcome.route.acceptance_m == 9
    assert outcome.error is None and rig.obeyed(outcome)


def test_the_log_holds_the_plan_the_track_and_the_events(city):
    with simulated(PX4_COPTER, city) as (_, rig):
        outcome = rig.fly(TO_THE_BANK)
    rig.flight.log.save()
    features = json.loads(rig.flight.log.path.read_text())["features"]
    by_kind = {feature["properties"]["kind"]: feature for feature in features}
    assert by_kind.keys() == {"plan", "avoided", "track", "event"}
    assert by_kind["track"]["geometry"]["coordinates"] == [list(point) for point in outcome.track]
    assert len(by_kind["track"]["properties"]["times_s"]) == len(outcome.track)
    assert by_kind["plan"]["geometry"]["coordinates"][0] == pytest.approx([PAD.lon, PAD.lat, 12])


def test_a_place_that_is_passed_before_its_turn_is_not_reached(city):
    with simulated(ARDUCOPTER, city) as (_, rig):
        outcome = rig.fly('F("bank" & F "park")')
    assert "park" in trace_of(rig.line(), outcome.route.regions)[1]
    assert [line for line in rig.said if line.startswith("Reached")] == ["Reached bank.", "Reached park."]


def test_lines_that_were_sent_ahead_do_not_take_the_vehicle_from_a_failsafe(city):
    with simulated(ARDUCOPTER, city, finish="hold") as (sim, rig):
        land = ARDUCOPTER.modes[Mode.LAND]
        rig.when(lambda: rig.from_pad_m > 20, lambda: (sim.received.clear(), sim.craft.set_mode(land)))
        # So that it is still in the air when the next line is due.
        rig.when(lambda: rig.from_pad_m > 20, lambda: setattr(sim, "speedup", 1))
        rig.conversation.listen([TO_THE_BANK, 'F "cafe"'])
        rig.prompt.run(go_home_at_end=True)
    assert commands(sim, mav.MAV_CMD_DO_SET_MODE) == [] and rig.heard("Not carried out")


@pytest.mark.parametrize("homeward", [False, True], ids=["outward", "homeward"])
def test_a_hold_by_the_monitor_is_in_the_outcomes_of_a_script(homeward, city):
    with simulated(ARDUCOPTER, city, finish="hold") as (sim, rig):

        def wind(north_mps):
            sim.craft.body.wind_mps = np.array([0, north_mps, 0.0])

        rig.when(lambda: rig.heard("Go home") == homeward and 30 < rig.from_pad_m < 50, lambda: wind(9))
        rig.when(lambda: rig.flight.trouble, lambda: wind(0))
        rig.conversation.listen(['F "school"'])
        rig.prompt.run(go_home_at_end=True)
    assert rig.outcomes[0].completed == homeward and "off its route" in str(rig.outcomes[-1].error)


def test_a_rule_to_stay_inside_is_not_broken_by_where_the_vehicle_was_before_it(tmp_path):
    scene = town()
    scene.way(square(-100, 30, 60), landuse="education", name="campus")
    city = load_map(scene.save(tmp_path / "town.osm"))
    with simulated(ARDUCOPTER, city, finish="hold") as (sim, rig), rig.at_the_prompt() as say:
        interject(sim, rig, 10, 'G "campus"')
        say('F "school"')
        say("return")
        rig.wait(lambda: rig.heard("Landed") or any(outcome.error for outcome in rig.outcomes))
    assert [(outcome.completed, outcome.error) for outcome in rig.outcomes] == [(True, None)]


def test_a_slow_drone_turns_back_while_it_has_the_battery_to_get_home_as_slowly(city):
    profile = replace(DRONE, endurance_s=200)
    with simulated(ARDUCOPTER, city, profile=profile, finish="hold", speed_mps=2) as (sim, rig):
        # Flat out, the vehicle would not wait for the prompt to notice.
        rig.when(lambda: rig.vehicle.airborne and rig.dispatcher.must_go_home(), rig.flight.hold)
        with rig.at_the_prompt() as say:
            say('F "bank"')
            rig.wait(lambda: rig.heard("Landed"))
        assert rig.from_pad_m < 2 and sim.craft.battery > profile.reserve / 2


def test_a_rule_that_lengthens_the_way_home_is_allowed_for_while_hovering(city):
    with simulated(ARDUCOPTER, city, finish="hold") as (_, rig):
        rig.fly('F "bank"')
        straight_s = rig.dispatcher.time_home_s(plan=True)
        rig.dispatcher.interpreter.read('G !"park"', PAD)
        assert rig.dispatcher.time_home_s(plan=True) > straight_s
