"""Every write, when the disk fills, when Ctrl-C comes, and when another process writes too."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import osmium
import pytest
import shapely
from typer.testing import CliRunner

import waysay
from tests.cli.test_maps import folder, services  # noqa: F401
from tests.faults import assert_harmless, ctrl_c, full_disk
from tests.landmarks.scenes import LAT, LON, Scene, village
from waysay._files import write_text
from waysay.cli import app
from waysay.errors import BadInput
from waysay.landmarks import load_map, taught
from waysay.landmarks.download import elevation, osm, site
from waysay.mission import Session
from waysay.trainer.collect.tasks import make_batch, write_tasks
from waysay.vehicle.flying.log import FlightLog

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's use of affine
SHED = shapely.Point(LON, LAT)


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    city = load_map(village().save(tmp_path_factory.mktemp("map") / "village.osm"))
    return Session(city).plan(waysay.logic.parse('F "Café Müller"'))


@pytest.mark.parametrize("suffix", [".plan", ".waypoints", ".geojson", ".gpx", ".kml", ".png", ".svg"])
def test_a_route_file_is_never_half_written(plan, suffix, tmp_path):
    path = tmp_path / f"route{suffix}"
    plan.save(path, flat_ground=True)
    path.write_text("the old route")
    assert_harmless(lambda: plan.save(path, flat_ground=True), tmp_path)


def test_taught_places_are_never_half_written(tmp_path):
    taught.teach("shed", SHED)
    assert_harmless(lambda: taught.teach("barn", SHED), tmp_path)
    assert_harmless(lambda: taught.forget("shed"), tmp_path, after_bytes=10)


def test_a_flight_log_that_could_not_be_saved_is_saved_later(plan, tmp_path):
    log = FlightLog(plan.city, tmp_path)
    log.add_position(0, (LON, LAT, 1))
    log.save()
    log.add_position(1, (LON, LAT, 22.5))
    assert_harmless(log.save, tmp_path)
    with full_disk():
        assert "Cannot write" in log.finish()[0]
    assert str(log.path) in log.finish()[0] and "22.5" in log.path.read_text()


def test_the_files_of_a_batch_of_tasks_change_together(tmp_path):
    batch = make_batch(load_map(), "helsinki", count=2, landmarks=6, seed=1)
    write_tasks(batch, tmp_path, "https://old.example")
    assert_harmless(lambda: write_tasks(batch, tmp_path, "https://new.example"), tmp_path, files=3)


def test_downloads_are_never_half_written(services, tmp_path):  # noqa: F811
    with pytest.raises(BadInput, match="Cannot write"), full_disk():
        site.find_site("Annadorf")
    where = site.find_site("Annadorf")
    for download, path in ((osm.download_map, "a.osm.pbf"), (elevation.download_terrain, "a.tif")):

        def write(download=download, path=tmp_path / path):
            download(where, path, report=lambda _: None)

        assert_harmless(write, tmp_path / "cache" / "downloads-v1")
        write()
        assert_harmless(write, tmp_path, after_bytes=(tmp_path / path).stat().st_size - 1)


def test_any_tag_survives_a_download(services, tmp_path):  # noqa: F811
    scene, tags = Scene(), {"name": "50% off, a=b @home\n#東京\t\U0001f332", "a key, too": "%20%"}
    scene.node(1, 1, **tags)
    services.answers["/interpreter"] = scene.json()
    osm.download_map(site.find_site("48,11"), tmp_path / "a.osm.pbf")
    assert [dict(node.tags) for node in osmium.FileProcessor(tmp_path / "a.osm.pbf")] == [tags]


def test_a_full_disk_is_not_blamed_on_the_map(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(tmp_path / "cache"))
    path = village().save(tmp_path / "village.osm.pbf")
    with pytest.raises(BadInput, match="Cannot write a temporary"), full_disk():
        load_map(path)
    with full_disk():
        assert len(load_map(tmp_path / "village.osm").places) == 6
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_model_and_its_checkpoint_are_never_half_written(tmp_path):
    torch = pytest.importorskip("torch")
    from transformers import BertConfig, BertModel

    from waysay.nl2ltl.model import Model
    from waysay.trainer.model import training, weights
    from waysay.trainer.model.network import CopyModel

    config = BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    model, tokenizer = CopyModel(BertModel(config)), Model().tokenizer
    optimizer = torch.optim.AdamW(model.parameters())
    for old in ("model.json", "tagger.onnx", training.CHECKPOINT):
        (tmp_path / old).write_text("old")
    assert_harmless(lambda: weights.export(model, tokenizer, tmp_path, {}), tmp_path, files=6)
    assert_harmless(
        lambda: training._checkpoint(tmp_path / training.CHECKPOINT, model, optimizer, {}, 1), tmp_path
    )


def test_ctrl_c_gives_one_line():
    with ctrl_c():
        done = CliRunner().invoke(app, ["map", "teach", "shed", "48,11"])
    assert (done.exit_code, done.stdout, done.stderr) == (130, "", "Interrupted.\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_results_that_are_sent_to_a_full_disk_give_one_line():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "waysay", "map", "teach", "shed", "48,11"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (2, "Waysay stopped: No space left on device.\n")


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_a_link_stays_a_link_a_private_file_private_and_a_pipe_a_pipe(tmp_path):
    real, link, pipe = (tmp_path / name for name in ("real", "link", "pipe"))
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "caf\udce9")
    assert link.is_symlink() and real.read_text() == r"caf\udce9" and real.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with pytest.raises(BadInput, match="not an ordinary file"):
        write_text(pipe, "text")


def load_and_teach(name, together):
    together.wait()
    assert [place.id for place in load_map("village.osm").places].count("way/1") == 1
    for number in range(25):
        taught.teach(f"{name} {number}", SHED)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_processes_that_start_together_share_a_cache_and_lose_no_taught_place(tmp_path, monkeypatch):
    monkeypatch.setenv("WAYSAY_CACHE_DIR", str(tmp_path / "cache"))
    context = multiprocessing.get_context("fork")
    together = context.Barrier(3)
    processes = [context.Process(target=load_and_teach, args=(n, together), daemon=True) for n in "abc"]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    assert [process.exitcode for process in processes] == [0, 0, 0]
    assert len(taught.lessons()) == 75 and not list(tmp_path.rglob(".*"))
    monkeypatch.setattr("waysay.landmarks.reading.prepare.prepare", lambda _: pytest.fail("not cached"))
    assert len(load_map("village.osm").places) == 6
