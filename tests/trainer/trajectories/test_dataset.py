import json

import pytest

from waysay.errors import BadInput
from waysay.trainer.trajectories.dataset import pick, read_cities

TABLE = (
    "map_name\tutterance\ttrajectory\tpath_names\tpath_idxs\n"
    'tx\tGo to "B\nthen C\tA|B|C\t0|1|2\tpath_0.png\n'
    "tx\tNA\tA|B|C\t0|1|2\tpath_0.png\n"
    "tx\t\tA|B|C\t0|1|2\tpath_0.png\n"
)
PICTURE = {
    "fig_name": "path_0.png",
    "path": [0, 1, 2],
    "alt_path": [0, 3, 2],
    "landmark_names": ["A", "B", "C", "D"],
    "landmark_centers": [[30.0, -97.0], [30.0005, -97.001], [30.0, -97.002], [29.9994, -97.001]],
}
BATCH = {
    "format_version": 1,
    "city": "New Town",
    "landmarks": [{"name": name, "lat": 1, "lon": i / 1000} for i, name in enumerate("ABC")],
    "edges": [[0, 1], [1, 2], [0, 2]],
    "pairs": [{"id": "task-1", "right": [0, 1, 2], "wrong": [0, 2], "commands": ["to C via B"]}],
}


def publish(folder, table=TABLE, picture=PICTURE):
    for name, text in (
        ("ltl-osm-tsv/austin.tsv", table),
        ("map-data/austin.json", json.dumps({"0": picture})),
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_the_published_form_is_read_with_its_line_breaks_and_junk(tmp_path):
    (city,) = read_cities(publish(tmp_path))
    assert (city.name, city.is_test) == ("austin", True)
    assert [each.command for each in city.trajectories] == ['Go to "B then C', "NA", ""]
    first = city.trajectories[0]
    assert (first.right, first.wrong) == ((0, 1, 2), (0, 3, 2))
    assert first.graph.edges == [(0, 1), (0, 3), (1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize(
    ("table", "picture", "cause"),
    [
        (TABLE + "tx\tcut short", PICTURE, "lacks its 5"),
        (TABLE, {**PICTURE, "fig_name": "other.png"}, "line 3.*no picture called path_0.png"),
        (TABLE, {**PICTURE, "path": [0, 9]}, "do not agree"),
    ],
)
def test_damaged_published_files_are_refused(tmp_path, table, picture, cause):
    with pytest.raises(BadInput, match=cause):
        read_cities(publish(tmp_path, table, picture))


def test_batches_on_one_map_are_one_city(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.routes.json").write_text(json.dumps(BATCH))
    (city,) = pick(read_cities(tmp_path), ["new-town"])
    assert len(city.trajectories) == 2
    with pytest.raises(BadInput, match="The cities are newtown"):
        pick([city], ["Oslo"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({**BATCH, "format_version": 2}), "newer Waysay"),
        (json.dumps({**BATCH, "edges": [[0, 2]]}), "not an edge"),
        (json.dumps({**BATCH, "edges": [[0, -1]]}), "not listed"),
        (json.dumps({**BATCH, "pairs": []}), "no described routes"),
        ("[" * 100_000, "Invalid JSON|should be an object"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_damaged_batch_is_refused(tmp_path, text, cause):
    (tmp_path / "a.routes.json").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_cities(tmp_path)


def test_the_papers_data_is_read_whole(shared):
    cities = {city.name: city for city in read_cities(shared / "trajectories")}
    assert {name for name in cities if cities[name].is_test} == {"austin", "berkeley"}
    assert len(cities["boston"].trajectories) == 3 * 789
