"""Waysay's POMCP beside pomdp-py's, in pomdp-py's own multi-object search.

    pip install pomdp-py pygame opencv-python-headless
    python -m scripts.bench_search_peer [--count 100] [--budget-ms 50]

The worlds, the sensor, the rewards and the peer's settings are those of its example: 10 by 10 squares with 10
obstacles, here with one to five objects. Both planners are timed by the process's CPU clock.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count as forever
from itertools import product, takewhile
from types import SimpleNamespace
from unittest import mock

import networkx as nx
import numpy as np
import pomdp_py
from pomdp_py.problems.multi_object_search import problem as mos
from pomdp_py.problems.multi_object_search.domain import action as actions

from scripts.searching import figures
from waysay.search import pomcp

_SIDE, _OBSTACLES, _RANGE, _MOST_STEPS, _DISCOUNT = 10, 10, 4, 100, 0.99
_MOVE_COST, _LOOK_COST = 2, 1
_MOVES = {move.motion[:2]: move for move in actions.ALL_MOTION_ACTIONS}

#: Yields each action, and is sent the observation that follows it.
Searcher = Callable[[mos.MosOOPOMDP], Iterator]


def theirs(budget_s: float, world: mos.MosOOPOMDP) -> Iterator:
    agent = world.agent
    planner = pomdp_py.POUCT(
        max_depth=10,
        discount_factor=_DISCOUNT,
        planning_time=budget_s,
        exploration_const=1000,
        rollout_policy=agent.policy_model,
    )
    while True:
        with mock.patch("pomdp_py.algorithms.po_uct.time", SimpleNamespace(time=time.process_time)):
            action = planner.plan(agent)
        observation = yield action
        agent.clear_history()
        agent.update_history(action, observation)
        mos.belief_update(agent, action, observation, world.env.state.object_states[agent.robot_id], planner)


def ours(budget_s: float, world: mos.MosOOPOMDP) -> Iterator:
    """Each square is a viewpoint and a particle. Like the peer's agent, this knows the obstacles."""
    began, env, robot, rng = time.process_time(), world.env, world.agent.robot_id, random.Random(0)
    here, squares = env.state.pose(robot)[:2], list(product(range(_SIDE), repeat=2))
    floor = nx.grid_2d_graph(_SIDE, _SIDE)
    floor.remove_nodes_from(env.state.pose(obstacle) for obstacle in env.obstacles)
    viewpoints = sorted(nx.node_connected_component(floor, here))
    steps = dict(nx.all_pairs_shortest_path_length(floor))
    in_range = env.sensors[robot].within_range
    seen_from = {v: sum(in_range((*v, 0), s) << bit for bit, s in enumerate(squares)) for v in viewpoints}
    missing = dict.fromkeys(sorted(env.target_objects), 2 ** len(squares) - 1)
    detected: set[int] = set()
    while True:
        shifts = [len(squares) * number for number in range(len(missing))]
        sights = [sum(seen_from[viewpoint] << shift for shift in shifts) for viewpoint in viewpoints]
        choices = pomcp.Choices(
            seconds=[
                [_MOVE_COST * steps[a][b] + _LOOK_COST for b in viewpoints] for a in [*viewpoints, here]
            ],
            sights=[sights] * (len(viewpoints) + 1),
            particles=[bits << shift for bits, shift in zip(missing.values(), shifts, strict=True)],
            confidences=[float(thing in detected) for thing in missing],
            horizon_s=_MOVE_COST / (1 - _DISCOUNT),
        )
        in_time = takewhile(lambda _, end=began + budget_s: time.process_time() < end, forever())
        match pomcp.decide(choices, rng, in_time):
            case pomcp.Declare():
                yield actions.Find
                missing = {thing: bits for thing, bits in missing.items() if thing not in detected}
            case pomcp.Go(number):
                for square in nx.shortest_path(floor, here, viewpoints[number])[1:]:
                    yield _MOVES[square[0] - here[0], square[1] - here[1]]
                    here = square
                observation = yield actions.Look
                detected = {thing for thing in missing if observation.for_obj(thing).pose is not None}
                for thing in missing:
                    pose = observation.for_obj(thing).pose
                    missing[thing] &= ~seen_from[here] if pose is None else 1 << squares.index(pose)
            case None:
                return
        began = time.process_time()


def play(seed: int, searcher: Searcher) -> tuple[float, ...]:
    """Return a row of the table."""
    random.seed(seed)
    np.random.seed(seed)
    objects = 1 + seed % 5
    grid, robot = mos.random_world(_SIDE, _SIDE, objects, _OBSTACLES)
    sensors = {robot: mos.make_proximity_sensor(_RANGE, False)}
    world = mos.MosOOPOMDP(robot, grid_map=grid, sensors=sensors, prior="uniform", agent_has_map=True)
    env, robot, plan = world.env, world.agent.robot_id, searcher(world)
    rewards, found, declarations, observation, began = [], 0, 0, None, time.process_time()
    # The peer's own rules for the end of an episode.
    while found < objects and declarations < objects and len(rewards) < _MOST_STEPS:
        try:
            action = plan.send(observation)
        except StopIteration:
            break
        rewards.append(env.state_transition(action, execute=True, robot_id=robot))
        observation = env.provide_observation(world.agent.observation_model, action)
        declarations += action == actions.Find
        found = len(env.state.object_states[robot].objects_found)
    discounted = rewards @ _DISCOUNT ** np.arange(len(rewards))
    # The peer pays once for a declaration, however many objects are in it. This pays for each.
    by_object = sum(reward for reward in rewards if reward < 0) + env.reward_model.big * found
    return sum(rewards), discounted, by_object, 100 * found / objects, 1000 * (time.process_time() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget-ms", type=float, default=50)
    options = parser.parse_args()
    budget_ms, results = options.budget_ms, defaultdict(list)
    searchers = [
        ("pomdp-py", theirs, budget_ms),
        ("Waysay", ours, budget_ms),
        ("Waysay", ours, budget_ms / 2),
    ]
    with suppress(KeyboardInterrupt):
        for seed in range(options.first_seed, options.first_seed + options.count):
            played = {
                f"{name}, {ms:g} ms": play(seed, partial(one, ms / 1000)) for name, one, ms in searchers
            }
            for name, row in played.items():
                results[name].append(row)
    peer = np.array(next(iter(results.values())), dtype=float)
    print(f"{len(peer)} episodes")
    print("| | Reward | Discounted | Paid by object | Found, % | CPU, ms | The three, less the peer's |")
    for name, rows in results.items():
        columns = np.array(rows, dtype=float).T
        gains = ", ".join(map(figures.mean, (columns - peer.T)[:3]))
        print("|", " | ".join([name, *map(figures.mean, columns), gains]), "|")


if __name__ == "__main__":
    main()
