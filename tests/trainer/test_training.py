import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import waysay
from waysay.logic import parse
from waysay.logic.patterns import Term
from waysay.nl2ltl import Parser
from waysay.nl2ltl.model import SHIPPED, Model
from waysay.nl2ltl.tokens import Words

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

from waysay.trainer.corpora import Case  # noqa: E402
from waysay.trainer.corpora.alignment import align  # noqa: E402
from waysay.trainer.generator.phrases import Phrases  # noqa: E402
from waysay.trainer.model import training, weights  # noqa: E402


def test_a_users_pairs_teach_the_shipped_model_a_new_word(run, tmp_path):
    (tmp_path / "ours.csv").write_text("command,ltl\nsnorkel the bank,G F bank\nsnorkel the pier,G F pier\n")
    done = run(
        "train", "ours.csv", "-o", "model", "--steps", "10", "--generated", "0.5", "--learning-rate", "2e-4"
    )
    assert done.returncode == 0, done.stderr
    assert Parser().hypotheses("snorkel the museum")[0].terms != (Term("patrol", (parse("museum"),)),)
    assert waysay.translate("snorkel the museum", model=tmp_path / "model") == parse("G F museum")
    assert waysay.translate("go to the zoo, avoiding the park", model=tmp_path / "model") == parse(
        "F zoo & G !park"
    )


def test_the_shipped_model_loads_back_into_torch():
    model, tokenizer = weights.load(str(SHIPPED))
    words = Words("fly to the old mill at 30 m but keep away from the park", tokenizer)
    with torch.no_grad():
        scores = model.eval().tagger(model.words[torch.tensor([words.ids])], torch.tensor([words.capitals]))
    assert np.exp(scores[0, words.firsts].numpy()) == pytest.approx(np.exp(Model().tag(words)), abs=0.05)


def test_an_untrained_export_loads_back_though_many_of_its_weights_are_equal(small_encoder, tmp_path):
    model, tokenizer = weights.load(small_encoder)
    weights.export(model, tokenizer, tmp_path, {})
    again, _ = weights.load(str(tmp_path))
    torch.testing.assert_close(again.state_dict(), model.state_dict(), atol=0.01, rtol=0)


def test_a_damaged_model_is_no_start(tmp_path):
    shutil.copy(SHIPPED / "model.json", tmp_path)
    (tmp_path / "words.npz").write_text("cut short")
    with pytest.raises(waysay.BadInput, match="damaged or incomplete"):
        weights.load(str(tmp_path))


def test_a_run_that_diverges_writes_no_model(small_encoder, tmp_path):
    with pytest.raises(waysay.BadInput, match="diverged"):
        training.train(
            training.Recipe(small_encoder, 4, 0, 1.0, 1e12), [], Phrases([waysay.load_map()]), tmp_path
        )
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_resumes_to_the_same_weights(small_encoder, tmp_path, monkeypatch):
    def interrupt(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_CHECKPOINT_EVERY", 2)
    recipe, phrases = training.Recipe(small_encoder, 4, 5, 0.5, 1e-3), Phrases([waysay.load_map()])

    def train(name, report=lambda *_: None, label="F bank", **changes):
        drafts = [align(Case("snorkel the bank", parse(label)))]
        training.train(replace(recipe, **changes), drafts, phrases, tmp_path / name, report)

    train("whole")
    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    steps = []
    train("broken", lambda step, *_: steps.append(step))
    whole, resumed = (
        safetensors.load_file(tmp_path / name / training.CHECKPOINT) for name in ("whole", "broken")
    )
    assert steps == [3, 4]
    torch.testing.assert_close(resumed, whole)
    for changes, cause in [
        ({"seed": 6}, "other settings .seed"),
        ({"label": "G !bank"}, "other settings .corpus"),
        ({"steps": 3}, "4 steps in"),
    ]:
        with pytest.raises(waysay.BadInput, match=cause):
            train("whole", **changes)


def test_two_processes_train_one_model_on_routes_and_generated_commands(small_encoder, tmp_path, monkeypatch):
    names = ("Depot", "Library", "Harbour")
    batch = {
        "format_version": 1,
        "city": "town",
        "landmarks": [{"name": name, "lat": i % 2 / 1000, "lon": i / 1000} for i, name in enumerate(names)],
        "edges": [[0, 1], [1, 2], [0, 2]],
        "pairs": [{"id": "1", "right": [0, 1, 2], "wrong": [0, 2], "commands": ["harbour via the library"]}],
    }
    (tmp_path / "town.routes.json").write_text(json.dumps(batch))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--local-addr=127.0.0.1",
    ]
    train = ["-m", "waysay", "train", "--from", small_encoder, "--steps", "4", "-o", tmp_path / "model"]
    train += ["--trajectories", tmp_path, "--generated", "0.5"]
    done = subprocess.run([sys.executable, *launch, *train], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The model is in") == done.stderr.count("Training on 1 of 1 ") == 1
    assert Parser(tmp_path / "model").hypotheses("go to the bank")
