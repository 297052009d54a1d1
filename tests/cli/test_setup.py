"""`waysay setup`, against a local stand-in for Hugging Face, and what works after it with no network."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from tests.faults import full_disk
from waysay._pretrained import model_folder
from waysay.cli import app, setup
from waysay.errors import BadInput
from waysay.landmarks.resolver import encoder
from waysay.search.vision import models
from waysay.speech import whisper

COMMIT = "c" * 40
ENCODER_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
PLAIN = ("config.json", "vocab.txt", "model.safetensors", "pytorch_model.bin")


class Hub(BaseHTTPRequestHandler):
    """Serves the server's `models`, each a dict of files."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        owner, name, *rest = [*path.removeprefix("/api/models").strip("/").split("/", 4), ""]
        files = self.server.models.get(f"{owner}/{name}")
        if files is None:
            self.answer(404, b"", "RepoNotFound")
        elif rest[0] == "tree":
            tree = [{"type": "file", "path": f, "size": len(data), "oid": f} for f, data in files.items()]
            self.answer(200, json.dumps(tree).encode())
        elif rest[0] != "resolve":
            about = {"id": f"{owner}/{name}", "sha": COMMIT, "siblings": [{"rfilename": f} for f in files]}
            self.answer(200, json.dumps(about).encode())
        elif rest[2] in files:
            self.answer(200, files[rest[2]])
        else:
            self.answer(404, b"", "EntryNotFound")

    do_HEAD = do_GET

    def answer(self, status, body, error=""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", error)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def made_up(files):
    return {file: file.encode() * 1000 for file in files}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    real = model_folder(encoder.DEFAULT_MODEL, ENCODER_FILES)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.asked = []
    server.models = {
        encoder.DEFAULT_MODEL: {file: (real / file).read_bytes() for file in ENCODER_FILES},
        whisper.DEFAULT_MODEL: made_up([*whisper.FILES, "pytorch_model.bin"]),
        models.CLASS_MODEL: made_up(PLAIN),
        models.TEXT_MODEL: made_up(PLAIN),
        setup.BARE_ENCODER: made_up(PLAIN),
        "old/pickled": made_up(["config.json", "pytorch_model.bin"]),
    }
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(setup, "find_spec", lambda _: True)
    encoder.load_encoder.cache_clear()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def cut_the_network(monkeypatch):
    """Return a list that gains an entry for each attempt to look a host up or to connect."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError(101, "Network is unreachable")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return attempts


def run_setup(*arguments):
    return CliRunner().invoke(app, ["setup", *arguments])


def test_one_command_fetches_every_model_and_nothing_asks_again(hub, monkeypatch):
    first = run_setup()
    assert first.exit_code == 0, first.output
    assert first.stdout.count("is ready") == 5 and first.stderr.count("Downloading ") >= 4
    assert not any(path.endswith(".bin") for path in hub.asked)
    attempts = cut_the_network(monkeypatch)
    assert run_setup().stdout == first.stdout
    assert (model_folder(models.TEXT_MODEL) / "vocab.txt").is_file()
    plan = CliRunner().invoke(app, ["ground", "go to somewhere to buy roses"])
    assert "Sininen Tulppaani" in plan.stdout and not attempts


def test_an_extra_that_is_missing_is_named_and_its_model_is_not_fetched(hub, monkeypatch):
    monkeypatch.setattr(setup, "find_spec", lambda module: module != "silero_vad")
    done = run_setup()
    assert done.exit_code == 0 and "pip install 'waysay[speech]'" in done.stdout
    assert not any("whisper" in path for path in hub.asked)
    assert run_setup("--speech-model", "openai/whisper-tiny").exit_code == 2


@pytest.mark.parametrize(("name", "reason"), [("no/such", "Check the name"), ("old/pickled", "safetensors")])
def test_a_model_that_cannot_be_had_does_not_stop_the_others(hub, name, reason):
    done = run_setup("--detector", name)
    assert done.exit_code == 2 and reason in done.stderr and done.stdout.count("is ready") == 3


def test_with_no_network_a_download_is_tried_once(hub, monkeypatch):
    attempts = cut_the_network(monkeypatch)
    with pytest.raises(BadInput, match="Connect to the internet"):
        model_folder(whisper.DEFAULT_MODEL, whisper.FILES)
    assert len(attempts) == 1


def test_a_download_that_a_full_disk_cut_short_is_finished_later(hub):
    with full_disk(after_bytes=15_000), pytest.raises(BadInput, match="Cannot keep"):
        model_folder(models.TEXT_MODEL)
    weights = model_folder(models.TEXT_MODEL) / "model.safetensors"
    assert weights.read_bytes() == hub.models[models.TEXT_MODEL]["model.safetensors"]


def test_loaders_that_are_given_a_name_use_no_network(monkeypatch):
    pytest.importorskip("sentence_transformers")
    from waysay.trainer.model import weights

    model_folder(setup.BARE_ENCODER)
    attempts = cut_the_network(monkeypatch)
    weights.load(setup.BARE_ENCODER)
    assert encoder.load_encoder("all-MiniLM-L6-v2").knows("park") and not attempts


def test_onnx_runtime_is_told_not_to_report_its_use():
    code = "import os, waysay; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    fresh = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=fresh, text=True) == "1\n"
