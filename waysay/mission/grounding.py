"""A command's meaning with each phrase tied to places on a map."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from shapely import Point

from waysay.errors import NotFound, NotUnderstood
from waysay.landmarks import Place
from waysay.landmarks.resolver import Match, Resolution
from waysay.landmarks.resolver.selection import describe_place
from waysay.logic import START, Formula, all_of, prop
from waysay.logic.english import listing
from waysay.logic.patterns import COUNTS, Term, expand, recognise
from waysay.logic.rewriting import wanted
from waysay.nl2ltl import Reading


@dataclass(frozen=True)
class Grounding:
    """A reading, and what each of its phrases means on the map."""

    command: str
    reading: Reading
    resolutions: Mapping[str, Resolution]

    @property
    def formula(self) -> Formula:
        return self.reading.formula

    @property
    def places(self) -> dict[str, tuple[Place, ...]]:
        """The places at which each proposition is true."""
        return {phrase: tuple(m.place for m in found.matches) for phrase, found in self.resolutions.items()}

    @property
    def readback(self) -> str:
        """What was understood, in plain English."""
        # An "every" that has not been spelt out is avoided, and "never enter each" would say too little.
        return self.reading.readback(
            lambda phrase: re.sub("^each of", "any of", self.resolutions[phrase].description)
        )

    def to_json(self) -> dict[str, Any]:
        """Return what `waysay ground --json` prints."""
        places = {phrase: list(map(match_json, found.matches)) for phrase, found in self.resolutions.items()}
        if START in self.reading.phrases:
            places[START] = [{"id": START, "name": START, "score": 1.0}]
        return {**self.reading.to_json(self.command), "readback": self.readback, "places": places}

    def obeying(self, rule: "Grounding") -> Self:
        """Return this command with a standing rule added to it."""
        ours = self.places
        # The same words can mean other places now, as "the nearest school" does once the vehicle has moved.
        names = {
            p: p if ours.get(p, places) == places else f"{p} (rule)" for p, places in rule.places.items()
        }
        theirs = rule.reading.renamed(lambda phrase: [names.get(phrase, phrase)])
        resolutions = {names[phrase]: found for phrase, found in rule.resolutions.items()}
        return replace(
            self, reading=self.reading.under(theirs), resolutions={**resolutions, **self.resolutions}
        )


def match_json(match: Match) -> dict[str, Any]:
    """Return a match as it stands in `places`."""
    return {"id": match.place.id, "name": match.place.name, "score": round(match.score, 2)}


def only_avoided(formula: Formula) -> set[str]:
    """Return the phrases that the formula restricts and never sends the vehicle to."""
    terms, others = recognise(formula)
    clauses = [expand(term) for term in terms if term.pattern != "at_most"] + others
    return set(formula.propositions) - set(wanted(all_of(clauses)))


def tell_apart(grounding: Grounding, origin: Point | None) -> Grounding:
    """Make "another cafe" exclude the first: the one nearest to `origin`, if it could be any of several."""
    resolutions = dict(grounding.resolutions)
    for phrase, found in grounding.resolutions.items():
        if not found.another:
            continue
        if grounding.command.casefold().count(phrase.casefold()) > 1:
            raise NotUnderstood(
                f"“{phrase}” is said twice, so it is not clear which is which. Name each place."
            )
        left = found.matches
        for other, earlier in resolutions.items():
            shared = [m for m in earlier.matches if m.place in {match.place for match in left}]
            if earlier.another or not shared:
                continue
            first = (
                min(shared, key=lambda match: origin.distance(match.place.geometry)) if origin else shared[0]
            )
            if len(earlier.matches) > 1:
                resolutions[other] = _just(first)
            left = tuple(match for match in left if match.place != first.place)
        if not left:
            raise NotFound(f"The map has only one such place, so there is no “{phrase}”.", phrase=phrase)
        resolutions[phrase] = _just(*left)
    return replace(grounding, resolutions=resolutions)


def unify(grounding: Grounding) -> Grounding:
    """Make one proposition of phrases that mean the same places, as a name and its short form do."""
    first: dict[tuple[frozenset[Place], bool], str] = {}
    names = {
        phrase: first.setdefault((frozenset(places), grounding.resolutions[phrase].each), phrase)
        for phrase, places in grounding.places.items()
    }
    reading = grounding.reading.renamed(lambda phrase: [names.get(phrase, phrase)])
    return Grounding(grounding.command, reading, {p: grounding.resolutions[p] for p in first.values()})


def spell_out(grounding: Grounding) -> Grounding:
    """Give each place of "every pharmacy" a proposition of its own, unless the phrase is only avoided."""
    avoided = only_avoided(grounding.formula)
    resolutions = dict(grounding.resolutions)
    members: dict[str, list[str]] = {}
    for phrase, found in grounding.resolutions.items():
        if found.each and len(found.matches) > 1 and phrase not in avoided:
            singles = {f"{phrase} #{i}": _just(match) for i, match in enumerate(found.matches, 1)}
            members[phrase] = list(singles)
            del resolutions[phrase]
            resolutions |= singles
    if not members:
        return grounding

    def each(place: Formula) -> tuple[Formula, ...]:
        return tuple(p for part in place.clauses for p in [*map(prop, members.get(part.name, ()))] or [part])

    terms, clauses = recognise(grounding.formula)
    for term in terms:
        if term.pattern in ("visit", "patrol"):
            clauses.append(expand(Term(term.pattern, tuple(p for place in term.places for p in each(place)))))
        elif term.pattern == "sequence":
            clauses.append(expand(Term("sequence", tuple(all_of(each(place)) for place in term.places))))
        elif term.pattern in COUNTS:
            clauses += [expand(replace(term, places=(place,))) for place in each(term.places[0])]
        else:
            clauses.append(expand(term))
    formula = all_of(clauses)
    if unclear := [phrase for phrase in members if phrase in formula.propositions]:
        raise NotUnderstood(
            f"“{unclear[0]}” can be visited or patrolled, but not used like this. Name one place."
        )
    reading = grounding.reading.renamed(lambda phrase: members.get(phrase, [phrase]))
    return replace(grounding, reading=replace(reading, formula=formula), resolutions=resolutions)


def _just(*matches: Match) -> Resolution:
    """Return the resolution that is just these matches."""
    named = listing([describe_place(match.place) for match in matches[:3]], "or")
    return Resolution(matches, False, False, named if len(matches) <= 3 else f"any of {len(matches)} others")
