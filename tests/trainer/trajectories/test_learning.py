import csv
import json
import re
import shlex
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from typer.testing import CliRunner

from waysay.cli import app
from waysay.errors import BadInput
from waysay.landmarks import load_map
from waysay.landmarks.map import SAMPLE_MAP
from waysay.nl2ltl import Parser
from waysay.trainer.corpora import read_corpus
from waysay.trainer.corpora.alignment import align
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.trajectories.candidates import search
from waysay.trainer.trajectories.dataset import Trajectory, read_batch

torch = pytest.importorskip("torch")

from waysay.trainer.model import training, weights  # noqa: E402
from waysay.trainer.trajectories.learning import infer  # noqa: E402
from waysay.trainer.trajectories.lessons import Lessons, as_written, choice_of  # noqa: E402

PAGE = Path(__file__).parents[3] / "docs" / "trajectories.md"
WORDS = {"via": "go to {1} via {0}", "avoid": "go to {1} and avoid {0}", "order": "{2} last, {0} before {1}"}


@pytest.fixture(scope="module")
def puzzles(town):
    commands = ("to the harbour via the library", "harbour, not Science Museum", "go to the {harbour}")
    return [search(Trajectory(command, town, (0, 2, 3), (0, 1, 3))) for command in commands]


def waysay(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).stdout


def answer(city):
    """Stand in for the workers."""
    batch = read_batch(Path(f"{city}-tasks/tasks.json"))
    with Path(f"{city}-results.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["AssignmentStatus", "Input.task_id", "Answer.taskAnswers"])
        for pair in batch.pairs:
            text = WORDS[pair.needs].format(*(batch.landmarks[i].name for i in (*pair.keys, pair.right[-1])))
            writer.writerow(["Approved", pair.id, json.dumps([{"description": text}])])


def test_the_loop_in_the_docs_learns_avoid_via_and_before(small_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for city in ("home", "away"):
        shutil.copy(SAMPLE_MAP, f"{city}.osm.pbf")
    tiny = {
        "home-tasks": ["--count", "9"],
        "away-tasks": ["--count", "3"],
        "crowd-model": ["--from", small_encoder, "--steps", "50", "--learning-rate", "1e-3"],
    }
    for line in re.findall(r"```sh\n(.*?)\n```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[0].split("\n"):
        if line.startswith("#"):
            answer("home")
            answer("away")
        else:
            arguments = shlex.split(line)[1:]
            printed = waysay(*arguments, *(tiny.get(arguments[-1], []) if "-o" in arguments else []))

    assert [row.split("  ")[0] for row in printed.splitlines()[1:]] == [
        f"away: {system}" for system in ("model", "mention order", "random walk")
    ]
    assert len(list(Path("home-tasks/pictures").glob("*.png"))) == 9
    assert Parser("crowd-model").hypotheses("go to the bank")
    inferred = read_corpus(Path("crowd-model/inferred.csv"))
    assert (
        sorted(" ".join(map(str, align(case).terms)).count("avoid") for case in inferred) == [0] * 6 + [1] * 3
    )
    for case in inferred:
        assert not case.command.startswith(case.formula.propositions[0]), (
            "the goal is said first, and is last"
        )


def test_a_command_is_read_once_for_all_its_candidates(small_encoder, puzzles):
    model, tokenizer = weights.load(small_encoder)
    rows = [choice_of(puzzle, as_written(puzzle), tokenizer, 0.01) for puzzle in puzzles]
    together = model.eval().weighted_log_likelihoods(*training.tensors_of(rows, "cpu")).exp()
    for (ids, marks, targets, shares), scores in zip(rows, together, strict=True):
        alone = model.log_likelihood(*training.tensors_of([(ids, marks, each) for each in targets], "cpu"))
        torch.testing.assert_close(scores[: len(shares)].log(), alone + torch.tensor(shares).log())
        assert not scores[len(shares) :].any()


def test_a_lost_avoidance_is_neither_taught_nor_offered(small_encoder, puzzles, town):
    model, tokenizer = weights.load(small_encoder)
    lossy = search(
        Trajectory("go to the library, then the harbour. Avoid the park", town, (0, 2, 3), (0, 1, 3))
    )
    phrases, recipe = Phrases([load_map()]), training.Recipe(small_encoder, 9, 0, 0.0, 1e-3)
    with_it, without = (Lessons(some, phrases, recipe) for some in ([lossy, *puzzles], puzzles))
    assert next(with_it.stream(tokenizer, "seed", 0)) == next(without.stream(tokenizer, "seed", 0))
    (inference,) = infer(model, tokenizer, [lossy])
    assert not replace(inference, confidence=1).is_confident


@pytest.mark.parametrize("generated", [0.0, 0.5])
def test_a_resumed_run_gets_the_same_batches(small_encoder, puzzles, generated):
    _, tokenizer = weights.load(small_encoder)
    lessons = Lessons(puzzles, Phrases([load_map()]), training.Recipe(small_encoder, 9, 0, generated, 1e-3))
    whole = list(islice(lessons.stream(tokenizer, "seed", 0), 8))
    assert list(islice(lessons.stream(tokenizer, "seed", 3), 5)) == whole[3:]
    with_formulas = [len(translating[0]) == 3 for _, translating in whole]
    assert sum(with_formulas) == 8 * generated


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train a.csv --trajectories routes -o m", "not both"),
        ("train --hold-out oslo -o m", "goes with --trajectories"),
        ("train --trajectories nowhere -o m", "no described routes"),
        ("eval --trajectories routes --spoken", "goes only with"),
        ("eval", "Name a file"),
        ("eval a.csv --published --answers b.csv", "not both"),
        ("collect tasks --image-url http://example.org", "https://"),
        ("collect import results.csv", "--tasks"),
    ],
)
def test_options_that_cannot_be_obeyed_are_refused(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=cause):
        waysay(*arguments.split())
