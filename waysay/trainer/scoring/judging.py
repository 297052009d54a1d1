"""Deciding whether an answer is right, and if not, which stage is at fault."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

from waysay.landmarks import Map, Place
from waysay.landmarks.resolver.grammar import without_article
from waysay.logic import START, TRUE, Formula, any_of, holds, prop, spot
from waysay.logic.patterns import recognise, restricted
from waysay.mission.grounding import only_avoided
from waysay.nl2ltl import Reading, Sought
from waysay.trainer.corpora import Case, name_key
from waysay.trainer.corpora.tables import tidy
from waysay.trainer.scoring.answers import Answer


@dataclass(frozen=True)
class Verdict:
    """`outcome` is "right", "refused" or "wrong"; a miss has the `stage` at fault."""

    case: Case
    answer: Answer
    outcome: str
    stage: str = ""
    lost_avoidance: bool = False
    #: The words taken from the case's recording, if it has one.
    heard: str | None = None


def judge(case: Case, answer: Answer, city: Map | None) -> Verdict:
    """Judge an answer. Where the label is a refusal, any refusal is right."""
    if case.formula is None:
        stage = {"not_understood": "parse", "impossible": "plan"}.get(case.status, "resolve")
        refused = answer.status not in ("ok", "unanswered")
        return Verdict(case, answer, "right") if refused else Verdict(case, answer, "wrong", stage)
    if answer.formula is None:
        return Verdict(case, answer, "refused", answer.stage)
    same_shape = _shape(answer.formula) == _shape(case.formula)
    if answer.status != "ok":
        return Verdict(case, answer, "refused", answer.stage if same_shape else "parse")

    if case.judge == "place":
        right = any(
            case.formula.name in (tidy(place.name), place.id)
            for place in answer.places.get(answer.formula.name, ())
        )
        return Verdict(case, answer, "right") if right else Verdict(case, answer, "wrong", "resolve")

    meanings = _meanings(case, answer, city)
    grounded = answer.formula.substitute(lambda phrase: any_of(map(prop, meanings[phrase])))
    if case.judge == "route":
        right = _right_route(case.formula, grounded)
    else:
        right = _equivalent(case.formula, grounded) and _same_settings(
            case.settings, answer.settings, meanings
        )
    if right and _searches(case.sought) == _searches(t.renamed(meanings.__getitem__) for t in answer.sought):
        return Verdict(case, answer, "right")
    misplaced = city and same_shape and set(grounded.propositions) != set(case.formula.propositions)
    wanted, given = recognise(case.formula)[0], recognise(grounded)[0]
    lost = not restricted(wanted, ["avoid"]) <= restricted(given, ["avoid"])
    lost |= not restricted(wanted, ["avoid_until", "avoid_after"]) <= restricted(given)
    return Verdict(case, answer, "wrong", "resolve" if misplaced else "parse", lost)


def fault_in_label(case: Case, city: Map) -> str:
    """Say why no answer could match a label on a map, if none could."""
    for phrase in _plain_phrases(case, city):
        is_said = not case.command or _key(phrase) in name_key(case.command)
        if not is_said and _key(phrase) not in map(_key, _names(city)):
            return f"“{phrase}” is neither words of the command nor a name on the map."
    return ""


def _plain_phrases(case: Case, city: Map | None) -> list[str]:
    """Return what a user's label says in the command's words, and not by a name or a kind on the map."""
    if not (city and case.line):
        return []
    phrases = Reading(case.formula or TRUE, sought=case.sought).phrases
    return [
        phrase for phrase in phrases if phrase != START and "=" not in phrase and phrase not in _names(city)
    ]


@lru_cache(maxsize=32)
def _names(city: Map) -> frozenset[str]:
    return frozenset(tidy(place.name) for place in city.places)


def _meanings(case: Case, answer: Answer, city: Map | None) -> dict[str, list[str]]:
    """Restate each phrase's places as the label's propositions, keeping the ids of any others.

    A label of the form key=value is a kind: all of it must be avoided, and any of it may be visited.
    """
    label = Reading(case.formula or TRUE, sought=case.sought)
    names = {_key(name): name for name in label.phrases}
    kinds = {name: name.split("=", 1) for name in label.phrases if "=" in name and city}
    avoided = only_avoided(label.formula)

    taken: set[str] = set()

    def restate(places: Sequence[Place]) -> list[str]:
        restated = [names.get(_key(place.name), f"other {place.id}") for place in places]
        with_names = [name for name, place in zip(restated, places, strict=True) if place.name]
        if set(restated) <= set(label.phrases):
            return restated
        # A label cannot name the unnamed ponds that "avoid the lake" rightly takes in too.
        if with_names and set(with_names) <= avoided:
            return with_names
        # "Bars" takes in pubs too, so a kind that no earlier phrase stands for is tried first.
        for kind, (key, value) in sorted(kinds.items(), key=lambda item: item[0] in taken):
            members = {p for p in city.places if value in p.tags.get(key, "").split(";")} if city else set()
            if members <= set(places) if kind in avoided else set(places) <= members:
                taken.add(kind)
                return [kind]
        return restated

    plain = {_key(phrase): [phrase] for phrase in _plain_phrases(case, city)}
    meanings = {
        # Grounding numbers the places of "every pharmacy".
        phrase: plain.get(_key(re.sub(r" #\d+$", "", phrase))) or restate(places)
        for phrase, places in answer.places.items()
        if phrase != START
    }
    return {START: [START], **meanings}


def _key(name: str) -> str:
    return name_key(name.casefold().removeprefix("the ").removeprefix("the_"))


def _searches(sought: Iterable[Sought]) -> set[tuple[object, ...]]:
    return {
        (name_key(without_article(t.phrase)), t.count, *map(frozenset, (t.inside, t.near, t.outside)))
        for t in sought
    }


def _equivalent(label: Formula, answer: Formula) -> bool:
    """Without Spot, only formulas with the same clauses are found equivalent."""
    if _canonical(label) == _canonical(answer):
        return True
    return (
        set(label.propositions) == set(answer.propositions)
        and spot.available()
        and spot.equivalent(label, answer)
    )


def _canonical(formula: Formula) -> object:
    parts = map(_canonical, formula.args)
    return formula.op, formula.name, frozenset(parts) if formula.op in ("&", "|") else tuple(parts)


def _right_route(label: Formula, answer: Formula) -> bool:
    """Tell whether the answer accepts the label's stops, but not fewer, reversed, or by the avoided place."""
    avoided = sorted(only_avoided(label))
    stops = [name for name in label.propositions if name not in avoided]

    def accepts(route: Sequence[str]) -> bool:
        trace = [set(), *(letter for stop in route for letter in (set(), {stop}))]
        return holds(answer, trace[:-1], trace[-1:])

    shorter = [route for length in range(len(stops)) for route in combinations(stops, length)]
    backwards = [stops[::-1]] if len(stops) > 1 else []
    return accepts(stops) and not any(map(accepts, [*shorter, *backwards, *([a, *stops] for a in avoided)]))


def _same_settings(
    label: Mapping[str, Any], given: Mapping[str, Any] | None, meanings: dict[str, list[str]]
) -> bool:
    """Compare the settings that a label can hold, to within 1%. A system that reports none is not judged."""
    if given is None:
        return True

    def figures(settings: Mapping[str, Any], names: Mapping[str, list[str]]) -> dict[tuple[str, str], float]:
        flat: dict[tuple[str, str], float] = {}
        for key, value in settings.items():
            if isinstance(value, Mapping):
                flat |= {
                    (key, name): value[phrase] for phrase in value for name in names.get(phrase, [phrase])
                }
            elif not isinstance(value, str | bool):
                flat[key.replace("limit", "speed"), ""] = value  # Labels need not tell the two apart.
        return flat

    wanted, found = figures(label, {}), figures(given, meanings)
    return wanted.keys() == found.keys() and all(
        math.isclose(wanted[k], found[k], rel_tol=0.01) for k in wanted
    )


def _shape(formula: Formula) -> list[tuple[str, int, int]]:
    return sorted((term.pattern, len(term.places), term.count) for term in recognise(formula)[0])
