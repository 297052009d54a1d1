"""What a vehicle searches with: a camera and a detector, or a simulation of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from waysay.errors import BadInput, Impossible
from waysay.landmarks import Position
from waysay.mission.grounding import Grounding
from waysay.mission.session import Session
from waysay.planner import Task, Zones
from waysay.profile import Profile
from waysay.search import Camera, Detection, Pose, default_camera
from waysay.vehicle.flying.log import FlightLog
from waysay.vehicle.flying.orders import Outcome, Quest

if TYPE_CHECKING:
    from waysay.mission.findings import Findings
    from waysay.mission.searches import Hide
    from waysay.search.vision.detector import Detector
    from waysay.search.vision.frames import Frames


@dataclass(frozen=True)
class Seeing:
    """With no `frames`, the detector is simulated, and finds what is in `hide` or where the hints say."""

    detector: "Detector | None" = None
    frames: "Frames | None" = None
    #: Gives the camera of a kind of vehicle, and whether it tilts with the vehicle.
    camera: Callable[[Profile], Camera] = default_camera
    fixed: bool = False
    hide: "Hide | None" = None
    seed: int = 0
    time_limit_s: float | None = None

    def quest(
        self,
        session: Session,
        grounding: Grounding,
        task: Task,
        position: Position,
        profile: Profile,
        zones: Zones,
    ) -> Quest:
        """Set a search up for a vehicle as it stands, or refuse one that could not see what it is for."""
        from waysay.mission.searches import hidden_objects, targets_of
        from waysay.search import Search
        from waysay.search.simulation import SimulatedDetector
        from waysay.search.vision.eyes import CameraEyes
        from waysay.search.vision.optics import fit_optics
        from waysay.search.vision.placing import Placer

        def search_with(camera: Camera, height_m: float | None) -> Search:
            return Search(
                targets_of(grounding, session.city, task.home or position),
                replace(task, height_m=height_m),
                session.city,
                start=position,
                profile=profile,
                zones=zones,
                camera=camera,
                time_limit_s=self.time_limit_s,
                seed=self.seed,
            )

        # A rover cannot be told to turn on the spot.
        camera, height_m = replace(self.camera(profile), pans=profile.flies), task.height_m
        if not (self.detector and self.frames):
            search = search_with(camera, height_m)
            hidden = hidden_objects(search, self.hide, self.seed)
            detector = SimulatedDetector(search.scene, camera, hidden, search.phrases, self.seed)
            note = "The detector is simulated, so nothing that it finds is real."
            return Quest(search, _SimulatedEyes(detector.look), (note,), self.fixed, height_m, tuple(hidden))
        phrases = [thing.phrase for thing in grounding.reading.sought]
        reader, frame = self.detector.suited_to(phrases), self.frames.sample()
        optics = fit_optics(camera, frame, phrases, _within(profile, task), height_m, reader.least_share)
        camera, height_m = replace(optics.camera, in_motion=self.frames.instant), optics.height_m or height_m
        search = search_with(camera, height_m)
        placer = Placer(session.city, search.scene, camera)
        eyes = CameraEyes(reader, self.frames, placer, search.phrases, optics.tiles)
        return Quest(search, eyes, (optics.note, *filter(None, [self.frames.caution])), self.fixed, height_m)


def findings_of(outcome: Outcome) -> "Findings | None":
    """Return the result of a command, if it was a search."""
    if outcome.order is None or outcome.quest is None:
        return None
    from waysay.mission.findings import Findings

    findings = Findings.of(outcome.order.source, outcome.quest.search, outcome.track, outcome.elapsed_s)
    return replace(findings, hidden=outcome.quest.hidden)


def keep(findings: "Findings", log: FlightLog) -> str:
    """Save a search's finds and pictures beside the flight's log, and return a line that says where."""
    try:
        log.make_folder()
        findings.save(path := log.new_path("finds.geojson"))
    except BadInput as error:
        return str(error)
    return f"The finds and the ground covered are in {path}"


def require_seeing(seeing: Seeing | None, phrase: str) -> Seeing:
    """Refuse a search where there is nothing to see with."""
    if seeing is None:
        raise Impossible(
            f"Finding “{phrase}” takes a vehicle and a camera. Give --connect with --frames, or --sim.",
            phrase=phrase,
        )
    return seeing


@dataclass
class _SimulatedEyes:
    detect: Callable[[Pose], list[Detection]]
    in_motion: bool = True
    in_hindsight: bool = True

    def look(self, pose: Pose, time_s: float, *, at_rest: bool) -> list[Detection]:
        return self.detect(pose)


def _within(profile: Profile, task: Task) -> Profile:
    """Return a profile whose usual height and floor are those that a command allows."""
    floor_m = min(max(profile.floor_m, task.floor_m or 0), profile.ceiling_m)
    height_m = max(min(profile.height_m, task.ceiling_m or profile.height_m), floor_m)
    return replace(profile, floor_m=floor_m, height_m=height_m)
