"""The console with no vehicle, used through its socket."""

import threading

import pytest
import requests
import shapely

from tests.console.rig import PAD, console, console_process, origin_of, tab
from waysay.console.desk import SUFFIXES
from waysay.console.scene import marked

PARK = shapely.box(-40, -40, 40, 40)


@pytest.fixture
def desk(town_file):
    with console(town_file) as desk:
        yield desk


@pytest.fixture
def page(desk):
    with tab(desk.url) as page:
        yield page


def line_of(scene):
    return shapely.LineString(scene["legs"]["route"])


def test_a_phrase_has_the_same_tone_in_the_sentence_the_map_and_the_stops(page):
    scene = page.plan("go to the bank, then the museum, but avoid the park")

    def tones(things):
        return [(thing["tone"], thing["avoid"]) for thing in things if "tone" in thing]

    assert [piece["text"] for piece in scene["sentence"] if "tone" in piece] == ["bank", "museum", "park"]
    assert tones(scene["sentence"]) == tones(scene["regions"]) == [(0, False), (1, False), (0, True)]
    assert tones(scene["stops"]) == [(0, False), (1, False)]
    # The museum is north of the bank, and so higher on the page.
    assert scene["stops"][1]["at"] == pytest.approx([200, -150], abs=20)
    assert not line_of(scene).intersects(PARK)


def test_a_phrase_is_not_marked_inside_a_longer_one():
    styles = {"park": {"tone": 0}, "Park Hotel (new)": {"tone": 1}}
    pieces = marked("Park  Hotel (new), not the parking or the PARK", styles)
    assert [(p["text"], p["tone"]) for p in pieces if "tone" in p] == [("Park Hotel (new)", 1), ("PARK", 0)]


def test_a_rule_reroutes_what_is_shown_until_it_is_withdrawn(page):
    assert line_of(page.plan("go to the bank")).intersects(PARK)
    assert not line_of(page.plan("avoid the park")).intersects(PARK)
    (rule,) = page.rules
    page.send("withdraw", name=rule)
    page.until(lambda: not page.rules and page.scene and line_of(page.scene).intersects(PARK))


def test_a_refusal_takes_the_old_route_away_and_marks_the_phrase(desk, page):
    page.plan("go to the bank")
    page.say("go to the airport")
    notice = page.until(lambda: page.notice)
    assert [piece["text"] for piece in notice["sentence"] if piece.get("blamed")] == ["airport"]
    assert page.scene is None
    assert requests.get(f"{desk.url}route.gpx").status_code == 409


def test_a_refused_recording_takes_the_old_route_away(desk, page):
    page.plan("go to the bank")
    requests.post(f"{desk.url}speech", b"", headers={"Origin": origin_of(desk.url)})
    page.until(lambda: page.notice)
    assert page.scene is None and requests.get(f"{desk.url}route.gpx").status_code == 409


def test_an_answer_holds_when_the_start_moves(page):
    page.say("go to Victoria")
    options = page.until(lambda: page.question)["options"]
    theatre = next(index for index, option in enumerate(options) if "theatre" in option["text"])
    assert options[theatre]["at"] == pytest.approx([250, 200], abs=1)
    page.answer(theatre)
    page.until(lambda: page.scene)
    page.send("start", at=[-300, 300])
    page.until(lambda: page.scene and page.scene["legs"]["route"][0] == [-300, 300])
    assert "theatre" in page.scene["stops"][0]["name"]


def test_a_new_command_replaces_an_open_question(page):
    page.say("go to Victoria")
    page.until(lambda: page.question)
    assert "Penny Bank" in page.plan("go to the bank")["readback"]
    assert page.question is None and page.notice is None


def test_a_taught_area_can_be_avoided_at_once_and_then_forgotten(page):
    page.say("go to the bank but avoid the crane")
    page.until(lambda: page.notice)
    corners = [[80, -30], [120, -30], [120, 60], [80, 60]]
    page.send("teach", name="the crane", corners=corners)
    scene = page.plan("go to the bank but avoid the crane")
    assert not line_of(scene).intersects(shapely.Polygon(corners))
    page.send("forget", name="the crane")
    page.until(lambda: not page.taught)


def test_moving_a_place_that_a_rule_names_says_that_the_rule_has_not_moved(page):
    page.send("teach", name="the crane", corners=[[100, 0]])
    page.say("avoid the crane")
    page.until(lambda: page.rules)
    page.send("teach", name="the crane", corners=[[150, 0]])
    assert "where it was" in page.until(lambda: page.notice)["text"]


def test_each_format_downloads_as_plan_would_save_it(desk, page, tmp_path):
    page.plan("go to the bank")
    refused = requests.get(f"{desk.url}route.plan")
    assert refused.status_code == 409 and "level" in refused.text
    plan = desk.session.plan("go to the bank", start=PAD)
    for suffix in SUFFIXES:
        response = requests.get(f"{desk.url}route{suffix}?level")
        assert response.ok and response.content
        if suffix not in (".png", ".svg"):
            plan.save(tmp_path / f"route{suffix}", flat_ground=True)
            assert response.content == (tmp_path / f"route{suffix}").read_bytes()


@pytest.mark.parametrize(
    ("do", "fields", "reason"),
    [
        ("start", {"at": [5000, 0]}, "not on the map"),
        ("start", {"at": [float("nan"), 0]}, "cannot use"),
        ("teach", {"name": "pad", "corners": []}, "cannot use"),
        ("teach", {"name": "pad", "corners": [[0, 0], [9, 9]]}, "three or more"),
        ("teach", {"name": " ", "corners": [[0, 0]]}, "A name needs"),
        ("say", {"text": "land"}, "no vehicle"),
        ("say", {"text": "go " * 1000}, "Shorten"),
        ("dance", {}, "cannot use"),
    ],
)
def test_a_bad_request_is_explained_and_the_console_carries_on(page, do, fields, reason):
    page.send(do, **fields)
    assert reason in page.until(lambda: page.notice)["text"]
    page.say("help")
    page.until(lambda: page.said("Say where to go"))


def test_the_command_serves_its_options_until_it_is_terminated(town_file):
    options = ["--map", town_file, "--start", "the museum", "--altitude", 25, "--flat-ground", "--no-speech"]
    with console_process(*options, "--rule", "avoid the bank") as process, tab(process.url) as page:
        assert page.rules == ["Never enter Penny Bank (bank)."]
        page.send("withdraw", name=page.rules[0])
        scene = page.plan("go to the bank")
        assert scene["height_m"] == 25 and scene["legs"]["route"][0] == pytest.approx([200, -150], abs=30)
        assert requests.get(f"{process.url}route.waypoints").text.startswith("QGC WPL")
        spoken = requests.post(f"{process.url}speech", b"", headers={"Origin": origin_of(process.url)})
        assert spoken.text == "Speech is turned off."
        process.terminate()
        assert process.wait(60) == 0


def test_withdrawing_a_rule_twice_while_the_planner_is_busy_leaves_the_next_rule(desk, page):
    for rule in ("avoid the park", "avoid the museum"):
        page.say(rule)
    first, second = page.until(lambda: len(page.rules) == 2 and page.rules)
    busy = threading.Event()
    desk._jobs.put(busy.wait)
    desk.withdraw(first)
    desk.withdraw(first)
    busy.set()
    page.plan("go to the bank")
    assert page.rules == [second]


def test_a_rule_that_was_refused_is_not_taken_up_unseen_once_its_place_is_taught(desk, page):
    page.say("avoid the crane")
    page.until(lambda: page.notice)
    page.send("teach", name="the crane", corners=[[100, 0]])
    for north in (100, 200):
        page.send("start", at=[-300, north])
    page.plan("go to the bank")
    assert len(page.rules) == len(desk.session.rules) == 1
