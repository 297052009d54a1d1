"""A search that is driven from outside: ask for a move, make it, and say what was seen on the way."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from waysay.errors import BadInput, Impossible
from waysay.landmarks import Map, Position
from waysay.planner import NO_ZONES, Task, Zones
from waysay.profile import Profile
from waysay.search.belief import Spot
from waysay.search.camera import Camera, Pose, default_camera
from waysay.search.lookout import LOOK_S, TURN_DEG_PER_S, Declaration, Look, Lookout
from waysay.search.moves import Mover
from waysay.search.pomcp import worth_of_declaring
from waysay.search.records import Coverage, Detection, Find, HeatMap, Move, Target
from waysay.search.scene import scene_for
from waysay.search.sights import ground_reach_m
from waysay.search.survey import Survey
from waysay.search.viewpoints import OnTheGround, Viewpoints, in_the_air, spacing_for

MOST_TARGETS, MOST_OF_A_KIND = 8, 100
# At this confidence no further look could be worth its time, so there is nothing to plan.
_SURE = 0.99
_WORTH_TURNING_BACK = 0.3
_AIRBORNE_M, _SAME_POINT_M = 1.0, 0.1
_MOST_REFUSALS = 12
_LONGEST_LOOK_S = 180 / TURN_DEG_PER_S + LOOK_S
_ALL_FOUND, _NOTHING_LEFT = "everything was found", "there is nowhere left worth a look"
_NO_ROUTE = "no route leads to the places left to search"


class Search:
    """The search for some targets under a task, whose places are visited first and whose rules always bind.

    The search ends by `time_limit_s`, and sooner if the ending would not otherwise fit the battery.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        task: Task,
        city: Map,
        *,
        start: Position,
        profile: Profile,
        zones: Zones = NO_ZONES,
        camera: Camera | None = None,
        time_limit_s: float | None = None,
        seed: int = 0,
    ):
        _check(targets, time_limit_s)
        self.targets, self.start, self.profile = tuple(targets), start, profile
        self.camera = camera or default_camera(profile)
        #: Why the search is over, in words, once it is.
        self.ending: str | None = None
        #: Whether the move under way is no longer worth finishing.
        self.should_stop = False
        self.time_limit_s = min(time_limit_s or math.inf, profile.usable_s)
        self._mover = Mover(task, city, start, profile, zones)
        # Planning all but the looks refuses a command that cannot be obeyed, before anything moves.
        errand = self._mover.errand()
        finish = self._mover.finish(errand).route
        if errand and errand.route.duration_s + finish.duration_s > profile.usable_s:
            raise Impossible(
                "The places to visit leave no battery for a search. Ask for less, or start nearer."
            )
        first = finish.waypoints[0]
        self.height_m, here = first.height_m, np.array([first.x, first.y])
        if not (reach_m := ground_reach_m(self.camera, self.height_m)):
            raise Impossible(
                f"From {self.height_m:g} m up, the camera sees no ground within its range of "
                f"{self.camera.range_m:g} m. Fly lower, point it farther down, or give a longer range."
            )
        self._spacing_m = spacing_for(reach_m)
        self.scene = scene_for(targets, city, zones, here, flies=profile.flies)
        viewpoints: Viewpoints = (
            in_the_air(self.scene, profile, zones, self.height_m, self._spacing_m)
            if profile.flies
            else OnTheGround(self.scene, profile, zones, here, self._spacing_m)
        )
        if not len(viewpoints.points) or not len(self.scene.octree):
            raise Impossible("There is no room to search here. Try another height, start or site.")
        self._reachable = viewpoints.reachable(here)
        self.survey = Survey(targets, self.scene, self.camera)
        self.lookout = Lookout(self.survey, viewpoints, profile, finish.speed_mps, self.height_m, seed)
        #: What the operator should know about the search as a whole.
        self.notes = [
            f"No ground {hint} lies within the search, so that hint is not used."
            for hint, hinted in self.survey.hinted.items()
            if not hinted.any()
        ]
        if not self.scene.box.covers(self.scene.site):
            size = f"{self.scene.width_m / 1000:.1f} by {self.scene.depth_m / 1000:.1f} km"
            self.notes.append(f"The map is too large to search, so only {size} of it is taken in.")
        self._move: Move | None = None
        self._look: Look | None = None
        #: The spots worth checking, now and when the move under way was chosen.
        self._leads: set[Spot] = set()
        self._weighed: set[Spot] = set()
        self._finish_s = math.inf
        self._finished = False

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(target.phrase for target in self.targets))

    @property
    def finds(self) -> list[Find]:
        return self.survey.finds

    @property
    def unconfirmed(self) -> list[Find]:
        """What may be a missing object, but has not been seen well enough to say."""
        candidates = (pair for belief in self.survey.beliefs for pair in belief.candidates())
        return [self.survey.described(spot, p) for p, spot in candidates if p >= _WORTH_TURNING_BACK]

    @property
    def complete(self) -> bool:
        """Whether all that was asked for is found. Of as many as there are, that takes a finished search."""
        swept = self.ending == _NOTHING_LEFT
        return all(not b.missing or (swept and b.is_mopping_up) for b in self.survey.beliefs)

    def coverage(self) -> Coverage:
        return self.survey.coverage()

    def heat_map(self, spacing_m: int = 16) -> HeatMap:
        """Return the belief on a grid, whose spacing should be a multiple of 8 m."""
        return self.survey.heat_map(spacing_m)

    def obey(self, task: Task) -> None:
        """Go on under a task whose standing rules have changed."""
        self._mover.obey(task)
        self._finish_s = math.inf

    def stop(self, why: str = "it was stopped") -> None:
        """End the search, so that the next move is the finish."""
        self.ending = self.ending or why
        self._declare(lambda chance: worth_of_declaring(chance) > 0)

    def see(self, pose: Pose, detections: Sequence[Detection]) -> None:
        """Take in one frame, which most often has no detections."""
        eye = np.array([*self.scene.city.projection.to_xy(pose.position), pose.height_m])
        self.survey.see(pose, eye, detections)
        if abs(pose.height_m - self.height_m) < self._spacing_m:
            self.lookout.sights.spend(eye[:2], self._spacing_m / 4, pose.heading_deg)
        doubtful = self._declare(lambda chance: chance >= _SURE)
        self._leads = {spot for chance, spot in doubtful if chance >= _WORTH_TURNING_BACK}
        # While a new lead is in the picture, carrying on is the quickest way to see more of it.
        leads = np.reshape([[*spot.xy, 0] for spot in self._leads - self._weighed], (-1, 3))
        passed = not self.camera.frames(pose, leads - eye).all()
        self.should_stop = self._look is not None and (self.complete or passed)

    def next_move(
        self,
        pose: Pose,
        elapsed_s: float,
        battery_s: float | None = None,
        history: Sequence[frozenset[str]] | None = None,
    ) -> Move | None:
        """Return the next move of a vehicle at rest, or None once there are no more.

        `battery_s` is the usable time that is left, by default the profile's less `elapsed_s`. `history` is
        the whole trace as it was really travelled. By default the last move is taken to have been followed
        as far as the pose.
        """
        if self._finished:
            return None
        height_m = pose.height_m - self.camera.mount_m
        airborne_m = height_m if self.profile.flies and height_m >= _AIRBORNE_M else None
        made, self._move = self._move, None
        self._mover.arrive(made, pose.position, airborne_m, history)
        xy = np.array(self.scene.city.projection.to_xy(pose.position))
        look, self._look = self._look, None
        if look and math.dist(look.xy, xy) < self._spacing_m / 2:
            # Even if the vehicle could not turn, or took no frame, sending it there again would not help.
            self.lookout.sights.spend(look.xy, _SAME_POINT_M, look.heading_deg)
        else:
            self._finish_s = math.inf
        battery_s = self.profile.usable_s - elapsed_s if battery_s is None else battery_s
        move = (
            None if self.ending else self._mover.errand() or self._next_look(xy, pose, elapsed_s, battery_s)
        )
        if move is None:
            finish = None if self.profile.flies and airborne_m is None else self._mover.finish()
            self._finished = True
            move = finish if finish and (finish.route.length_m or finish.route.lands) else None
        self._move, self.should_stop = move, False
        return move

    def _next_look(self, xy: np.ndarray, pose: Pose, elapsed_s: float, battery_s: float) -> Move | None:
        """Return the move to the next viewpoint, or else end the search."""
        allowed, refusals = self._reachable & self._mover.allowed(self.lookout.viewpoints.points), 0
        while not self.complete and refusals < _MOST_REFUSALS:
            action = self.lookout.decide(xy, pose.heading_deg, allowed)
            if action is None:
                break
            if isinstance(action, Declaration):
                self.survey.declare(action.belief, action.spot, action.confidence)
                continue
            stays = math.dist(action.xy, xy) <= self.profile.acceptance_m
            goal = pose.position if stays else self.scene.city.projection.to_position(*action.xy)
            with suppress(Impossible):
                move = self._mover.look(goal, action.heading_deg if self.camera.pans else None)
                self._look = action if self._fits(move, elapsed_s, battery_s) else None
                return move if self._look else None
            self.lookout.sights.spend(action.xy, self._spacing_m)
            refusals += 1
        self.stop(_ALL_FOUND if self.complete else _NO_ROUTE if refusals else _NOTHING_LEFT)
        return None

    def _fits(self, move: Move, elapsed_s: float, battery_s: float) -> bool:
        """Tell whether there is time for a move and the finish, and end the search if not.

        Raise Impossible if the command could not be finished after it.
        """
        duration_s = move.route.duration_s + _LONGEST_LOOK_S
        # Going back the way it came bounds the finish, which spares planning one after every move.
        finish_s = self._finish_s + duration_s
        if duration_s + finish_s > battery_s or not self._mover.can_always_turn_back:
            finish_s = self._mover.finish(move).route.duration_s
        if duration_s + finish_s > battery_s:
            self.stop("the battery allows no more")
        elif elapsed_s + duration_s > self.time_limit_s:
            self.stop("the time limit was reached")
        self._finish_s = finish_s
        self._weighed = self._leads
        return self.ending is None

    def _declare(self, is_enough: Callable[[float], bool]) -> list[tuple[float, Spot]]:
        """Declare each spot whose chance is enough, and return the others."""
        doubtful = []
        for belief in self.survey.beliefs:
            while belief.missing and (candidates := belief.candidates()):
                chance, spot = candidates[0]
                if not is_enough(chance):
                    doubtful += candidates
                    break
                self.survey.declare(belief, spot, chance)
        return doubtful


def _check(targets: Sequence[Target], time_limit_s: float | None) -> None:
    if not 1 <= len(targets) <= MOST_TARGETS:
        raise Impossible(f"A search takes from 1 to {MOST_TARGETS} kinds of object.")
    if not all(target.count is None or 1 <= target.count <= MOST_OF_A_KIND for target in targets):
        raise Impossible(
            f"A search counts from 1 to {MOST_OF_A_KIND} of a kind. For more, ask for all of them."
        )
    if time_limit_s is not None and not time_limit_s > 0:
        raise BadInput(f"The time limit must be above zero, not {time_limit_s:g}.")
