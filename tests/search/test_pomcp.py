import math
import random
from itertools import product

import pytest

from waysay.search.pomcp import Choices, Declare, Go, decide

EACH, HORIZON_S = 12, 100.0


def random_choices(rng, viewpoints, objects):
    points = [(rng.uniform(0, 20), rng.uniform(0, 20)) for _ in range(viewpoints + 1)]
    sights = [rng.getrandbits(EACH * objects) & rng.getrandbits(EACH * objects) for _ in range(viewpoints)]
    seconds = [[2 + math.dist(a, b) for b in points[:-1]] for a in points]
    particles = [(2**EACH - 1) << (EACH * number) for number in range(objects)]
    return Choices(seconds, [sights] * len(points), particles, [0.0] * objects, HORIZON_S)


def exact(choices, at, sets, to=None):
    """The value of the best policy, by expectimax over every move and every joint observation."""
    if to is None:
        useful = [to for to, sight in enumerate(choices.sights[at]) if sight & sum(sets)]
        return max((exact(choices, at, sets, to) for to in useful), default=0.0)
    sight, total = choices.sights[at][to], 0.0
    hits = [(own & sight).bit_count() / own.bit_count() for own in sets]
    for seen in product([False, True], repeat=len(sets)):
        if chance := math.prod(hit if yes else 1 - hit for hit, yes in zip(hits, seen, strict=True)):
            left = [own & ~sight for own, yes in zip(sets, seen, strict=True) if not yes]
            total += chance * (sum(seen) + exact(choices, to, left))
    return math.exp(-choices.seconds[at][to] / HORIZON_S) * total


@pytest.mark.parametrize(("viewpoints", "objects"), [(5, 1), (4, 2), (4, 3)])
def test_its_move_is_as_good_as_exhaustive_search_finds_and_better_than_greed(viewpoints, objects):
    regrets, greeds = [], []
    for seed in range(15):
        rng = random.Random(seed)
        choices = random_choices(rng, viewpoints, objects)
        values = [exact(choices, -1, choices.particles, to) for to in range(viewpoints)]
        greedy = max(
            range(viewpoints), key=lambda to: choices.sights[-1][to].bit_count() / choices.seconds[-1][to]
        )
        regrets.append(1 - values[decide(choices, rng, range(200)).viewpoint] / max(values))
        greeds.append(1 - values[greedy] / max(values))
    assert max(regrets) < 0.01
    assert sum(regrets) < sum(greeds) / 2


@pytest.mark.parametrize(
    ("confidence", "another_look_s", "action"),
    [(0.9, 5, Go(0)), (0.995, 5, Declare(0)), (0.95, 100, Declare(0)), (0.6, 100, Go(0))],
)
def test_it_declares_when_another_look_costs_more_than_the_risk(confidence, another_look_s, action):
    at_the_spot = 2 ** round(1000 * confidence) - 1
    choices = Choices([[another_look_s]] * 2, [[at_the_spot]] * 2, [2**1000 - 1], [confidence], HORIZON_S)
    assert decide(choices, random.Random(0), range(10)) == action


def test_with_nothing_to_see_and_nothing_likely_there_is_no_action():
    assert decide(Choices([[]], [[]], [255], [0.5], HORIZON_S), random.Random(0), range(10)) is None


def test_with_no_time_to_simulate_it_still_moves():
    assert isinstance(decide(random_choices(random.Random(0), 4, 2), random.Random(0), []), Go)
