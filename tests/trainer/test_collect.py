import csv
import json
import re
from collections import Counter
from itertools import combinations, islice

import networkx
import numpy as np
import pytest
from PIL import Image

from waysay.errors import BadInput
from waysay.landmarks import load_map
from waysay.trainer.collect.pictures import Pictures
from waysay.trainer.collect.results import import_results, write_described
from waysay.trainer.collect.tasks import HINTS, make_batch, write_tasks
from waysay.trainer.trajectories.dataset import Batch, read_cities

HEADER = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.task_id"]
WORKER = "A1B2C3D4E5F6G7"


@pytest.fixture(scope="module")
def batch():
    return make_batch(load_map(), "helsinki", count=30, landmarks=12, seed=1)


def good(batch, number):
    return "Go to " + " then ".join(batch.landmarks[i].name for i in batch.pairs[number].right[1:])


def results(path, batch, answers, *, packed=False, **dialect):
    """Write (task number, text, status, *review) as Mechanical Turk does, leaving off the last two cells."""
    with path.open("w", newline="", encoding=dialect.pop("encoding", "utf-8")) as file:
        writer = csv.writer(file, **{"quoting": csv.QUOTE_ALL, **dialect})
        writer.writerow(
            [*HEADER, "Answer.taskAnswers" if packed else "Answer.description", "Approve", "Reject"]
        )
        for i, (number, text, status, *review) in enumerate(answers):
            cell = json.dumps([{"description": text}] if text != "{}" else [{}]) if packed else text
            writer.writerow([f"3H{number}", f"3A{i}", WORKER, status, batch.pairs[number].id, cell, *review])
    return path


def test_each_pair_is_told_apart_by_just_what_it_needs(batch):
    roads = networkx.from_numpy_array(batch.graph.lengths_m)
    assert networkx.is_connected(roads)
    assert Counter(pair.needs for pair in batch.pairs) == {"via": 10, "order": 10, "avoid": 10}
    for pair in batch.pairs:
        start, goal = pair.right[0], pair.right[-1]
        shortest = list(map(tuple, islice(networkx.shortest_simple_paths(roads, start, goal, "weight"), 20)))
        assert pair.right in shortest[1:] and pair.wrong in shortest
        if pair.needs == "avoid":
            assert pair.keys[0] in pair.wrong
            open_roads = networkx.restricted_view(roads, pair.keys, [])
            assert tuple(networkx.dijkstra_path(open_roads, start, goal)) == pair.right
            continue
        in_wrong = tuple(landmark for landmark in pair.wrong if landmark in pair.keys)
        assert in_wrong == (pair.keys[::-1] if pair.needs == "order" else ())
        route = [start]
        for stop in (*pair.keys, goal):
            route += networkx.dijkstra_path(roads, route[-1], stop)[1:]
        assert tuple(route) == pair.right


def test_the_input_file_fills_every_blank_of_the_page(batch, tmp_path):
    write_tasks(batch, tmp_path, "https://example.org/p/")
    rows = list(csv.DictReader((tmp_path / "input.csv").read_text().splitlines()))
    assert set(re.findall(r"\$\{(\w+)\}", (tmp_path / "task.html").read_text())) == set(rows[0]) - {"task_id"}
    assert [row["image_url"] for row in rows] == [f"https://example.org/p/{p.id}.png" for p in batch.pairs]


def test_other_tasks_never_replace_a_batch_that_may_be_out_with_workers(batch, tmp_path):
    write_tasks(batch, tmp_path, "pictures")
    write_tasks(make_batch(load_map(), "helsinki", count=30, landmarks=12, seed=1), tmp_path, "pictures")
    with pytest.raises(BadInput, match="holds other tasks"):
        write_tasks(make_batch(load_map(), "helsinki", count=3, landmarks=12, seed=2), tmp_path, "pictures")


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": ";", "quoting": csv.QUOTE_MINIMAL, "encoding": "utf-8-sig"}]
)
def test_bad_answers_are_dropped_and_counted(batch, tmp_path, packed, dialect):
    other_goal = next(n for n, pair in enumerate(batch.pairs) if pair.right[-1] not in batch.pairs[0].right)
    answers = [
        (0, good(batch, 0).replace(" then ", ",\nthen ") + f" {WORKER} me@example.org", "Approved"),
        (0, good(batch, 0), "Submitted"),
        (1, good(batch, 1), "Rejected"),
        (1, good(batch, 1), "Submitted", "", "No effort"),
        *((2, text, "Submitted") for text in ("{}", " ", "N/A")),
        (other_goal, good(batch, 0), "Approved"),
        (3, HINTS["avoid"], "Approved"),
        (3, "write one instruction that makes it take the solid blue route", "Approved"),
        (3, f"{good(batch, 3)} https://example.org/maps", "Approved"),
        (3, "A route is a way. " * 10_000, "Approved"),
        *((4, text, "Approved") for text in ("good", "#NAME?", "go left and then right", "???")),
    ]
    path = results(tmp_path / "results.csv", batch, answers, packed=packed, **dialect)
    described, fates = import_results([path], batch)
    assert fates == {"kept": 2, "rejected": 2, "empty": 3, "pasted": 5, "junk": 4, "repeated": 0}
    stored = write_described(described, tmp_path / "data").read_text(encoding="utf-8")
    assert WORKER not in stored and "example.org" not in stored
    (city,) = read_cities(tmp_path / "data")
    assert {each.command.replace(",", "") for each in city.trajectories} == {good(batch, 0)}
    assert city.trajectories[0].right == batch.pairs[0].right


def test_an_answer_rejected_in_a_later_download_is_rejected(batch, tmp_path):
    before, after = (
        results(tmp_path / f"{status}.csv", batch, [(0, good(batch, 0), status)])
        for status in ("Submitted", "Rejected")
    )
    _, fates = import_results([after, before], batch)
    assert (fates["kept"], fates["rejected"], fates["repeated"]) == (0, 1, 1)


def test_a_second_import_cannot_lose_the_answers_of_the_first(batch, tmp_path):
    first, second, reviewed = (
        results(
            tmp_path / f"{name}.csv", batch, [(number, good(batch, number), status) for number in numbers]
        )
        for name, numbers, status in (
            ("a", [0], "Submitted"),
            ("b", [1], "Submitted"),
            ("c", [0, 1], "Rejected"),
        )
    )
    write_described(import_results([first], batch, tmp_path)[0], tmp_path)
    with pytest.raises(BadInput, match="lack 1 of the answers"):
        import_results([second], batch, tmp_path)
    assert import_results([reviewed], batch, tmp_path)[1]["rejected"] == 2


@pytest.mark.parametrize("phone", ["401-555-0134", "+44 (0)113 496 0000", "(401) 555.0134", "5550134"])
def test_a_phone_number_is_removed_but_not_a_labels_digits(batch, tmp_path, phone):
    numbered = batch.landmarks[0].model_copy(update={"name": "P-131317"})
    batch = Batch(**{**batch.model_dump(), "landmarks": (numbered, *batch.landmarks[1:])})
    text = f"{good(batch, 0)}, by p-131317 200 m on, call"
    path = results(tmp_path / "a.csv", batch, [(0, f"{text} {phone}", "Approved")])
    assert import_results([path], batch)[0].pairs[0].commands == (text,)


def test_no_route_strikes_through_a_label(batch, tmp_path):
    pictures = Pictures(load_map(), batch)
    # Every landmark is joined to every other, so that no label can be out of the way.
    everywhere = sum(combinations(range(len(batch.landmarks)), 2), ())
    pictures.save(batch.pairs[0].model_copy(update={"wrong": everywhere}), tmp_path / "a.png")
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), dtype=int)[::-1]
    is_red = pixels[..., 0] - pixels[..., 1] > 100
    boxes = [name.get_window_extent().extents.astype(int) for name in pictures._names]
    assert is_red.any() and not any(is_red[low:high, left:right].any() for left, low, right, high in boxes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("task_id,image_url\n1,2\n", "needs the column Input.task_id"),
        ("AssignmentStatus,Input.task_id,Answer.description\n", "no answers"),
        ("AssignmentStatus,Input.task_id,Answer.description\nApproved,task-0-1,go\n", "not in this batch"),
        ("AssignmentStatus,Input.task_id,Answer.description\nApproved,TASK,go\nTotal\n", "3: it has no task"),
        ("Input.task_id,Answer.description\nTASK,go\n", "no AssignmentStatus"),
        ("AssignmentStatus,Input.task_id,Answer.taskAnswers\nApproved,TASK,[7]\n", "line 2: Answer.task"),
    ],
)
def test_a_file_that_is_not_these_results_is_refused(batch, tmp_path, text, cause):
    (tmp_path / "results.csv").write_text(text.replace("TASK", batch.pairs[0].id))
    with pytest.raises(BadInput, match=cause):
        import_results([tmp_path / "results.csv"], batch)
