"""Reading a table of commands, from CSV as people save it or from JSON Lines."""

import csv
import io
import json
import textwrap
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from waysay._text import well_formed
from waysay.errors import BadInput

MAX_BYTES = 200_000_000
_TITLE_LINES = 20
_MOST_FAULTS = 5

Row = dict[str, str]


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES // 10**6} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_table(
    path: Path, headings: Collection[str], needs: str = "the columns command and ltl"
) -> list[tuple[int, Row]]:
    """Return each row with its line number, keyed by lower-case column name.

    The header is the first line that holds one of `headings`.
    """
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES)  # One pasted page must not make a whole file unreadable.
    try:
        return (
            _json_lines(text, path)
            if path.suffix.lower() in (".jsonl", ".ndjson")
            else _csv(text, path, headings, needs)
        )
    except csv.Error as error:
        raise BadInput(f"{path} is not valid CSV: {error}.") from error


def refuse_lines(path: Path, faults: Mapping[int, str]) -> None:
    """Refuse a file if any line has a fault. Several are named, so that one pass can mend them."""
    said = [f"line {line}: {fault}" for line, fault in faults.items()]
    if said:
        more = f" {len(said)} lines are bad in all." if len(said) > _MOST_FAULTS else ""
        raise BadInput(f"{path}, {' Also '.join(said[:_MOST_FAULTS])}{more}")


def tidy(cell: str) -> str:
    """Return text with single spaces, and with each accent joined to its letter."""
    return " ".join(well_formed(cell).split())


def _key(heading: str) -> str:
    return tidy(heading).lower()


def _json_lines(text: str, path: Path) -> list[tuple[int, Row]]:
    rows, faults = [], {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            items = json.loads(line).items()
        except (ValueError, AttributeError, RecursionError):
            faults[number] = "expected one JSON object on each line."
            continue
        cells = {_key(k): tidy(v) if isinstance(v, str) else json.dumps(v) for k, v in items if v is not None}
        rows.append((number, cells))
    refuse_lines(path, faults)
    return rows


def _csv(text: str, path: Path, headings: Collection[str], needs: str) -> list[tuple[int, Row]]:
    for skipped, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for delimiter in ",;\t|":
            header = [
                _key(cell)
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if len(header) > 1 and set(header) & set(headings):
                return _rows(
                    text.split("\n", skipped + 1)[skipped + 1 :], skipped + 1, header, delimiter, path
                )
    first = textwrap.shorten(text.lstrip().partition("\n")[0][:1000].replace(",", ", "), 60, placeholder="…")
    raise BadInput(f"{path} needs {needs}. " + (f"It begins: {first}" if first else "It is empty."))


def _rows(
    body: list[str], header_line: int, header: list[str], delimiter: str, path: Path
) -> list[tuple[int, Row]]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise BadInput(f"{path} has two columns called {repeated[0]}.")
    rows, faults = [], {}
    for line, cells in _records("".join(body), header_line, delimiter, path):
        if any(cells[len(header) :]):
            faults[line] = f"more cells than columns. Quote any cell that holds {delimiter!r}."
        if any(cells) and list(map(_key, cells)) != header:
            rows.append((line, dict(zip(header, cells, strict=False))))
    refuse_lines(path, faults)
    return rows


def _records(body: str, header_line: int, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the line on which each record begins, and its cells."""
    lines, begun = list(io.StringIO(body)), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for raw in reader:
        own, line, begun = lines[begun : reader.line_num], header_line + begun + 1, reader.line_num
        # Loose quoting is harmless within a line. Across lines, it would swallow the rows that follow.
        if len(own) > 1:
            try:
                next(csv.reader(own, reader.dialect, strict=True))
            except csv.Error as error:
                raise BadInput(f"{path}, line {line}: a quote is not closed.") from error
        yield line, list(map(tidy, raw))
