"""From a command to its meaning, or to a refusal that says why."""

import heapq
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from waysay.errors import Ambiguous, Ask, NotUnderstood
from waysay.logic.english import listing
from waysay.logic.patterns import Term
from waysay.nl2ltl import grammar
from waysay.nl2ltl.model import SHIPPED, Model, State
from waysay.nl2ltl.reading import Reading, interpret
from waysay.nl2ltl.segmentation import Fit, segment
from waysay.nl2ltl.tokens import MAX_TOKENS, Masked, Span, Words

MAX_CHARACTERS = 2000
#: The probability that a meaning needs to be acted on.
CONFIDENT = 0.6
_NEGLIGIBLE = 0.02
_MOST_STEPS = 200
_EXAMPLE = "Say where to go and what to avoid, as in “go to the library, then the bank, avoiding the park”."


@dataclass(frozen=True)
class Hypothesis:
    """A possible outcome for a command: its terms, or no terms and the reason to refuse it."""

    probability: float
    terms: tuple[Term, ...] = ()
    objection: str = ""


class Parser:
    """The copy model at run time. `folder` is one written by `waysay train`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None):
        self._model = _load(SHIPPED) if folder is None else Model(Path(folder).expanduser())

    def parse(self, command: str, fit: Fit | None = None, ask: Ask | None = None) -> Reading:
        """Return a command's meaning. If two are about as likely, `ask` which, or raise Ambiguous."""
        best, *others = self.hypotheses(command, fit)
        if not best.terms:
            raise NotUnderstood(best.objection)
        if best.probability >= CONFIDENT:
            return interpret(best.terms)
        tied = [best, *(h for h in others if h.terms and h.probability > best.probability / 4)]
        if len(tied) > 1 and sum(h.probability for h in tied) >= CONFIDENT:
            readings = [interpret(h.terms) for h in tied]
            candidates = [
                {"ltl": str(r.formula), "readback": r.readback(), "score": round(h.probability, 2)}
                for h, r in zip(tied, readings, strict=True)
            ]
            message = "The command can be read in more than one way. Reword it to say which you mean."
            return readings[Ambiguous(message, candidates=candidates).settle(ask)]
        raise NotUnderstood(next((h.objection for h in others if h.objection), _unclear(command)))

    def hypotheses(self, command: str, fit: Fit | None = None) -> list[Hypothesis]:
        """Return the likely outcomes for a command, the likeliest first."""
        words = self._words(command)
        totals: dict[Hypothesis, float] = {}
        for chance, spans in segment(words, self._model.tag(words), fit):
            if totals and chance < _NEGLIGIBLE:
                break
            for found in self._translate(words, spans):
                outcome = replace(found, probability=0)
                totals[outcome] = totals.get(outcome, 0) + chance * found.probability
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)
        return [replace(h, probability=totals[h]) for h in ranked] or [
            Hypothesis(1, objection=_unclear(command))
        ]

    def _words(self, command: str) -> Words:
        if len(command) > MAX_CHARACTERS:
            raise NotUnderstood(f"The command is over {MAX_CHARACTERS:,} characters long. Shorten it.")
        words = Words(command.encode(errors="replace").decode(), self._model.tokenizer)
        if not words:
            raise NotUnderstood(f"The command is empty. {_EXAMPLE}")
        if len(words.ids) > MAX_TOKENS:
            raise NotUnderstood(f"The command has over {MAX_TOKENS} words and symbols. Shorten it.")
        return words

    def _translate(self, words: Words, spans: tuple[Span, ...]) -> Iterator[Hypothesis]:
        if unsupported := [f"“{words.phrase(span)}”" for span in spans if span.tag == "unsupported"]:
            objection = (
                f"Cannot obey {listing(unsupported)}: the vehicle only moves between places. Leave that out."
            )
            yield Hypothesis(1, objection=objection)
            return
        try:
            masked = words.mask(spans)
        except NotUnderstood as refusal:
            yield Hypothesis(1, objection=str(refusal))
            return
        for probability, symbols in self._decode(masked):
            terms = tuple(grammar.read(symbols, masked.slots))
            if terms[0].pattern == "refuse":
                yield Hypothesis(probability, objection=_unclear(words.text))
            else:
                # The same terms in another order are the same meaning.
                yield Hypothesis(
                    probability, tuple(grammar.read(grammar.write(terms, masked.slots), masked.slots))
                )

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


def _unclear(command: str) -> str:
    words = " ".join(command.split())
    return f"Could not understand “{words if len(words) < 200 else words[:200] + '…'}”. {_EXAMPLE}"
