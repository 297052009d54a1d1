"""A good fixed order for more visits than the search can try every order of."""

from collections.abc import Mapping

import numpy as np

from waysay.logic import TRUE, Formula, all_of, eventually
from waysay.logic.progression import normal_form
from waysay.logic.rewriting import is_place
from waysay.planner.shapes import distances

#: The most visits whose best order is searched for, and the most when more is to follow them all.
MOST_UNORDERED, MOST_UNORDERED_STEPS = 12, 7


def in_workable_order(
    formula: Formula, centres: Mapping[str, np.ndarray], start: np.ndarray, *, closed: bool = False
) -> Formula:
    """Return a formula that implies this one, with too many unordered visits put in a good order."""
    clauses = list(normal_form(formula).clauses)
    for rest, group in crowded_groups(formula).items():
        places = [clause.args[0].clauses[0] for clause in group]
        order = _tour(np.array([start, *(centres[place.propositions[0]] for place in places)]), closed)
        for i in reversed(order):
            rest = eventually(places[i - 1] & rest)
        clauses = [rest, *(clause for clause in clauses if clause not in group)]
    return all_of(clauses)


def crowded_groups(formula: Formula) -> dict[Formula, list[Formula]]:
    """Return the clauses F(place & rest), by their rest, where there are too many to try every order."""
    groups: dict[Formula, list[Formula]] = {}
    for clause in normal_form(formula).clauses:
        steps = clause.args[0].clauses if clause.op == "F" else ()
        if steps and is_place(steps[0]) and all(step.op == "F" for step in steps[1:]):
            groups.setdefault(all_of(steps[1:]), []).append(clause)
    return {
        rest: group
        for rest, group in groups.items()
        if len(group) > (MOST_UNORDERED if rest == TRUE else MOST_UNORDERED_STEPS)
    }


def _tour(points: np.ndarray, closed: bool) -> list[int]:
    """Order the points after the first by nearest neighbour, then reverse stretches while that helps."""
    apart_m = np.pad(distances(points, points), (0, 1))
    order = [0]
    while len(order) < len(points):
        order.append(min(set(range(len(points))) - set(order), key=lambda i: apart_m[order[-1], i]))
    # An open tour ends at a dummy point, which is no distance from any other.
    tour = np.array([*order, 0 if closed else len(points)])
    while True:
        a, b = tour[:-1], tour[1:]
        saving_m = np.triu(apart_m[a, b][:, None] + apart_m[a, b] - apart_m[a][:, a] - apart_m[b][:, b], 2)
        i, j = np.unravel_index(saving_m.argmax(), saving_m.shape)
        if saving_m[i, j] < 1e-6:
            return tour[1:-1].tolist()
        tour[i + 1 : j + 1] = tour[j:i:-1].copy()
