from waysay.nl2ltl import Parser
from waysay.trainer.trajectories.dataset import Trajectory
from waysay.trainer.trajectories.scoring import followers, score


def test_the_model_and_the_baselines_are_scored_by_city(town):
    rows = [
        ("east", Trajectory("go to Carma's Library, then the harbour", town, (0, 2, 3), (0, 1, 3))),
        ("east", Trajectory("go to the harbour via Carma's Library", town, (0, 2, 3), (0, 1, 3))),
        ("west", Trajectory("go to the harbour, avoiding Science Museum", town, (0, 2, 3), (0, 1, 3))),
        ("west", Trajectory("", town, (0, 2, 3), (0, 1, 3))),
    ]
    summary = score(rows, followers(Parser()))

    def figures(city, system):
        return [summary["cities"][city][system][key] for key in ("goal", "exact", "edit_distance")]

    assert figures("east", "model") == [1, 1, 0]
    assert figures("west", "model") == [0.5, 0.5, 1]
    # It goes to the harbour by the museum, and then on to the library: two edits from the right route.
    assert figures("east", "mention order") == [0.5, 0.5, 1]
    assert figures("west", "mention order")[:2] == [0, 0]
    assert summary["all"]["random walk"]["rows"] == 4
    assert [(miss["command"], miss["planned"]) for miss in summary["misses"]] == [("", ["Depot"])]


def test_a_citys_figures_are_the_same_whatever_else_is_scored(town):
    east, west = (
        [(city, Trajectory(f"{city} {n}", town, (0, 2, 3), (0, 1, 3))) for n in range(12)]
        for city in ("east", "west")
    )
    alone, together = (score(rows, followers(Parser()))["cities"]["west"] for rows in (west, east + west))
    assert alone == together
