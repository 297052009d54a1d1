import subprocess
import sys

import pytest

from waysay.errors import BadInput
from waysay.landmarks import load_map
from waysay.landmarks.resolver import Resolver
from waysay.landmarks.resolver.encoder import Encoder


def test_a_later_run_needs_no_hub(town, town_file):
    town.resolve("somewhere to buy roses")
    script = (
        "import sys; sys.modules['huggingface_hub'] = None\n"
        "from waysay.landmarks import load_map\n"
        "from waysay.landmarks.resolver import Resolver\n"
        "print(Resolver(load_map(sys.argv[1])).resolve('somewhere to buy roses').description)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, town_file], capture_output=True, text=True, timeout=120
    )
    assert done.stdout == "Blooms (florist)\n", done.stderr


def test_a_damaged_copy_of_the_encoder_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(tmp_path))
    expected = Encoder().embed(["park"])
    for file in (tmp_path / "encoder").iterdir():
        file.write_bytes(file.read_bytes()[:1000])
    assert (Encoder().embed(["park"]) == expected).all()


def test_a_first_run_with_no_network_says_what_to_do(run, tmp_path, monkeypatch):
    for variable in ("WAYSAY_CACHE_DIR", "HF_HUB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run("map", "find", "farmacy")
    assert done.returncode == 2
    assert "Connect to the internet" in " ".join(done.stderr.split())


def test_any_sentence_transformer_can_be_the_encoder(town_file, tmp_path):
    pytest.importorskip("sentence_transformers")
    resolver = Resolver(load_map(town_file), "sentence-transformers/all-MiniLM-L6-v2")
    assert resolver.rank("a quiet room full of novels", 1)[0].place.name == "Rockefeller Library"
    with pytest.raises(BadInput, match="Cannot load the encoder"):
        Resolver(load_map(town_file), str(tmp_path))
