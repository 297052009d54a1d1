"""What the decoder writes: terms as a flat list of symbols, and which symbol may come next.

`sequence(a, b or c) avoid(d)` is written `sequence 0 1 or 2 avoid 3 end`, where a number points at a slot.
"""

from collections.abc import Sequence

from waysay.logic import START, Formula, all_of, any_of, prop
from waysay.logic.patterns import CHAINS, COUNTS, LISTS, MAX_COUNT, PAIRS, Term, merge
from waysay.nl2ltl.tokens import Slot

#: Where a thing is said to be, or not to be.
HINTS = ("inside", "near", "outside")
#: The kinds of argument that each term takes. The last argument of a list or a chain may repeat.
#: Add only at the end: models store the indexes.
SIGNATURES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(LISTS, ("place",)),
    **dict.fromkeys([*CHAINS, *PAIRS], ("place", "place")),
    **dict.fromkeys(COUNTS, ("place", "count")),
    **dict.fromkeys(("height", "ceiling", "floor"), ("length",)),
    "speed": ("speed",),
    "keep": ("place", "length"),
    "wait": ("place", "duration"),
    "retract": ("slot",),
    **dict.fromkeys(("slow", "land", "hold", "refuse"), ()),
    "find": ("thing", "count"),
    "find_all": ("thing",),
    **dict.fromkeys(HINTS, ("thing", "place")),
    "limit": ("speed",),
}
_COUNTS = tuple(f"x{n + 1}" for n in range(MAX_COUNT))
_JOINERS = ("or", "and")
#: Symbols are indexes into this; those past its end point at slots.
VOCABULARY = ("end", START, *_JOINERS, *_COUNTS, *SIGNATURES)
_INDEX = {word: i for i, word in enumerate(VOCABULARY)}
END = _INDEX["end"]
POINTER = len(VOCABULARY)


def _word(symbol: int) -> str:
    return VOCABULARY[symbol] if symbol < POINTER else ""


def write(terms: Sequence[Term], slots: Sequence[Slot]) -> list[int]:
    """Return the one way to write these terms: in the order that the command first mentions them."""
    symbols = {slot.phrase.casefold(): POINTER + i for i, slot in enumerate(slots)}

    def spell(place: Formula) -> list[int]:
        if place.op == "ap":
            return [_INDEX[START] if place.name == START else symbols[place.name.casefold()]]
        joiner = _INDEX["or" if place.op == "|" else "and"]
        return [symbol for arg in sorted(map(spell, place.args)) for symbol in (joiner, *arg)][1:]

    rows = []
    for term in merge(terms):
        args = [spell(place) for place in term.places]
        count = [_INDEX[f"x{term.count}"]] if term.count else []
        rows.append([_INDEX[term.pattern], *sum(sorted(args) if term.pattern in LISTS else args, []), *count])
    unplaced = POINTER + len(slots)
    rows.sort(key=lambda row: (min((s for s in row if s >= POINTER), default=unplaced), row))
    return [*sum(rows, []), END]


def read(symbols: Sequence[int], slots: Sequence[Slot]) -> list[Term]:
    """Return the terms that a finished list of symbols stands for."""
    rows: list[list[int]] = []
    for symbol in symbols[:-1]:
        if _word(symbol) in SIGNATURES:
            rows.append([])
        rows[-1].append(symbol)
    return merge([_read_term(row, slots) for row in rows])


def _read_term(row: Sequence[int], slots: Sequence[Slot]) -> Term:
    steps: list[list[list[Formula]]] = []
    count = 0
    for before, symbol in zip(map(_word, row), row[1:], strict=False):
        if _word(symbol) in _COUNTS:
            count = 1 + _COUNTS.index(_word(symbol))
        elif _word(symbol) not in _JOINERS:
            if before not in _JOINERS:
                steps.append([])
            if before != "or":
                steps[-1].append([])
            steps[-1][-1].append(prop(_word(symbol) or slots[symbol - POINTER].phrase))
    return Term(_word(row[0]), tuple(all_of(map(any_of, step)) for step in steps), count)


def allowed(symbols: Sequence[int], slots: Sequence[Slot]) -> list[int]:
    """Return the symbols that may come next. The end may not come until every slot has been used."""
    openers = [_INDEX[name] for name in SIGNATURES if name != "refuse"]
    if not symbols:
        return [*openers, _INDEX["refuse"]]
    opened = max(i for i, symbol in enumerate(symbols) if _word(symbol) in SIGNATURES)
    name, words = _word(symbols[opened]), [_word(symbol) for symbol in symbols[opened + 1 :]]
    signature = SIGNATURES[name]
    if name == "refuse":
        return [END]
    if words and words[-1] in _JOINERS:
        return _arguments("place", slots)
    given = len(words) - 2 * sum(word in _JOINERS for word in words)
    options = []
    if given and signature[min(given, len(signature)) - 1] == "place":
        options += [_INDEX["or"], _INDEX["and"]] if name == "sequence" else [_INDEX["or"]]
    if given < len(signature):
        return options + _arguments(signature[given], slots)
    if name in LISTS or name in CHAINS:
        options += _arguments("place", slots)
    all_used = all(POINTER + i in symbols for i in range(len(slots)))
    return options + openers + ([END] if all_used else [])


def _arguments(kind: str, slots: Sequence[Slot]) -> list[int]:
    if kind == "count":
        return [_INDEX[word] for word in _COUNTS]
    kinds = (kind,) if kind in ("place", "thing") else (kind, "number")
    pointers = [POINTER + i for i, slot in enumerate(slots) if kind == "slot" or slot.kind in kinds]
    return [*pointers, _INDEX[START]] if kind == "place" else pointers
