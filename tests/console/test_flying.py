"""The console with the built-in vehicle, used through its socket."""

import json
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
import shapely

from tests.console.rig import PAD, Hears, console, console_process, origin_of, tab
from waysay.errors import Impossible, NotUnderstood
from waysay.vehicle.mavlink.link import Patience

PARK = shapely.box(-40, -40, 40, 40)


@contextmanager
def flying(town_file, **options):
    with console(town_file, sim=True, **options) as desk, tab(desk.url) as page:
        page.until(lambda: page.vehicle.get("at"))
        yield desk, page


def set_out(page, command):
    page.say(command)
    page.answer()
    page.until(lambda: page.vehicle["moving"])


def states(page):
    return [clause["state"] for clause in page.checklist["clauses"]]


def test_a_flight_is_ticked_off_and_goes_on_with_no_page_open(town_file):
    with console(town_file, sim=True, speedup=60) as desk:
        with tab(desk.url) as page:
            set_out(page, "go to the bank and the museum but avoid the park")
            assert sorted(states(page)) == ["kept", "open", "open"]
            page.until(lambda: "met" in states(page))
            assert page.checklist["reached"] == 1
        desk.flight.vehicle.telemetry.wait(lambda: not desk.flight.busy, 60)
        with tab(desk.url) as later:
            assert (later.standing, states(later), later.checklist["reached"]) == ("done", ["met"] * 3, 2)
            assert later.scene == page.scene and later.track[: len(page.track)] == page.track
            assert not shapely.LineString(later.track).intersects(PARK)


def test_only_an_answer_to_the_open_question_arms_the_vehicle(town_file):
    with flying(town_file) as (desk, page):
        page.say("go to the bank")
        old = page.until(lambda: page.question)["id"]
        page.say("go to the museum")
        page.until(lambda: page.question and page.question["id"] != old)
        page.send("answer", question=old, choice=0)
        page.send("answer", question=page.question["id"], choice=7)
        page.send("say", text="yes", seen=old)
        assert "No question" in page.until(lambda: page.notice)["text"]
        assert page.question and not desk.simulator.craft.armed
        page.send("say", text="yes", seen=page.question["id"])
        page.until(lambda: page.vehicle["moving"])
        assert "Museum" in page.scene["readback"]


def test_pause_cancels_a_question(town_file):
    with flying(town_file) as (desk, page):
        page.say("go to the bank")
        question = page.until(lambda: page.question)
        page.say("stop")
        page.send("answer", question=question["id"], choice=0)
        page.until(lambda: page.said("nothing was sent"))
        assert page.standing == "proposed" and not desk.simulator.craft.armed


def test_after_a_declined_return_the_page_shows_the_route_that_resume_follows(town_file):
    with flying(town_file) as (_, page):
        set_out(page, "go to the bank")
        outward = page.scene
        page.until(lambda: page.vehicle["at"][0] > -170)
        assert list(page.plan("return")["legs"]) == ["way home"]
        page.answer(None)
        page.until(lambda: page.scene == outward and page.vehicle["can_resume"])
        page.say("resume")
        page.until(lambda: page.vehicle["moving"])
        page.say("land")
        page.until(lambda: not page.vehicle["armed"])


def test_a_rule_given_in_flight_is_listed_and_reroutes(town_file):
    with flying(town_file, speedup=10) as (_, page):
        set_out(page, "go to the bank")
        page.until(lambda: page.vehicle["height_m"] > 5)
        scene = page.plan("avoid the park")
        assert not shapely.LineString(scene["legs"]["route"]).intersects(PARK)
        page.answer()
        page.until(lambda: page.vehicle["moving"])
        assert len(page.rules) == 1 and states(page) == ["open", "kept"]


def test_speech_cannot_confirm_or_land_or_undo_a_later_pause(town_file):
    with flying(town_file) as (desk, page):
        desk.load_speech(Hears())
        desk.hear(b"go to the bank")
        page.until(lambda: page.question)
        desk.hear(b"Yes.")
        assert "press the button" in page.until(lambda: page.notice)["text"] and not desk._overtaken()
        desk.hear(b"Land.")
        page.until(lambda: page.said("press the button for “land”") and not page.question)
        desk.load_speech(Hears(meanwhile=lambda: desk.say("stop")))
        with pytest.raises(Impossible, match="in the meantime"):
            desk.hear(b"resume")
        assert not desk.simulator.craft.armed


def test_a_refused_or_lost_recording_withdraws_the_proposal(town_file):
    def mumble():
        raise NotUnderstood("Say it again.")

    with flying(town_file) as (desk, page):
        desk.load_speech(Hears(meanwhile=mumble))
        for fail in (
            lambda: requests.post(f"{desk.url}speech", b"", headers={"Origin": origin_of(desk.url)}),
            lambda: page.send("lost", text="Say it again."),
        ):
            page.say("go to the bank")
            question = page.until(lambda: page.question)
            fail()
            page.send("answer", question=question["id"], choice=0)
            page.until(lambda: not page.question and not page.scene)
            assert page.notice["text"] == "Say it again." and not desk.simulator.craft.armed


def test_a_way_out_shows_its_place_as_avoided_and_can_be_resumed_from(town_file):
    with flying(town_file, vehicle="ground", speedup=40) as (_, page):
        page.send("start", at=[0, 0])
        page.until(lambda: page.vehicle["at"] == pytest.approx([0, 0], abs=0.2))
        set_out(page, "go to the bank")
        scene = page.plan("avoid the park")
        assert not scene["stops"] and [region["avoid"] for region in scene["regions"]] == [True]
        page.answer()
        page.until(lambda: not page.vehicle["armed"])
        assert page.checklist["clauses"] == [
            {"text": "Leave Linden Park (park), and stay out.", "state": "met"}
        ]
        assert page.vehicle["can_resume"]
        set_out(page, "resume")
        page.until(lambda: page.said("Reached Penny Bank") and not page.vehicle["armed"])
        assert not page.vehicle["can_resume"]


def test_the_console_outlasts_a_lost_link(town_file):
    with flying(town_file, patience=Patience(silence_s=1.5, contact_s=2)) as (desk, page):
        desk.simulator.radio.cut = True
        page.until(lambda: page.vehicle["link_lost"] and page.said("has been lost for"))
        page.say("go to the museum")
        page.until(lambda: page.said("nothing was sent"))
        desk.simulator.radio.cut = False
        page.until(lambda: not page.vehicle["link_lost"])
        assert "Bank" in page.plan("go to the bank")["readback"]


def test_the_built_in_rover_can_be_stood_elsewhere_until_it_is_armed(town_file):
    with flying(town_file, vehicle="ground") as (_, page):
        page.send("start", at=[0, 100])
        page.until(lambda: page.vehicle["at"] == pytest.approx([0, 100], abs=0.2))
        set_out(page, "go to the bank")
        assert page.scene["legs"]["route"][0] == pytest.approx([0, 100], abs=0.2)
        page.send("start", at=[-200, 0])
        assert "where the vehicle is" in page.until(lambda: page.notice)["text"]


def test_ctrl_c_holds_the_vehicle_and_a_second_one_leaves(town_file, tmp_path):
    options = ["--map", town_file, f"--start={PAD}", "--sim", "--sim-speed", 4, "--log-dir", tmp_path]
    with console_process("--no-speech", *options) as process, tab(process.url) as page:
        set_out(page, "go to the bank")
        page.say("quit")
        assert "Ctrl-C" in page.until(lambda: page.notice)["text"]
        page.until(lambda: page.vehicle["height_m"] > 2)
        process.send_signal(signal.SIGINT)
        page.until(lambda: page.vehicle["phase"] == "holding")
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=60)
    assert process.returncode == 0 and "still armed" in said and "Traceback" not in said
    assert json.loads(Path(said.split("The flight log is ")[1].strip()).read_text())["features"]
