"""Time the console in Chromium: from Enter, and from the end of a spoken command, to the route on screen.

    python -m scripts.bench_console MAP --start LAT,LON [--sim] [--spoken 5]

Each command is new, and names places within 1 km of the start. The clock is the page's own, and stops after
the frame that holds the route. The CPU time is that of Waysay and of every Chromium process over the same
stretch. The peer is `Session.plan` alone, on the same words. Speech needs espeak-ng and the speech extra.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import shapely

from tests.console.rig import chromium, console, speak
from waysay.errors import Refusal
from waysay.landmarks import Position
from waysay.mission import Session
from waysay.speech import Listener

TYPED = ["go to {0}", "go to {0}, then {1}", "go to {0}, then {1}, but avoid {2}"]
SPOKEN = "Fly to {0}, but keep away from {1}."
UTTERANCE_S = 5
QUIET_SHARE = 0.045
STOPWATCH = """(event) => {
  window.timed = new Promise((resolve) => {
    let began;
    addEventListener(event, ({ timeStamp }) => (began = timeStamp), { once: true, capture: true });
    const afterFrame = (then) => requestAnimationFrame(() => setTimeout(then));
    const stopsIt = ({ target }) => target !== legs && !target.hidden && target.className !== "confirm";
    const [legs, notice, question] = ["legs", "notice", "question"].map((id) => document.getElementById(id));
    const observer = new MutationObserver((changes) => {
      const isRoute = changes.some((change) => change.target === legs && change.addedNodes.length);
      if (began && (isRoute || changes.some(stopsIt))) {
        observer.disconnect();
        afterFrame(() => resolve(isRoute && performance.now() - began));
      }
    });
    observer.observe(legs, { childList: true });
    for (const other of [notice, question]) observer.observe(other, { attributeFilter: ["hidden"] });
  });
}"""


def names_near(city, start):
    here = shapely.Point(city.projection.to_xy(start))
    places = (city.places[row] for row in city.places.rows_in(here.buffer(1000).bounds))
    kinds = {"amenity", "leisure", "shop", "tourism"}
    return sorted({place.name for place in places if place.name and kinds & place.tags.keys()})


def peer_ms(session, command, start):
    began = time.process_time()
    try:
        session.plan(command, start=start)
    except Refusal:
        return None
    return 1000 * (time.process_time() - began)


def chromium_cpu_s(devtools):
    return sum(process["cpuTime"] for process in devtools.send("SystemInfo.getProcessInfo")["processInfo"])


def await_quiet(page, devtools):
    """Wait until Chromium has finished starting, or redrawing the streets, as it has while a person types."""
    for _ in range(60):
        before_s = chromium_cpu_s(devtools)
        page.wait_for_timeout(1000)
        if chromium_cpu_s(devtools) - before_s < QUIET_SHARE:
            return


def timed(page, devtools, event, act):
    """Return the milliseconds on the clock and of each side's CPU, or None if there was no route."""

    def cpu_s():
        return time.process_time(), chromium_cpu_s(devtools)

    page.evaluate(STOPWATCH, event)
    before = cpu_s()
    act()
    wall_ms = page.evaluate("window.timed")
    ours, browsers = (1000 * (end - start) for start, end in zip(before, cpu_s(), strict=True))
    return {"clock": wall_ms, "Waysay CPU": ours, "Chromium CPU": browsers} if wall_ms else None


def report(title, results):
    rows = [row for row in results if row]
    print(f"{title}: {len(rows)} of {len(results)} commands gave a route")
    for row in rows:
        row["both CPU"] = row["Waysay CPU"] + row["Chromium CPU"]
    for name in rows[0] if rows else ():
        values = [row[name] for row in rows if name in row]
        each = " ".join(f"{value:.3g}" if value < 10 else f"{value:.0f}" for value in values)
        print(f"  {name:18} median {statistics.median(values):7.1f}  worst {max(values):7.1f}  ({each})")


def type_commands(page, devtools, desk, commands):
    results = []
    for command in commands:
        page.fill("#command", command)
        await_quiet(page, devtools)
        results.append(timed(page, devtools, "keydown", lambda: page.keyboard.press("Enter")))
    peer = Session(desk.city)
    for command, row in zip(commands, results, strict=True):
        if row and (alone_ms := peer_ms(peer, command, desk.position)):
            row |= {"peer CPU": alone_ms, "Waysay CPU / peer": row["Waysay CPU"] / alone_ms}
    report("Enter to route, ms", results)


def speak_commands(page, devtools, desk, commands, microphone):
    results, lengths_s = [], []
    for command in commands:
        lengths_s.append(speak(command, microphone, seconds=UTTERANCE_S))
        # Chromium reads the file as the microphone opens.
        page.reload()
        page.wait_for_selector("#credit:not(:empty)")
        await_quiet(page, devtools)
        page.hover("#talk:enabled")
        page.mouse.down()
        page.wait_for_selector("#talk[aria-pressed=true]")
        page.wait_for_timeout(1000 * lengths_s[-1])
        results.append(timed(page, devtools, "pointerup", page.mouse.up))
        print(f"  said {command!r}, heard {desk.board.parts['heard']!r}")
    report(f"End of a {statistics.median(lengths_s):.1f} s recording to route, ms", results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("--start", type=Position.parse, required=True)
    parser.add_argument("--sim", action="store_true", help="plan for the built-in vehicle")
    parser.add_argument("--typed", type=int, default=15)
    parser.add_argument("--spoken", type=int, default=0)
    parser.add_argument("--speech-model")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        microphone = Path(folder, "microphone.wav")
        with console(options.map, sim=options.sim, start=options.start) as desk:
            desk.warm_up()
            names, dice = names_near(desk.city, options.start), random.Random(0)
            typed = [TYPED[n % len(TYPED)].format(*dice.sample(names, 3)) for n in range(options.typed)]
            spoken = [SPOKEN.format(*dice.sample(names, 2)) for _ in range(options.spoken)]
            with chromium(microphone=microphone) as browser:
                page, devtools = browser.new_page(), browser.new_browser_cdp_session()
                page.goto(desk.url)
                page.wait_for_selector("#credit:not(:empty)")
                type_commands(page, devtools, desk, typed)
                if spoken:
                    desk.load_speech(Listener(desk.city, model=options.speech_model))
                    speak_commands(page, devtools, desk, spoken, microphone)


if __name__ == "__main__":
    main()
