"""A vehicle under watch: starting a loaded route, and holding it when something calls for that."""

import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import partial

from pymavlink.dialects.v20 import ardupilotmega as mav

from waysay.errors import BadInput, VehicleFault
from waysay.landmarks import Map, Position
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.flying.progress import STALL_S, Progress
from waysay.vehicle.mavlink.autopilots import Mode
from waysay.vehicle.mavlink.control import Halted, Vehicle
from waysay.vehicle.mavlink.hold import HoldOrder
from waysay.vehicle.mavlink.link import Message
from waysay.vehicle.mavlink.telemetry import Fix

#: An armed drone on the ground that is further than this from home's height has a home somewhere else.
_HOME_HEIGHT_TOLERANCE_M = 3.0
_LONGEST_STOP_S = 30
_SAME_WARNING_S = 10


class Phase(Enum):
    IDLE = "idle"
    MOVING = "under way"
    #: Between two legs of a search, the next of which starts by itself.
    LOOKING = "looking"
    HELD = "holding"
    LANDING = "landing"
    FINISHED = "finished"
    #: The pilot, another ground station or a failsafe has changed the mode.
    TAKEN_OVER = "under other control"


class Flight:
    """Everything here but the waiting runs on the link's thread, so a hold never waits for a planner."""

    def __init__(
        self,
        vehicle: Vehicle,
        city: Map,
        log: FlightLog,
        say: Callable[[str], None],
        doing: Callable[[str], None] = lambda _: None,
    ):
        self.vehicle, self.log = vehicle, log
        #: Shows what is being waited for, until something is next said.
        self.doing = doing
        self.phase = Phase.IDLE
        #: The mission that was last started.
        self.progress: Progress | None = None
        #: Where the vehicle set out from.
        self.home: Position | None = None
        #: What went wrong since the vehicle was last set moving, if anything did.
        self.trouble: str | None = None
        #: Whether a landing was refused for what is below, since the vehicle was last set going.
        self.landing_refused = False
        #: For how long, by its own clock, the vehicle has been watched in the air.
        self.flown_s = 0.0
        self._city, self._say = city, say
        self._link, self._telemetry = vehicle.link, vehicle.telemetry
        self._lock = threading.RLock()
        #: Whether the heartbeat has shown the mode that was last asked for.
        self._engaged = False
        self._link_lost = False
        self._hold = HoldOrder(vehicle)
        self._fix: Fix | None = None
        self._warned: dict[str, float] = {}
        self._link.add_listener(self._watch)

    def say(self, text: str) -> None:
        self.log.add_event(text)
        self._say(text)

    @property
    def busy(self) -> bool:
        return self.on_mission or self.phase == Phase.LANDING

    @property
    def on_mission(self) -> bool:
        return self.phase in (Phase.MOVING, Phase.LOOKING)

    @property
    def under_way(self) -> bool:
        """Whether the vehicle is in the air, or a rover that is armed and going somewhere."""
        vehicle = self.vehicle
        if vehicle.autopilot.flies or not vehicle.armed:
            return vehicle.airborne
        is_driven = vehicle.mode in (Mode.MISSION, Mode.RETURN) or self.phase == Phase.LOOKING
        return is_driven or not vehicle.fix.at_rest

    def height_m(self, fix: Fix) -> float:
        """Return the height above the ground."""
        if not self.vehicle.autopilot.flies:
            return 0.0
        terrain, xy = self._city.terrain, self._city.projection.to_xy
        if terrain is not None and self.home is not None:
            # Beyond the terrain's edge, the height above home is the best that is known.
            with suppress(BadInput):
                return fix.altitude_m + float(
                    terrain.elevation_m(*xy(self.home)) - terrain.elevation_m(*xy(fix.position))
                )
        return fix.altitude_m

    def stop(self, reason: str | None = None) -> None:
        """Hold at once, from any thread, and cancel whatever was about to set the vehicle moving."""
        with self._lock:
            self.vehicle.halt()
            self.hold(reason)

    def hold(self, reason: str | None = None) -> None:
        """Send a hold, unless the vehicle is disarmed or the pilot is flying it."""
        with self._lock:
            if not self.vehicle.armed:
                return
            if self.vehicle.mode == Mode.PILOT:
                self.say("The pilot has control, so no hold was sent.")
                return
            self._hold.give()
            was, self.phase = self.phase, Phase.HELD
            if reason:
                self.trouble = f"The vehicle was held because {reason}."
            if was == Phase.FINISHED and reason is None:
                self.phase = was
            elif was != Phase.HELD:
                self.say(f"Holding: {reason}." if reason else "Holding.")

    def end_leg(self) -> None:
        """Hold for the next leg of a search, unless something else has come first."""
        with self._lock:
            if self.on_mission and self.progress and self.vehicle.mode != Mode.PILOT:
                self._hold.give()
                self.phase, self.progress.intact = Phase.LOOKING, False

    def give_up(self, reason: str) -> None:
        """Stop a mission, unless something else has come first."""
        with self._lock:
            if self.on_mission:
                self.stop(reason)

    def look_on(self) -> None:
        """Let a search that was held between two legs go on."""
        self._enter(Phase.LOOKING)

    def end_search(self) -> None:
        """End a search where the vehicle stands."""
        with self._lock:
            if self.phase in (Phase.LOOKING, Phase.HELD):
                self.phase = Phase.FINISHED

    def come_to_rest(self) -> None:
        """Wait until a hold has been confirmed and has taken effect."""
        vehicle, patience = self.vehicle, self._link.patience
        if not self._telemetry.wait(
            lambda: not vehicle.armed or vehicle.mode == Mode.HOLD, patience.answer_s
        ):
            raise VehicleFault("The vehicle has NOT confirmed the hold. Take over with the remote control.")
        if not self._telemetry.wait(lambda: vehicle.fix.at_rest or not vehicle.armed, _LONGEST_STOP_S):
            raise VehicleFault(
                "The vehicle is in hold mode but is still moving. Take over with the remote control."
            )
        self._telemetry.wait(lambda: not self._hold.fresh, patience.answer_s)

    def start(self, progress: Progress) -> None:
        """Arm if need be, and start the mission that has just been loaded and verified."""
        vehicle = self.vehicle
        was_armed = vehicle.armed
        try:
            if not vehicle.airborne:
                self._enter(Phase.IDLE)
                vehicle.set_mode(vehicle.autopilot.arming_mode)
                vehicle.arm()
                self._check_home_height()
            with self._lock:
                self._enter(Phase.MOVING)
                self.progress = progress
                self._see(vehicle.fix)
            self._engage(vehicle.start)
        except VehicleFault:
            if not was_armed and self._link.silent_s < self._link.patience.silence_s:
                with suppress(VehicleFault):
                    vehicle.disarm()
            raise

    def resume(self) -> None:
        """Carry on with the mission that is on the vehicle."""
        assert self.progress is not None
        self._enter(Phase.MOVING)
        self._engage(partial(self.vehicle.set_mode, Mode.MISSION))
        # ArduPilot goes back to its default speed whenever it enters AUTO.
        self._engage(partial(self.vehicle.set_speed, self.progress.monitor.route.speed_mps))

    def land(self) -> None:
        """Descend on the spot."""
        self._enter(Phase.LANDING)
        self.say("Landing.")
        self._engage(partial(self.vehicle.set_mode, Mode.LAND))

    def park(self) -> None:
        """Disarm a rover that has arrived."""
        self.phase = Phase.IDLE
        self.vehicle.send_hold()
        self.vehicle.disarm()

    def _enter(self, phase: Phase) -> None:
        """Begin a phase in which the vehicle is to do something, unless a stop came first."""
        with self._lock:
            if self.vehicle.halted:
                raise Halted("Stopped before the vehicle was set moving.")
            self._hold.withdraw()
            self.phase, self._engaged, self.landing_refused = phase, False, False
            if phase == Phase.MOVING:
                self.trouble = None
            if self.progress:
                self.progress.restart_clock()

    def _engage(self, command: Callable[[], None]) -> None:
        try:
            command()
        except Halted:
            pass  # Whatever halted the vehicle has said so.
        except VehicleFault:
            # The command may have got through although its answer did not.
            self.stop()
            raise

    def _check_home_height(self) -> None:
        def at_home() -> bool:
            return abs(self.vehicle.fix.altitude_m) <= _HOME_HEIGHT_TOLERANCE_M

        if self.vehicle.autopilot.flies and not self._telemetry.wait(at_home, self._link.patience.silence_s):
            raise VehicleFault(
                f"On the ground the vehicle reports {self.vehicle.fix.altitude_m:.0f} m above home, so it "
                "would fly at the wrong height. Reset its home, or restart it."
            )

    def _end(self, phase: Phase, text: str, *, trouble: bool = False) -> None:
        self.vehicle.halt()
        self._hold.withdraw()
        self.say(text)
        self.trouble = text if trouble else self.trouble
        self.phase = phase

    def _watch(self, message: Message | None) -> None:
        with self._lock:
            if message is None:
                self._tick()
            elif self._telemetry.is_newest(message):
                self._take(message)

    def _take(self, message: Message) -> None:
        match message.get_type():
            case "GLOBAL_POSITION_INT":
                self._see(self.vehicle.fix)
            case "HEARTBEAT":
                self._follow_mode()
            case "MISSION_CURRENT" if self.progress and self._engaged and self.phase == Phase.MOVING:
                self.progress.follow(message)
                if not self.progress.intact:
                    self.stop("the mission on the vehicle has been replaced")
            case "STATUSTEXT" if message.severity <= mav.MAV_SEVERITY_WARNING and self.vehicle.armed:
                at, text = self._telemetry.warnings[-1]
                if at - self._warned.get(text, -_SAME_WARNING_S) >= _SAME_WARNING_S:
                    self._warned[text] = at
                    self.say(f"The vehicle says: {text}")

    def _tick(self) -> None:
        patience = self._link.patience
        self._hold.insist()
        lost = self._link.silent_s > patience.silence_s
        if lost != self._link_lost and self.vehicle.armed:
            self.say("The link is lost. The vehicle is on its own." if lost else "The link is back.")
        self._link_lost = lost
        # With the whole link down, a hold would only strand a vehicle that is following a checked route.
        if self.phase == Phase.MOVING and self._telemetry.blind_s > patience.silence_s:
            self.stop("the vehicle has stopped reporting its position")

    def _see(self, fix: Fix) -> None:
        progress, airborne = self.progress, self.vehicle.airborne
        if progress is not None and self.vehicle.armed:
            sighting = progress.monitor.see(fix)
            if sighting.hazard and self.phase == Phase.MOVING:
                self.stop(sighting.hazard)
            self._record(fix, airborne)
            for text in sighting.news:
                self.say(text)
        if self.phase == Phase.LANDING and not airborne:
            self._end(Phase.IDLE, "Landed.")
        elif self.phase == Phase.MOVING and progress is not None:
            progress.see(fix, airborne=airborne)
            # Some drones are set not to disarm on landing.
            if progress.arrived or (progress.stalled and progress.was_airborne and not airborne):
                self._finish(progress)
            elif progress.stalled:
                self.stop(f"the vehicle has made no progress for {STALL_S:g} s")

    def _record(self, fix: Fix, airborne: bool) -> None:
        if fix is self._fix:
            return
        if self._fix is not None and airborne:
            self.flown_s += max(fix.time_s - self._fix.time_s, 0)
        self._fix = fix
        self.log.add_position(fix.time_s, (fix.position.lon, fix.position.lat, round(self.height_m(fix), 2)))

    def _finish(self, progress: Progress) -> None:
        monitor = progress.monitor
        if not (progress.arrived or (monitor.route.lands and progress.was_airborne and progress.near_end)):
            self._end(Phase.IDLE, "The vehicle stopped before the end of its route.", trouble=True)
            return
        progress.intact, monitor.done = False, True
        if shortfall := monitor.shortfall():
            text = f"The route ended, but the vehicle was not seen to do this: {' '.join(shortfall)}"
            self._end(Phase.FINISHED, text, trouble=True)
            return
        if progress.is_leg:
            self.phase = Phase.LOOKING
            return
        self._end(Phase.FINISHED, "Landed." if monitor.route.lands else "Arrived.")

    def _follow_mode(self) -> None:
        mode, progress = self.vehicle.mode, self.progress
        if not self.vehicle.armed:
            if self.phase == Phase.MOVING and progress is not None:
                self._finish(progress)
            elif self.phase in (Phase.HELD, Phase.LOOKING):
                self._end(Phase.IDLE, "The vehicle has disarmed.", trouble=self.phase == Phase.LOOKING)
        elif (self.phase, mode) in ((Phase.MOVING, Mode.MISSION), (Phase.LANDING, Mode.LAND)):
            self._engaged = True
        elif self.phase == Phase.TAKEN_OVER and mode == Mode.MISSION and progress and progress.intact:
            progress.restart_clock()
            self.phase, self.trouble = Phase.MOVING, None
            self.say("The mission has been resumed, and is being watched.")
        elif self._is_someone_elses(mode):
            text = f"Standing back: the pilot or a failsafe has put the vehicle in {mode.value} mode."
            self._end(Phase.TAKEN_OVER, text, trouble=True)

    def _is_someone_elses(self, mode: Mode) -> bool:
        """Tell whether a mode that was not asked for is someone else's choice."""
        if self.phase == Phase.MOVING and self.progress and self.progress.at_end:
            # Some firmware changes mode by itself at a mission's end.
            return mode != (Mode.LAND if self.progress.monitor.route.lands else Mode.HOLD)
        if self.phase == Phase.LOOKING:
            return mode not in (Mode.MISSION, Mode.HOLD)
        if self.busy:
            return self._engaged or mode == Mode.PILOT
        if self.phase == Phase.HELD:
            return self._hold.overruled_by(mode)
        return (
            self.phase == Phase.FINISHED and self.vehicle.airborne and mode not in (Mode.MISSION, Mode.HOLD)
        )
