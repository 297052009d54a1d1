"""A route's plan view, before it has heights and times."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from waysay.planner.solver.board import Board
from waysay.planner.world.keepout import too_near

_SAME_POINT_M = 1e-3
_MOST_ADDED_DOUBT = 2.5


@dataclass(frozen=True, eq=False)
class Turn:
    """A point of a course. `letter` is given where the search chose to stop, and not at mere corners."""

    xy: np.ndarray
    letter: frozenset[str] | None = None
    #: Whether the formula would be satisfied if the vehicle went no farther.
    done: bool = False


@dataclass(frozen=True)
class Course:
    """The parts of a route. Each part begins where the last one ended, and does not list that point."""

    outward: Sequence[Turn]
    lap: Sequence[Turn] = ()
    homeward: Sequence[Turn] = ()

    @property
    def turns(self) -> list[Turn]:
        return [*self.outward, *self.lap, *self.homeward]


def points_of(turns: Iterable[Turn]) -> np.ndarray:
    return np.array([turn.xy for turn in turns])


def tidied(turns: Sequence[Turn], board: Board) -> list[Turn]:
    """Drop repeated points, and the points before and after gates where a straight line is as sure."""
    kept: list[Turn] = []
    for turn in turns:
        if kept and np.hypot(*(turn.xy - kept[-1].xy)) < _SAME_POINT_M:
            last = kept.pop()
            # The very point of a stop is kept, because a later search may set out from it.
            xy = turn.xy if kept and turn.letter is not None else last.xy
            kept.append(Turn(xy, last.letter if turn.letter is None else turn.letter, turn.done or last.done))
            continue
        if board.space.any_angle and len(kept) > 1 and _is_needless(kept[-2], kept[-1], turn, board):
            kept.pop()
        kept.append(turn)
    return kept


def _is_needless(before: Turn, turn: Turn, after: Turn, board: Board) -> bool:
    if turn.letter != frozenset() or (turn.done and not before.done):
        return False
    bent, straight = points_of([before, turn, after]), points_of([before, after])
    if too_near(np.array([shapely.linestrings(straight)]), board.space.keepouts)[0]:
        return False
    (word, grazed), (new_word, new_grazed) = board.cells.words([bent, straight])
    if new_word != word or not new_grazed <= grazed:
        return False
    (times, metres), (new_times, new_metres) = board.cells.doubt(bent), board.cells.doubt(straight)
    return new_times <= times and new_metres <= _MOST_ADDED_DOUBT * metres
