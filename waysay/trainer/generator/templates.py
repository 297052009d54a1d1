"""Reading and expanding the templates that wording/README.md describes."""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from waysay.logic import Formula, all_of, any_of, prop
from waysay.logic.patterns import Term

WORDING = Path(__file__).parents[1] / "wording"
NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_ORDINALS = ("zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


@dataclass(frozen=True)
class Template:
    """One way to say a meaning. `fewest` is the shortest list that it reads well with."""

    role: str
    meaning: str
    fewest: int
    text: str

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        return tuple(re.findall(r"(\w+)\(", self.meaning))


@cache
def templates() -> dict[str, list[Template]]:
    """Return every template, by role."""
    found = defaultdict(list)
    for path in sorted(WORDING.glob("*.txt")):
        for section in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            header, *lines = section.splitlines()
            role, meaning, fewest = re.findall(r"^(\S+) ?(.*?)(?: (\d)\+)?$", header.strip())[0]
            texts = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
            for text, _, own_meaning in (text.partition(" => ") for text in texts):
                found[role].append(Template(role, own_meaning or meaning, int(fewest or 1), text))
    return dict(found)


def choose(text: str, rng: random.Random) -> str:
    """Settle every `(x|y)` and `<list>` in a text."""

    def from_list(match: re.Match[str]) -> str:
        entries = templates()[match[0]]
        # Earlier entries are the commoner words.
        return choose(entries[int(len(entries) * rng.random() ** 2)].text, rng)

    settled = 1
    while settled:
        text, settled = re.subn(r"\(([^()]*)\)", lambda match: rng.choice(match[1].split("|")), text)
    return re.sub(r"<\w+>", from_list, text)


def expand(text: str, names: Mapping[str, str], places: Sequence[str], count: int, rng: random.Random) -> str:
    """Expand a template, given the text for each single variable, the list `all`, and `n`."""

    def joined(items: Sequence[str], conjunction: str) -> str:
        if len(items) < 2:
            return "".join(items)
        commas = f"(, {conjunction}| {conjunction}| {conjunction}| {conjunction}|,)"
        last = choose(commas, rng) if len(items) > 2 else f" {conjunction}"
        return (f" {conjunction} " if rng.random() < 0.06 else ", ").join(items[:-1]) + f"{last} {items[-1]}"

    def loop(match: re.Match[str]) -> str:
        kind, body, separator = match.groups()
        if rng.random() < 0.6:  # People mostly repeat their own words.
            body, separator = choose(body, rng), choose(separator or ",", rng)
        turns = [
            _fill(
                body,
                x=place,
                y=places[min(i + 1, len(places) - 1)],
                later=joined(places[i + 1 :], "and"),
                later_or=joined(places[i + 1 :], "or"),
                earlier=joined(places[: i + 1], "and"),
                earlier_or=joined(places[: i + 1], "or"),
            )
            for i, place in enumerate(places if kind == "each" else places[:-1])
        ]
        return f" {separator or ','} ".join(turns[::-1] if kind == "back" else turns)

    text = re.sub(r"@(each|pairs|back)\[([^\]~]*)(?:~([^\]]*))?\]", loop, text)
    text = re.sub(r"\{(n|times|nth)([+-]\d)?\}", lambda m: _count(m[1], count + int(m[2] or 0)), text)
    if places:
        text = _fill(
            text,
            all=joined(places, "and"),
            any=joined(places, "or"),
            first=places[0],
            last=places[-1],
            but_first=joined(places[1:], "and"),
            but_last=joined(places[:-1], "and"),
            count=_count("n", len(places)),
        )
    return choose(_fill(text, **names), rng)


def _fill(text: str, /, **values: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)


def _count(form: str, n: int) -> str:
    if form == "nth":
        return _ORDINALS[n] if n < len(_ORDINALS) else f"{n}th"
    number = f"({NUMBERS[n]}|{NUMBERS[n]}|{n})" if n < len(NUMBERS) else str(n)
    if form == "n":
        return number
    plain = f"{number} time{'s' * (n != 1)}"
    word = {1: "once", 2: "twice", 3: f"({plain}|{plain}|thrice)"}.get(n, plain)
    return f"({word}|{word}|{plain})"


def read_meaning(meaning: str, values: Mapping[str, Sequence[Formula]], count: int = 0) -> list[Term]:
    """Return the terms of a meaning, with `values` for its variables and `count` for `n`."""

    def places(node: ast.expr) -> Sequence[Formula]:
        if isinstance(node, ast.BoolOp):
            join = any_of if isinstance(node.op, ast.Or) else all_of
            return [join(place for value in node.values for place in places(value))]
        name = ast.unparse(node)
        return () if name == "n" or name.isdigit() else values.get(name, [prop(name)])

    terms = []
    for call in _calls(meaning):
        last = ast.unparse(call.args[-1]) if call.args else ""
        times = count if last == "n" else int(last) if last.isdigit() else 0
        terms.append(Term(ast.unparse(call.func), tuple(p for arg in call.args for p in places(arg)), times))
    return [term for term in terms if term.pattern != "nothing"]


@cache
def _calls(meaning: str) -> list[ast.Call]:
    statements = ast.parse(meaning.replace(") ", ");")).body
    return [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call)]
