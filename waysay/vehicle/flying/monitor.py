"""Following a command's formula along the positions that a vehicle reports."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import shapely

from waysay.landmarks import Place, Projection
from waysay.landmarks.resolver.selection import describe_place
from waysay.logic import FALSE, TRUE, Formula, holds
from waysay.logic.english import listing, readback
from waysay.logic.rewriting import always_avoided, destinations, is_place
from waysay.planner import Route
from waysay.profile import Profile
from waysay.vehicle.flying.course import Course
from waysay.vehicle.flying.surroundings import Surroundings
from waysay.vehicle.mavlink.telemetry import Fix
from waysay.vehicle.missions.itinerary import travelled
from waysay.vehicle.missions.stopping import after, first_breach, stopping_distance_m

Letter = frozenset[str]
#: Across a longer silence, a straight line between two positions says little of where the vehicle went.
_GAP_S = 1.1


@dataclass(frozen=True)
class Sighting:
    """What one position showed: things to tell the operator, and any reason to hold."""

    news: tuple[str, ...]
    hazard: str | None


class Monitor:
    """Watches one route. `history` is the trace of the same command on earlier routes."""

    def __init__(
        self,
        route: Route,
        profile: Profile,
        projection: Projection,
        fix: Fix,
        *,
        history: Sequence[Letter] = (),
        describe: Callable[[str], str] = str,
        places: Mapping[str, Sequence[Place]] | None = None,
    ):
        self.route, self._profile, self._projection, self._describe = route, profile, projection, describe
        self._surroundings = Surroundings(route.regions)
        self._places = places or {}
        #: The trace so far, less any letter that broke the formula, so that a route can be planned onward.
        self.history = list(history)
        #: The clauses that the vehicle has broken.
        self.broken: list[Formula] = []
        #: The route's visits that have been made, in its order. A place passed before its turn is not one.
        self.reached = list(route.waypoints[0].visits)
        #: Whether the vehicle has come to the route's end.
        self.done = False
        self._earlier = len(history)
        self._rest = reduce(after, history, route.checked)
        self._open = {clause: reduce(after, history, clause) for clause in route.checked.clauses}
        self._letter: Letter | None = history[-1] if history else None
        self._visits = [phrase for waypoint in travelled(route) for phrase in waypoint.visits]
        #: The places that have been reached and not left since. A second visit needs a second entry.
        self._lingering = set(self.reached)
        self.point, self._time_s = self._place(fix), fix.time_s
        # A drone on the ground is at home's height, whatever it reports before it is armed.
        self.point[2] *= route.airborne
        self.course = Course(route, profile, self.point)

    def see(self, fix: Fix) -> Sighting:
        """Take in the next position."""
        point, elapsed_s, leg = self._place(fix), fix.time_s - self._time_s, self.course.leg
        lap = self.course.lap
        heading = np.array(fix.velocity_mps) / (fix.speed_mps or 1)
        heading = self.course.locate(point, heading, max(elapsed_s, 0) * self.route.speed_mps)
        strayed = self.course.off_m > self.course.corridor_m
        news, way = [], [self.point, point]
        if elapsed_s > _GAP_S and not strayed and self.course.leg > leg:
            way[1:1] = self.course.points[leg + 1 : self.course.leg + 1]
            if elapsed_s > 3 * _GAP_S:
                news.append(f"No position came for {elapsed_s:.0f} s. The route is assumed for that stretch.")
        self.point, self._time_s = point, fix.time_s

        ahead = point + np.r_[heading, 0] * stopping_distance_m(fix.speed_mps, self._profile)
        # Most of the time nothing changes from the last position to where the vehicle could stop.
        letters = self._surroundings.trace([*way, ahead])
        eventful = len(letters) > 1
        hazard = None
        for letter in self._surroundings.trace(way) if eventful else letters:
            if after(self._rest, letter) == FALSE:
                self.broken += [c for c, rest in self._open.items() if after(rest, letter) == FALSE]
                hazard = f"the vehicle has {self._name_breach(letter, 'entered', 'left')}"
            else:
                self._progress(letter)
                news += self._arrivals(letter)
        if self.course.lap > lap:
            news.append(f"Lap {self.course.lap} of {self.route.laps}.")
        if eventful and not hazard:
            hazard = self._danger_ahead(ahead[:2])
        return Sighting(tuple(news), hazard or self._straying())

    @property
    def homeward(self) -> bool:
        """Whether all that is left is the way home."""
        route = self.route
        legs_home = len(route.waypoints) - 1 - route.mission_end + route.lands
        return route.home_from is not None and self.course.leg >= len(self.course.points) - 1 - legs_home

    def shortfall(self) -> list[str]:
        """Say what the whole route was to do and the vehicle was not seen to do."""
        seen = self.history or [frozenset()]
        unmet = list(dict.fromkeys(self.broken))
        # No finite trace satisfies a patrol, so its places are only checked to have been seen.
        if not self.route.laps:
            planned = [*self.history[: self._earlier], *self.route.regions.trace(self.course.points[:, :2])]
            done_as_planned = (clause for clause in self._open if _ends_well(clause, planned))
            unmet += [
                clause for clause in done_as_planned if not (clause in unmet or _ends_well(clause, seen))
            ]
        missed = set(self._visits).difference(*seen, *(clause.propositions for clause in unmet))
        said = [readback(clause, self._describe) for clause in unmet]
        said += [f"Go to {self._describe(phrase)}." for phrase in sorted(missed)]
        if self.route.laps and not self.course.is_covered:
            said.append(f"Make {self.route.laps} laps.")
        return said

    def has_met(self, clause: Formula) -> bool:
        """Tell whether nothing can now break a clause. That is never so of an avoidance or a patrol."""
        return self._open[clause] == TRUE

    def _place(self, fix: Fix) -> np.ndarray:
        return np.array([*self._projection.to_xy(fix.position), fix.altitude_m * self._profile.flies])

    def _progress(self, letter: Letter) -> None:
        if letter != self._letter:
            self._letter, self._rest = letter, after(self._rest, letter)
            self._open = {clause: after(rest, letter) for clause, rest in self._open.items()}
            self.history.append(letter)

    def _arrivals(self, letter: Letter) -> Iterator[str]:
        self._lingering &= letter
        for phrase in self._visits[len(self.reached) :]:
            if phrase not in letter or phrase in self._lingering:
                return
            self.reached.append(phrase)
            self._lingering.add(phrase)
            yield f"Reached {self._name_here(phrase)}."

    def _danger_ahead(self, ahead: np.ndarray) -> str | None:
        distance_m = math.dist(self.point[:2], ahead)
        letter = first_breach(self._rest, self.route.regions, self.point[:2], ahead)
        if letter is None:
            return None
        breach = self._name_breach(letter, "entering", "leaving")
        return f"the vehicle is within its stopping distance ({distance_m:.0f} m) of {breach}"

    def _straying(self) -> str | None:
        off_m, corridor_m = self.course.off_m, self.course.corridor_m
        if off_m <= corridor_m:
            return None
        return f"the vehicle is {off_m:.1f} m off its route, outside the corridor of {corridor_m:g} m"

    def _name_here(self, phrase: str) -> str:
        """Name the nearest of a phrase's places: "Esplanadi" says more than "any of 17 parks"."""
        places = self._places.get(phrase, ())
        if len(places) < 2:
            return self._describe(phrase)
        distances_m = shapely.distance([place.geometry for place in places], shapely.Point(self.point[:2]))
        return describe_place(places[distances_m.argmin()])

    def _name_breach(self, letter: Letter, entered: str, left: str) -> str:
        changed = letter ^ (self._letter or frozenset())
        culprits = {phrase for phrase in changed if after(self._rest, letter ^ {phrase}) != FALSE} or changed
        verb, phrases = (entered, culprits & letter) if culprits & letter else (left, culprits)
        return f"{verb} {listing([self._name_here(phrase) for phrase in sorted(phrases)]) or 'its bounds'}"


def excused(trace: Sequence[Letter], formula: Formula) -> tuple[Letter, ...]:
    """Return a trace as if it had kept a formula's rules, since a rule binds only from when it is given."""
    avoided, goals = always_avoided(formula), destinations(formula)
    bounds = [clause.args[0] for clause in formula.clauses if clause.op == "G" and is_place(clause.args[0])]
    # Where there is a choice of places to stay in, supposing one must not pass for a visit to it.
    inside = {name for one in bounds for name in one.propositions if one.op == "ap" or name not in goals}
    kept, rest = [], formula
    for seen in trace:
        for letter in (seen.difference(avoided), seen.difference(avoided) | inside):
            if after(rest, letter) != FALSE:
                kept.append(letter)
                rest = after(rest, letter)
                break
    return tuple(kept)


def _ends_well(clause: Formula, trace: Sequence[Letter]) -> bool:
    return holds(clause, trace[:-1], trace[-1:])
