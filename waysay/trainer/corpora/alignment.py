"""Turning a labelled command into a draft, by finding its formula's places among its words."""

import re

from waysay.errors import BadInput
from waysay.logic import START, prop
from waysay.logic.patterns import Term, recognise
from waysay.nl2ltl.tokens import MAX_SLOTS
from waysay.trainer.corpora.cases import Case, name_key
from waysay.trainer.generator.composer import Draft

# Crowd labels describe the route that the worker saw, so a row is used only if its words agree with them.
_AVOIDING = re.compile(r"avoid|around|away|ignor|bypass|skip|without", re.IGNORECASE)
_SECOND_STOP = re.compile(r"\b(then|way|past|via|through|before|after|and)\b", re.IGNORECASE)
_PART_OF_A_NAME = re.compile(
    r"(?<![.!?] )(?<= )[A-Z]\w"
    r"|\{place\d+\}(?![.,!]|$|"
    r" +(?:and|then|while|on (?:your|the) way|but|before|first|to|by|after|as|avoiding)\b)"
)


def align(case: Case) -> Draft:
    """Return the command with a blank for each place, or raise BadInput to say why it cannot be used."""
    if re.search(r"\{\w+\}|\[\[", case.command):
        raise BadInput("it holds {braces} or [[brackets]]")
    if case.status == "not_understood":
        return Draft(case.command, (Term("refuse"),), {})
    if case.formula is None:
        raise BadInput("it has no formula")
    if case.settings or case.sought:
        raise BadInput("it has settings or a search, which are learnt from generated commands only")
    text, phrases, blanks = case.command, {}, {START: prop(START)}
    names = [name for name in case.formula.propositions if name != START]
    if len(names) > MAX_SLOTS:
        raise BadInput(f"it has over {MAX_SLOTS} places")
    for name in sorted(names, key=len, reverse=True):
        blank = f"place{len(blanks)}"
        letters = r"[^\w{}]*".join(
            map(re.escape, name_key(name).removeprefix("the" * name.lower().startswith("the ")))
        )
        mention = re.compile(rf"(?<![\w{{'])(?:(?:the|an?) +(?=\w\w))?({letters})(?![\w}}'])", re.IGNORECASE)
        if not letters or not (found := mention.search(text)):
            raise BadInput(f'the place "{name}" is not among its words')
        phrases[blank], blanks[name] = found[1] if len(found[1]) > 1 else "", prop(blank)
        text = mention.sub(f"{{{blank}}}", text)
    terms, others = recognise(case.formula.substitute(blanks.__getitem__))
    if others or not terms:
        raise BadInput("its formula is not made of the patterns that the model writes")
    if case.judge == "route" and not _trustworthy(text, terms):
        raise BadInput("its label may not match its words")
    return Draft(text, tuple(terms), phrases)


def _trustworthy(text: str, terms: list[Term]) -> bool:
    avoids = any(term.pattern == "avoid" for term in terms)
    one_stop = [term.pattern for term in terms] == ["visit"]
    agrees = avoids == bool(_AVOIDING.search(text)) and not (one_stop and _SECOND_STOP.search(text))
    return agrees and not _PART_OF_A_NAME.search(text)
