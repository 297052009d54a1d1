"""Mechanical Turk's results: which answers to keep, and why the others go."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rapidfuzz import fuzz

from waysay._files import make_folder, write_text
from waysay._text import printable
from waysay.errors import BadInput
from waysay.trainer.collect.tasks import HINTS, PAGE
from waysay.trainer.corpora import name_key
from waysay.trainer.corpora.tables import Row, read_table, refuse_lines, tidy
from waysay.trainer.trajectories.candidates import LONGEST_COMMAND
from waysay.trainer.trajectories.dataset import SUFFIX, Batch, Pair, read_batch
from waysay.trainer.trajectories.mentions import names_of

#: What can become of a row.
FATES = ("kept", "rejected", "empty", "pasted", "junk", "repeated")
_TASK, _STATUS, _WORKER = "input.task_id", "assignmentstatus", "workerid"
_NOTHING = ("", "na", "none", "null", "nan")
_LINK = re.compile(r"https?://|www\.", re.IGNORECASE)
# Workers sign their answers, and not always with the id that the row has.
_PERSONAL = re.compile(r"\bA(?=[A-Z]*\d)[A-Z\d]{11,20}\b|[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.IGNORECASE)
_PHONE = r"\+?\(?\d(?:[ ()./–-]{0,3}\d){6,}"
_SHORTEST_COPY = 20


@dataclass(frozen=True)
class _Answer:
    assignment: str
    pair: Pair
    text: str
    rejected: bool


def import_results(
    paths: Sequence[Path], batch: Batch, folder: Path | None = None
) -> tuple[Batch, dict[str, int]]:
    """Return the batch with the descriptions worth keeping, and how many rows met each fate.

    The files must hold whatever the dataset in `folder` already has of this batch.
    """
    answers = [answer for path in paths for answer in _read(path, batch)]
    # A batch is downloaded again after it is reviewed, so an assignment can come twice.
    rejected = {answer.assignment for answer in answers if answer.rejected}
    distinct = {answer.assignment: answer for answer in answers}.values()
    if folder:
        _check_none_lost(_path_of(batch, folder), distinct)
    goals = defaultdict(set)
    for answer in distinct:
        goals[name_key(answer.text)].add(answer.pair.right[-1])
    fates = Counter(repeated=len(answers) - len(distinct))
    commands = defaultdict(list)
    for answer in distinct:
        reused = len(goals[name_key(answer.text)]) > 1
        fate = "rejected" if answer.assignment in rejected else _fate(answer, batch, reused)
        fates[fate] += 1
        if fate == "kept":
            commands[answer.pair.id].append(answer.text)
    pairs = [pair.model_copy(update={"commands": tuple(sorted(commands[pair.id]))}) for pair in batch.pairs]
    return batch.model_copy(update={"pairs": tuple(pairs)}), {fate: fates[fate] for fate in FATES}


def write_described(batch: Batch, folder: Path) -> Path:
    """Add a batch to a dataset, in place of any earlier import of it."""
    make_folder(folder)
    path = _path_of(batch, folder)
    write_text(path, batch.model_dump_json() + "\n")
    return path


def _path_of(batch: Batch, folder: Path) -> Path:
    digest = name_key(batch.pairs[0].id.removeprefix("task-").partition("-")[0])
    return folder / f"{name_key(batch.city)[:40]}-{digest[:40]}{SUFFIX}"


def _check_none_lost(path: Path, answers: Iterable[_Answer]) -> None:
    """A dataset keeps no assignment ids, so a merge of two imports would miss a later rejection."""
    if not path.is_file():
        return
    earlier = read_batch(path)
    stored = Counter(
        (pair.id, _anonymous(text, set(), earlier)) for pair in earlier.pairs for text in pair.commands
    )
    if lost := (stored - Counter((answer.pair.id, answer.text) for answer in answers)).total():
        raise BadInput(
            f"These files lack {lost} of the answers that are already in {path}. "
            "Give all of the batch's results files at once, or delete that file to start again."
        )


def _read(path: Path, batch: Batch) -> list[_Answer]:
    pairs = {pair.id: pair for pair in batch.pairs}
    rows = read_table(path, [_TASK], "the column Input.task_id, as in the results of `waysay collect tasks`")
    if not rows:
        raise BadInput(f"{path} holds no answers.")
    workers = {row.get(_WORKER, "").casefold() for _, row in rows}
    strays = {line: task for line, row in rows if (task := row.get(_TASK, "").lower()) not in pairs}
    if len(strays) == len(rows) or any(task.startswith("task-") for task in strays.values()):
        line = next((line for line, task in strays.items() if task.startswith("task-")), min(strays))
        raise BadInput(
            f"{path}, line {line}: its task is not in this batch. Name the batch's folder with --tasks."
        )
    refuse_lines(path, dict.fromkeys(strays, "it has no task's id, so it is no answer. Delete the row."))
    answers = []
    for line, row in rows:
        where = f"{path}, line {line}"
        if _STATUS not in row or not any(key.startswith("answer.") for key in row):
            raise BadInput(f"{where}: there is no AssignmentStatus, or no answer. Keep every column.")
        pair, text = pairs[row[_TASK].lower()], _anonymous(_description(row, where), workers, batch)
        # "Reject" is the column that a requester fills in, to upload the file as a review.
        rejected = row[_STATUS].lower() == "rejected" or bool(row.get("reject"))
        answers.append(_Answer(row.get("assignmentid") or where, pair, text, rejected))
    return answers


def _description(row: Row, where: str) -> str:
    fields = {key.removeprefix("answer."): cell for key, cell in row.items() if key.startswith("answer.")}
    if "taskanswers" in fields:
        try:
            packed = json.loads(fields["taskanswers"] or "{}") or {}
            fields = {**(packed[0] if isinstance(packed, list) else packed)}
        except (ValueError, TypeError, RecursionError) as error:
            raise BadInput(
                f"{where}: Answer.taskAnswers is not the JSON that a crowd-form writes."
            ) from error
    text = next(iter(fields.values())) if len(fields) == 1 else fields.get("description")
    return text if isinstance(text, str) else ""


def _anonymous(text: str, workers: set[str], batch: Batch) -> str:
    text = _PERSONAL.sub("", printable(tidy(text[: LONGEST_COMMAND * 2])))
    # A label's digits, with "2 blocks" after them, can be as many as a phone number's.
    labels = "|".join(re.escape(name) for name in batch.graph.names if re.search(r"\d", name))
    text = re.sub(rf"({labels})|{_PHONE}", r"\1", text, flags=re.IGNORECASE)
    return " ".join(
        re.sub(r"\w+", lambda word: "" if word[0].casefold() in workers else word[0], text).split()
    )


def _fate(answer: _Answer, batch: Batch, reused: bool) -> str:
    text, pair = answer.text, answer.pair
    if text in ("", "{}") or (any(map(str.isalpha, text)) and name_key(text) in _NOTHING):
        return "empty"
    if len(text) > LONGEST_COMMAND or _LINK.search(text) or _copies_the_page(text):
        return "pasted"
    mentions = names_of(batch.graph.names).find(text, pair.right)
    named = {landmark for mention in mentions for landmark in mention.landmarks}
    if reused and pair.right[-1] not in named and len(text) >= _SHORTEST_COPY:
        return "pasted"
    return "junk" if named.isdisjoint(pair.right[1:]) else "kept"


def _copies_the_page(text: str) -> bool:
    said = text.casefold()
    return len(said) >= _SHORTEST_COPY and any(fuzz.partial_ratio(said, line) >= 92 for line in _page())


@cache
def _page() -> list[str]:
    """Return the sentences that a worker sees."""
    words = re.sub(r"<[^>]*>", "", re.sub(r"</(?:p|h2|label)>", ".", PAGE.read_text(encoding="utf-8")))
    sentences = (" ".join(part.casefold().split()) for part in ".".join([words, *HINTS.values()]).split("."))
    return [sentence for sentence in sentences if len(sentence) >= _SHORTEST_COPY]
