"""Running ArduPilot's own simulator, for the tests that are given one."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from waysay.errors import VehicleFault
from waysay.vehicle.mavlink.link import Link, Patience

#: What a new board needs before it will arm: a frame, a battery monitor and calibrated accelerometers.
_SETUP = {"BATT_MONITOR": 4, "BATT_CAPACITY": 30_000} | {
    f"INS_ACC{sensor}{kind}_{axis}": value
    for sensor in ("", "2")
    for kind, value in (("OFFS", 0.001), ("SCAL", 1.001))
    for axis in "XYZ"
}
_COPTER = {"FRAME_CLASS": 1, "FRAME_TYPE": 0, "MOT_THST_HOVER": 0.39, "SIM_BARO_RND": 0}
#: The steering and throttle of the simulated rover.
_ROVER = {"ATC_SPEED_P": 0.1, "ATC_STR_RAT_FF": 0.75, "CRUISE_SPEED": 5, "CRUISE_THROTTLE": 30} | {
    f"SERVO{servo}_{end}": pulse for servo in (1, 3) for end, pulse in (("MIN", 1000), ("MAX", 2000))
}


@contextmanager
def ardupilot(vehicle, start, folder, **parameters):
    """Yield a link to a freshly started copter ("drone") or rover ("ground")."""
    variable = "WAYSAY_ARDUCOPTER" if vehicle == "drone" else "WAYSAY_ARDUROVER"
    if not os.environ.get(variable):
        pytest.skip(f"needs {variable}, the path of ArduPilot's simulator")
    if [name for _, name in socket.if_nameindex() if name not in ("lo", "sit0", "tunl0")]:
        pytest.fail(
            "The simulator listens on every interface. Run it with only loopback: see docs/flying.md."
        )
    settings = _SETUP | (_COPTER if vehicle == "drone" else _ROVER) | parameters
    (folder / "defaults.parm").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    options = {
        "--model": "+" if vehicle == "drone" else "rover",
        "--home": f"{start.lat},{start.lon},20,0",
        "--speedup": os.environ.get("WAYSAY_SITL_SPEEDUP", "5"),
        "--defaults": "defaults.parm",
    }
    command = [os.environ[variable], "--wipe", *(word for option in options.items() for word in option)]
    with (
        (folder / "output.txt").open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            with _connect() as link:
                yield link
        finally:
            process.kill()


def _connect():
    for _ in range(100):
        try:
            return Link("tcp:127.0.0.1:5760", patience=Patience(fix_s=300))
        except VehicleFault:
            time.sleep(0.1)
    raise TimeoutError("the simulator never opened its port")
