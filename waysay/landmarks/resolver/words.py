"""Text as comparable words: one spelling for "St", "Saint" and "Street", for "Fifth" and "5th"."""

import functools
import re

from anyascii import anyascii


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SPELLINGS = (
    "street:st,saint,str,sankt,sainte,ste,sts avenue:ave,av road:rd boulevard:blvd drive:dr lane:ln "
    "place:pl square:sq court:ct parkway:pkwy highway:hwy terrace:terr crescent:cres mount:mt fort:ft "
    "north:n south:s east:e west:w northeast:ne northwest:nw southeast:se southwest:sw "
    "centre:center,ctr,cntr theatre:theater harbour:harbor neighbourhood:neighborhood parlour:parlor "
    "colour:color grey:gray storey:story building:bldg university:univ department:dept company:co "
    "international:intl national:natl junior:jr senior:sr brother:bros apartment:apt,apts station:stn "
    "market:mkt association:assn,assoc headquarter:hq corporation:corp limited:ltd precinct:pct "
    "no:non block:blk through:thru mr:mister doughnut:donut number:num,nr 2:ii 3:iii 4:iv"
)
_STANDARD = {
    **{word: str(n) for words in (_UNITS, _ORDINALS) for n, word in enumerate(words.split(), 1)},
    **{word: str(10 * n) for n, word in enumerate(_TENS, 2)},
    **{
        other: standard
        for standard, others in (entry.split(":") for entry in _SPELLINGS.split())
        for other in others.split(",")
    },
}


@functools.lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return the one form that stands for a word's plural, possessive and abbreviations."""
    if word in _STANDARD:
        return _STANDARD[word]
    if word.endswith(("st", "nd", "rd", "th")) and word[:-2].isdecimal():
        return word[:-2]
    if len(word) > 3 and word.endswith(("s", "ie")):
        word = re.sub(r"(?<=...)(?:ies|ie)$", "y", word)
        word = re.sub(r"(?<=ch|sh|ss)es$|(?<=[^s]x)es$|(?<=bus)es$|(?<![su])s$", "", word)
    return _STANDARD.get(word, word)


def split(text: str) -> list[str]:
    """Split text into ASCII words, keeping their case."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return text.split()
    text = anyascii(text).replace("&", " and ").replace("@", " at ").replace("+", " and ")
    text = re.sub(r"\b((?:[A-Za-z]\.){2,})", lambda initials: initials[1].replace(".", "") + " ", text)
    text = re.sub(r"\b([dlDL])'(?=\w{3})", r"\1 ", text)
    return re.findall(r"[A-Za-z0-9]+", re.sub(r"['`]", "", text))


@functools.lru_cache(maxsize=1 << 14)
def fold(text: str) -> tuple[str, ...]:
    """Return a text's words in lower case, with "forty second" as one number."""
    words: list[str] = []
    for word in split(text):
        word = word.lower()
        if words and words[-1] in _TENS and word.isalpha() and re.fullmatch(r"\d", stem(word)):
            words[-1] = str(int(stem(words[-1])) + int(stem(word)))
        else:
            words.append("doctor" if word == "dr" and words in ([], ["the"]) else word)
    return tuple(words)


def stems(text: str) -> tuple[str, ...]:
    """Return the stem of each word of a text."""
    return tuple(map(stem, fold(text)))


def plural(noun: str) -> str:
    """Return "pharmacies", or "places of worship"."""
    head, *rest = noun.replace(" of ", "| of ").replace(" to ", "| to ").split("|")
    if head.endswith(("ch", "sh", "ss", "x")):
        head += "es"
    elif head.endswith("y") and head[-2:-1] not in "aeiou":
        head = f"{head[:-1]}ies"
    elif not head.endswith("s"):
        head += "s"
    return "".join([head, *rest])


def _stems(text: str) -> frozenset[str]:
    return frozenset(stems(text))


ARTICLES = _set("the a an")

# These join the parts of a description, and say nothing by themselves.
LINKING = ARTICLES | _stems(
    "of on at in by and with for from to that which is are its has have called named known as located "
    "situated found operated run owned managed serving serves selling sells offering offers specializing "
    "also aka accepts accepting provides providing features featuring friendly "
    "along inside within where whose "
    "de la le del di da du des el der van von d l inc llc ltd"
)

# These may be said of nearly any place, so a place need not account for them.
VAGUE = _stems(
    "place spot joint location site area venue building shop store centre branch chain brand franchise "
    "outlet business company establishment facility complex local nearby public community style cuisine "
    "food office service number address code zip postcode postal ref reference network operator "
    "seller vendor grounds premises built capacity religion denomination available"
)

STREET_TYPES = _stems(
    "street avenue road boulevard drive lane way place parkway highway terrace crescent court row walk alley"
)
COMPASS = _set("north south east west northeast northwest southeast southwest")

# Common in names, so they tell one place from another less well than other words do.
COMMON = (
    STREET_TYPES
    | COMPASS
    | _stems(
        "hall house new old great little grand royal national state city county central main upper lower "
        "group corner kitchen club institute association society international memorial downtown wing "
        "annex room suites department corporation express mart headquarters"
    )
)

# A phrase that holds one of these, outside a name, has swallowed part of the command.
COMMANDING = _stems(
    "avoid avoiding not no never dont without except excluding but then than before after until till while "
    "unless or go going fly flying head heading visit visiting navigate move travel proceed stay keep "
    "away around past via through over skip bypass patrol return come back wait hover land please twice "
    "once times next near nearest closest farthest furthest opposite between behind beside towards toward "
    "you your me i we it there take make turn continue reach enter pass finally every each all another other"
)
