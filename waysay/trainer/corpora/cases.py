"""Labelled commands: the public corpora in their published forms, and a user's own."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from waysay.errors import BadInput
from waysay.logic import Formula, always, eventually, parse, parse_prefix, prop
from waysay.logic.patterns import Term, expand, recognise
from waysay.nl2ltl import Sought
from waysay.trainer.corpora.tables import Row, read_table, refuse_lines

TEST_CITIES = ("los_angeles", "philadelphia")
DEVELOPMENT_CITIES = ("boston", "columbus", "indianapolis")
_STATUSES = ("ok", "not_understood", "not_found", "ambiguous", "impossible")
#: A doubtful row is neither trained on nor held out.
_SPLITS = ("train", "dev", "test", "doubtful")
_SETTINGS = TypeAdapter(dict[str, bool | float | str | dict[str, float]])
_SEARCH = TypeAdapter(tuple[Sought, ...])


@dataclass(frozen=True)
class Case:
    """A command and its right answer.

    With a `map`, the formula's propositions name places on it; without, they are phrases of the command.
    A user's own may be phrases with a map too.
    `judge` is "formula" (equivalent), "route" (the label's stops and avoidance) or "place" (the top place).
    """

    command: str
    formula: Formula | None
    map: str = ""
    pattern: str = ""
    judge: str = "formula"
    status: str = "ok"
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The answer of the system that the corpus was published with.
    published: Formula | None = None
    #: "train", "dev" or "test", where the corpus has splits.
    split: str = ""
    #: A recording of the command.
    audio: Path | None = None
    #: What is to be found that is not on the map.
    sought: tuple[Sought, ...] = ()
    #: Where a user's own command is in its file. The public corpora's, whose names are garbled, have none.
    line: int | None = field(default=None, compare=False)

    @property
    def city(self) -> str:
        return re.sub(r"_\d+$", "", Path(self.map).name.partition(".")[0])


def name_key(name: str) -> str:
    """Reduce a name to its letters and digits, which is all that the corpora's labels keep of it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", name).casefold()))


def map_key(name: str) -> str:
    """Return the file name that stands for a map, such as los_angeles_1 for "Los Angeles #1"."""
    return re.sub(r"[ #]+", "_", name.lower())


def read_corpus(path: Path) -> list[Case]:
    """Read a corpus, telling its form from its columns."""
    cases, faults = [], {}
    for line, row in read_table(path, _READERS):
        try:
            reader = next(
                reader for heading, reader in _READERS.items() if heading in row or heading == "command"
            )
            case = replace(reader(row), line=line if reader is _own else None)
            cases.append(replace(case, audio=path.parent / row["audio"]) if row.get("audio") else case)
        except KeyError as error:
            faults[line] = f"there is no {error.args[0]}."
        except (BadInput, ValueError) as error:
            faults[line] = str(error)
    refuse_lines(path, faults)
    if not cases:
        raise BadInput(f"{path} holds no commands.")
    if path.stem.lower().startswith(("test", "referring")):
        return [replace(case, split="test") for case in cases]
    return cases


def select(cases: Sequence[Case], split: str | None, cities: Sequence[str]) -> list[Case]:
    """Return the cases of a split and of some cities. With neither, return the held-out ones, if any."""
    if split is None and not cities:
        split = next((name for name in ("test", "dev") if any(case.split == name for case in cases)), None)
    wanted = set(map(name_key, cities))
    return [
        c for c in cases if split in (None, "all", c.split) and (not wanted or name_key(c.city) in wanted)
    ]


def read_settings(row: Row) -> Mapping[str, Any] | None:
    """Return the column `settings`, if it is filled in."""
    example = '{"height_m": 30, "wait_s": {"bank": 10}}'
    return _json_cell(row, "settings", _SETTINGS, example)


def read_search(row: Row) -> tuple[Sought, ...]:
    """Return what the column `search` asks to be found."""
    return _json_cell(row, "search", _SEARCH, '[{"phrase": "car", "near": ["bank"]}]') or ()


def _json_cell(row: Row, column: str, form: TypeAdapter[Any], example: str) -> Any:
    try:
        return form.validate_json(row[column], strict=True) if row.get(column) else None
    except ValidationError as error:
        raise BadInput(f"{column} must be JSON like {example}.") from error


def _own(row: Row) -> Case:
    status = row.get("status", "").lower() or "ok"
    if status not in _STATUSES:
        raise BadInput(f"the status must be one of {', '.join(_STATUSES)}.")
    if status == "ok" and not row.get("ltl"):
        raise KeyError("ltl")
    formula = parse(row["ltl"]) if status == "ok" else None
    patterns = sorted({term.pattern for term in recognise(formula)[0]}) if formula else [status]
    settings, sought = read_settings(row) or {}, read_search(row)
    pattern = row.get("pattern") or "+".join(["find"] * bool(sought) + patterns)
    if (split := row.get("split", "").lower()) not in ("", *_SPLITS):
        raise BadInput(f"the split must be one of {', '.join(_SPLITS)}.")
    command = row.get("command", "") if row.get("audio") else row["command"]
    if status == "ok" and not (command or row.get("audio")):
        raise KeyError("command")
    case = Case(command, formula, row.get("map", ""), pattern, status=status, settings=settings, split=split)
    return replace(case, sought=sought)


def _symbolic(row: Row) -> Case:
    command = row["utterance"]
    # By content, so that a sentence which occurs twice falls on one side.
    split = "dev" if hashlib.sha256(command.encode()).digest()[0] % 6 == 0 else "train"
    return Case(command, parse_prefix(row["ltl_formula"]), pattern=row["pattern_type"], split=split)


def _grounded(row: Row) -> Case:
    try:
        published = parse_prefix(row["out ltl"])
    except BadInput:
        published = None
    formula = parse_prefix(row["true ltl"])
    return Case(
        row["utterance"], formula, row["domain"], row["pattern type"], published=published, split="test"
    )


def _referring(row: Row) -> Case:
    place, published = prop(row["ground truth"]), prop(row["grounded landmarks"])
    return Case(
        row["referring expression"], place, row["domain"], "place", "place", published=published, split="test"
    )


def _phrase(row: Row) -> Case:
    if not row.get("place"):
        return Case(row["phrase"], None, row["map"], "not_found", "place", "not_found")
    if not row["phrase"]:
        raise KeyError("phrase")
    return Case(row["phrase"], prop(row["place"]), row["map"], "place", "place")


def _crowd(row: Row) -> Case:
    # Names can hold "&" and brackets, but never with a space on both sides.
    label = re.fullmatch(r"F \( (\S+)(?: & ~ (\S+)| & F \( (\S+) \))? \)", row["ltl"])
    if not label:
        raise BadInput(f"cannot read the label {row['ltl']}.")
    first, avoided, second = label.groups()
    formula = expand(Term("sequence", (prop(first), prop(second)))) if second else eventually(prop(first))
    if avoided:
        formula &= always(~prop(avoided))
    case = Case(
        row["nl_command"],
        formula,
        map_key(row["map_name"]),
        "avoidance" if avoided else "no avoidance",
        "route",
    )
    split = "test" if case.city in TEST_CITIES else "dev" if case.city in DEVELOPMENT_CITIES else "train"
    return replace(case, split=split)


_READERS: dict[str, Callable[[Row], Case]] = {
    "true ltl": _grounded,
    "ltl_formula": _symbolic,
    "referring expression": _referring,
    "nl_command": _crowd,
    "phrase": _phrase,
    "command": _own,
    "audio": _own,
}
