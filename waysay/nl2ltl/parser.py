"""From a command to its meaning, or to a refusal that says why."""

import heapq
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from waysay._text import well_formed
from waysay.errors import Ambiguous, Ask, NotUnderstood
from waysay.logic.english import listing
from waysay.nl2ltl import grammar
from waysay.nl2ltl.hypotheses import Hypothesis, avoids_more, canonical, pool
from waysay.nl2ltl.model import SHIPPED, Model, State
from waysay.nl2ltl.reading import Reading, interpret
from waysay.nl2ltl.segmentation import Cut, Gazetteer, segment
from waysay.nl2ltl.tokens import MAX_TOKENS, Masked, Span, Words

MAX_CHARACTERS = 2000
#: The probability that a meaning needs to be acted on.
CONFIDENT = 0.65
#: A rival meaning with one more avoidance is asked about from this probability up.
WARY = 0.12
SENSELESS_DISCOUNT = 0.7
_NEGLIGIBLE = 0.02
_MOST_STEPS = 200
_ABILITIES = "The vehicle can only go to places and keep out of them, at one height and one speed."
_EXAMPLE = "Say where to go and what to avoid, as in “go to the library, then the bank, avoiding the park”."


class Parser:
    """The copy model at run time. `folder` is one written by `waysay train`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None):
        self._model = _load(SHIPPED) if folder is None else Model(Path(folder).expanduser())

    def parse(self, command: str, gazetteer: Gazetteer | None = None, ask: Ask | None = None) -> Reading:
        """Return a command's meaning. If two are about as likely, `ask` which, or raise Ambiguous."""
        best, *others = self.hypotheses(command, gazetteer)
        if not best.terms:
            raise NotUnderstood(best.objection or _unclear(command))
        warier = [h for h in others if h.probability > WARY and avoids_more(h, best)]
        if _is_confident(best) and not warier:
            return interpret(best.terms)
        tied = [
            best,
            *(h for h in others if h in warier or (h.terms and h.probability > best.probability / 4)),
        ]
        if len(tied) > 1 and sum(h.probability for h in tied) >= CONFIDENT:
            readings = [interpret(h.terms) for h in tied]
            # "Go to a and go to b" may or may not be an order. A route that keeps it is right either way.
            if strictest := next((r for r in readings if all(map(r.obeys, readings))), None):
                return strictest
            candidates = [
                {"ltl": str(r.formula), "readback": r.readback(), "score": round(h.probability, 2)}
                for h, r in zip(tied, readings, strict=True)
            ]
            ways = " Or: ".join(reading.readback() for reading in readings)
            message = f"The command can be read in more than one way, so reword it. Either: {ways}"
            return readings[Ambiguous(message, candidates=candidates).settle(ask)]
        raise NotUnderstood(next((h.objection for h in others if h.objection), _unclear(command)))

    def hypotheses(self, command: str, gazetteer: Gazetteer | None = None) -> list[Hypothesis]:
        """Return the likely outcomes for a command, the likeliest first."""
        words = self._words(command)
        cuts = segment(words, self._model.tag(words), gazetteer)
        ranked = self._weigh(words, cuts, short_forms=False)
        if not _is_confident(ranked[0]) and words.has_short_form(cuts[0][1]):
            # "Go to Mill Park, but not the park before the bank" makes sense only if both parks are one.
            linked = self._weigh(words, cuts, short_forms=True)
            if _is_confident(linked[0]):
                return linked
        return ranked

    def _weigh(self, words: Words, cuts: list[Cut], *, short_forms: bool) -> list[Hypothesis]:
        totals: defaultdict[Hypothesis, float] = defaultdict(float)
        discounted = 0.0
        for chance, spans in cuts:
            if totals and chance < _NEGLIGIBLE:
                break
            outcomes = list(self._translate(words, spans, short_forms))
            # A cut of which the translator can make no sense is less likely to be the right one.
            senseless = sum(h.probability for h in outcomes if not (h.terms or h.objection))
            weight = chance * (1 - SENSELESS_DISCOUNT * senseless)
            discounted += chance - weight
            for outcome in outcomes:
                totals[replace(outcome, probability=0)] += weight * outcome.probability
        ranked = pool({outcome: total / (1 - discounted) for outcome, total in totals.items()})
        return ranked or [Hypothesis(1)]

    def _words(self, command: str) -> Words:
        if len(command) > MAX_CHARACTERS:
            raise NotUnderstood(f"The command is over {MAX_CHARACTERS:,} characters long. Shorten it.")
        words = Words(well_formed(command), self._model.tokenizer)
        if not words:
            raise NotUnderstood(f"The command is empty. {_EXAMPLE}")
        if len(words.ids) > MAX_TOKENS:
            raise NotUnderstood(f"The command has over {MAX_TOKENS} words and symbols. Shorten it.")
        return words

    def _translate(self, words: Words, spans: tuple[Span, ...], short_forms: bool) -> Iterator[Hypothesis]:
        if unsupported := [f"“{words.phrase(span)}”" for span in spans if span.tag == "unsupported"]:
            objection = f"Cannot obey {listing(unsupported)}. {_ABILITIES} Reword the command."
            yield Hypothesis(1, objection=objection)
            return
        try:
            masked = words.mask(spans, short_forms=short_forms)
        except NotUnderstood as refusal:
            yield Hypothesis(1, objection=str(refusal))
            return
        for probability, symbols in self._decode(masked):
            terms = tuple(grammar.read(symbols, masked.slots))
            if terms[0].pattern == "refuse":
                yield Hypothesis(probability)
            else:
                yield Hypothesis(probability, canonical(terms, masked.slots))

    def _decode(self, masked: Masked) -> Iterator[tuple[float, tuple[int, ...]]]:
        """Yield every well-formed output of more than negligible probability, by best-first search.

        What the grammar forbids is not renormalised away, so a forced output is an unlikely one.
        """
        states: dict[tuple[int, ...], State] = {(): self._model.read(masked)}
        frontier: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        while frontier and len(states) < _MOST_STEPS:
            cost, symbols = heapq.heappop(frontier)
            if symbols[-1:] == (grammar.END,):
                yield math.exp(-cost), symbols
                continue
            scores, states[symbols] = self._model.step(states[symbols[:-1]], (grammar.END, *symbols)[-1])
            for symbol in grammar.allowed(symbols, masked.slots):
                if (total := cost - float(scores[symbol])) < -math.log(_NEGLIGIBLE):
                    heapq.heappush(frontier, (total, (*symbols, symbol)))


_load = cache(Model)


def _is_confident(outcome: Hypothesis) -> bool:
    return bool(outcome.terms) and outcome.probability >= CONFIDENT


def _unclear(command: str) -> str:
    words = " ".join(command.split())
    return f"Could not understand “{words if len(words) < 200 else words[:200] + '…'}”. {_EXAMPLE}"
