"""Models and checkpoints of earlier formats still open."""

import subprocess
from pathlib import Path

import pytest

import waysay
from waysay.logic import parse
from waysay.nl2ltl.model import SHIPPED

#: For each format: a commit whose shipped model has it, and how many tags and symbols it lacks.
RELEASES = {1: ("01293ce", 2, 6), 2: ("1f68dea", 0, 1)}


@pytest.fixture
def old_model(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    for path in SHIPPED.iterdir():
        show = ["git", "show", f"{RELEASES[version][0]}:waysay/assets/parser/{path.name}"]
        done = subprocess.run(show, capture_output=True, cwd=Path(__file__).parent)
        if done.returncode:
            pytest.skip("needs the repository's history")
        (folder / path.name).write_bytes(done.stdout)
    return folder


@pytest.mark.parametrize("version", RELEASES)
def test_an_old_model_translates_and_can_be_trained_further(version, old_model, tmp_path):
    command, formula = "go to the zoo, then the pier, avoiding the park", parse("F(zoo & F pier) & G !park")
    assert waysay.translate(command, model=old_model) == formula

    safetensors = pytest.importorskip("safetensors.torch")
    from safetensors import safe_open

    from waysay.trainer.generator.phrases import Phrases
    from waysay.trainer.model import training

    def train(steps):
        recipe = training.Recipe(str(old_model), steps, 0, 1.0, 1e-6)
        training.train(recipe, [], Phrases([waysay.load_map()]), tmp_path)

    # Its checkpoint lacked the rows of the newer tags and symbols, in the weights and in the optimizer.
    train(1)
    path = tmp_path / training.CHECKPOINT
    with safe_open(path, "pt") as file:
        facts = file.metadata() | {"format_version": str(version)}
    tensors = safetensors.load_file(path)
    sizes = len(tensors["tagger.head.bias"]), len(tensors["decoder.generate.bias"])
    rows = {size: size - lacking for size, lacking in zip(sizes, RELEASES[version][1:], strict=True)}
    shorter = {name: t[: rows.get(len(t))].clone() if t.ndim else t for name, t in tensors.items()}
    safetensors.save_file(shorter, path, facts)
    train(2)
    assert waysay.translate(command, model=tmp_path) == formula
