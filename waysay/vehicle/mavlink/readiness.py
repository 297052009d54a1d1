"""Whether a vehicle is fit to set out."""

import math
from collections.abc import Callable

import shapely

from waysay.errors import Impossible, VehicleFault
from waysay.landmarks import Map
from waysay.vehicle.mavlink.control import Halted, Vehicle


def await_position(vehicle: Vehicle, city: Map, say: Callable[[str], None]) -> None:
    """Wait for a good position, and refuse one that is poor or off the map."""
    telemetry, patience = vehicle.telemetry, vehicle.link.patience

    def ready() -> bool:
        if vehicle.halted:
            raise Halted("Stopped before the vehicle was set moving.")
        if vehicle.link.silent_s > patience.silence_s:
            raise VehicleFault("The link is lost: the vehicle has stopped reporting.")
        return telemetry.fix_problem() is None and telemetry.latest("SYS_STATUS") is not None

    if not telemetry.wait(ready, min(patience.fix_s, patience.silence_s / 2)):
        say("Waiting for a good position fix.")
        if not telemetry.wait(ready, patience.fix_s) and (problem := telemetry.fix_problem()):
            raise VehicleFault(f"The vehicle's position is too poor to set out from: {problem}.")
    position = vehicle.fix.position
    point = shapely.Point(city.projection.to_xy(position))
    if not city.area.intersects(point):
        distance_m = city.area.distance(point)
        distance = f"{distance_m / 1000:,.0f} km" if distance_m > 10_000 else f"{math.ceil(distance_m)} m"
        raise Impossible(
            f"The vehicle is at {position}, {distance} outside the map. Give --map FILE for where it is; "
            "`waysay map get` downloads one."
        )
