"""A batch of Mechanical Turk tasks: the routes, the input CSV and the task page."""

import csv
import hashlib
import io
import random
from pathlib import Path

from waysay._files import make_folder, write_files
from waysay.errors import BadInput
from waysay.landmarks import Map
from waysay.trainer.collect.landmarks import choose_landmarks, join
from waysay.trainer.collect.pairs import sample_pairs
from waysay.trainer.trajectories.dataset import Batch, Pair, graph_of, read_batch

PAGE = Path(__file__).with_name("task.html")
ROUTES = "tasks.json"
PICTURES = "pictures"
#: Left to themselves, under 1% of workers say what to avoid.
HINTS = {
    "via": "The blue route goes by a landmark that the red route misses.",
    "order": "Both routes pass two of the same landmarks, but not in the same order.",
    "avoid": "The robot must keep away from the landmark with the red cross.",
}


def make_batch(city: Map, name: str, *, count: int, landmarks: int, seed: int) -> Batch:
    """Sample up to `count` pairs of routes. The same map and settings give the same batch."""
    rng = random.Random(seed)
    chosen = choose_landmarks(city, landmarks, rng)
    edges = join(graph_of(chosen, ()).points)
    contrasts = sample_pairs(graph_of(chosen, edges), count, rng)
    if not contrasts:
        raise BadInput(f"The landmarks of {city.path} lie in a row, with one route only. Try another --seed.")
    # An id starts with letters, so that no spreadsheet takes it for a number or a date.
    digest = hashlib.sha256(repr((chosen, contrasts)).encode()).hexdigest()[:8]
    pairs = [Pair(id=f"task-{digest}-{n}", **vars(each)) for n, each in enumerate(contrasts, 1)]
    return Batch(format_version=1, city=name, landmarks=tuple(chosen), edges=tuple(edges), pairs=tuple(pairs))


def write_tasks(batch: Batch, folder: Path, image_url: str) -> None:
    """Write all but the pictures. `image_url` is where the pictures' folder will be on the web."""
    if (folder / ROUTES).exists() and read_batch(folder / ROUTES).pairs != batch.pairs:
        raise BadInput(f"{folder} holds other tasks, whose results could not be read. Use a new folder.")
    make_folder(folder / PICTURES)
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(("task_id", "image_url", "hint"))
    for pair in batch.pairs:
        writer.writerow((pair.id, f"{image_url.rstrip('/')}/{pair.id}.png", HINTS.get(pair.needs or "", "")))
    files = {ROUTES: batch.model_dump_json() + "\n", "input.csv": table.getvalue()}
    files[PAGE.name] = PAGE.read_text(encoding="utf-8")
    write_files({folder / name: text for name, text in files.items()})
