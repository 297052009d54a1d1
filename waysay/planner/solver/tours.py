"""The shapes that a mission can take: an errand with its ending, or a lead-in, a lap and the way home."""

import math
from collections.abc import Callable, Sequence
from itertools import islice, pairwise

import numpy as np
import shapely

from waysay.logic import START, Formula, all_of
from waysay.logic.automaton import DEAD, Automaton
from waysay.logic.progression import normal_form, safety_part
from waysay.logic.rewriting import is_patrol, is_place, wanted
from waysay.planner.shapes import distances
from waysay.planner.solver.board import Board
from waysay.planner.solver.course import Course, Turn, points_of, tidied
from waysay.planner.solver.ordering import in_workable_order
from waysay.planner.solver.search import Label, Search
from waysay.planner.solver.space import Site

_MOST_LAP_STARTS, _FEW_STATES = 40, 40
_CIRCLE_POINTS = 12
_SAME_ROUND_M = 60.0


class Tours:
    """Finds the shortest course of each shape for one formula on one board, or None."""

    def __init__(
        self,
        board: Board,
        formula: Formula,
        start: np.ndarray,
        home: np.ndarray,
        history: Sequence[frozenset[str]],
        centres: dict[str, np.ndarray],
    ):
        self._board, self._formula, self._start, self._home = board, formula, start, home
        self._letters, self._centres = board.cells.letters, centres
        self._history = [self._letters.index(letter) for letter in history]

    def shortest(self, finish: str, landings: Callable[[np.ndarray], np.ndarray]) -> Course | None:
        """`landings` gives points of open ground near a point."""
        if not is_patrol(self._formula):
            formula = in_workable_order(self._formula, self._centres, self._start, closed=finish == "home")
            automaton = Automaton.for_ending(formula, self._letters)
            if (
                automaton.run(automaton.initial, [*self._history, self._board.cells.letter_at(self._start)])
                != DEAD
            ):
                return self._errand(automaton, finish, landings)
        # Some rules, such as going back and forth between two places, can be kept only by never stopping.
        return self._patrol(finish, landings)

    def _errand(
        self, automaton: Automaton, finish: str, landings: Callable[[np.ndarray], np.ndarray]
    ) -> Course | None:
        if (setting_out := self._set_out(automaton)) is None:
            return None
        turns, first = setting_out
        rest = self._end(automaton, first, finish, landings)
        if rest is None:
            return None
        turns = tidied([*turns, *rest], self._board)
        done = next((i for i, turn in enumerate(turns) if turn.done), len(turns) - 1)
        # A command that itself ends with coming back has no separate way home.
        if finish != "home" or (done and START in (turns[done].letter or ()) and done >= len(turns) - 2):
            return Course(turns)
        return Course(turns[: done + 1], homeward=turns[done + 1 :])

    def _end(
        self, automaton: Automaton, first: Label, finish: str, landings: Callable[[np.ndarray], np.ndarray]
    ) -> list[Turn] | None:
        """Return the turns from a label to the finish."""
        if finish == "home":
            return self._to_home(automaton, first)
        last = self._first_arrival(automaton, first)
        if last is None:
            return None
        turns = self._turns(automaton, last)
        if turns and START in self._letters[last.site.letter]:
            return self._to_home(automaton, first) or turns
        if finish == "hold":
            return turns
        spots = landings(last.site.points[last.costs_m.argmin()])
        last = self._first_arrival(automaton, first, [self._board.site_at(spot) for spot in spots])
        return None if last is None else self._turns(automaton, last)

    def _to_home(self, automaton: Automaton, first: Label) -> list[Turn] | None:
        if (door := self._entrance(automaton, self._home)) is None:
            return None
        word = self._word([door, self._home])
        for last in Search(self._board, automaton, first, [self._board.site_at(door)]):
            if automaton.accepts[automaton.run(last.state, word), word[-1]]:
                return [*self._turns(automaton, last), Turn(self._home, self._letters[word[-1]], True)]
        return None

    def _patrol(self, finish: str, landings: Callable[[np.ndarray], np.ndarray]) -> Course | None:
        clauses = normal_form(self._formula).clauses
        rounds = [c for c in clauses if c.op == "G" and c.args[0].op == "F" and is_place(c.args[0].args[0])]
        each_lap = in_workable_order(
            all_of(c.args[0] for c in rounds), self._centres, self._start, closed=True
        )
        once = in_workable_order(all_of(c for c in clauses if c not in rounds), self._centres, self._start)
        lead_in = Automaton.for_lead_in(once, self._letters)
        if (setting_out := self._set_out(lead_in)) is None:
            return None
        turns, first = setting_out
        patrolled = {name for c in clauses for part in c.walk() if part.op == "G" for name in wanted(part)}
        often = {name for c in rounds for name in c.propositions} or patrolled
        anchors = [
            s for i, letter in enumerate(self._letters) if letter & often for s in self._board.sites(i)
        ]
        best_m, best, tries = math.inf, None, 0
        for arrival in islice(Search(self._board, lead_in, first, anchors), _MOST_LAP_STARTS):
            laps = lead_in.for_lap(arrival.state, each_lap)
            origins_m = np.where(np.eye(arrival.costs_m.size, dtype=bool), arrival.costs_m, np.inf)
            origin = Label(arrival.site, laps.run(laps.initial, [arrival.site.letter]), origins_m)
            lap = next(
                iter(Search(self._board, laps, origin, [arrival.site], closed=True, bound_m=best_m)), None
            )
            if lap is not None:
                point = int(lap.costs_m.diagonal().argmin())
                best_m, best = lap.costs_m[point, point], (arrival, laps, lap, point)
            tries += best is not None
            if arrival.costs_m.min() >= best_m or (tries > 1 and len(laps.after) > _FEW_STATES):
                break
        if best is None:
            return None
        arrival, laps, lap, point = best
        outward = tidied([*turns, *self._turns(lead_in, arrival, 0, point)], self._board)
        around = self._turns(laps, lap, point, point) or self._circle(
            arrival.site, point, laps.harmless[lap.state]
        )
        around = tidied([outward[-1], *around], self._board)[1:]
        if finish == "hold":
            return Course(outward, around)
        if not around:
            return None  # with no room to circle, the only way to patrol a place is to stay in it
        rules = Automaton.for_ending(safety_part(self._formula), self._letters)
        word = self._word(points_of([*outward, *around, *around]))
        state = rules.run(rules.initial, [*self._history, *word])
        rest = self._end(
            rules, Label(self._board.site_at(outward[-1].xy), state, np.zeros((1, 1))), finish, landings
        )
        return (
            None if rest is None else Course(outward, around, tidied([outward[-1], *rest], self._board)[1:])
        )

    def _circle(self, anchor: Site, point: int, harmless: np.ndarray) -> list[Turn]:
        """Return a lap round the anchor's place, for a patrol that staying there would satisfy."""
        board, origin = self._board, anchor.points[point]
        cell = shapely.get_parts(board.cells.shapes[anchor.letter])
        place = cell[shapely.distance(cell, shapely.points(origin)).argmin()]
        points = np.concatenate([site.points for site in board.sites(anchor.letter)])
        points = points[shapely.intersects_xy(place, points)]
        rim = shapely.get_exterior_ring(shapely.multipoints(points).convex_hull.buffer(1, 1))
        along = shapely.line_locate_point(rim, shapely.points([origin, *points]), normalized=True)
        sectors = np.round((along[1:] - along[0]) % 1 * _CIRCLE_POINTS) % _CIRCLE_POINTS
        outermost = np.lexsort((shapely.distance(rim, shapely.points(points)), sectors))
        chosen = outermost[np.unique(sectors[outermost], return_index=True)[1]]
        walls, home = board.walls(harmless), board.site_at(origin)
        stops = [board.site_at(points[i]) for i in chosen if sectors[i]]
        # On the ground, two points of one place can be a long way apart by road.
        straight_m = [distances(home.points, stop.points).item() for stop in stops]
        stops = [
            stop
            for stop, gap_m in zip(stops, straight_m, strict=True)
            if board.legs(home, stop, walls).lengths_m.item() <= 4 * gap_m + _SAME_ROUND_M
        ]
        paths = (
            [board.legs(a, b, walls).path(0, 0)[1:] for a, b in pairwise([home, *stops, home])]
            if stops
            else []
        )
        turns = [Turn(xy) for path in paths for xy in path]
        return [*turns[:-1], Turn(origin, self._letters[anchor.letter])] if turns else []

    def _set_out(self, automaton: Automaton) -> tuple[list[Turn], Label] | None:
        """Return the turns from the start to free space, and the label that the search begins with."""
        if (door := self._entrance(automaton, self._start)) is None:
            return None
        cells, state, turns = self._board.cells, automaton.run(automaton.initial, self._history), []
        for point, word in (
            (self._start, self._word([self._start])),
            (door, self._word([self._start, door])),
        ):
            deep = len(cells.letters_near(point)) == 1
            for letter in word:
                # A place that the vehicle is only just in is not counted as visited, unless it does harm.
                if (deep and letter == word[-1]) or not automaton.harmless[state, letter]:
                    state = automaton.run(state, [letter])
            done = bool(automaton.accepts[state, word[-1]])
            turns.append(Turn(point, self._letters[word[-1]], done) if deep else Turn(point))
        return None if state == DEAD else (turns, Label(self._board.site_at(door), state, np.zeros((1, 1))))

    def _entrance(self, automaton: Automaton, point: np.ndarray) -> np.ndarray | None:
        alive = (automaton.after != DEAD).any(axis=1)
        harmless = automaton.harmless[alive].all(axis=0)
        harmless[self._board.cells.letter_at(point)] = True
        door = self._board.space.entrance(point, self._board.walls(harmless))
        return self._board.space.entrance(point, ()) if door is None else door

    def _first_arrival(
        self, automaton: Automaton, first: Label, ends: Sequence[Site] | None = None
    ) -> Label | None:
        return next(iter(Search(self._board, automaton, first, ends)), None)

    def _turns(
        self, automaton: Automaton, last: Label, origin: int = 0, point: int | None = None
    ) -> list[Turn]:
        turns = []
        for path, label in last.unwind(origin, int(last.costs_m.argmin()) if point is None else point):
            done = bool(automaton.accepts[label.state, label.site.letter])
            turns += [*map(Turn, path[1:-1]), Turn(path[-1], self._letters[label.site.letter], done)]
        return turns

    def _word(self, points: Sequence[np.ndarray] | np.ndarray) -> tuple[int, ...]:
        cells = self._board.cells
        legs = [np.array([a, b]) for a, b in pairwise(points) if np.hypot(*(a - b)) > 1e-3]
        crossed = [letter for word, _ in cells.words(legs) for letter in word] if legs else []
        return (*crossed, cells.letter_at(points[-1]))
