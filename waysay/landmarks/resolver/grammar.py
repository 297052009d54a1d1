"""The shape of a phrase: "every", "another", and the relation that joins a place to another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from waysay.landmarks.resolver.words import fold, stems
from waysay.quantities import read_length_m

BEARINGS_DEG = {
    **{"north": 0, "northeast": 45, "east": 90, "southeast": 135},
    **{"south": 180, "southwest": 225, "west": 270, "northwest": 315},
}
_DIRECTION = r"(?P<direction>(?:north|south)[ -]?(?:east|west)|north|south|east|west)"
_ARTICLE = re.compile(r"^(?:the|an?|any(?: of the)?|some|one of the|that|this|my|our) +(?=\S)", re.I)
_EACH = re.compile(
    r"(?:every(?: single)?|each(?: one)?(?: of)?(?: the)?"
    r"|(?:all|both)(?: of(?: the)?| the|(?= .*s(?:$| (?:on|in|near|by|along|within) ))))"
    r" +(.+)",
    re.I,
)
_ANOTHER = re.compile(
    r"(?:another|(?:some |any )?other|different|second(?! +(?:street|st|road|avenue|ave)\b)) +(.+)", re.I
)
_PURPOSE = re.compile(
    r"(?:(?:somewhere|someplace|anywhere|(?:some )?(?:place|spot|shop|store)s?) "
    r"(?:(?:to|for|where|that|which) |(?=selling|serving|(?:i|we|you) can))|where )"
    r"(?:(?:i|we|you|one|they|people) )?(?:can |could )?"
    r"(?:(?:get|buy|grab|have|find|purchase|pick up|order|see|watch|catch|withdraw|"
    r"take out|play|go|eat|drink"
    r"|sells?|selling|serves?|serving|has|makes?|does|do|fill up (?:on|with)) )?(?:some |an? |my |the )?(.+)",
    re.I,
)
_PART = re.compile(
    r"(?:middle|cent(?:re|er)|top|roof(?:top)?|front|back|edge|(?:front |main )?(?:entrance|door))"
    r" (?:of|to) (.+)",
    re.I,
)
_OPEN_GROUND = re.compile(r"(?:area|zone|region|(?:air)?space|spot|(?:mid)?point|position)s?|somewhere", re.I)
_ASIDE = re.compile(
    r"(.+?)(?:, (?=an? )|,? (?=(?:which|that|with|serving|selling|known|also known|aka|formerly|built) )"
    r"| (?=\())(.+)"
)
_NTH = r"(?:(?P<nth>second|third|fourth|fifth|\d{1,2}(?:st|nd|rd|th)|next)[ -])?"
_EXTREME = rf"{_NTH}(?:(?P<nearest>nearest|closest)|(?P<farthest>f[au]rthest(?: away)?|most distant))"
_RELATIONS = {
    "next to": r"(?:right )?(?:next (?:door )?to|beside|adjacent to|by|alongside|outside(?: of)?|behind"
    r"|in front of|at the back of)",
    "near": r"near(?: to)?|nearby|close (?:to|by)|around|not far from|off(?: of)?",
    "opposite": r"opposite(?: to| of)?|across (?:the (?:street|road) )?from|facing",
    "at the corner of": r"(?:at|on) the (?:corner|intersection|junction) of",
    "on": r"on|along",
    "in": r"in|inside(?: of)?|within|at",
}
_LENGTH = r"(?:about |around |roughly )?(?P<length>.+?)"


@dataclass(frozen=True)
class Quantified:
    """A phrase without its "every" or "another"."""

    text: str
    each: bool = False
    another: bool = False


@dataclass(frozen=True)
class Relation:
    """A `subject`, or with none a bare spot, placed by its `anchors`, or with none by the vehicle."""

    word: str
    subject: str = ""
    anchors: tuple[str, ...] = ()
    length_m: float | None = None
    nth: int = 1


def without_article(text: str) -> str:
    """Drop a leading "the", "a" or "any"."""
    return _ARTICLE.sub("", text.strip(" ,"))


def quantify(text: str) -> Quantified:
    """Take "every" or "another" off the front of a phrase."""
    if found := _EACH.fullmatch(text):
        return Quantified(found[1], each=True)
    found = _ANOTHER.fullmatch(text)
    if found and not re.match(_EXTREME, text, re.I):
        return Quantified(found[1], another=True)
    return Quantified(text)


def is_open_ground(text: str) -> bool:
    """Whether a text is a word such as "area", which names no kind of place, only a part of the ground."""
    return bool(_OPEN_GROUND.fullmatch(text))


def purpose(text: str) -> str | None:
    """Return "coffee" for "somewhere to get coffee"."""
    found = _PURPOSE.fullmatch(text)
    return re.sub(r"^park\b.*", "parking", found[1]) if found else None


def whole_of(text: str) -> str | None:
    """Return "the park" for "middle of the park": a vehicle is at a place when it is at any part."""
    found = _PART.fullmatch(text)
    return found[1] if found else None


def alternatives(text: str) -> list[str]:
    """Split "pubs, bars and cafes" into its items."""
    return re.split(r",? (?:and|or|nor|&) |, ", text)


def aside(text: str) -> tuple[str, str] | None:
    """Split "Aspire, a monument" or "Dish which serves brunch" into a name and what is said of it."""
    found = _ASIDE.fullmatch(text)
    return (found[1], found[2].strip("()")) if found else None


def relations(text: str) -> Iterator[Relation]:
    """Yield each way to read a phrase as a relation, the likeliest first."""
    for pattern in (
        rf"{_EXTREME} (?P<subject>.+?)(?: (?:to|from) (?P<anchor>.+))?",
        rf"(?P<subject>.+?) (?:that is |which is |that's )?{_EXTREME}(?: (?:to |from )?(?P<anchor>.+))?",
    ):
        if found := re.fullmatch(pattern, text, re.I):
            (ordinal,) = stems(found["nth"] or "first")
            nth = 2 if ordinal == "next" else max(int(ordinal), 1)
            word = "nearest" if found["nearest"] else "farthest"
            yield Relation(word, found["subject"], _anchors(found["anchor"]), nth=nth)
    if found := re.fullmatch(rf"{_DIRECTION}(?:ern)?[ -]?most (?P<subject>.+)", text, re.I):
        yield Relation(f"{_direction(found)}most", found["subject"])
    if found := re.fullmatch(r"(?:(.+?) )??(?:(?:half ?way|midway|in) )?between (.+)", text, re.I):
        for first, second in _cuts(found[2], "and|&"):
            yield Relation("between", _subject(found[1]), (first, second))
    if found := re.fullmatch(r"(?:corner|intersection|junction) of (.+)", text, re.I):
        for first, second in _cuts(found[1], "and|&|with"):
            yield Relation("at the corner of", "", (first, second))
    yield from _compass(text)
    found = re.fullmatch(rf"(?P<subject>.+?) within {_LENGTH}(?: of (?P<anchor>.+))?", text, re.I)
    if found and (length_m := read_length_m(found["length"])):
        yield Relation("within", found["subject"], _anchors(found["anchor"]), length_m)
    for word, wording in _RELATIONS.items():
        lead = r"(?:(?:that is|which is|that's|located|situated) )?"
        for subject, anchor in _cuts(text, rf"{lead}(?:{wording})"):
            if word == "at the corner of":
                yield from (Relation(word, _subject(subject), pair) for pair in _cuts(anchor, "and|&|with"))
            else:
                yield Relation(word, subject, _anchors(anchor))


def _compass(text: str) -> Iterator[Relation]:
    pattern = (
        rf"(?:(?P<before>.+?) )??(?:just |due |directly |to the |on the )?{_DIRECTION}"
        r"(?P<side> side| end| edge| corner)?(?: (?:of|from) (?P<anchor>.+))?"
    )
    if not (found := re.fullmatch(pattern, text, re.I)):
        return
    words = (found["before"] or "").split()
    cut = next((n for n in range(len(words)) if read_length_m(" ".join(words[n:]))), len(words))
    length_m = read_length_m(" ".join(words[cut:]))
    subject = _subject(re.sub(r"\b(?:about|around|roughly)$", "", " ".join(words[:cut])))
    if subject or length_m or found["anchor"]:
        word = _direction(found) + (" side" if found["side"] else "")
        yield Relation(word, subject, _anchors(found["anchor"]), length_m)


def _direction(found: re.Match[str]) -> str:
    return "".join(fold(found["direction"]))


def _subject(text: str | None) -> str:
    text = (text or "").strip()
    return "" if is_open_ground(text) else text


def _anchors(text: str | None) -> tuple[str, ...]:
    vehicle = ("here", "me", "us", "you", "the start", "start", "the drone")
    return (text,) if text and text.lower() not in vehicle else ()


def _cuts(text: str, wording: str) -> Iterator[tuple[str, str]]:
    for found in re.finditer(rf" (?:{wording}) ", text, re.I):
        yield text[: found.start()], text[found.end() :]
