"""Composing templates into whole commands, whose places are still blanks."""

import random
import re
import string
from collections import Counter
from dataclasses import dataclass
from functools import cache

from waysay.logic import START, Formula, all_of, any_of, prop
from waysay.logic.patterns import CHAINS, MAX_COUNT, Term
from waysay.trainer.generator.templates import Template, choose, expand, read_meaning, templates

MAX_PLACES = 12
#: The share of commands that are ready-made ones of each role, and their chance of one more rule.
_READY_MADE = {"sentence": (0.52, 0.12), "search": (0.06, 0.4), "search_sentence": (0.06, 0.1)}
_READY_MADE |= {"displacement": (0.02, 0.1)}
# A command that contradicts itself is translated as said, so that the planner can name the conflict.
_CONTRADICTION_SHARE = 0.15
#: How often each pattern is drawn as a goal, and as something added to one.
_GOALS = {"visit": 16, "sequence": 20, "ordered": 9, "strict": 9, "patrol": 9}
_GOALS |= {"at_least": 6, "exactly": 6, "follow": 4}
_RULES = {"avoid": 8, "avoid_until": 5, "avoid_after": 5, "later": 5, "next": 5, "pair": 4, "at_most": 7}
_RULES |= {"stay": 3}
_EXTRAS = _RULES | {"avoid": 28, "at_most": 3, "pair": 2, "stay": 3, "keep": 8, "height": 8, "speed": 5}
_EXTRAS |= {"ceiling": 2, "floor": 1, "limit": 2, "slow": 1, "wait": 6}
#: Which place of a rule is likely to be one that the vehicle is sent to.
_TRIGGERS = {"avoid_until": "b", "avoid_after": "a", "later": "a", "next": "a", "pair": "a", "wait": "a"}
_BLANKS = (*"abcdefghijkl", "offset", "height", "speed", "distance", "distance2", "duration", "duration2")
_BLANKS += ("thing", "thing2", "things", "things2")


@dataclass(frozen=True)
class Draft:
    """A command with blanks such as `{place1}` or `{height2}`, and its terms over those blanks.

    `phrases` holds what the blanks were, if a person wrote the command.
    """

    text: str
    terms: tuple[Term, ...]
    phrases: dict[str, str] | None = None


def compose(rng: random.Random) -> Draft:
    """Make up a command, or now and then something that is not one."""
    while True:
        composer = _Composer(rng)
        text = choose(composer.utterance(), rng)
        if len(set(re.findall(r"\{place\d+\}", text))) <= MAX_PLACES:
            refused = any(term.pattern == "refuse" or term.count > MAX_COUNT for term in composer.terms)
            return Draft(text, (Term("refuse"),) if refused else tuple(composer.terms))


@cache
def _templates(roles: tuple[str, ...], pattern: str) -> list[Template]:
    return [
        t for role in roles for t in templates()[role] if t.patterns[:1] == ((pattern,) if pattern else ())
    ]


class _Composer:
    """Says one command a clause at a time, keeping its terms and the places that it goes to."""

    def __init__(self, rng: random.Random):
        self.rng = rng
        self.terms: list[Term] = []
        self._blanks = 0
        self._stops: list[Formula] = []
        self._brief = False

    def utterance(self) -> str:
        draw = self.rng.random()
        for role, (share, chance_of_rule) in _READY_MADE.items():
            if (draw := draw - share) < 0:
                return self._whole(role, chance_of_rule)
        return self._composed()

    def _whole(self, role: str, chance_of_rule: float) -> str:
        """Say a ready-made command, and perhaps one more rule."""
        text = self._say(self.rng.choice(templates()[role]))
        if self.rng.random() < chance_of_rule:
            self._brief = True
            pattern = self._weighted({"avoid": 5, "keep": 1, "height": 1, "speed": 1})
            text = self._extend(text, pattern, *(("rule", "tail") if role == "search" else ("rule",)))
        return self._polite(text, 0.05)

    def _composed(self) -> str:
        draw = self.rng.random()
        if draw < 0.06:
            return self._polite(self._say(self._pick("refuse", "whole")), 0.1)
        if draw < 0.075:
            self.terms = [Term("refuse")]
            return self._gibberish()
        if draw < 0.22:
            return self._polite(self._say(self._pick(self._weighted(_RULES), "rule")), 0.08)
        if draw < 0.39:
            return self._polite(self._say(self._pick(self._weighted(_GOALS | {"visit": 8}), "goal")), 0.1)
        self._brief = True
        if draw < 0.46:
            text = self._say(self._pick(self._weighted(_RULES | {"stay": 8}), "rule"))
            return self._extend(text, self._weighted(_EXTRAS | {"wait": 0}), "rule", "tail")
        text = self._say(self._pick("refuse", "goal")) if draw < 0.475 else self._journey()
        for _ in range(self.rng.choices((0, 1, 2, 3), (12, 62, 22, 4))[0]):
            text = self._extend(text, self._weighted(_EXTRAS), "head", "tail", "rule")
        if self.rng.random() < 0.065:
            text = self._extend(text, "refuse", "head", "tail", "goal")
        return self._polite(text, 0.2)

    def _journey(self) -> str:
        """Say one goal or several in turn, and perhaps how it ends."""
        rng = self.rng
        if rng.random() < 0.22:
            text = self._step("first")
            steps = rng.choices(range(1, MAX_PLACES), (30, 25, 10, 5, 2, 2, 1, 1, 1, 1, 1))[0]
        else:
            text = self._say(self._pick(self._weighted(_GOALS | {"visit": 45, "sequence": 30}), "goal"))
            steps = rng.choices((0, 1, 2), (80, 16, 4))[0]
        for left in reversed(range(steps)):
            if not self._ends():
                break
            if rng.random() < 0.2:
                text = self._extend(text, self._weighted({"wait": 5, "avoid": 3, "height": 2}), "tail")
            text += " (,|,|) " + self._step("last" if left == 0 and rng.random() < 0.3 else "then")
        text += self._manner()
        if self._ends() and rng.random() < 0.08:
            text += " (,|,|.|) <then> " + self._next_goal()
        if self._ends() and rng.random() < 0.2:
            text = (
                self._extend(text, self._weighted({"wait": 1, "avoid": 2}), "tail")
                if rng.random() < 0.4
                else text
            )
            self._go_on(self._ends(), prop(START))
            return f"{text} (,|) {self._say(self._pick('', 'home'))}"
        if self._ends() and rng.random() < 0.08:
            return self._extend(text, rng.choice(("land", "hold")), "tail")
        return text

    def _manner(self) -> str:
        """Perhaps add words that make a plain sequence ordered or strict."""
        goals = [term for term in self.terms if term.pattern in _GOALS]
        if [term.pattern for term in goals] != ["sequence"] or self.rng.random() > 0.2:
            return ""
        places = goals[0].places
        if any(place.op != "ap" or place.name == START for place in places) or len(set(places)) < len(places):
            return ""
        template = self.rng.choice(
            [t for t in templates()["manner"] if len(places) == 2 or "{b}" not in t.text]
        )
        self.terms[self.terms.index(goals[0])] = Term(template.patterns[0], places)
        listed = [self._blank(place) for place in places]
        return " (,|.|;|) " + expand(
            template.text, dict(zip("ab", listed, strict=False)), listed, 0, self.rng
        )

    def _ends(self) -> tuple[Formula, ...]:
        """Return the places after which the journey could go on."""
        goals = [term for term in self.terms if term.pattern in _GOALS]
        if not goals or any(term.pattern in ("patrol", "land", "hold") for term in self.terms):
            return ()
        ends = goals[-1].places if goals[-1].pattern == "visit" else goals[-1].places[-1:]
        return () if prop(START) in ends else ends

    def _go_on(self, ends: tuple[Formula, ...], *steps: Formula) -> None:
        """Record that `steps` come after `ends`, lengthening the last goal if it is a plain one."""
        for term in reversed(self.terms):
            if term == Term("visit", ends) or (term.pattern == "sequence" and term.places[-1:] == ends):
                self.terms.remove(term)
                ends = term.places if term.pattern == "sequence" else (all_of(ends),)
                break
        self.terms.append(Term("sequence", ends + steps))

    def _step(self, role: str) -> str:
        ends, template = self._ends(), self._pick("", role)
        text = self._say(Template(role, "visit(a)", 1, template.text))
        if ends:
            self._go_on(ends, *self._take_last_goal().places)
        return text

    def _next_goal(self) -> str:
        ends = self._ends()
        pattern = self._weighted({"visit": 4, "sequence": 3, "patrol": 4, "follow": 2, "exactly": 1})
        text = self._say(self.rng.choice([t for t in _templates(("goal",), pattern) if len(t.patterns) == 1]))
        if pattern != "patrol":
            goal = self._take_last_goal()
            self.terms += [] if pattern in ("visit", "sequence") else [goal]
            self._go_on(
                ends,
                *{"visit": [all_of(goal.places)], "sequence": goal.places}.get(pattern, goal.places[-1:]),
            )
        return text

    def _take_last_goal(self) -> Term:
        return self.terms.pop(max(i for i, term in enumerate(self.terms) if term.pattern in _GOALS))

    def _extend(self, text: str, pattern: str, *roles: str) -> str:
        """Add a clause before or after the text, unless it would say again what can be said only once."""
        template = self._pick(pattern, *roles)
        repeats = set(template.patterns) & {term.pattern for term in self.terms} - {"avoid", "keep", "wait"}
        if repeats or ("this" in template.meaning + template.text and not self._stops):
            return text
        if pattern == "wait" and template.role == "tail" and not text.endswith(self._blank(self._stops[-1])):
            return text  # "There" would not be clear.
        clause = self._say(template)
        if template.role == "head":
            return f"{clause} {text}"
        if "[" not in clause and self.rng.random() < 0.02:
            return f"{text} [{clause}]"
        if template.role == "tail":
            return f"{text} (,|) {clause}"
        if self.rng.random() < 0.3:
            return f"{clause} (,|.|.|, and|and|;|, but|. now) {text}"
        return f"{text} <also> {clause}"

    def _polite(self, text: str, chance: float) -> str:
        for role in ("head", "tail"):
            if self.rng.random() < chance:
                text = self._extend(text, "nothing", role)
        return text

    def _pick(self, pattern: str, *roles: str) -> Template:
        return self.rng.choice(_templates(roles, pattern))

    def _weighted(self, weights: dict[str, int]) -> str:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def _say(self, template: Template) -> str:
        """Fill a template with new blanks, and record its terms."""
        rng, pattern = self.rng, "".join(template.patterns[:1])
        mentions = Counter(re.findall(r"\{(\w+)\}", template.text))
        values = {name: self._new(name) for name in _BLANKS if name in mentions}
        if self._stops:
            values["this"] = self._stops[-1]
            trigger = _TRIGGERS.get(pattern, "")
            if template.role == "rule" and trigger in values and (pattern == "wait" or rng.random() < 0.65):
                values[trigger] = rng.choice(self._stops)
        names = {name: self._blank(value) for name, value in values.items()}
        bans = not {"avoid", "keep"}.isdisjoint(template.patterns)
        for name in "abc":
            if (
                mentions[name] == 1
                and template.patterns in (("visit",), ("sequence",))
                and rng.random() < 0.07
            ):
                names[name], values[name] = self._either()
            elif (
                mentions[name] == 1
                and not {"refuse", "retract"} & set(template.patterns)
                and rng.random() < 0.018
            ):
                names[name] = self._correction(names[name], bans=bans)

        for name in ("height", "speed", "distance", "duration"):
            if mentions[name] == 1 and rng.random() < 0.025:
                names[name] = self._correction(names[name], name)

        places = [self._new("place") for _ in range(self._list_length(template))]
        if pattern == "avoid" and places and self._stops and rng.random() < _CONTRADICTION_SHARE:
            places[-1] = rng.choice(self._stops)
        listed = [self._blank(place) for place in places]
        if (
            0 < len(places) < 3
            and re.fullmatch(r"[^{]*\{(all|any)\}[^{]*", template.text)
            and rng.random() < 0.03
        ):
            listed[-1] = self._correction(listed[-1], bans=bans)
        if pattern == "patrol" and len(places) == 2 and rng.random() < 0.06:
            places[0], listed[0] = prop(START), "(here|home|base|the start|the launch point)"
        count = rng.choices(
            [*range(1, MAX_COUNT + 1), rng.randint(11, 40)], (9, 14, 14, 12, 12, 4, 2, 2, 1, 2, 2)
        )[0]
        count = max(count, 2) if "-1}" in template.text or "things" in mentions else count
        terms = read_meaning(template.meaning, {k: [v] for k, v in values.items()} | {"all": places}, count)
        for term in terms:
            if term.pattern in _GOALS:
                self._stops += [place for place in term.places if place.op == "ap" and place.name != START]
        self.terms += terms
        return expand(template.text, names, listed, count, rng)

    def _list_length(self, template: Template) -> int:
        if not re.search(r"\{(all|any|first|last|x)\}", template.text):
            return 0
        weights = [20, 22, 22, 18, 16, 1, 1, 0.7, 0.5, 0.5, 0.5, 0.5]
        if "@" in template.text:
            weights = weights[:6]
        if self._brief:
            short = "avoid" in template.patterns
            weights[:5] = (90, 35, 9, 2, 1) if short else (25, 50, 35, 10, 4)
        fewest = max(template.fewest, 1 + (template.patterns[0] in CHAINS))
        return self.rng.choices(range(fewest, len(weights) + 1), weights[fewest - 1 :])[0]

    def _either(self) -> tuple[str, Formula]:
        text = self._pick("", "either").text
        options = {name: self._new(name) for name in "abc" if f"{{{name}}}" in text}
        names = {name: self._blank(option) for name, option in options.items()}
        return expand(text, names, (), 0, self.rng), any_of(options.values())

    def _correction(self, meant: str, blank: str = "place", *, bans: bool = False) -> str:
        slip = self._new(blank)
        self.terms.append(Term("retract", (slip,)))
        # Spoken, "avoid schools, no, churches" is "avoid schools, no churches", which takes nothing back.
        options = [t for t in _templates(("correction",), "") if not (bans and t.text.endswith("no, {b}"))]
        return expand(self.rng.choice(options).text, {"a": self._blank(slip), "b": meant}, (), 0, self.rng)

    def _new(self, name: str) -> Formula:
        self._blanks += 1
        return prop(f"{'place' if len(name) == 1 else name.rstrip('2')}{self._blanks}")

    @staticmethod
    def _blank(place: Formula) -> str:
        return f"{{{place.name}}}"

    def _gibberish(self) -> str:
        rng = self.rng
        nouns = [choose("<kind>", rng) for _ in range(3)]
        anything = " ".join(t.text for t in rng.sample(templates()["whole"], 12))
        words = re.findall(r"(?<![{<\w])[a-z]{3,}", anything) + nouns
        keys = rng.choice((string.ascii_lowercase, "asdfghjkl", "qwertyuiop", string.digits + "!?#%$@/.,abc"))
        mashed = ["".join(rng.choices(keys, k=rng.randint(2, 9))) for _ in range(8)]
        return " ".join(rng.sample(rng.choice((words, mashed, mashed + words)), rng.randint(1, 7)))
