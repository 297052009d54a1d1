"""The spread of short runs from a bare encoder, on the paper's test cities.

python scripts/trajectories/seeds.py ../shared/data/trajectories -o seeds --steps 75 --every 5
"""

import argparse
import time
from pathlib import Path

from waysay.landmarks import load_map
from waysay.nl2ltl import Parser
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.model.training import Recipe
from waysay.trainer.trajectories import learning, scoring
from waysay.trainer.trajectories.candidates import search
from waysay.trainer.trajectories.dataset import read_cities

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=75)
    parser.add_argument("--every", type=int, default=1, help="score one test row in this many")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    cities, phrases = read_cities(options.dataset), Phrases([load_map()])
    puzzles = {c.name: list(filter(None, map(search, c.trajectories))) for c in cities if not c.is_test}
    tests = [(city.name, trajectory) for city in cities if city.is_test for trajectory in city.trajectories]
    tests = tests[:: options.every]
    for seed in options.seeds:
        folder, began_s = options.output / str(seed), time.process_time()
        learning.train(Recipe(ENCODER, options.steps, seed, 0.0, 2e-4), puzzles, phrases, folder)
        trained_s = time.process_time() - began_s
        figures = scoring.score(tests, {"model": scoring.followers(Parser(folder))["model"]})["all"]
        print(f"seed {seed}, {trained_s:.0f} s of CPU: {figures['model']}", flush=True)


if __name__ == "__main__":
    main()
