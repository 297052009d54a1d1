"""Does learning from routes find what the order of mention cannot?

    python scripts/trajectories/generated.py -o study --test UNSEEN_MAP MAP...
    waysay train --trajectories study/dataset --hold-out unseen -o study/model \\
        --from sentence-transformers/all-MiniLM-L6-v2
    waysay eval study/test.csv --map UNSEEN_MAP --model study/model
    waysay eval --trajectories study/dataset --model study/model

The generator's templates stand in for workers. Their answers go through a results file and the importer,
so no formula reaches the dataset. Only test.csv, on the unseen map, has formulas.
"""

import argparse
import csv
import json
import random
import re
from pathlib import Path

from waysay.landmarks import load_map
from waysay.logic import prop
from waysay.trainer.collect.pairs import formula_for
from waysay.trainer.collect.results import import_results, write_described
from waysay.trainer.collect.tasks import make_batch
from waysay.trainer.generator.templates import choose, expand, templates
from waysay.trainer.trajectories.dataset import Batch, Pair

WORDS = {"via": r"\b(via|by way of|through|on (the|your) way|en route)\b", "before": r"\bbefore\b"}


def say(role: str, meaning: str, names: list[str], rng: random.Random) -> str:
    """Fill one of the templates for a meaning."""
    texts = [each.text for each in templates()[role] if each.meaning == meaning and each.fewest == 1]
    return expand(rng.choice(texts), dict(zip("abc", names, strict=False)), names, 0, rng)


def describe(pair: Pair, batch: Batch, rng: random.Random) -> tuple[str, str]:
    """Return a command for a pair, and which of "avoid", "via" and "before" it is a case of."""
    # Templates hold brackets and bars, as names may, so the names go in last.
    names = [batch.landmarks[i].name for i in (*pair.keys, pair.right[-1], pair.right[0])]
    blanks = [f"#{i}" for i in range(len(names) - 1)]
    if pair.needs == "avoid":
        kind, role = "avoid", rng.choice(("tail", "tail", "head", "rule"))
        clauses = [say("goal", "visit(a)", blanks[1:], rng), say(role, "avoid(all)", blanks[:1], rng)]
        text = {"tail": "{0}(,|) {1}", "head": "{1} {0}", "rule": "{0} <also> {1}"}[role].format(*clauses)
    else:
        kind, text = "before" if pair.needs == "order" else rng.choice(("via", "via", "before")), ""
        while not re.search(WORDS[kind], text):
            text = say("goal", f"sequence({', '.join('abc'[: len(blanks)])})", blanks, rng)
    text = re.sub(r" +([,.;])", r"\1", " ".join(choose(text, rng).split()))
    return re.sub(r"#(\d)", lambda blank: names[int(blank[1])], text), kind


def write_csv(path: Path, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--tasks", type=int, default=300, help="for each map")
    parser.add_argument("--workers", type=int, default=3, help="for each task")
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    for path in [*options.maps, options.test]:
        is_test = path == options.test
        name, rng = "unseen" if is_test else path.name.partition(".")[0], random.Random(path.name)
        batch = make_batch(load_map(path), name, count=options.tasks, landmarks=15, seed=0)
        said = [(pair, *describe(pair, batch, rng)) for pair in batch.pairs * options.workers]
        answers = [("Submitted", pair.id, json.dumps([{"description": text}])) for pair, text, _ in said]
        results = options.output / f"{name}-results.csv"
        write_csv(results, [("AssignmentStatus", "Input.task_id", "Answer.taskAnswers"), *answers])
        described, fates = import_results([results], batch)
        write_described(described, options.output / "dataset")
        print(name, len(batch.pairs), "tasks", fates, flush=True)
        if is_test:
            places = [prop(landmark.name) for landmark in batch.landmarks]
            labelled = [
                (text, formula_for(p.needs, tuple(places[key] for key in p.keys), places[p.right[-1]]), kind)
                for p, text, kind in said
            ]
            write_csv(options.output / "test.csv", [("command", "ltl", "pattern"), *labelled])


if __name__ == "__main__":
    main()
