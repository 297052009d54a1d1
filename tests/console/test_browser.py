"""The page in Chromium, with the real speech model and the built-in vehicle."""

import json
import re
import shutil
from contextlib import contextmanager

import pytest

from tests.console.rig import CHROMIUM, MARKUP, PATIENCE_S, Hears, chromium, console, speak
from tests.landmarks.scenes import lon_lat
from tests.vehicle.searches import Terms, red_car
from waysay.landmarks import Position
from waysay.speech import Listener

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=1000 * PATIENCE_S)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")

TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "color_scheme": "dark"}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A spoken command, or None where there is nothing to speak it."""
    if not shutil.which("espeak-ng"):
        return None
    path = tmp_path_factory.mktemp("speech") / "command.wav"
    speak("Go to the Clock Museum.", path)
    return path


@pytest.fixture(scope="module")
def browser(clip):
    with chromium(microphone=clip) as browser:
        yield browser


@contextmanager
def opened(browser, url, **device):
    """Open the console, and fail on a script's error or a request to anywhere else."""
    with browser.new_context(**device) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent.url))
        page.goto(url)
        expect(page.locator("#credit")).to_contain_text("OpenStreetMap")
        yield page
        assert faults == []


def give(page, command):
    page.get_by_label("Command", exact=True).fill(command)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def style(locator, name):
    return locator.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_type_clarify_teach_and_download(browser, town_file):
    with console(town_file) as desk, opened(browser, desk.url) as page:
        give(page, "go to the bank but avoid the park")
        marks, regions = page.locator("#sentence mark"), page.locator(".region")
        expect(marks).to_have_text(["bank", "park"])
        colours = [style(mark, "color") for mark in marks.all()]
        assert colours == [style(region, "stroke") for region in regions.all()] and len(set(colours)) == 2
        expect(page.locator("#figures")).to_contain_text(re.compile(r"Length\d+ mTime"))

        give(page, "go to Victoria")
        page.locator("#markers").get_by_role("button", name="theatre").click()
        expect(page.locator("#stops")).to_contain_text("Victoria (theatre)")

        give(page, "go to the library")
        expect(page.locator("#readback")).to_contain_text(MARKUP)
        expect(page.locator("#markers")).to_contain_text(MARKUP)
        assert page.locator("img, b").count() == 0

        page.get_by_text("Download", exact=True).click()
        expect(button(page, ".plan")).to_be_disabled()
        page.get_by_label("The site is level").check()
        with page.expect_download() as download:
            button(page, ".plan").click()
        assert json.loads(download.value.path().read_text())["fileType"] == "Plan"

        page.locator("#map").click(position={"x": 600, "y": 400})
        button(page, "Start here").click()
        expect(page.locator("#log")).to_contain_text("The start is")

        # By keyboard alone: move the map, pick its middle, and name that.
        page.locator("#map").focus()
        for key in ["ArrowRight", "Enter"]:
            page.keyboard.press(key)
        page.get_by_label("Name for this place").fill("the shed")
        page.keyboard.press("Enter")
        expect(page.locator("#markers")).to_contain_text("the shed")
        page.keyboard.press("/")
        page.keyboard.type("go to the shed\n")
        expect(page.locator("#stops")).to_contain_text("the shed")

        give(page, "avoid the park")
        give(page, "avoid the museum")
        withdraw = page.get_by_role("button", name="Withdraw: Never enter")
        expect(withdraw).to_have_count(2)
        withdraw.first.click()
        expect(withdraw).to_have_count(1)
        # The second half of a double click, which finds the next rule's button under it.
        withdraw.dispatch_event("click", {"detail": 2})
        give(page, "go to the bank")
        expect(page.locator("#stops")).to_contain_text("Penny Bank")
        expect(withdraw).to_have_count(1)
        withdraw.click()
        expect(page.locator("#rules-section")).to_be_hidden()


def test_speak_from_a_file_and_through_the_microphone(browser, town_file, clip):
    pytest.importorskip("transformers")
    if clip is None:
        pytest.skip("needs espeak-ng")
    with console(town_file) as desk, opened(browser, desk.url) as page:
        expect(button(page, "Hold to talk")).to_be_disabled()
        desk.load_speech(Listener(desk.city))
        page.locator("#audio").set_input_files(clip)
        expect(page.locator("#activity")).to_have_text(re.compile("Heard: .*museum", re.IGNORECASE))
        expect(page.locator("#stops")).to_contain_text("Clock Museum")

        page.locator("#audio").set_input_files(town_file)
        expect(page.locator("#notice")).to_contain_text("not WAV")

        give(page, "go to the bank")
        expect(page.locator("#stops")).to_contain_text("Penny Bank")
        button(page, "Hold to talk").hover()
        page.mouse.down()
        expect(button(page, "Listening…")).to_be_visible()
        page.wait_for_timeout(3000)
        page.mouse.up()
        expect(page.locator("#log li").first).to_contain_text(re.compile("Heard: .*museum", re.IGNORECASE))
        expect(page.locator("#stops")).to_contain_text("Clock Museum")


def test_fly_pause_reload_and_return_on_a_tablet(browser, town_file):
    with console(town_file, sim=True, speedup=15) as desk, opened(browser, desk.url, **TABLET) as page:
        craft, phase = desk.simulator.craft, page.locator("#phase")
        give(page, "go to the library, then the bank, but avoid the park")
        expect(button(page, "Arm and go")).to_be_enabled()
        assert not craft.armed
        button(page, "Arm and go").tap()
        expect(page.locator("#stops li").first).to_contain_text("Reached")
        button(page, "Pause").tap()
        expect(phase).to_have_text("holding")
        expect(page.locator("#speed")).to_have_text("0.0 m/s")

        page.reload()
        expect(phase).to_have_text("holding")
        expect(page.locator("#stops li").first).to_contain_text("Reached")
        expect(page.locator("#clauses .kept")).to_contain_text("Linden Park")
        expect(page.locator("#track")).to_have_attribute("points", re.compile(r"^-200"))
        for name in ["Pause", "Resume", "Return", "Land"]:
            expect(button(page, name)).to_be_in_viewport(ratio=1)
            expect(button(page, name)).to_be_enabled()

        button(page, "Land").tap()
        expect(button(page, "Land here?")).to_be_visible()
        button(page, "Resume").tap()
        expect(phase).to_have_text("under way")
        page.keyboard.press("Escape")
        expect(phase).to_have_text("holding")

        button(page, "Return").tap()
        button(page, "Go").tap()
        expect(phase).to_have_text("disarmed")
        assert craft.body.position[:2] == pytest.approx([0, 0], abs=2)


def test_a_refusal_leaves_the_readback_in_place_and_a_lost_recording_withdraws_it(browser, town_file):
    with console(town_file, sim=True) as desk, opened(browser, desk.url) as page:
        desk.load_speech(Hears())
        give(page, "go to the bank")
        expect(button(page, "Arm and go")).to_be_enabled()
        box = page.locator("#readback").bounding_box()
        desk.say("yes", spoken=True)
        expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
        assert page.locator("#readback").bounding_box() == box
        page.keyboard.down("F2")
        button(page, "Listening…").dispatch_event("pointercancel")
        expect(page.locator("#notice")).to_contain_text("cut off")
        expect(button(page, "Arm and go")).to_be_hidden()


def test_a_page_says_when_waysay_has_gone(browser, town_file):
    with browser.new_context() as context:
        page = context.new_page()
        with console(town_file) as desk:
            page.goto(desk.url)
            expect(page.locator("#map-name")).to_have_text("town.osm")
            expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator("#offline")).to_be_visible()


def test_a_search_shows_its_belief_obeys_the_buttons_and_teaches_its_find(browser, town_file):
    def seeing(_city, simulator):
        eyes = red_car(Position(*lon_lat(-195, 140)[::-1]))
        eyes.frames.craft = simulator.craft
        return eyes

    with console(town_file, sim=True, seeing=seeing) as desk, opened(browser, desk.url) as page:
        desk.session.parser = Terms()
        give(page, "red car near library")
        expect(page.locator("#question")).to_contain_text("It will search for up to")
        button(page, "Arm and go").click()
        expect(page.locator("#heat")).to_have_attribute("href", re.compile(r"\.png$"))
        prior = page.locator("#heat").get_attribute("href")
        button(page, "Pause").click()
        expect(page.locator("#phase")).to_have_text("holding")
        button(page, "Resume").click()

        expect(page.locator("#search-state")).to_have_text("Search over: 1 found")
        expect(page.locator("#heat")).not_to_have_attribute("href", prior)
        expect(page.locator("#finds img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator("#search-lines")).to_contain_text("of the open ground near")
        page.get_by_label("Name for find 1").fill("the getaway car")
        page.keyboard.press("Enter")
        expect(page.locator("#taught")).to_contain_text("the getaway car")
        taught_at = desk.city.projection.to_position(*desk.city.taught[0].geometry.coords[0])
        assert (taught_at.lon, taught_at.lat) == pytest.approx(lon_lat(-195, 140), abs=3e-5)

        button(page, "Return").click()
        button(page, "Go").click()
        expect(page.locator("#phase")).to_have_text("disarmed")
