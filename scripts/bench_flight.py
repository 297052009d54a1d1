"""Measure flying, on the built-in vehicle. Run from the repository's root, with Spot installed:

    python -m scripts.bench_flight missions MAPS_FOLDER   random missions, each track judged by Spot
    python -m scripts.bench_flight loss                   uploads with 30% of packets lost each way
    python -m scripts.bench_flight hold                   how soon a hold reaches the vehicle

MAPS_FOLDER is as for bench_planner.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mav

from scripts.bench_planner import maps_in
from scripts.planning.missions import Missions
from tests.vehicle.rig import PAD, Formulas, simulated, town
from tests.vehicle.test_transfer import connected, waypoints
from waysay.errors import Impossible, VehicleFault
from waysay.landmarks import load_map
from waysay.logic import spot
from waysay.logic.rewriting import is_patrol
from waysay.planner import plan_route
from waysay.profile import load_profile
from waysay.vehicle.flying.flight import Phase
from waysay.vehicle.mavlink.autopilots import ARDUCOPTER, AUTOPILOTS, PX4_COPTER, Mode
from waysay.vehicle.mavlink.link import Patience
from waysay.vehicle.mavlink.transfer import Store, upload
from waysay.vehicle.sim import Radio

_WITHIN_M = 150
_PATROL_ENDURANCE_S = 400
_MAPS = 6


class OneTask(Formulas):
    def __init__(self, task):
        super().__init__(None)
        self._task = task

    def task(self, formula):
        return self._task


def missions(folder: Path, count: int, seed: int) -> None:
    if not spot.available():
        raise SystemExit("This needs Spot.")
    sites, began = maps_in(folder)[-_MAPS:], time.process_time()

    def fly_at(site: int) -> list[tuple[str, float]]:
        city, start = load_map(sites[site][0]), sites[site][1]
        draws = Missions(city, start, _WITHIN_M)
        numbers = (n for n in range(seed, seed + count) if n // len(AUTOPILOTS) % _MAPS == site)
        return [_mission(number, city, start, draws) for number in numbers]

    # A flight spends much of its time waiting for packets, so each map has a thread.
    with ThreadPoolExecutor(_MAPS) as pool:
        results = [result for site in pool.map(fly_at, range(_MAPS)) for result in site]
    for verdict, number in sorted(Counter(verdict for verdict, _ in results).items()):
        print(verdict, number)
    flown_s = sum(time_s for _, time_s in results)
    speedup = flown_s / (time.process_time() - began)
    print(f"{flown_s / 3600:.1f} hours of flight, {speedup:.0f} times the CPU time")


def _mission(number: int, city, start, draws: Missions) -> tuple[str, float]:
    """Draw missions until one is possible, and fly it. Return the verdict and the time flown."""
    rng = random.Random(number)
    autopilot = list(AUTOPILOTS.values())[number % len(AUTOPILOTS)]
    while True:
        speed_mps = rng.choice([8, 10, 15] if autopilot.flies else [3, 5])
        task = replace(draws.draw(rng, autopilot.flies), speed_mps=speed_mps)
        profile = load_profile(vehicle="drone" if autopilot.flies else "ground")
        if is_patrol(task.formula):
            profile = replace(profile, endurance_s=_PATROL_ENDURANCE_S)
            try:
                # It takes a second lap to show that a patrol repeats.
                if plan_route(task, city, start=start, profile=profile).laps < 3:
                    continue
            except Impossible:
                continue
        options = {"profile": profile, "interpreter": OneTask(task), "patience": Patience()}
        with simulated(autopilot, city, start=start, **options) as (sim, rig):
            outcome = rig.fly(str(task.formula))
        if not (isinstance(outcome.error, Impossible) and not rig.flight.log.track):
            break
    if outcome.error or not outcome.completed:
        verdict = "not completed"
    else:
        verdict = "satisfied" if rig.obeyed(outcome) else "BROKEN"
    detail = "" if verdict == "satisfied" else outcome.error or rig.said[-4:]
    print(number, city.path.name, autopilot.name, task.formula, verdict, detail, file=sys.stderr)
    return f"{autopilot.name}: {verdict}", sim.craft.time_s


def loss(count: int) -> None:
    def trial(seed: int) -> float | None:
        autopilot, items = (ARDUCOPTER, PX4_COPTER)[seed % 2], waypoints(30)
        radio = Radio(loss=0.3, repeats=0.05, delay_s=0.05, seed=seed)
        with connected(autopilot, radio, Patience()) as (sim, vehicle):
            began = time.monotonic()
            try:
                upload(vehicle.link, Store.MISSION, items, first=autopilot.first_seq)
            except VehicleFault as fault:
                print(seed, fault)
                return None
            stored = sim.craft.stores.items[Store.MISSION]
        same = [round(item.lat, 7) for item in stored] == [round(item.lat, 7) for item in items]
        return time.monotonic() - began if same else None

    # The time goes in waiting, so many can run at once.
    with ThreadPoolExecutor(20) as pool:
        times_s = [time_s for time_s in pool.map(trial, range(count)) if time_s is not None]
    print(f"{len(times_s)} of {count} uploads of 30 items completed and matched")
    print(f"with read-back: median {np.median(times_s):.0f} s, longest {max(times_s):.0f} s")


def hold(count: int, folder: Path) -> None:
    city = load_map(town().save(folder / "town.osm"))
    times_ms: dict[str, list[float]] = {
        "bare round trip": [],
        "stop": [],
        "stop while planning": [],
        "position": [],
    }
    for _ in range(count):
        for cause in ("stop", "stop while planning", "position"):
            times_ms[cause].append(_hold_ms(city, cause, times_ms["bare round trip"]))
    for cause, values in times_ms.items():
        ratio = np.median(values) / np.median(times_ms["bare round trip"])
        print(f"{cause}: median {np.median(values):.1f} ms ({ratio:.1f} trips), worst {max(values):.1f} ms")


def _hold_ms(city, cause: str, trips_ms: list[float]) -> float:
    """Return the time from a cause to the hold's arrival at the vehicle."""
    with simulated(ARDUCOPTER, city, patience=Patience()) as (sim, rig), ThreadPoolExecutor(1) as worker:
        rig.dispatcher.carry_out(rig.dispatcher.interpreter.read('F "bank" & G !"park"', PAD))
        rig.when(lambda: rig.from_pad_m > 10, lambda: setattr(sim, "speedup", 1))
        rig.wait(lambda: sim.speedup == 1)
        began = time.monotonic()
        rig.vehicle.home()
        trips_ms.append(1000 * (time.monotonic() - began))
        causes = []

        def displace(message) -> bool:
            # The first report after this jump is the one that calls for a hold.
            if message.get_type() == "GLOBAL_POSITION_INT" and len(causes) < 2:
                sim.craft.body.position = sim.craft.body.position + (0, -20, 0)
                causes.append(time.monotonic())
            return False

        def keep_planning() -> None:
            task = rig.dispatcher.interpreter.read('F "bank" & F "cafe" & F "shop" & G !"park"', PAD).task()
            while sim.craft.mode != Mode.HOLD:
                plan_route(task, city, start=PAD, profile=rig.profile)

        if cause == "position":
            sim.radio.cut_when = displace
        else:
            if cause == "stop while planning":
                worker.submit(keep_planning)
            time.sleep(0.1)
            causes.append(time.monotonic())
            rig.conversation.hear("stop")
        rig.wait(lambda: sim.craft.mode == Mode.HOLD and rig.flight.phase == Phase.HELD)
        holds = (at for at, m in tuple(sim.received) if getattr(m, "command", 0) == mav.MAV_CMD_DO_SET_MODE)
        return 1000 * (next(at for at in holds if at > causes[0]) - causes[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["missions", "loss", "hold"])
    parser.add_argument("maps", nargs="?", type=Path)
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WAYSAY_DATA_DIR"] = folder
        if arguments.what == "missions":
            missions(
                arguments.maps or parser.error("missions needs MAPS_FOLDER"),
                arguments.count or 200,
                arguments.seed,
            )
        elif arguments.what == "loss":
            loss(arguments.count or 100)
        else:
            hold(arguments.count or 30, Path(folder))


if __name__ == "__main__":
    main()
