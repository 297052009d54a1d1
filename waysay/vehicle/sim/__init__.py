"""The built-in vehicle: a small MAVLink copter or rover on loopback."""

from waysay.vehicle.sim.radio import Radio
from waysay.vehicle.sim.simulator import Simulator

__all__ = ["Radio", "Simulator"]
