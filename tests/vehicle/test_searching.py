import math
import time
from dataclasses import replace

import pytest
import shapely
from PIL import Image

from tests.landmarks.scenes import Scene
from tests.vehicle.rig import DRONE, at
from tests.vehicle.searches import DOWNWARD, RedThings, red_car, searching
from tests.vehicle.test_flight import park
from waysay.landmarks import load_map
from waysay.mission.seeing import Seeing
from waysay.search.vision.frames import Folder
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, ARDUROVER, PX4_COPTER, Mode

HIGH = replace(DRONE, height_m=40)
CAR = at(-95, 55)
NOTHING = Seeing(hide=[("piano", CAR)])


def gap_m(city, one, other):
    return math.dist(city.projection.to_xy(one), city.projection.to_xy(other))


def legs(sim):
    return sum(getattr(message, "command", 0) == 300 for _, message in list(sim.received))


@pytest.mark.parametrize(
    ("autopilot", "fixed"), [(ARDUCOPTER, False), (PX4_COPTER, True)], ids=["gimbal", "fixed"]
)
def test_one_yes_flies_a_whole_search_from_pictures_and_comes_home(autopilot, fixed, city):
    seeing = replace(red_car(CAR), fixed=fixed)
    with searching(autopilot, city, seeing, profile=HIGH, yes=False) as (sim, rig):
        seeing.frames.craft = sim.craft
        outcome = rig.fly("red car near school", "yes")
        assert outcome.completed and not sim.craft.armed and rig.from_pad_m < 2
    [find] = outcome.quest.search.finds
    assert gap_m(city, find.position, CAR) < 1.5 and find.picture.startswith(b"\xff\xd8")
    assert sum("[y/N]" in line for line in rig.said) == 1 and rig.heard("without asking")
    assert not rig.heard("Holding") and not rig.heard("previous mission")


@pytest.mark.parametrize("autopilot", [ARDUCOPTER, PX4_COPTER], ids=lambda one: one.name)
def test_a_drone_turns_to_face_the_way_that_the_search_asks(autopilot, city, monkeypatch):
    with searching(autopilot, city, NOTHING, profile=HIGH) as (sim, rig), rig.at_the_prompt() as say:
        fly_leg, faced = rig.dispatcher.fly_leg, []
        monkeypatch.setattr(
            rig.dispatcher,
            "fly_leg",
            lambda title, order, move, *more: fly_leg(title, order, replace(move, heading_deg=200), *more),
        )
        monkeypatch.setattr(rig.flight, "end_leg", lambda: None)
        rig.when(
            lambda: rig.flight.phase == Phase.LOOKING,
            lambda: (faced.append(rig.vehicle.fix.heading_deg), say("stop")),
        )
        say("car near school")
        rig.wait(lambda: faced)
    assert faced[0] == pytest.approx(200, abs=1)


@pytest.mark.parametrize("autopilot", [ARDUCOPTER, ARDUROVER], ids=lambda one: one.name)
def test_the_errand_comes_first_and_every_leg_keeps_out_of_an_avoided_place(autopilot, city):
    seeing = Seeing(hide=[("car", at(100, 8))], time_limit_s=200)
    with searching(autopilot, city, seeing, profile=HIGH if autopilot.flies else None) as (sim, rig):
        outcome = rig.fly('car near bank; F "shop" & G !"park"')
        assert outcome.error is None and not sim.craft.armed and legs(sim) > 1
    assert rig.heard("Reached shop") and rig.line().distance(park(city)) > 10
    assert gap_m(city, outcome.quest.search.finds[0].position, at(100, 8)) < 6


def test_a_stop_between_legs_starts_no_other_until_resume_and_return_ends_the_search(city):
    with searching(ARDUCOPTER, city, NOTHING, profile=HIGH) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.flight.phase == Phase.LOOKING, lambda: say("stop"))
        say("car near school")
        rig.wait(lambda: rig.flight.phase == Phase.HELD)
        say("status")
        rig.wait(lambda: rig.heard("holding, armed"))
        time.sleep(0.5)
        assert legs(sim) == 1 and sim.craft.mode == Mode.HOLD
        rig.when(lambda: legs(sim) == 2, lambda: say("return"))
        say("resume")
        rig.wait(lambda: rig.heard("Landed") and rig.outcomes)
    [outcome] = rig.outcomes
    assert outcome.quest.search.ending == "the vehicle was sent home" and not outcome.completed
    assert rig.from_pad_m < 2


def test_a_rule_given_over_a_place_leads_out_of_it_and_binds_the_rest_of_the_search(city):
    seeing = replace(NOTHING, time_limit_s=90)
    with searching(ARDUCOPTER, city, seeing, profile=HIGH) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.from_pad_m > 65, lambda: (say("stop"), say('G !"park"'), say("resume")))
        say('car near bank; F "bank"')
        rig.wait(lambda: rig.heard("Landed"), 60)
    assert rig.heard("Leave by the shortest way") and rig.heard("Reached bank")
    points = shapely.points(rig.line().coords)
    inside = "".join("x" if near else " " for near in shapely.dwithin(points, park(city), 11))
    assert len(inside.split()) == 1


def test_a_pilot_resumes_only_one_leg_and_a_new_rule_binds_the_next(city):
    with searching(ARDUCOPTER, city, NOTHING, profile=HIGH) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.vehicle.fix.altitude_m > 10, lambda: (say("stop"), say('G !"shop"')))
        rig.when(lambda: legs(sim) == 2 and rig.vehicle.mode == Mode.MISSION, lambda: say("stop"))
        say("car near school")
        # Until the hold is confirmed it is sent again, over any resume.
        rig.wait(lambda: rig.heard("Standing rule 1") and rig.flight._hold.overruled_by(Mode.MISSION))
        sim.craft.set_mode(ARDUCOPTER.modes[Mode.MISSION])
        rig.wait(lambda: rig.heard("only if you say resume"), 60)
        assert legs(sim) == 1
        say("resume")
        rig.wait(lambda: legs(sim) == 2, 60)
        assert rig.flight.progress.monitor.route.avoided == ("shop",)


def test_a_camera_that_looks_only_at_rest_is_not_flown_past_what_it_is_to_see(tmp_path):
    scene = Scene(half_m=40)
    scene.node(10, 10, amenity="cafe", name="cafe")
    city, seeing = load_map(scene.save(tmp_path / "yard.osm")), red_car(at(8, 2))
    with searching(ARDUCOPTER, city, seeing, profile=replace(DRONE, height_m=20), start=at(-10, -10)) as both:
        sim, rig = both
        seeing.frames.craft = sim.craft
        assert rig.fly("red car near cafe").completed and legs(sim) <= 9


def test_land_ends_the_search_for_good(city):
    with searching(ARDUCOPTER, city, NOTHING, profile=HIGH) as (sim, rig), rig.at_the_prompt() as say:
        rig.when(lambda: rig.vehicle.fix.altitude_m > 25, lambda: say("land"))
        rig.when(lambda: rig.heard("search is over"), lambda: (say("stop"), say("resume"), say("land")))
        say("car near school")
        rig.wait(lambda: rig.heard("Landed"))
    assert legs(sim) == 1 and "The search is over" in str(rig.outcomes[0].error)


def test_after_the_pilot_takes_over_between_legs_nothing_more_is_sent(city):
    with searching(ARDUCOPTER, city, NOTHING, profile=HIGH) as (sim, rig):
        rig.when(lambda: rig.flight.phase == Phase.LOOKING, lambda: sim.craft.set_mode(2))
        rig.fly("car near school")
        assert rig.heard("Standing back") and sim.craft.mode == Mode.PILOT and legs(sim) == 1


@pytest.mark.parametrize("finish", [None, "hold"])
def test_a_fruitless_search_comes_home_with_its_reserve(finish, city):
    profile = replace(HIGH, endurance_s=300)
    with searching(ARDUCOPTER, city, NOTHING, profile=profile, finish=finish) as (sim, rig):
        rig.conversation.listen(["car near school"])
        rig.prompt.run(go_home_at_end=True)
        assert rig.outcomes[0].quest.search.ending == "the battery allows no more"
        assert not sim.craft.armed and rig.from_pad_m < 2 and sim.craft.battery >= profile.reserve


def test_a_fence_that_changes_during_a_search_holds_the_vehicle(city):
    with searching(ARDUCOPTER, city, NOTHING, profile=HIGH) as (sim, rig):
        rig.when(lambda: rig.vehicle.airborne, lambda: sim.craft.parameters.update(FENCE_ENABLE=1))
        rig.fly("car near school")
        assert "have changed" in str(rig.outcomes[0].error) and (sim.craft.mode, legs(sim)) == (Mode.HOLD, 1)


def test_when_the_pictures_stop_the_search_ends_and_the_drone_comes_home(city, tmp_path):
    Image.new("RGB", (1280, 720), "green").save(tmp_path / "1.png")
    seeing = Seeing(RedThings(), Folder(tmp_path), lambda _: DOWNWARD)
    with searching(ARDUCOPTER, city, seeing, profile=HIGH) as (sim, rig):
        outcome = rig.fly("car near school")
        assert "have run out" in outcome.quest.search.ending and not sim.craft.armed and rig.from_pad_m < 2
    assert rig.heard("do not show what is really there")


@pytest.mark.parametrize(
    ("line", "options", "why"),
    [("keys near school", {}, "too small"), ("car near school", {"upload_only": True}, "only uploaded")],
)
def test_a_search_that_cannot_work_is_refused_on_the_ground(line, options, why, city):
    with searching(ARDUCOPTER, city, red_car(CAR), **options) as (sim, rig):
        assert why in str(rig.fly(line).error) and not sim.craft.armed
        assert not any(message.get_type() == "MISSION_COUNT" for _, message in list(sim.received))
