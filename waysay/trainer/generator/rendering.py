"""Turning a draft into text as someone might type or dictate it, with its spans marked."""

import random
import re
import string
from dataclasses import dataclass

from waysay.logic import prop
from waysay.logic.patterns import Term
from waysay.trainer.generator.composer import Draft
from waysay.trainer.generator.phrases import Phrases
from waysay.trainer.generator.templates import choose

_PIECES = re.compile(r"(\{[a-z]+\d+\}|\[\[.*?\]\])")
_DETERMINER = re.compile(r"\b(no|any|the|an|every|each|my|your|our) +$", re.IGNORECASE)
_QUESTION = re.compile(
    r".{0,20}\b((can|could|would|will) (you|u|we)|what|where|how|is there)\b", re.IGNORECASE
)
_TAGS = {"place": "place", "offset": "place", "thing": "thing", "things": "thing"}
_SLIPS = {"then": "than", "to": "(too|)", "the": "", "and": "(&|an|)", "your": "(you|ur)", "you": "(u|)"}
_SLIPS |= {"until": "(till|til|untill)", "through": "thru", "there": "their", "please": "(pls|plz)"}
_SLIPS |= {"fly": "(flight|flu)", "round": "around", "around": "round"}


@dataclass(frozen=True)
class Example:
    """A command, its spans as (first character, end, tag), and its terms over their phrases."""

    text: str
    spans: tuple[tuple[int, int, str], ...]
    terms: tuple[Term, ...]


def render(draft: Draft, phrases: Phrases, rng: random.Random) -> Example:
    """Fill a draft's blanks, and write it carefully, as dictated, or with a comma after each place."""
    style = rng.choices(("careful", "dictated", "commas", "lower"), (36, 38, 18, 8))[0]
    sloppy = rng.random() < 0.2
    fills = _fill(draft, phrases, style, rng)
    pieces = _PIECES.split(draft.text)
    text, spans = "", []
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        if piece[1:-1] in fills:
            article, phrase = fills[piece[1:-1]]
            tag = _TAGS.get(piece.strip("{}" + string.digits), "quantity")
            text += "" if _DETERMINER.search(text) else article
            spans.append((len(text), len(text) + len(phrase), tag))
            text += phrase + ("," if style == "commas" and following.strip() and rng.random() < 0.95 else "")
            continue
        words = _write(piece.removeprefix("[[").removesuffix("]]"), style, sloppy, rng)
        if piece.startswith("[[") and words:
            spans.append((len(text), len(text) + len(words), "unsupported"))
        text += words
    if style == "careful" and rng.random() < 0.6:
        text = text.rstrip() + rng.choice("???." if _QUESTION.match(text) else "......!?")
    if style == "careful" and rng.random() < 0.7:
        text = re.sub(r"(^\s*|\. +)[a-z]", lambda match: match[0].upper(), text)
    terms = [term.substitute(lambda blank: prop(fills.get(blank, ("", blank))[1])) for term in draft.terms]
    return Example(text, tuple(spans), tuple(terms))


def _fill(draft: Draft, phrases: Phrases, style: str, rng: random.Random) -> dict[str, tuple[str, str]]:
    fills: dict[str, tuple[str, str]] = {}
    keep_original = rng.random() < 0.3
    # Researchers call places by letters, as the pattern corpus does.
    letters = [*"abcdhefgjklm"] if rng.random() < 0.035 else []
    if rng.random() < 0.5:
        letters[:3] = rng.sample(letters[:3], len(letters[:3]))
    for blank in dict.fromkeys(re.findall(r"\{([a-z]+\d+)\}", draft.text)):
        kind = blank.rstrip(string.digits)
        while blank not in fills:
            plural = (
                kind == "place"
                and re.search(rf"\b(no|any) +\{{{blank}\}}", draft.text)
                and rng.random() < 0.7
            )
            article, phrase = ("", choose("(<kinds>|<kind>s)", rng)) if plural else phrases.draw(kind, rng)
            if keep_original and draft.phrases and draft.phrases.get(blank) and rng.random() < 0.9:
                phrase = draft.phrases[blank]
            if kind == "place" and letters:
                article, phrase = "", letters.pop(0)
            if kind == "place" and rng.random() < 0.05:
                phrase = _misspell(phrase, rng)
            if style in ("dictated", "lower"):
                article, phrase = article.lower(), phrase.lower()
            if style == "dictated":
                phrase = " ".join(phrase.replace(",", "").replace("&", rng.choice(("&", "and"))).split())
            if rng.random() < (0.7 if style == "commas" else 0.1):
                article = ""
            taken = {"", "start", *(other.casefold() for _, other in fills.values())}
            if phrase.casefold() not in taken and phrase.isprintable():
                fills[blank] = article, phrase
    return fills


def _write(words: str, style: str, sloppy: bool, rng: random.Random) -> str:
    words = re.sub(r"[,;. ]*([,;.])(?!\w)", r"\1", words)
    # In a template, round brackets hold choices, so square ones stand for them.
    words = words.replace("[", "(").replace("]", ")")
    if style in ("dictated", "commas"):
        words = re.sub(r"[,;:.!?—()]|\s-", " ", words.lower()).replace("'", rng.choice(("'", "'", "")))

    if style == "careful" and rng.random() < 0.05:  # Dictation gives stray capitals.
        words = re.sub(r"\b[a-z]", lambda match: rng.choice((match[0], match[0].upper())), words)

    def slip(match: re.Match[str]) -> str:
        draw, word = rng.random(), match[0]
        if draw < 0.25 and word in _SLIPS:
            return choose(_SLIPS[word], rng)
        return (
            _misspell(word, rng)
            if draw < 0.12
            else choose("(uh|um|er|like) ", rng) + word
            if draw > 0.985
            else word
        )

    return re.sub(r"[A-Za-z]+", slip, words) if sloppy else words


def _misspell(text: str, rng: random.Random) -> str:
    spots = [match.start() for match in re.finditer(r"(?<=[A-Za-z])[a-z](?=[a-z])", text)]
    if len(spots) < 2:
        return text
    i, letter = rng.choice(spots), rng.choice("aeiounrstl")
    swap, drop, double = text[i + 1] + text[i], text[i + 1], text[i] + text[i : i + 2]
    return text[:i] + rng.choice((swap, swap, drop, drop, double, letter + text[i + 1])) + text[i + 2 :]
