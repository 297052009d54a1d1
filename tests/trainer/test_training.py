import subprocess
import sys

import numpy as np
import pytest

import waysay
from waysay.logic import parse
from waysay.nl2ltl import Parser
from waysay.nl2ltl.model import SHIPPED, Model
from waysay.nl2ltl.tokens import Words

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

from waysay.trainer import training, weights  # noqa: E402
from waysay.trainer.generator.phrases import Phrases  # noqa: E402


def test_a_users_pairs_teach_the_shipped_model_a_new_word(run, tmp_path):
    (tmp_path / "ours.csv").write_text("command,ltl\nsnorkel the bank,G F bank\nsnorkel the pier,G F pier\n")
    done = run(
        "train", "ours.csv", "-o", "model", "--steps", "10", "--generated", "0.5", "--learning-rate", "2e-4"
    )
    assert done.returncode == 0, done.stderr
    assert run("translate", "snorkel the museum").stdout != 'G F "museum"\n'
    assert run("translate", "snorkel the museum", "--model", "model").stdout == 'G F "museum"\n'
    assert waysay.translate("go to the zoo, avoiding the park", model=tmp_path / "model") == parse(
        "F zoo & G !park"
    )


def test_the_shipped_model_loads_back_into_torch():
    model, tokenizer = weights.load(str(SHIPPED))
    words = Words("fly to the old mill at 30 m but keep away from the park", tokenizer)
    with torch.no_grad():
        scores = model.eval().tagger(model.words[torch.tensor([words.ids])], torch.tensor([words.capitals]))
    assert np.exp(scores[0, words.firsts].numpy()) == pytest.approx(np.exp(Model().tag(words)), abs=0.05)


def test_an_interrupted_run_resumes_to_the_same_weights(small_encoder, tmp_path, monkeypatch):
    def interrupt(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_CHECKPOINT_EVERY", 2)
    recipe, phrases = training.Recipe(small_encoder, 4, 5, 1.0, 1e-3), Phrases([waysay.load_map()])
    training.train(recipe, [], phrases, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        training.train(recipe, [], phrases, tmp_path / "broken", interrupt)
    steps = []
    training.train(recipe, [], phrases, tmp_path / "broken", lambda step, *_: steps.append(step))
    whole, resumed = (
        safetensors.load_file(tmp_path / name / training.CHECKPOINT) for name in ("whole", "broken")
    )
    assert steps == [3, 4]
    torch.testing.assert_close(resumed, whole)
    with pytest.raises(waysay.BadInput, match="other settings .seed"):
        training.train(training.Recipe(small_encoder, 4, 6, 1.0, 1e-3), [], phrases, tmp_path / "whole")


def test_two_processes_train_one_model(small_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--local-addr=127.0.0.1",
    ]
    train = ["-m", "waysay", "train", "--from", small_encoder, "--steps", "3", "-o", tmp_path / "model"]
    done = subprocess.run([sys.executable, *launch, *train], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The model is in") == 1
    assert Parser(tmp_path / "model").hypotheses("go to the bank")
