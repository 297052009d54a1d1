"""What a command was understood to mean: a formula over its phrases, and the settings around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations, product
from typing import Any, Self

from waysay.errors import NotUnderstood
from waysay.logic import START, Formula, all_of, always, any_of, eventually, prop
from waysay.logic.english import readback
from waysay.logic.patterns import PATTERNS, Term, expand, recognise
from waysay.logic.rewriting import has_destination
from waysay.nl2ltl.grammar import SIGNATURES
from waysay.nl2ltl.sought import Sought, read_sought
from waysay.quantities import read_quantity

_SINGLE = {"height": "height_m", "ceiling": "ceiling_m", "floor": "floor_m", "speed": "speed_mps"}
_SINGLE |= {"limit": "limit_mps"}
_SENTENCES = {
    "height_m": "Fly at {:.4g} m.",
    "ceiling_m": "Stay below {:.4g} m.",
    "floor_m": "Stay above {:.4g} m.",
    "speed_mps": "Go at {:.3g} m/s.",
    "limit_mps": "Go no faster than {:.3g} m/s.",
    "slow": "Go slowly.",
    "finish": "At the end, {}.",
}


@dataclass(frozen=True)
class Reading:
    """One meaning of a command. `retracted` holds the phrases that the speaker took back."""

    formula: Formula
    height_m: float | None = None
    ceiling_m: float | None = None
    floor_m: float | None = None
    speed_mps: float | None = None
    limit_mps: float | None = None
    slow: bool = False
    finish: str | None = None
    keep_away_m: Mapping[str, float] = field(default_factory=dict)
    wait_s: Mapping[str, float] = field(default_factory=dict)
    retracted: tuple[str, ...] = ()
    sought: tuple[Sought, ...] = ()

    @property
    def phrases(self) -> tuple[str, ...]:
        """The places that the command names, in its formula or as hints."""
        hinted = (place for thing in self.sought for place in thing.places)
        return tuple(dict.fromkeys([*self.formula.propositions, *hinted]))

    @property
    def is_rule(self) -> bool:
        """True if it sends the vehicle nowhere, and so can only stand over other commands."""
        return not (self.sought or has_destination(self.formula))

    @property
    def settings(self) -> dict[str, Any]:
        """What the command sets besides the formula, ready for JSON."""
        return {
            name: value for name in (*_SENTENCES, "keep_away_m", "wait_s") if (value := getattr(self, name))
        }

    def readback(self, describe: Callable[[str], str] = "“{}”".format) -> str:
        """Say the meaning in English, calling each phrase what `describe` gives for it."""

        def name(phrase: str) -> str:
            return "the start" if phrase == START else describe(phrase)

        # Keeping a distance from a place says all that never entering it would.
        implied = {always(~prop(phrase)) for phrase in self.keep_away_m}
        formula = all_of(clause for clause in self.formula.clauses if clause not in implied)
        sentences = [*(thing.readback(name) for thing in self.sought), readback(formula, name)]
        sentences += [
            f"Keep {metres:.4g} m from {name(phrase)}." for phrase, metres in self.keep_away_m.items()
        ]
        sentences += [f"Wait {seconds:g} s at {name(phrase)}." for phrase, seconds in self.wait_s.items()]
        sentences += [
            _SENTENCES[key].format(value) for key, value in self.settings.items() if key in _SENTENCES
        ]
        sentences += [f"Ignore “{phrase}”, which you took back." for phrase in self.retracted]
        return " ".join(filter(None, sentences))

    def to_json(self, command: str) -> dict[str, Any]:
        """Return what `waysay translate --json` prints."""
        result = {"status": "ok", "command": command, "ltl": str(self.formula), "readback": self.readback()}
        extras = {"settings": self.settings, "search": [asdict(thing) for thing in self.sought]}
        return result | {key: value for key, value in extras.items() if value}

    def refuse_search(self) -> None:
        """Refuse the reading if it has a search, which a formula or a route would leave out."""
        if self.sought:
            raise NotUnderstood(
                f"“{self.sought[0].phrase}” is a thing to look for, and not a place. Use `waysay find`."
            )

    def obeys(self, other: "Reading") -> bool:
        """Tell whether this is the other reading, with at most more of its visits put in order."""
        (our_order, *ours), (their_order, *theirs) = _visits(self.formula), _visits(other.formula)
        is_alike = ours == theirs and replace(self, formula=other.formula) == other
        return self == other or (is_alike and their_order <= our_order)

    def renamed(self, names: Callable[[str], Sequence[str]]) -> Self:
        """Return the reading with each phrase replaced by a choice of those that `names` gives for it."""

        def carried(amounts: Mapping[str, float]) -> dict[str, float]:
            # Smallest first, so that where two phrases become one, the larger amount holds.
            return {name: amounts[p] for p in sorted(amounts, key=amounts.__getitem__) for name in names(p)}

        return replace(
            self,
            sought=tuple(thing.renamed(names) for thing in self.sought),
            formula=self.formula.substitute(lambda phrase: any_of(map(prop, names(phrase)))),
            keep_away_m=carried(self.keep_away_m),
            wait_s=carried(self.wait_s),
        )

    def under(self, rule: "Reading") -> Self:
        """Return the reading with a standing rule added. Where both set a limit, the stricter holds."""
        keep_away_m = {**rule.keep_away_m}
        keep_away_m |= {phrase: max(m, keep_away_m.get(phrase, 0)) for phrase, m in self.keep_away_m.items()}
        return replace(
            self,
            formula=self.formula & rule.formula,
            height_m=self.height_m or rule.height_m,
            ceiling_m=min(filter(None, (self.ceiling_m, rule.ceiling_m)), default=None),
            floor_m=max(filter(None, (self.floor_m, rule.floor_m)), default=None),
            speed_mps=self.speed_mps or rule.speed_mps,
            limit_mps=min(filter(None, (self.limit_mps, rule.limit_mps)), default=None),
            slow=self.slow or rule.slow,
            keep_away_m=keep_away_m,
            wait_s={**rule.wait_s, **self.wait_s},
        )


def _visits(formula: Formula) -> tuple[set[tuple[Formula, Formula]], set[Formula], set[object]]:
    """Return which places come before which, the places to visit, and all else that a formula says."""
    terms, others = recognise(formula)
    visits = [term for term in terms if term.pattern in ("visit", "sequence")]
    places = [place for term in visits for step in term.places for place in step.clauses]
    if len(set(places)) < len(places):
        return set(), set(), {formula}  # Pairs cannot describe an order that comes back to a place.
    steps = (pair for term in visits if term.pattern == "sequence" for pair in combinations(term.places, 2))
    order = {pair for first, second in steps for pair in product(first.clauses, second.clauses)}
    return order, set(places), {*others, *terms}.difference(visits)


def interpret(terms: Sequence[Term]) -> Reading:
    """Return what the decoder's terms mean together, or refuse them if they cannot all be obeyed."""
    retracted = tuple(term.places[0].name for term in terms if term.pattern == "retract")
    clauses: list[Formula] = []
    settings: dict[str, Any] = {}
    by_phrase: dict[str, dict[str, float]] = {"keep": {}, "wait": {}}

    def settle(into: dict[str, Any], key: str, value: Any, what: str) -> None:
        if into.setdefault(key, value) != value:
            raise NotUnderstood(
                f"The command gives more than one {what}. Give one, or split the command in two."
            )

    for term in terms:
        if term.pattern in PATTERNS:
            clauses.append(expand(term))
        elif term.pattern in _SINGLE:
            settle(settings, _SINGLE[term.pattern], _amount(term, terms), term.pattern)
        elif term.pattern in by_phrase:
            for phrase in term.places[0].propositions:
                settle(by_phrase[term.pattern], phrase, _amount(term, terms), f"figure for “{phrase}”")
            if term.pattern == "keep":
                clauses.append(expand(Term("avoid", term.places[:1])))
        elif term.pattern in ("land", "hold"):
            settle(settings, "finish", term.pattern, "ending")
        elif term.pattern == "slow":
            settings["slow"] = True
    unvisited = [phrase for phrase in by_phrase["wait"] if phrase not in all_of(clauses).propositions]
    formula = all_of([*clauses, *(eventually(prop(phrase)) for phrase in unvisited)])
    sought = read_sought(terms)
    is_limit = settings and settings.keys() <= {"ceiling_m", "floor_m", "limit_mps"}
    if not (formula.propositions or sought or is_limit):
        raise NotUnderstood("The command names no place to go to or to avoid. Name one.")
    settings |= {"keep_away_m": by_phrase["keep"], "wait_s": by_phrase["wait"]}
    return Reading(formula, **settings, retracted=retracted, sought=sought)


def _amount(term: Term, terms: Sequence[Term]) -> float:
    text = term.places[-1].name
    quantity = read_quantity(text)
    if not quantity or quantity.value <= 0:
        raise NotUnderstood(f"“{text}” is not a usable amount. Give a figure above zero, with its unit.")
    if quantity.kind != "number":
        return quantity.value
    # "100 feet, no, 150" and "40 m from the school and 20 from the bank" keep their unit.
    peers = [read_quantity(t.places[-1].name) for t in terms if t.pattern in ("retract", term.pattern)]
    units = {peer.unit for peer in peers if peer and peer.kind == SIGNATURES[term.pattern][-1]}
    if len(units) != 1:
        raise NotUnderstood(f"“{text}” has no unit. Say metres or feet, m/s or km/h, seconds or minutes.")
    return quantity.value * units.pop()
